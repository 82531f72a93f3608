// Each error term, against a closed form: it covers the true error, and is not far wider.
import { expect, test } from "vitest";
import { Path, RoundingError } from "../../src/dynamics/descent.ts";
import { tailOf } from "../../src/dynamics/tail-index.ts";
import { defineModel } from "../../src/index.ts";
import { QuadratureErrors } from "../../src/estimate/refined-means.ts";
import { createKernels } from "../../src/kernel/kernels.ts";
import { Algebra } from "../../src/kernel/linear/algebra.ts";
import { exactly } from "../../src/methods/covariance/linear.ts";
import { orbitOf } from "../../src/methods/covariance/orbit.ts";
import { varianceErrorOf } from "../../src/methods/covariance/reading.ts";
import { timeOf } from "../../src/methods/covariance/relaxation.ts";
import { diffusionTail } from "../../src/methods/grid/diffusion/index.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { evenly } from "../../src/numerics/arrays.ts";
import { fromRows } from "../../src/numerics/matrix.ts";
import { isDeficient } from "../../src/quadrature/batch.ts";

const kernels = createKernels();
const stepOf = (keys) => lower(defineModel({ weights: { w: 0.3 }, rate: 1, ...keys }));

function finished(work) {
  for (;;) {
    const { done, value } = work.next();
    if (done) return value;
  }
}

function expectCovered(value, error, truth, widest) {
  expect(Math.abs(value - truth)).toBeLessThanOrEqual(error);
  expect(error).toBeLessThan(widest);
}

test("the rounding of descent grows as a chaotic path magnifies it", () => {
  const after = (update, steps) => {
    const path = new Path(stepOf({ update: { w: update } }), 1, kernels);
    const rounding = new RoundingError(path);
    while (path.n < steps) {
      path.advance();
      rounding.follow();
    }
    return [path.state[0], rounding.bounds[0]];
  };
  expectCovered(...after("-w / 10", 30), 0.3 * 0.9 ** 30, 1e-13);
  // The logistic map doubles the angle of w = sin²θ.
  const logistic = "4 * w * (1 - w) - w";
  expectCovered(...after(logistic, 30), Math.sin(2 ** 30 * Math.asin(Math.sqrt(0.3))) ** 2, 1e-4);
  expect(after(logistic, 80)[1]).toBeGreaterThan(1);
});

test("a tail index covers the root of Kesten's equation", () => {
  // ⟨m²⟩ = (0.04 + 1.96) / 2 = 1
  const step = stepOf({ data: { m: "choice([0.2, 1.4])" }, update: { w: "(m - 1) * w + 1" } });
  const { index, error } = finished(tailOf(step, 10, [-1, 1], kernels));
  expectCovered(index, error, 2, 0.01);
});

test("a diffusion's tail index covers that of its closed-form density", () => {
  // With a = −w and D = (w² + 1) / 2, the density is (1 + w²)⁻².
  const data = { x: "normal(0, 1)", y: "normal(0, 1)" };
  const { index, error } = finished(
    diffusionTail("covariance", stepOf({ data, update: { w: "x * w + y - w" } }), 1, [-1, 1], kernels),
  );
  expectCovered(index, error, 3, 1e-6);
});

test("many steps in a Krylov space cover the geometric sums of its modes", () => {
  const rates = evenly(1e-4, 0.5, 200);
  const apply = function* (x) {
    yield 0;
    return x.map((entry, i) => -rates[i] * entry);
  };
  const orbit = finished(
    orbitOf(
      apply,
      rates.map(() => 1),
      { far: 500, slowest: 0 },
      new Algebra(),
    ),
  );
  expect(orbit.reach).toBe(500);
  const { change, errors } = orbit.after(500);
  rates.forEach((rate, i) =>
    expectCovered(change[i], errors[i], -Math.expm1(500 * Math.log1p(-rate)) / rate, 1e-8),
  );
});

test("a relaxation time covers all that its eigenvalue's error allows", () => {
  const { value, error } = timeOf(-0.1, 0.01, 1);
  for (const factor of [0.89, 0.91]) expectCovered(value, error, -1 / Math.log(factor), 1.2);
  expect(timeOf(-0.1, 0.2, 1).error).toBe(Infinity);
});

test("a variance carries the error of its mean", () => {
  const covariance = fromRows([
    [4, 0],
    [0, Infinity],
  ]);
  const moments = { ...exactly(Float64Array.of(0, 1e6), covariance), rounding: 1e-9, unsolved: 1e-3 };
  expect(varianceErrorOf(moments, 0, 0.1)).toBeCloseTo(4 * 1e-3 + 0.1 ** 2, 7);
  expect(varianceErrorOf(moments, 1, 0.1)).toBe(0);
});

test("a sampled batch is deficient if any source lacks a good part of its variance", () => {
  expect(
    isDeficient([
      [1, 0.9],
      [2, 2.1],
    ]),
  ).toBe(false);
  expect(
    isDeficient([
      [1, 0.9],
      [2, 1],
    ]),
  ).toBe(true);
});

test("an inspection warns of the largest change of each mean that has not settled", () => {
  const errors = new QuadratureErrors();
  errors.note("the cost", 1e-8);
  expect(errors.warnings).toEqual([]);
  for (const change of [0.03, 0.01]) errors.note("the drift", change);
  expect(errors.warnings).toEqual([
    { code: "not-converged", message: expect.stringContaining("changed the drift by 3 %") },
  ]);
});
