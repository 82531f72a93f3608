// What a result says of the weights. A distribution is { mean, variance, below(x), above(x), cosine(k), span }:
// `cosine` is E cos(k w), and `span` holds the quantiles.
import { least, sum } from "./calculus.js";

export const LEVELS = [0.1, 0.5, 0.9];

export const byLevel = (of) => Object.fromEntries(LEVELS.map((level) => [level, of(level)]));

/** The formulas to ask for of the weight `name`, and their means under a distribution. */
export function probesOf(name, threshold, frequency) {
  const [tail, wave] = [`${name} > ${threshold}`, `cos(${frequency} * ${name})`];
  return {
    formulas: [tail, wave],
    means: (law) => ({ [tail]: law.above(threshold), [wave]: law.cosine(frequency) }),
  };
}

/** `weights` is name → distribution. One that has only moments gets no quantiles. */
export function stateOf(weights, expect) {
  const each = (of) => Object.fromEntries(Object.entries(weights).map(([name, law]) => [name, of(law)]));
  return {
    mean: each((law) => law.mean),
    variance: each((law) => law.variance),
    quantiles: each(
      (law) => law.below && byLevel((q) => least((x) => law.below(x) >= q - 1e-12, ...law.span)),
    ),
    expect,
  };
}

/** Of masses at points. */
export function distributionOf(points, masses) {
  const whole = sum(masses);
  const meanOf = (f) => sum(masses, (mass, i) => mass * f(points[i])) / whole;
  const mean = meanOf((x) => x);
  const variance = meanOf((x) => (x - mean) ** 2);
  return {
    mean,
    variance,
    // By Chebyshev's inequality this holds the quantiles.
    span: [-4, 4].map((k) => mean + k * Math.sqrt(variance)),
    below(c) {
      let mass = 0;
      for (let i = 0; i < points.length; i++) if (points[i] <= c) mass += masses[i];
      return mass / whole;
    },
    above: (c) => meanOf((x) => x > c),
    cosine: (k) => meanOf((x) => Math.cos(k * x)),
  };
}
