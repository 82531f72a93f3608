import { defineModel } from "../../src/index.ts";

export const NOISE = { x: "normal(0, 1)", y: "normal(0, 1)" };

/** A rule on the weights named, each with this range. */
export function ruleOn(names, keys, range = [-3, 3]) {
  const weights = Object.fromEntries(names.map((name) => [name, { start: 0.5, range }]));
  return defineModel({ weights, data: NOISE, rate: 0.01, ...keys });
}

/** LMS with unit noise, and independent Gaussian inputs of these variances. */
export function filter(variances, rate, start, range) {
  return defineModel({
    constants: { r: variances },
    weights: { v: { start, range } },
    data: { s: "normal(0 * r, sqrt(r))", noise: "normal(0, 1)" },
    loss: "(noise - dot(v, s))^2 / 2",
    rate,
  });
}

/** The largest gap between two lists, or two lists of lists. */
export function gap(found, wanted) {
  const [a, b] = [found, wanted].map((values) => Array.from(values).flat());
  return a.length === b.length ? a.reduce((most, x, i) => Math.max(most, Math.abs(x - b[i])), 0) : Infinity;
}

/** By the midpoint rule. */
export function integral(f, low, high, count = 20_000) {
  const width = (high - low) / count;
  let sum = 0;
  for (let i = 0; i < count; i++) sum += f(low + (i + 0.5) * width);
  return sum * width;
}
