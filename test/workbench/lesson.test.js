import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { lessonIn } from "../../workbench/page/lesson.ts";

const example = (name) => readFileSync(new URL(`../../examples/${name}.yaml`, import.meta.url), "utf8");

test.each([
  ["echo-recording", example("echo-recording"), ["curve", 2000, "misalignment"]],
  ["two formulas", example("polyak"), ["curve", 10_000, "dot(average, average)"]],
  ["a passage", example("xor-epochs"), ["passage", undefined, undefined]],
  ["a list of steps", "# weightspace evolve a.yaml --expect 'w > 0' --at 1,5,30", ["curve", 30, "w > 0"]],
  ["a film", "# weightspace evolve a.yaml --at 70", [undefined, 70, undefined]],
  ["no command", example("double-well"), [undefined, undefined, undefined]],
])("a model opens on the question of the command in its comment: %s", (_, text, expected) => {
  const { view, steps, measure } = lessonIn(text);
  expect([view, steps, measure]).toEqual(expected);
});
