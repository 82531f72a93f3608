import { expect, test } from "vitest";
import { hasInfiniteVariance, tailIndicesAfter } from "../../src/dynamics/heavy-noise.ts";
import { defineModel, evolve } from "../../src/index.ts";
import { lower } from "../../src/model/lower/lower.ts";

const modelOf = (keys) => defineModel({ weights: { w: 0 }, data: { t: "student(3)" }, rate: 0.1, ...keys });
const indices = (keys, ...steps) => steps.map((n) => [...tailIndicesAfter(lower(modelOf(keys)), n)]);

const SWITCHED_OFF = {
  constants: { s: 0 },
  data: { x: "normal(0, 1)", t: "student(2)" },
  update: { w: "x + s * t - w" },
};
const THROUGH_STATE = {
  state: { d: { start: 0, next: "0.5 * d + t" } },
  data: { t: "student(2)" },
  update: { w: "d - w" },
};

test("a polynomial of degree d in a draw has the index df / d, in a batch too", () => {
  expect(indices({ update: { w: "t - w" } }, 0, 1, 1e9)).toEqual([[Infinity], [3], [3]]);
  expect(indices({ update: { w: "t^2 - w" }, batch: 100 }, 1)).toEqual([[1.5]]);
});

test("a magnitude keeps the index, unless another may cancel it", () => {
  expect(indices({ update: { w: "abs(t) - w" } }, 1, 5)).toEqual([[3], [3]]);
  expect(indices({ update: { w: "abs(t + 1) - abs(t - 1) - w" } }, 5)).toEqual([[Infinity]]);
});

test("a product of independent draws keeps their index", () => {
  expect(indices({ data: { t: "student([3, 3])" }, update: { w: "t[0] * t[1]" } }, 1)).toEqual([[3]]);
  expect(indices({ weights: { w: 1 }, update: { w: "t * w" } }, 20)).toEqual([[3]]);
});

test("a later step raises the earlier noise to its own power", () => {
  expect(indices({ update: { w: "t - w^3" } }, 1, 2, 3)).toEqual([[3], [1], [1 / 3]]);
});

test("a weight that is still 0 switches off the noise that it multiplies", () => {
  expect(indices({ update: { w: "t * (1 - t * w)" } }, 1, 2)).toEqual([[3], [1.5]]);
});

test("a coefficient of 0 switches the noise off for its own weight alone", () => {
  const keys = { constants: { s: [0, 1] }, weights: { w: [0, 0] }, update: { w: "s * t - w" } };
  expect(indices(keys, 5)).toEqual([[Infinity, 3]]);
  expect(hasInfiniteVariance(lower(modelOf(SWITCHED_OFF)))).toBe(false);
  expect(hasInfiniteVariance(lower(modelOf({ ...SWITCHED_OFF, constants: { s: 1 } })))).toBe(true);
});

test("noise reaches the weight through state one step later", () => {
  expect(indices(THROUGH_STATE, 1, 2)).toEqual([
    [Infinity, 2],
    [2, 2],
  ]);
});

test("a heavy start stays heavy, and bounded noise or a clipped weight is not", () => {
  expect(indices({ weights: { w: { start: "student(1)" } }, update: { w: "-w" } }, 0, 7)).toEqual([[1], [1]]);
  expect(indices({ update: { w: "tanh(t) - w" } }, 3)).toEqual([[Infinity]]);
  const clipped = { w: { start: 0, range: [-1, 1], clip: true } };
  expect(indices({ weights: clipped, update: { w: "t" } }, 3)).toEqual([[Infinity]]);
});

test("exact gives the variance of noise that is switched off", async () => {
  const answer = await evolve(modelOf(SWITCHED_OFF), { at: [2], method: "exact", tolerance: 0.01 });
  const { value, error } = answer.results.exact.snapshots[0].variance.w;
  expect(Math.abs(value - 0.01 * (1 + 0.81))).toBeLessThanOrEqual(error);
  expect(error).toBeLessThan(1e-3);
});

test("a simulation gives an infinite variance from the step at which the noise arrives", async () => {
  const answer = await evolve(modelOf(THROUGH_STATE), { at: [1, 2], method: "simulation", walkers: 100 });
  expect(answer.results.simulation.snapshots.map(({ variance }) => variance.w.value)).toEqual([0, Infinity]);
  expect(answer.warnings.map(({ code }) => code)).toEqual(["heavy-tails"]);
});
