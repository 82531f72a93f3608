import { expect, test } from "vitest";
import { defineModel, equilibrium } from "../../src/index.ts";
import { createKernels } from "../../src/kernel/kernels.ts";
import { sourcesOf } from "../../src/quadrature/sources.ts";
import { stepsFrom } from "../../src/questions/check.ts";
import { stepOf } from "./support.js";

const quiet = { threads: 1, landscape: false };

test("a 64-tap RLS filter converges to the misadjustment of theory", () => {
  const step = stepOf({
    constants: { h: "0.9^arange(64)", forget: 0.998 },
    weights: { w: { size: 64, start: 0 } },
    state: {
      P: { start: "100 * eye(64)", next: "(P - outer(Pu, Pu) / power) / forget" },
      error: { start: 0, next: "e" },
    },
    data: { x: "normal(0, 1)", v: "normal(0, 0.1)" },
    let: { u: "delay(x, 64)", Pu: "dot(P, u)", power: "forget + dot(u, Pu)", e: "dot(h - w, u) + v" },
    update: { w: "Pu * e / power" },
    rate: 1,
  });
  const ensemble = createKernels().ensemble(step, { precision: "f64", seed: 1 });
  const block = ensemble.start(0, 16);
  ensemble.advance(block, 500);
  const misses = block.state
    .slice(0, 64)
    .flatMap((column, k) => Array.from(column.subarray(0, 16), (w) => w - 0.9 ** k));
  // Least squares on n white samples leaves about taps · σ² / (n − taps), and the empty line and the forgetting a little more.
  const ratio = Math.hypot(...misses) ** 2 / 16 / (0.64 / 436);
  expect(ratio).toBeGreaterThan(0.9);
  expect(ratio).toBeLessThan(1.5);
});

test("an index with no element is named, unless its branch is not taken", () => {
  const keys = { weights: { V: [0, 0, 0] }, data: { s: "choice([0, 1, 2])" } };
  expect(() => stepOf({ ...keys, loss: "V[s + 1]^2" })).toThrow(
    /index is out of range.* s = 2: .*no element 3 among 3/,
  );
  expect(() => stepOf({ ...keys, update: { V: "V[s / 2]" } })).toThrow(/index is not a whole number/);
  expect(() => stepOf({ ...keys, update: { V: "if(s < 2, V[s + 1], sqrt(-s))" } })).toThrow(
    /not a number \(NaN\)/,
  );
});

test("steps may be spaced in equal ratios", () => {
  expect(stepsFrom("1:10000:13:log")).toEqual([1, 2, 5, 10, 22, 46, 100, 215, 464, 1000, 2154, 4642, 10000]);
  expect(stepsFrom("0,3:3e15:4:log")).toEqual([0, 3, 3e5, 3e10, 3e15]);
  expect(() => stepsFrom("0:100:3:log")).toThrow(/at least 1/);
});

const noisy = { data: { x: "uniform(-3, 3)" }, noise: { kick: "normal(1, 2)" }, batch: 500, rate: 0.1 };

test("normal noise that is added to a batch leaves one exemplar enough", async () => {
  const exemplars = (w, keys) => sourcesOf(stepOf({ ...noisy, update: { w }, ...keys })).exemplars;
  expect(exemplars("x - w + w * kick")).toBe(500);
  for (const shared of ["x * kick - w", "x - w + kick^2", "mean(x) * kick - w"])
    expect(exemplars(shared)).toBe(1);
  expect(exemplars("x - w + kick", { noise: { kick: "uniform(0, 1)" } })).toBe(1);

  const model = defineModel({ ...noisy, weights: { w: 0 }, update: { w: "x - w + kick" } });
  const { mean, variance } = (await equilibrium(model, { ...quiet, method: "moments" })).results.moments;
  expect(mean.w.value).toBeCloseTo(1, 10);
  expect(variance.w.value).toBeCloseTo((0.1 * (3 / 500 + 4)) / 1.9, 10);
});
