// Each error term, against a closed form: it covers the true error, and is not far wider.
import { expect, test } from "vitest";
import { potentialConditions, rotationAt } from "../../src/dynamics/potential.ts";
import { defineModel } from "../../src/index.ts";
import { createKernels } from "../../src/kernel/kernels.ts";
import { Algebra } from "../../src/kernel/linear/algebra.ts";
import { balanceOf } from "../../src/methods/covariance/feedback.ts";
import { exactly } from "../../src/methods/covariance/linear.ts";
import { normalLaw } from "../../src/methods/covariance/normal.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { fromRows } from "../../src/numerics/matrix.ts";
import { resultOf } from "../../src/numerics/work.ts";
import { average, expectWithin } from "./support.js";

// The error of the quadrature is found by refining it, so here it is made too small to count.
const setting = { kernels: createKernels(), algebra: new Algebra(), refinement: 8 };

function normalMean(formula, mean, variance, errors) {
  const step = lower(defineModel(average()), { expect: [formula] });
  const moments = { ...exactly(Float64Array.of(mean), fromRows([[variance]])), ...errors };
  return normalLaw(step, setting).expectations[0](moments, 0);
}

test("the mean of a square carries the errors of the mean and of the variance", () => {
  expectWithin(normalMean("w^2", 2.001, 3.01, { floor: { mean: [1e-3], covariance: [1e-2] } }), 7, 3e-3);
});

test("an integrated mean carries the relative error of the variance", () => {
  expectWithin(normalMean("w^4", 0, 2 * (1 + 1e-6), { unsolved: 1e-6 }), 12, 2e-5);
});

test.each([10, 1e8])("the error of C = (1 − 1/k) C + 1 grows with k = %d", (k) => {
  const gain = 1 - 1 / k;
  const noise = function* (_, second) {
    yield 1;
    return fromRows([[gain * second.values[0]]]);
  };
  const accumulated = function* (matrix) {
    yield 1;
    return matrix;
  };
  const loop = { linear: { noise }, accumulated, origin: Float64Array.of(0) };
  const { covariance, error } = resultOf(balanceOf(loop, fromRows([[1]])));
  expectWithin({ value: covariance.values[0], error: error * k }, k, 1e-14 * k);
});

test("doubling the spacing changes the curl by three times its error", () => {
  // With A = (sin b, 0) and B = I, the curl of Z = −A is cos b.
  const field = {
    at: ([, b]) => ({ values: [b.map(Math.sin), ...[0, 1, 0, 1].map((x) => b.map(() => x))] }),
  };
  const [near, wide] = [0.01, 0.02].map((h) => rotationAt(field, 0.1, [0, 0.5], [h, h]).curl[0]);
  expect((wide - near) / (near - Math.cos(0.5))).toBeCloseTo(3, 3);
});

test("what differences leave of the curl of a steep radial rule is taken for error", () => {
  const data = { x: "normal(0, 1)", y: "normal(0, 1)" };
  const loss = "(a^2 + b^2)^3 + a * x + b * y";
  const step = lower(defineModel({ weights: { a: 0, b: 0 }, data, loss, rate: 0.1 }));
  const side = [-1, 1];
  expect(potentialConditions(step, [side, side], setting.kernels, 1e7)).toEqual({ hold: true, curl: 0 });
});
