// The distributions of the model file in closed form. `transform` is the characteristic function, as [re, im].
// `kinks` are where the density is not smooth, and it is negligible outside `reach`.
import { normalTail, sum } from "./calculus.js";

export const normal = {
  text: "normal(0, 1)",
  mean: 0,
  variance: 1,
  kinks: [],
  reach: [-14, 14],
  density: (x) => Math.exp((-x * x) / 2) / Math.sqrt(2 * Math.PI),
  below: (x) => normalTail(-x),
  above: normalTail,
  transform: (t) => [Math.exp((-t * t) / 2), 0],
};

const symmetric = (above) => ({ mean: 0, above, below: (x) => above(-x) });

export const uniform = {
  text: "uniform(-2, 2)",
  variance: 4 / 3,
  kinks: [-2, 2],
  reach: [-2, 2],
  density: (x) => (Math.abs(x) < 2 ? 0.25 : 0),
  ...symmetric((x) => Math.min(Math.max((2 - x) / 4, 0), 1)),
  transform: (t) => [t === 0 ? 1 : Math.sin(2 * t) / (2 * t), 0],
};

export const laplace = {
  text: "laplace(0, 1)",
  variance: 2,
  kinks: [0],
  reach: [-60, 60],
  density: (x) => Math.exp(-Math.abs(x)) / 2,
  ...symmetric((x) => (x > 0 ? Math.exp(-x) / 2 : 1 - Math.exp(x) / 2)),
  transform: (t) => [1 / (1 + t * t), 0],
};

export const exponential = {
  text: "exponential(1)",
  mean: 1,
  variance: 1,
  kinks: [0],
  reach: [0, 60],
  density: (x) => (x > 0 ? Math.exp(-x) : 0),
  below: (x) => -Math.expm1(-Math.max(x, 0)),
  above: (x) => Math.exp(-Math.max(x, 0)),
  transform: (t) => [1 / (1 + t * t), t / (1 + t * t)],
};

/** For 1, 3 or 5 degrees of freedom, where it is elementary (Abramowitz and Stegun, 26.7.3). */
export function student(df) {
  const [root, terms] = [Math.sqrt(df), (df - 1) / 2];
  const peak = [1, 2, 8 / 3][terms] / (Math.PI * root);
  return {
    text: `student(${df})`,
    variance: df > 2 ? df / (df - 2) : Infinity,
    tailIndex: df,
    kinks: [],
    reach: [-Infinity, Infinity],
    density: (x) => peak * (1 + (x * x) / df) ** (-(df + 1) / 2),
    ...symmetric((x) => {
      const angle = Math.atan2(root, x);
      const [sin, cos] = [Math.sin(angle), Math.cos(angle)];
      return (angle - cos * sum([sin, (2 / 3) * sin ** 3].slice(0, terms))) / Math.PI;
    }),
    transform(t) {
      const s = root * Math.abs(t);
      return [sum([1, s, (s * s) / 3].slice(0, terms + 1)) * Math.exp(-s), 0];
    },
  };
}

export const LIGHT_LAWS = [normal, uniform, laplace, exponential];

export function choice(values, chances) {
  const meanOf = (f) => sum(values, (x, i) => chances[i] * f(x));
  const mean = meanOf((x) => x);
  return {
    text: `choice([${values.join(", ")}], [${chances.join(", ")}])`,
    values,
    chances,
    mean,
    variance: meanOf((x) => (x - mean) ** 2),
    above: (c) => meanOf((x) => x > c),
    transform: (t) => [meanOf((x) => Math.cos(t * x)), meanOf((x) => Math.sin(t * x))],
  };
}

export const bernoulli = (p) => ({ ...choice([0, 1], [1 - p, p]), text: `bernoulli(${p})` });
