import { expect } from "vitest";
import { createEngine, defineModel } from "../../src/index.ts";

const engine = createEngine({ threads: 1 });

/** One method's answer, with the codes of its warnings. */
export async function ask(question, definition, { method = "fokker-planck", ...options } = {}) {
  const { results, warnings } = await engine[question](defineModel(definition), { method, ...options });
  return { ...results[method], codes: warnings.filter((own) => own.method).map(({ code }) => code) };
}

/** The error covers the truth, and is no more than `share` of it. */
export function expectCovers({ value, error }, truth, share) {
  expect(Math.abs(value - truth)).toBeLessThanOrEqual(error);
  expect(error).toBeLessThanOrEqual(share * Math.abs(truth));
}

/** Under `sde`, an Ornstein–Uhlenbeck process with the drift −rate · w and the diffusion rate² / 2. */
export const average = (rate) => ({
  weights: { w: 1 },
  data: { x: "normal(0, 1)" },
  update: { w: "x - w" },
  rate,
});

/** Brownian motion with the variance 0.01 a step. */
export const walk = (more) => ({
  weights: { w: 0 },
  data: { x: "normal(0, 1)" },
  update: { w: "x" },
  rate: 0.1,
  ...more,
});

/** With noise of variance 1, and normal inputs of these variances. */
export const lms = (variances, rate) => ({
  weights: { v: { size: variances.length, start: 0.1 } },
  data: { s: `normal(zeros(${variances.length}), sqrt([${variances}]))`, noise: "normal(0, 1)" },
  loss: "(noise - dot(v, s))^2 / 2",
  rate,
});
