import { describe, expect, test } from "vitest";
import { defineModel } from "../../src/index.ts";
import { createKernels } from "../../src/kernel/kernels.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { outcomesAt, spreadOf } from "../../src/estimate/step-check.ts";
import { overData } from "../../src/quadrature/outcomes.ts";
import { drawsGiven, rareCausesOf } from "../../src/quadrature/rare-outcomes.ts";
import { moveOf } from "../../src/quadrature/transition.ts";

const kernels = createKernels();
const stepOf = (update, data, more = {}) =>
  lower(defineModel({ weights: { w: 0 }, data, update: { w: update }, rate: 1, ...more }));

/** The one cause, with its shares of the mean move from w and of the mean square. */
function onlyCause(step, w = 0) {
  const causes = rareCausesOf(step, 1e4, [w]);
  expect(causes).toHaveLength(1);
  const [cause] = causes;
  const [landings] = outcomesAt(overData(moveOf(step), 1, kernels, drawsGiven(step, cause)), [w, 0]);
  const { mean, variance } = spreadOf(landings);
  const { probability } = cause;
  return { ...cause, mean: probability * (mean - w), meanSquare: probability * (variance + (mean - w) ** 2) };
}

const NORMAL = { x: "normal(0, 1)" };
const density = (x) => Math.exp((-x * x) / 2) / Math.sqrt(2 * Math.PI);

describe("rare causes", () => {
  test.each([
    ["x - w", NORMAL],
    ["sign(x - w) + tanh(3 * x) + exp(-x^2) + 1 / (1 + x^2)", NORMAL],
    ["b - w", { b: "bernoulli(0.3)" }],
  ])("%s has none", (update, data) => {
    expect(rareCausesOf(stepOf(update, data), 1e4, [0])).toEqual([]);
  });

  test("an improbable outcome, unless the sample is large enough to see it", () => {
    const step = stepOf("1e4 * b", { b: "bernoulli(1e-7)" });
    const cause = onlyCause(step);
    expect(cause.words).toBe('a rare value of "b"');
    expect(cause.meanSquare).toBeCloseTo(10, 9);
    expect(rareCausesOf(step, 1e10)).toEqual([]);
  });

  test("a slice that a comparison cuts off, in any exemplar of a batch", () => {
    const cause = onlyCause(stepOf("1e6 * (u < 1e-9)", { u: "uniform(0, 1)" }, { batch: 10 }));
    expect(cause.probability / 1e-8).toBeCloseTo(1, 6);
    expect(cause.mean / 1e-3).toBeCloseTo(1, 6);
  });

  test("a far tail of a Laplace draw, which its sign shares", () => {
    const cause = onlyCause(stepOf("x > 20", { x: "laplace(0, 1)" }));
    expect(cause.mean / (Math.exp(-20) / 2)).toBeCloseTo(1, 4);
  });

  test("a narrow bump, where the weight puts it", () => {
    const cause = onlyCause(stepOf("exp(-(x - w)^2 / 2e-12)", NORMAL), 0.7);
    expect(cause.mean / (density(0.7) * 1e-6 * Math.sqrt(2 * Math.PI))).toBeCloseTo(1, 2);
  });

  test("one gross row of a table", () => {
    const x = Array.from({ length: 20_000 }, (_, i) => (i === 77 ? 1e5 : Math.sin(i)));
    const cause = onlyCause(stepOf("x", {}, { table: { columns: { x } } }));
    expect(cause.mean).toBeCloseTo(5, 9);
  });

  test("the tails of a Student draw", () => {
    // For 2 degrees of freedom, P(|x| > c) = 1 − c/√(2 + c²), and ⟨|x|; |x| > c⟩ = 2/√(2 + c²).
    const { probability, mean } = onlyCause(stepOf("abs(x)", { x: "student(2)" }));
    expect(mean / Math.sqrt(2 * (1 - (1 - probability) ** 2))).toBeCloseTo(1, 1);
  });
});
