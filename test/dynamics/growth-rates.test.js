import { expect, test } from "vitest";
import { contracts, growthRate } from "../../src/dynamics/growth-rates.ts";
import { AT_INFINITY } from "../../src/dynamics/linearised-step.ts";
import { defineModel } from "../../src/index.ts";
import { createKernels } from "../../src/kernel/kernels.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { resultOf } from "../../src/numerics/work.ts";

const kernels = createKernels();
const stepOf = (keys) => lower(defineModel({ weights: { w: 0.3 }, rate: 1, ...keys }));
const verdict = (keys, site, order) => resultOf(contracts(stepOf(keys), site, order, kernels));

function expectRate(keys, site, order, truth, widest) {
  const effort = { work: 3e7, seed: 1 };
  const { value, error } = resultOf(growthRate(stepOf(keys), site, order, effort, kernels));
  expect(Math.abs(value - truth)).toBeLessThanOrEqual(error);
  expect(error).toBeLessThan(widest);
}

test("finite data gives the rates of one weight exactly, with a rare outcome too", () => {
  const keys = { data: { m: "choice([0.5, -3000], [1 - 1e-7, 1e-7])" }, update: { w: "(m - 1) * w + 1" } };
  expectRate(keys, AT_INFINITY, 0, (1 - 1e-7) * Math.log(0.5) + 1e-7 * Math.log(3000), 1e-8);
  expectRate(keys, AT_INFINITY, 2, Math.log((1 - 1e-7) * 0.25 + 0.9) / 2, 1e-8);
});

test("a normal factor has the mean logarithm −(γ + ln 2) / 2", () => {
  const keys = { data: { m: "normal(0, 1)" }, update: { w: "(m - 1) * w + sin(w)" } };
  expectRate(keys, AT_INFINITY, 0, -(0.5772156649 + Math.LN2) / 2, 2e-3);
});

test("at a kink each side of a point has its own rate", () => {
  const keys = { update: { w: "max(w - 5, 0) / 2 - min(w - 5, 0) / 2 + (w - 5)^3" } };
  expectRate(keys, { point: [5], side: -1 }, 0, Math.log(0.5), 1e-8);
  expectRate(keys, { point: [5], side: 1 }, 0, Math.log(1.5), 1e-8);
  expect(verdict(keys, { point: [5] }, 0)).toBe(false);
});

test("a bounded step has no verdict at infinity", () => {
  expect(verdict({ data: { x: "normal(0, 1)" }, update: { w: "x - tanh(w)" } }, AT_INFINITY, 0)).toBe(null);
});

test("cloning finds the mean square of LMS, 1 − 2μ + (m + 2)μ²", () => {
  const keys = {
    weights: { w: { size: 5, start: 0 } },
    data: { x: "normal(zeros(5), 1)", y: "normal(0, 1)" },
    update: { w: "(y - dot(w, x)) * x" },
    rate: 0.2,
  };
  expectRate(keys, AT_INFINITY, 2, Math.log(1 - 0.4 + 7 * 0.04) / 2, 0.03);
  expect(verdict({ ...keys, rate: 0.32 }, AT_INFINITY, 2)).toBe(false);
  expect(verdict({ ...keys, rate: 0.32 }, AT_INFINITY, 0)).toBe(true);
});

test("cloning weighs an outcome that its sample would not draw", () => {
  const keys = {
    weights: { w: { size: 5, start: 1 } },
    data: { m: "choice([0.5, 30000], [1 - 1e-9, 1e-9])" },
    update: { w: "(m - 1) * w" },
  };
  // Without it the rate would be ln 0.5, which is 0.76 lower.
  expectRate(keys, AT_INFINITY, 2, Math.log(0.25 + 0.9) / 2, 0.2);
});

test("the mean square of a batch counts an exemplar that no sample holds", () => {
  const [p, rate, batch] = [1e-9, 0.1, 32];
  const keys = {
    weights: { w: [1, 1] },
    data: { c: `choice([1, 1e6], [1 - ${p}, ${p}])` },
    update: { w: "-c * w" },
    rate,
    batch,
  };
  const [mean, square] = [1 - p + 1e6 * p, 1 - p + 1e12 * p];
  const truth = (1 - rate * mean) ** 2 + (rate ** 2 * (square - mean ** 2)) / batch;
  expectRate(keys, AT_INFINITY, 2, Math.log(truth) / 2, 1e-8);
});

test("with momentum and no noise, a point attracts at the rate ln √β", () => {
  const keys = { update: { w: "-sin(w - 2)" }, momentum: 0.81, rate: 0.1 };
  expectRate(keys, { point: [2, 0] }, 0, Math.log(0.9), 1e-3);
});

test("a delay line runs on while the weights grow", () => {
  // The factor is the input of the step before.
  const keys = {
    state: { last: { start: 1, next: "m" } },
    data: { m: "choice([0.25, 2])" },
    update: { w: "(last - 1) * w" },
  };
  expectRate(keys, AT_INFINITY, 0, Math.log(0.5) / 2, 0.02);
});
