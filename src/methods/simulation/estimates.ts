/** Estimates from a sample's moments, with their sampling errors. An error is infinite if the sample sets no bound. */
import { type ErrorTerms, totalError } from "../../estimate/error-terms.ts";
import { boundedMean, boundedProportion, boundedVariance } from "../../numerics/confidence.ts";
import { isFiniteSample, kurtosis, largestShare, type Moments, unitOf } from "../../numerics/moments.ts";
import type { Known } from "../../result/types.ts";

/**
 * A moment is dominated if one walker makes up more of its sum than `share`, and more than `walkers` typical walkers
 * do. Values that were not drawn may then matter as much, and the sample sets no bound. With these figures, Student's t
 * with 3 degrees of freedom keeps its mean, and a log-normal loses its bound where its interval begins to miss.
 */
const DOMINANCE = { 1: { share: 0.02, walkers: 40 }, 2: { share: 0.05, walkers: 200 } } as const;

const HEAVY_KURTOSIS = 4;

/** Whether it has heavier tails than a normal sample, as multiplicative noise gives it. */
export const isHeavy = (sample: Moments): boolean => kurtosis(sample) > HEAVY_KURTOSIS;

export function isDominated(sample: Moments, power: 1 | 2): boolean {
  const { share, walkers } = DOMINANCE[power];
  return largestShare(sample, power) > Math.max(share, walkers / sample.count);
}

/** The most of a mean and of a variance that may lie beyond the range of an ordinary sample: what would dominate within it. */
export const ordinaryShortfall = (count: number, deviation: number) => ({
  mean: (DOMINANCE[1].walkers * deviation) / count,
  square: (DOMINANCE[2].walkers * deviation ** 2) / count,
});

/** An estimate whose error is that of sampling, with the terms that no sample shows. */
export function widened(estimate: Known, terms: ErrorTerms): Known {
  return estimate && { value: estimate.value, error: estimate.error + totalError(terms) };
}

export function shifted(estimate: Known, by = 0): Known {
  return estimate && { value: estimate.value + by, error: estimate.error };
}

export function meanOf(sample: Moments): Known {
  if (!isFiniteSample(sample)) {
    const value = sample.low + sample.high;
    return Number.isNaN(value) ? null : { value, error: Infinity };
  }
  return isDominated(sample, 1) ? { value: sample.mean, error: Infinity } : boundedMean(sample);
}

export function varianceOf(sample: Moments): Known {
  if (sample.count < 2) return null;
  const { value, error } = boundedVariance(sample);
  return {
    value,
    error: value === Infinity || isDominated(sample, 1) || isDominated(sample, 2) ? Infinity : error,
  };
}

/** Whether every value is 0 or 1: no other sample within [0, 1] has the variance p(1 − p). */
export function isIndicator(sample: Moments): boolean {
  const { count, low, high, mean, m2 } = sample;
  const squares = m2 * unitOf(sample) ** 2;
  return (
    (low === 0 || low === 1) &&
    (high === 0 || high === 1) &&
    squares >= count * mean * (1 - mean) * (1 - 1e-6)
  );
}

/** A condition that no walker met may still have a chance, which a spread of 0 would hide. */
export function expectationOf(sample: Moments): Known {
  return isIndicator(sample)
    ? boundedProportion(Math.round(sample.mean * sample.count), sample.count)
    : meanOf(sample);
}

/** A name with no estimate gets null. */
export function byName(
  names: readonly string[],
  estimate: (index: number) => Known | undefined,
): Record<string, Known> {
  return Object.fromEntries(names.map((name, i) => [name, estimate(i) ?? null]));
}
