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

async function meanSquareOf(x, noise) {
  const model = average(x, { loss: undefined, update: { w: `${noise} - w` }, rate: 1 });
  const { snapshots, codes } = await overTime(model, { at: 1, expect: "w^2" });
  return { ...snapshots[0].expect["w^2"], codes };
}

// Each is Pareto's law of index 1/p, whose square has the mean 1 / (1 − 2p).
test.each([
  ["x^-0.45", 10, 0.01],
  ["x^-0.48", 25, 1],
  ["(1 - x)^-0.45", 10, 1],
])("beside the pole of %s, the error covers a barely finite mean square", async (noise, truth, widest) => {
  const { value, error } = await meanSquareOf("uniform(0, 1)", noise);
  expect(Math.abs(value - truth)).toBeLessThanOrEqual(error);
  expect(error).toBeLessThan(widest);
});

test.each([
  ["uniform(0, 1)", "x^-0.5"],
  ["exponential(1)", "exp(0.5 * x)"],
  ["exponential(1)", "exp(0.49 * x)"],
])("under %s, the mean square of %s lies mostly past every node, and has no bound", async (x, noise) => {
  const { error, codes } = await meanSquareOf(x, noise);
  expect(error).toBe(Infinity);
  expect(codes).toContain("not-converged");
});
