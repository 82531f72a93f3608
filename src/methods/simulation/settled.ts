/**
 * Estimates from the second half of a run that has settled. A walker forgets its past within a half, so what is left
 * of the transient is well under the change between the halves: half of that change is added to each error.
 */
import { boundedMean, boundedVariance } from "../../numerics/confidence.ts";
import { isFiniteSample, standardDeviation } from "../../numerics/moments.ts";
import { type Existence, momentExists } from "../../numerics/tail.ts";
import type { Known } from "../../result/types.ts";
import { expectationOf, isDominated, meanOf, widened } from "./estimates.ts";
import type { HalvesJob } from "./halves.ts";
import { roundingError, varianceShift } from "./rounding.ts";
import { isAtRest, motionOf, type Settling } from "./settling.ts";

export type Trouble = "power tail" | "dominated" | "undefined";

interface Settled {
  readonly mean: Known;
  readonly trouble: Trouble | undefined;
}

export interface SettledWeight extends Settled {
  readonly variance: Known;
  /** To be added to the errors of the quantiles. */
  readonly slack: number;
}

export function settledWeight(series: Settling, job: HalvesJob): SettledWeight {
  const { mean, variance, square } = series;
  const [atRest, shift, drift] = [isAtRest(series), shiftOf(series, job), Math.abs(mean.change.mean) / 2];
  // At rest, what is left of the motion is in the shift, however uneven it is among the walkers.
  const average = atRest ? boundedMean : meanOf;
  const value = variance.level.mean + standardDeviation(mean.level) ** 2;
  const error = Math.max(average(square.level)?.error ?? Infinity, boundedVariance(mean.level).error);
  const slack = Math.abs(square.change.mean) / 2 + varianceShift(Math.sqrt(value), shift);
  const hasVariance = existenceOf(series, 2);
  return {
    mean: existenceOf(series, 1) === "yes" ? widened(average(mean.level), shift + drift) : null,
    variance: ifFinite(hasVariance, { value, error: error + slack }),
    // Under a power tail the change of the mean is that of a few outliers, which move no quantile.
    slack: hasVariance === "yes" ? shift + drift : shift,
    trouble: troubleOf(hasVariance, !atRest && isDominated(square.level, 1)),
  };
}

export function settledFormula(series: Settling, job: HalvesJob): Settled {
  const { level, change } = series.mean;
  if (!isFiniteSample(level)) return { mean: null, trouble: "undefined" };
  const mean = isAtRest(series) && isDominated(level, 1) ? boundedMean(level) : expectationOf(level);
  const exists = existenceOf(series, 1);
  // With both signs, a mean that does not exist is not infinite either.
  const known = exists === "no" && level.low < 0 ? "doubtful" : exists;
  return {
    mean: ifFinite(known, widened(mean, shiftOf(series, job) + Math.abs(change.mean) / 2)),
    trouble: troubleOf(exists, mean?.error === Infinity && level.count > 1),
  };
}

/** How far every value may be from its limit. */
function shiftOf(series: Settling, { steps, precision }: HalvesJob): number {
  return roundingError(series.mean.level, steps, precision) + (isAtRest(series) ? motionOf(series) : 0);
}

function existenceOf(series: Settling, order: number): Existence {
  return isAtRest(series) ? "yes" : momentExists(series.largest, series.mean.level.count, order);
}

function ifFinite(exists: Existence, estimate: Known): Known {
  return { yes: estimate, no: { value: Infinity, error: 0 }, doubtful: null }[exists];
}

function troubleOf(exists: Existence, isUnbounded: boolean): Trouble | undefined {
  if (exists !== "yes") return "power tail";
  return isUnbounded ? "dominated" : undefined;
}
