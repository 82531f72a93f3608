// Means over more than four draws are samples, which miss the far part of a power tail.
import { expect, it } from "vitest";
import { atRest, expectWithin } from "./support.js";

/** The draws u^−p have the tail index 1 / p. */
const pareto = (p) => ({
  weights: { w: { start: 0, size: 6 } },
  data: { u: "uniform(zeros(6), 1)" },
  update: { w: `u^(-${p}) - w` },
  rate: 0.1,
});

it.each([
  [0.48, Infinity],
  [0.4, Infinity],
  [0.33, 1],
  [0.15, 0.05],
])("covers the variance of draws u^-%d", async (p, widest) => {
  const { mean, variance } = await atRest(pareto(p), { budget: 0.5 });
  for (const own of Object.values(variance))
    expectWithin(own, (1 / (1 - 2 * p) - 1 / (1 - p) ** 2) / 19, widest);
  expectWithin(mean["w[0]"], 1 / (1 - p), 0.1);
});

it("gives no bound for a variance that is infinite", async () => {
  const model = {
    weights: { w: [0, 0, 0, 0] },
    data: { x: "normal(zeros(4), 1)", e: "student(2)" },
    update: { w: "(x[0] + max(e, -e) - dot(w, x)) * x / dot(x, x)" },
    rate: 0.1,
  };
  const { variance, codes } = await atRest(model, { budget: 0.5 });
  expect(variance["w[0]"].error).toBe(Infinity);
  expect(codes).toContain("heavy-tails");
});
