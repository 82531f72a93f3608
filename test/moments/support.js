import { expect } from "vitest";
import { defineModel, equilibrium, evolve } from "../../src/index.ts";

/** LMS in the distance v from the true weights, with unit noise. */
export const lms = (taps, inputs = "normal(zeros(taps), 1)", rest = {}) => ({
  constants: { taps },
  weights: { v: { size: "taps", start: 0.5 } },
  data: { s: inputs, noise: "normal(0, 1)" },
  loss: "(noise - dot(v, s))^2 / 2",
  rate: 0.02,
  ...rest,
});

/** w ← w + rate · (x − w) */
export const average = (x = "normal(0, 1)", rest = {}) => ({
  weights: { w: 1 },
  data: { x },
  loss: "(w - x)^2 / 2",
  rate: 0.1,
  ...rest,
});

async function ask(question, definition, { method = "moments", ...options }) {
  const { results, warnings } = await question(defineModel(definition), { method, threads: 1, ...options });
  return { ...results[method], codes: warnings.filter((own) => own.method).map(({ code }) => code) };
}

export const overTime = (definition, options = {}) => ask(evolve, definition, options);
export const atRest = (definition, options = {}) => ask(equilibrium, definition, options);

/** The error bar must hold the truth, and be no wider than `relative` of `scale`. */
export function expectWithin(estimate, truth, relative = 1e-9, scale = Math.abs(truth)) {
  expect(Math.abs(estimate.value - truth)).toBeLessThanOrEqual(estimate.error);
  expect(estimate.error).toBeLessThanOrEqual(relative * scale);
}

export const INFINITE = { value: Infinity, error: 0 };
