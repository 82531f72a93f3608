/** 95 % bounds from independent samples. Each is symmetric, and as wide as the wider side of its interval. */
import { largestShare, type Moments, standardDeviation } from "./moments.ts";

export interface Bounded {
  value: number;
  error: number;
}

/** The standard normal's 97.5 % point. */
export const Z = 1.959963984540054;
/** An event that none of n trials met has a chance below this over n, 39 times in 40: it is ln 40. */
export const UNSEEN = 3.69;
/** By Edgeworth's series, a skewness γ moves that point of a studentised mean by this times γ/√n. */
const SKEW_SHIFT = (2 * Z * Z + 1) / 6;

/** The point of Student's t with the tail that the normal has beyond `z`. Wallace's form, which errs on the wide side. */
export function studentPoint(z: number, freedom: number): number {
  const stretched = (z * (8 * freedom + 3)) / (8 * freedom + 1);
  return Math.sqrt(freedom * Math.expm1(stretched ** 2 / freedom));
}

export function standardError(sample: Moments): number {
  return standardDeviation(sample) / Math.sqrt(sample.count);
}

/**
 * Student's interval, widened twice for a sample that is not normal: by Satterthwaite's degrees of freedom
 * 2n / (kurtosis − 1), and by its skewness.
 */
export function boundedMean(sample: Moments): Bounded {
  const { count, mean, m2, m3, m4 } = sample;
  if (count < 2) return { value: mean, error: Infinity };
  if (m2 === 0) return { value: mean, error: 0 };
  const freedom = Math.min(count - 1, 2 / Math.max(0, m4 / m2 ** 2 - 1 / count));
  const skewShift = (SKEW_SHIFT * Math.abs(m3)) / m2 ** 1.5;
  return { value: mean, error: (studentPoint(Z, freedom) + skewShift) * standardError(sample) };
}

/**
 * An interval for log s², whose variance is (kurtosis − (n − 3)/(n − 1)) / n. It is widened as for the mean of
 * the squared deviations, whose kurtosis and skewness are bounded by the largest value's share of the fourth moment.
 */
export function boundedVariance(sample: Moments): Bounded {
  const { count, m2, m4 } = sample;
  const value = standardDeviation(sample) ** 2;
  if (count < 2) return { value, error: Infinity };
  if (value === 0) return { value, error: 0 };
  const spread = Math.sqrt(Math.max(0, m4 / m2 ** 2 - (count - 3) / (count * (count - 1))));
  const share = largestShare(sample, 4);
  const point = studentPoint(Z, Math.min(count - 1, 2 / share)) + SKEW_SHIFT * Math.sqrt(share);
  return { value, error: value * Math.expm1(point * spread) };
}

/**
 * What the sample's mean of |x − mean|^`order` may lack, if x has a power tail of this `index` that leaves those terms no
 * variance. The chance beyond the largest term is at most `UNSEEN` / n, and the mean there a / (a − 1) times that term.
 */
export function stableError({ count, low, high, mean }: Moments, index: number, order: 1 | 2): number {
  const a = index / order;
  if (a > 2) return 0;
  return a > 1 ? ((UNSEEN * Math.max(high - mean, mean - low) ** order) / count) * (a / (a - 1)) : Infinity;
}

/** Wilson's interval for one hit more, which keeps its cover near 0 and 1, and in few trials. */
export function boundedProportion(hits: number, count: number): Bounded {
  // The wider side is the one towards 1/2.
  const rarer = Math.min(hits, count - hits);
  const k = rarer + 1;
  const far = (k + (Z * Z) / 2 + Z * Math.sqrt((k * (count - k)) / count + (Z * Z) / 4)) / (count + Z * Z);
  return { value: hits / count, error: far - rarer / count };
}

/** The rank, from 1, of the sample's q-quantile, and two ranks that enclose the true one. They may not exist. */
export function quantileRanks(q: number, count: number): { below: number; rank: number; above: number } {
  // The normal approximation to the binomial, corrected for continuity.
  const [centre, reach] = [count * q + 0.5, Z * Math.sqrt(count * q * (1 - q))];
  return {
    below: Math.floor(centre - reach),
    rank: Math.ceil(count * q),
    above: Math.ceil(centre + reach),
  };
}
