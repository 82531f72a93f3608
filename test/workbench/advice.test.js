import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inPageWords } from "../../workbench/worker/advice.ts";

test.each([
  ["It is too small. Raise --walkers.", "curve", "It is too small. Raise the effort."],
  [
    "None settles. Try evolve, or a lower rate.",
    "equilibrium",
    "None settles. Try the view “Learning curve”, or a lower rate.",
  ],
  [
    "It failed. Use --method simulation.",
    "map",
    "It failed. Use the method simulation in the view “Passage times”.",
  ],
  ["It is wide. A smaller --tolerance tightens both.", "passage", "It is wide."],
  ['The mean of "a--b" has no bound.', "curve", 'The mean of "a--b" has no bound.'],
])("%s is put in the page's words", (message, view, words) => {
  expect(inPageWords(message, view)).toBe(words);
});

test("no flag that the methods and questions advise is left for the page to show", () => {
  const texts = ["dynamics", "estimate", "inspect", "methods", "questions"].flatMap((name) => {
    const folder = join(import.meta.dirname, "../../src", name);
    const files = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith(".ts"));
    const code = files.map((file) => readFileSync(join(folder, file), "utf8")).join("\n");
    return code.replace(/\/\*[^]*?\*\/|\/\/.*/g, "").match(/[A-Z][^\n"`.]* --[a-z]+[^\n"`.]*\./g) ?? [];
  });
  expect(texts.length).toBeGreaterThan(50);
  const shown = texts.map((text) => inPageWords(`It failed. ${text}`, "passage"));
  expect(shown.filter((text) => /--|\bevolve\b/.test(text))).toEqual([]);
});
