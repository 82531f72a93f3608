// What a film is drawn on: its span, and the cost under the sliders' values.
import { createEngine } from "weightspace";
import { expect, test } from "vitest";
import { sceneryOf } from "../../workbench/worker/film/scenery.ts";
import { subjectOf, variantOf } from "../../workbench/worker/subject.ts";
import { spanAround } from "../../workbench/worker/survey.ts";

const engine = createEngine({ threads: 1 });

/** Settings → the cost at the span's upper end. */
function costOf(loss) {
  const text = `constants: { depth: 1 }\nweights: { w: 1 }\nloss: ${loss}\nrate: 0.1\n`;
  const subject = subjectOf({ file: "model.yaml", text, data: [] });
  return async (set, end = 2) =>
    (await sceneryOf(engine, variantOf(await subject, { set, start: {} }), [[0, end]])).backdrop.cost.at(-1);
}

test("the cost follows a constant and the span, and the rate where a formula names it", async () => {
  const plain = costOf("depth * w^2");
  expect([await plain({}), await plain({ depth: 3 }), await plain({ depth: 3 }, 1)]).toEqual([4, 12, 3]);
  const paced = costOf("rate * w^2");
  expect([await paced({ rate: 0.25 }), await paced({ rate: 0.5 })]).toEqual([1, 2]);
});

test("a few far excursions do not squeeze the other learners into a line", () => {
  const learners = Array.from({ length: 100 }, (_, k) => ({ w: Float64Array.of(1, k < 5 ? 1e6 : k / 100) }));
  const [low, high] = spanAround({ steps: Float64Array.of(0, 1), learners }, "w", undefined);
  expect(low).toBeLessThan(0.05);
  expect(high).toBeGreaterThan(1);
  expect(high).toBeLessThan(10);
});
