// Narrow features of a rule in its weights, which every grid could step over.
import { expect, test } from "vitest";
import { createKernels } from "../../src/kernel/kernels.ts";
import { defineModel } from "../../src/index.ts";
import { bumpsAlong } from "../../src/methods/grid/mesh/bumps.ts";
import { Spacing } from "../../src/methods/grid/mesh/mesh.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { evolved, expectCovers } from "./support.js";

const PLANE = { weights: { a: 0, b: 0 }, data: { x: "normal(0, 1)", y: "normal(0, 1)" }, rate: 1 };
/** Each step forgets the last, but for the bump. So the mean of a is that of the bump under a normal law, to first order. */
const withBump = (bump) => ({ ...PLANE, update: { a: `x - a + ${bump}`, b: "y - b" } });
const density = (x, variance) => Math.exp(-(x ** 2) / variance / 2) / Math.sqrt(2 * Math.PI * variance);

test.each([
  ["a peak", "3 * exp(-((a - 0.37) / 0.002)^2)", 3 * 0.002 * Math.sqrt(Math.PI) * density(0.37, 1)],
  ["a window", "3 * (a > 0.37 and a < 0.374)", 3 * 0.004 * density(0.372, 1)],
])("%s between the nodes counts in two variables", async (_, bump, mean) => {
  const { snapshots } = await evolved(withBump(bump), { at: 100, tolerance: 0.05 });
  expectCovers(snapshots[0].mean.a, mean, 0.1);
});

test("a ridge at a slant counts in the error", async () => {
  const ridge = "3 * exp(-((a + b - 0.37) / 0.002)^2)";
  const { snapshots } = await evolved(withBump(ridge), { at: 100, budget: 2 });
  expectCovers(snapshots[0].mean.a, 3 * 0.002 * Math.sqrt(Math.PI) * density(0.37, 2), 0.1);
});

test("a peak counts in one variable, however narrow it is", async () => {
  const model = { ...PLANE, weights: { a: 0 }, update: { a: "x - a + 3 * exp(-((a - 0.37) / 1e-4)^2)" } };
  const { snapshots } = await evolved(model, { at: 100, budget: 2 });
  expectCovers(snapshots[0].mean.a, 3e-4 * Math.sqrt(Math.PI) * density(0.37, 1), 0.01);
});

test("a pole that makes the variance infinite leaves a bound on the quantiles alone", async () => {
  const model = {
    weights: { w: 1 },
    data: PLANE.data,
    loss: "(w - 0.3 - x)^2 / 2 + 0.2 * sqrt(abs(w))",
    rate: 0.1,
  };
  const { snapshots } = await evolved(model, { at: 50, budget: 3 });
  expect(snapshots[0].variance.w.error).toBe(Infinity);
  expect(snapshots[0].quantiles.w[0.5].error).toBeLessThan(0.05);
});

test("a bump has its place and its area, and a steep slope is none", () => {
  const axis = { range: [-6, 6], core: [-4, 4], spacing: new Spacing([{ places: [0], widths: [1] }], 0) };
  const ground = { points: [[0, 0.5]], typical: [1, 1], n: 0, isResolvable: true };
  const along = (bump) => bumpsAlong(lower(defineModel(withBump(bump))), 0, axis, ground, createKernels());
  const [{ at, effect }, ...others] = along("3 * (a > 0.37 and a < 0.374)");
  expect(others).toEqual([]);
  expect(at).toBeCloseTo(0.372, 6);
  expect(effect / (2 * 3 * 0.004)).toBeCloseTo(1, 2);
  expect(along("tanh(5000 * (0.37 - a))").filter(({ pieces }) => pieces)).toEqual([]);
});
