/**
 * Whether one weight or formula is stationary, from each walker's averages over two halves of a run, and if so its
 * estimates from the second half. Their errors have four parts: sampling (`estimates.ts`), rounding (`rounding.ts`),
 * what is left of the transient, and what no walker met (`wells.ts`).
 */
import {
  boundedMean,
  boundedVariance,
  stableError,
  standardError,
  studentPoint,
} from "../../numerics/confidence.ts";
import {
  isFiniteSample,
  merged,
  type Moments,
  momentsOf,
  rootMeanSquare,
  standardDeviation,
} from "../../numerics/moments.ts";
import { type Existence, largestOf, leastIndex, momentExists } from "../../numerics/tail.ts";
import type { Known } from "../../result/types.ts";
import { expectationOf, isDominated, meanOf, widened } from "./estimates.ts";
import type { QuantileDoubt } from "./histograms.ts";
import { roundingError, type Run, varianceShift } from "./rounding.ts";
import type { Unseen } from "./unseen.ts";

/** A relative change below this is rounding, or the last of a convergence to a point. */
const NEGLIGIBLE = 1e-9;
/** The chance that an ensemble that has settled is told to run on. */
const FALSE_ALARM = 0.05;
/** For each series: three statistics, each tested by its change and by the sign of that. */
const TESTS = 6;

/** Each walker's mean and variance over the time of one half. */
export interface Averages {
  readonly mean: Float64Array;
  readonly variance: Float64Array;
}

/** One of a walker's statistics: its value in the second half, its change since the first, and that change's sign. */
interface Contrast {
  readonly level: Moments;
  readonly change: Moments;
  readonly sign: Moments;
}

/** What the two halves show of one weight or formula, as moments over the walkers. */
export interface Series {
  readonly mean: Contrast;
  /** A walker's variance over time. */
  readonly variance: Contrast;
  /** Its mean square distance from the ensemble's mean. */
  readonly square: Contrast;
  /** From its start to its mean. */
  readonly travel: Moments;
  /** The largest standard deviations over time, whose tail is that of the values. */
  readonly largest: Float64Array;
}

export function seriesOf(start: Float64Array, first: Averages, second: Averages): Series {
  const centre = momentsOf(first.mean).mean / 2 + momentsOf(second.mean).mean / 2;
  const [before, after] = [first, second].map(({ mean, variance }) =>
    mean.map((m, k) => variance[k] + (m - centre) ** 2),
  );
  const deviations = second.variance.map(Math.sqrt);
  return {
    mean: contrastOf(first.mean, second.mean, deviations),
    variance: contrastOf(first.variance, second.variance, second.variance),
    square: contrastOf(before, after, after),
    travel: momentsOf(second.mean.map((m, k) => m - start[k])),
    largest: largestOf(deviations),
  };
}

function contrastOf(before: Float64Array, after: Float64Array, scale: Float64Array): Contrast {
  const change = after.map((x, k) => (Math.abs(x - before[k]) < NEGLIGIBLE * scale[k] ? 0 : x - before[k]));
  return { level: momentsOf(after), change: momentsOf(change), sign: momentsOf(change.map(Math.sign)) };
}

export function mergedSeries(a: Series, b: Series): Series {
  const both = (key: "mean" | "variance" | "square"): Contrast => ({
    level: merged(a[key].level, b[key].level),
    change: merged(a[key].change, b[key].change),
    sign: merged(a[key].sign, b[key].sign),
  });
  return {
    mean: both("mean"),
    variance: both("variance"),
    square: both("square"),
    travel: merged(a.travel, b.travel),
    largest: largestOf(a.largest, b.largest),
  };
}

/** How far walkers still move, within the halves and between them. */
function motionOf({ mean, variance }: Series): number {
  return rootMeanSquare(mean.change) + Math.sqrt(variance.level.mean + Math.abs(variance.change.mean));
}

/** Whether every walker has come to a stop, as at an optimum with no noise. No test of significance would ever say so. */
export function isAtRest(series: Series): boolean {
  const motion = motionOf(series);
  return motion === 0 || motion < NEGLIGIBLE * rootMeanSquare(series.travel);
}

/**
 * The halves agree if no paired change is significant among the tests of all `seriesCount`. The signs catch a drift
 * that a few huge walkers would hide. And a half must be long enough for a walker to forget where it was: the mean
 * square change of its mean is 4 times its variance over time if it only diffuses, and 4τ/length times once it mixes.
 */
export function halvesAgree({ mean, variance, square }: Series, seriesCount: number): boolean {
  const z = Math.sqrt(2 * Math.log((TESTS * seriesCount) / FALSE_ALARM));
  const insignificant = (sample: Moments) =>
    sample.count < 2 || Math.abs(sample.mean) <= studentPoint(z, sample.count - 1) * standardError(sample);
  const mixes = rootMeanSquare(mean.change) <= Math.sqrt(variance.level.mean);
  return (
    mixes &&
    [mean, variance, square].every(({ change, sign }) => insignificant(change) && insignificant(sign))
  );
}

/**
 * A bound on what is left of the transient in a statistic, from each walker's `change` in it between the halves. A
 * walker forgets its past within a half, so the remainder is well under the mean change, and half of that is taken.
 */
export function transientError(change: Moments): number {
  return Math.abs(change.mean) / 2;
}

/** Why an estimate is missing or unbounded. */
export type Caveat = "power tail" | "dominated" | "undefined";

/** What the run does not show of one weight or formula. */
export interface Doubt {
  readonly unseen: Unseen;
  /** The least that its tail index may be, by the rule, and whether the rule tells all of its tail. */
  readonly index: number;
  readonly isWhole: boolean;
  /** The rule leaves it no moments from this order on. */
  readonly lacking: number;
  /** If so, a sample cannot show that a moment is infinite. */
  readonly mayBeLogNormal: boolean;
}

interface Stationary {
  readonly mean: Known;
  readonly caveat: Caveat | undefined;
}

export interface StationaryWeight extends Stationary {
  readonly variance: Known;
  readonly quantiles: QuantileDoubt;
}

/** Over the walkers and over time. */
export const varianceIn = ({ mean, variance }: Series): number =>
  variance.level.mean + standardDeviation(mean.level) ** 2;

export function stationaryWeight(series: Series, doubt: Doubt, run: Run): StationaryWeight {
  const { mean, square } = series;
  const { unseen } = doubt;
  const [atRest, errors, index] = [isAtRest(series), errorsOf(series, run), indexOf(series, doubt)];
  // At rest, what is left of the motion is in the errors, however uneven it is among the walkers.
  const average = atRest ? boundedMean : meanOf;
  const value = varianceIn(series);
  const error = Math.max(average(square.level)?.error ?? Infinity, boundedVariance(mean.level).error);
  const varianceErrors = {
    rounding: varianceShift(Math.sqrt(value), errors.rounding + restOf(series)),
    transient: transientError(square.change),
    sampling: stableError(square.level, index / 2, 1),
    unseen: unseen.square,
  };
  const meanErrors = { ...errors, sampling: stableError(mean.level, index, 1), unseen: unseen.mean };
  const hasVariance = existenceOf(series, doubt, 2);
  // Under a power tail the change of the mean is that of a few outliers, which move no quantile.
  const terms = hasVariance === "yes" ? errors : { rounding: errors.rounding };
  return {
    mean: existenceOf(series, doubt, 1) === "yes" ? widened(average(mean.level), meanErrors) : null,
    variance: ifFinite(hasVariance, widened({ value, error }, varianceErrors)),
    quantiles: { terms, astray: unseen.share },
    caveat: caveatOf(hasVariance, !atRest && isDominated(square.level, 1)),
  };
}

export function stationaryFormula(series: Series, doubt: Doubt, run: Run): Stationary {
  const { level } = series.mean;
  if (!isFiniteSample(level)) return { mean: null, caveat: "undefined" };
  const mean = isAtRest(series) && isDominated(level, 1) ? boundedMean(level) : expectationOf(level);
  const exists = existenceOf(series, doubt, 1);
  // With both signs, a mean that does not exist is not infinite either.
  const known = exists === "no" && level.low < 0 ? "undecided" : exists;
  const sampling = stableError(level, indexOf(series, doubt), 1);
  return {
    mean: ifFinite(known, widened(mean, { ...errorsOf(series, run), sampling, unseen: doubt.unseen.mean })),
    caveat: caveatOf(exists, mean?.error === Infinity && level.count > 1),
  };
}

/** At rest, every value may be as far from its limit as the last of the motion. */
const restOf = (series: Series) => (isAtRest(series) ? motionOf(series) : 0);

function errorsOf(series: Series, { steps, precision }: Run): Record<"rounding" | "transient", number> {
  return {
    rounding: roundingError(series.mean.level, steps, precision),
    transient: transientError(series.mean.change) + restOf(series),
  };
}

/** By the rule, and by Hill's estimator where the rule does not tell all. */
function indexOf(series: Series, { index, isWhole }: Doubt): number {
  if (isAtRest(series)) return Infinity;
  return isWhole ? index : Math.min(index, leastIndex(series.largest, series.mean.level.count));
}

function existenceOf(series: Series, doubt: Doubt, order: number): Existence {
  if (indexOf(series, doubt) > order) return "yes";
  const isLacking =
    doubt.lacking <= order ||
    (!doubt.mayBeLogNormal && momentExists(series.largest, series.mean.level.count, order) === "no");
  return isLacking ? "no" : "undecided";
}

function ifFinite(exists: Existence, estimate: Known): Known {
  return { yes: estimate, no: { value: Infinity, error: 0 }, undecided: null }[exists];
}

function caveatOf(exists: Existence, isUnbounded: boolean): Caveat | undefined {
  if (exists !== "yes") return "power tail";
  return isUnbounded ? "dominated" : undefined;
}
