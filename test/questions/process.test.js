// Questions about data with a memory, from the options to the result.
import { afterAll, expect, test } from "vitest";
import { createEngine, defineModel, refusals } from "../../src/index.ts";
import { factsOf } from "../../src/result/text/summary.ts";

const engine = createEngine({ threads: 1 });
afterAll(() => engine.close());

const pulse = defineModel({
  weights: { w: 0 },
  table: { columns: { x: [0, 0, 0, 0, 0, 0, 7] } },
  update: { w: "x - w" },
  rate: 0.5,
});

test("an equilibrium is the average over the epoch, whatever its length", async () => {
  const result = await engine.equilibrium(pulse, { order: "cycle", method: "simulation", walkers: 4000 });
  // After the pulse w is 3.5 / (1 − 2⁻⁷), and it halves at each step.
  const square = ((3.5 / (1 - 2 ** -7)) ** 2 * (1 - 4 ** -7)) / (0.75 * 7);
  const { mean, variance } = result.results.simulation;
  expect(Math.abs(mean.w.value - 1)).toBeLessThan(2 * mean.w.error);
  expect(Math.abs(variance.w.value - (square - 1))).toBeLessThan(2 * variance.w.error);
  expect(variance.w.error).toBeLessThan(0.03);
  expect(factsOf(result)).toContain("order = cycle");
});

test("a sweep keeps the order", async () => {
  const options = { order: "cycle", over: { rate: [0.25, 0.5] }, at: 7, method: "simulation", walkers: 32 };
  const { points, settings } = await engine.sweep("evolve", pulse, options);
  expect(points.map(({ results }) => results.simulation.snapshots[0].mean.w.value)).toEqual([1.75, 3.5]);
  expect(settings.order).toBe("cycle");
});

test("the methods that have white noise refuse an order", () => {
  const found = refusals("evolve", pulse, { order: "shuffle" });
  for (const name of ["fokker-planck", "sde", "gaussian"]) expect(found[name]).toMatch(/once in an epoch/);
  expect(found.simulation).toBeNull();
});
