/** Sample moments that merge without cancellation, and that neither overflow nor underflow. */
import { dot, largestMagnitude } from "./arrays.ts";

/** `mk` is Σ ((x − mean) / unit)^k, where the unit is half the range. A value that is not finite shows in the range. */
export interface Moments {
  readonly count: number;
  readonly low: number;
  readonly high: number;
  readonly mean: number;
  /** Of the absolute deviations. After a merge it is an upper bound. */
  readonly m1: number;
  readonly m2: number;
  readonly m3: number;
  readonly m4: number;
}

export const NO_MOMENTS: Moments = {
  count: 0,
  low: Infinity,
  high: -Infinity,
  mean: 0,
  m1: 0,
  m2: 0,
  m3: 0,
  m4: 0,
};

/** Small enough not to matter, and large enough to have a reciprocal. */
const LEAST_UNIT = 1e-300;

export function unitOf({ low, high }: Pick<Moments, "low" | "high">): number {
  return Math.max(high / 2 - low / 2, LEAST_UNIT);
}

export function isFiniteSample({ low, high }: Moments): boolean {
  return Number.isFinite(low) && Number.isFinite(high);
}

export function momentsOf(values: Float64Array): Moments {
  const count = values.length;
  if (count === 0) return NO_MOMENTS;
  let low = Infinity;
  let high = -Infinity;
  for (let i = 0; i < count; i++) {
    const x = values[i];
    if (x < low) low = x;
    if (x > high) high = x;
    if (Number.isNaN(x)) low = high = NaN;
  }
  const unit = unitOf({ low, high });
  const perUnit = 1 / unit;
  const middle = low === high ? low : low / 2 + high / 2;
  let shift = 0;
  for (let i = 0; i < count; i++) shift += (values[i] - middle) * perUnit;
  shift /= count;
  let m1 = 0;
  let m2 = 0;
  let m3 = 0;
  let m4 = 0;
  for (let i = 0; i < count; i++) {
    const d = (values[i] - middle) * perUnit - shift;
    m1 += Math.abs(d);
    m2 += d * d;
    m3 += d * d * d;
    m4 += d * d * (d * d);
  }
  return { count, low, high, mean: middle + shift * unit, m1, m2, m3, m4 };
}

/**
 * From the sums of d = (x − centre) / unit, for a centre near the mean: that of |d|, and those of its first four
 * powers.
 */
export function fromSums(
  sample: Pick<Moments, "count" | "low" | "high">,
  centre: number,
  absolute: number,
  [s1, s2, s3, s4]: readonly number[],
): Moments {
  const shift = s1 / sample.count;
  return {
    ...sample,
    mean: centre + shift * unitOf(sample),
    m1: absolute + Math.abs(s1),
    m2: Math.max(0, s2 - shift * s1),
    m3: s3 - shift * (3 * s2 - 2 * shift * s1),
    m4: Math.max(0, s4 - shift * (4 * s3 - shift * (6 * s2 - 3 * shift * s1))),
  };
}

/** Of finite values, each of which occurs as often as `counts` says. */
export function momentsOfCounts(values: Float64Array, counts: Float64Array): Moments {
  if (values.length === 0) return NO_MOMENTS;
  const sum = (term: (x: number) => number) => values.reduce((all, x, i) => all + counts[i] * term(x), 0);
  const { low, high } = momentsOf(values);
  const [count, unit] = [sum(() => 1), unitOf({ low, high })];
  const centre = low + sum((x) => x - low) / count;
  const powers = [1, 2, 3, 4].map((k) => sum((x) => ((x - centre) / unit) ** k));
  return fromSums({ count, low, high }, centre, sum((x) => Math.abs(x - centre)) / unit, powers);
}

/** The moments of both samples together: each one's sums, moved to the common mean by the binomial theorem. */
export function merged(a: Moments, b: Moments): Moments {
  if (a.count === 0 || b.count === 0) return a.count === 0 ? b : a;
  const count = a.count + b.count;
  const [low, high] = [Math.min(a.low, b.low), Math.max(a.high, b.high)];
  const unit = unitOf({ low, high });
  const gap = ((b.mean / 2 - a.mean / 2) / unit) * 2;
  const p = moved(a, unit, (-gap * b.count) / count);
  const q = moved(b, unit, (gap * a.count) / count);
  const mean = a.mean + ((gap * b.count) / count) * unit;
  return { count, low, high, mean, m1: p.m1 + q.m1, m2: p.m2 + q.m2, m3: p.m3 + q.m3, m4: p.m4 + q.m4 };
}

/** The sums of powers of (x − mean) / unit + d. */
function moved(sample: Moments, unit: number, d: number) {
  const r = unitOf(sample) / unit;
  const [n, m2, m3, m4] = [sample.count, sample.m2 * r * r, sample.m3 * r * r * r, sample.m4 * r * r * r * r];
  return {
    m1: sample.m1 * r + n * Math.abs(d),
    m2: m2 + n * d * d,
    m3: m3 + d * (3 * m2 + n * d * d),
    m4: m4 + d * (4 * m3 + d * (6 * m2 + n * d * d)),
  };
}

/** With divisor count − 1; 0 for a single value. */
export function standardDeviation(sample: Moments): number {
  return unitOf(sample) * Math.sqrt(sample.m2 / Math.max(1, sample.count - 1));
}

export function rootMeanSquare(sample: Moments): number {
  return Math.hypot(sample.mean, unitOf(sample) * Math.sqrt(sample.m2 / sample.count));
}

/** 3 for a normal sample, and 0 if all values are alike. */
export function kurtosis({ count, m2, m4 }: Moments): number {
  return m2 > 0 ? (count * m4) / m2 ** 2 : 0;
}

/** The share of Σ |x − mean|^power that the farthest value makes up. */
export function largestShare(sample: Moments, power: 1 | 2 | 4): number {
  const unit = unitOf(sample);
  const farthest = Math.max(sample.high / unit - sample.mean / unit, sample.mean / unit - sample.low / unit);
  return sample.m2 > 0 ? Math.min(1, farthest ** power / sample[`m${power}`]) : 0;
}

export interface MeanAndVariance {
  readonly mean: number;
  readonly variance: number;
}

/** Under `masses` that sum to 1. */
export function weightedMoments(values: Float64Array, masses: Float64Array): MeanAndVariance {
  // About the heaviest value, so that a far offset costs no digits.
  const centre = values[masses.indexOf(largestMagnitude(masses))] ?? 0;
  const mean =
    centre +
    dot(
      masses,
      values.map((x) => x - centre),
    );
  const squares = values.map((x) => (x - mean) ** 2);
  return { mean, variance: dot(masses, squares) };
}
