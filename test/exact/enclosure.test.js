import { expect, test } from "vitest";
import { shutsOutTargets } from "../../src/dynamics/enclosure.ts";
import { defineModel } from "../../src/index.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { AVERAGE, passed } from "./support.js";

/** An average of inputs within ±1 stays within ±1. */
const averageOf = (input, more) => ({
  ...AVERAGE,
  weights: { w: 0 },
  update: { w: `${input} - w` },
  rate: 0.24,
  target: "w > 1.13",
  ...more,
});
const holds = (model, box = [[-1.05, 1.05]]) => shutsOutTargets(lower(defineModel(model), {}), box);

test.each(["clip(x, -1, 1)", "sin(2 * x)", "tanh(x)"])(
  "an average of %s never gets past 1",
  async (input) => {
    const { arrives, mean, codes } = await passed(averageOf(input));
    expect([arrives, mean.value, codes]).toEqual([{ value: 0, error: 0 }, Infinity, ["never-arrives"]]);
  },
);

test("a box is no proof if rare data, the start or a target breaks it", () => {
  expect(holds(averageOf("tanh(x)"))).toBe(true);
  expect(holds(averageOf("tanh(x) + 9 * (x > 50)"))).toBe(false);
  expect(holds(averageOf("tanh(x) + 1e-9 * x"))).toBe(false);
  expect(holds(averageOf("tanh(x)", { weights: { w: { start: "normal(0, 0.01)" } } }))).toBe(false);
  expect(holds(averageOf("tanh(x)", { target: "abs(w - 0.3) < 1e-9" }))).toBe(false);
  expect(holds(averageOf("tanh(x)"), [[-1.05, 0.99]])).toBe(false);
});
