import { expect, test } from "vitest";
import { levelsError } from "../../src/estimate/convergence.ts";
import { average, overTime } from "../moments/support.js";

function errorOf(valueAt, ratio = 2) {
  const levels = Array.from({ length: 6 }, (_, level) => ratio ** level).map(
    (refinement) => new Map([["x", { value: valueAt(refinement), goal: 1e-3, errors: {}, kind: "real" }]]),
  );
  return { value: levels.at(-1).get("x").value, error: levelsError("x", levels, { ratio }) };
}

test.each([2, Math.SQRT2])(
  "on grids that grow by %d, an error covers a fall slower than first order",
  (ratio) => {
    for (const order of [0.02, 0.2, 0.5, 0.9]) {
      const { value, error } = errorOf((refinement) => refinement ** -order, ratio);
      expect(error).toBeGreaterThan(value);
      expect(error).toBeLessThan(3 * value);
    }
  },
);

test("values that grow without end have no finite error, unless it is rounding that grows", () => {
  expect(errorOf(Math.log2).error).toBe(Infinity);
  expect(errorOf((refinement) => 1e-15 * refinement).error).toBeLessThan(1e-12);
});

// Each is Pareto's law of index 1/p, whose square has the mean 1 / (1 − 2p).
test.each([
  ["exponential(1)", "exp(0.49 * x)", 50],
  ["uniform(0, 1)", "x^-0.45", 10],
  ["exponential(1)", "exp(0.5 * x)", Infinity],
])("under %s, the error covers the barely finite mean square of %s", async (x, noise, truth) => {
  const model = average(x, { loss: undefined, update: { w: `${noise} - w` }, rate: 1 });
  const { snapshots, codes } = await overTime(model, { at: 1, expect: "w^2" });
  const { value, error } = snapshots[0].expect["w^2"];
  expect(Math.abs(value - truth)).toBeLessThanOrEqual(error);
  expect(error < truth || truth === Infinity).toBe(true);
  expect(codes).toEqual(["not-converged"]);
});
