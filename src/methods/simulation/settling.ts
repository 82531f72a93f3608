/** Whether one weight or formula has settled, from each walker's averages over two halves of a run. */
import { standardError, studentPoint } from "../../numerics/confidence.ts";
import { merged, type Moments, momentsOf, rootMeanSquare } from "../../numerics/moments.ts";
import { largestOf } from "../../numerics/tail.ts";

/** A relative change below this is rounding, or the last of a convergence to a point. */
const NEGLIGIBLE = 1e-9;
/** The chance that an ensemble that has settled is told to run on. */
const FALSE_ALARM = 0.05;
const TESTS = 6;

/** Over time, one for each walker. */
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

export interface Settling {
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

export function settlingOf(start: Float64Array, first: Averages, second: Averages): Settling {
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

export function mergedSettling(a: Settling, b: Settling): Settling {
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
export function motionOf({ mean, variance }: Settling): number {
  return rootMeanSquare(mean.change) + Math.sqrt(variance.level.mean + Math.abs(variance.change.mean));
}

/** Whether every walker has come to a stop, as at an optimum with no noise. No test of significance would ever say so. */
export function isAtRest(series: Settling): boolean {
  const motion = motionOf(series);
  return motion === 0 || motion < NEGLIGIBLE * rootMeanSquare(series.travel);
}

/**
 * The halves agree if no paired change is significant among the tests of all `seriesCount`. The signs catch a drift
 * that a few huge walkers would hide. And a half must be long enough for a walker to forget where it was: the mean
 * square change of its mean is 4 times its variance over time if it only diffuses, and 4τ/length times once it mixes.
 */
export function halvesAgree({ mean, variance, square }: Settling, seriesCount: number): boolean {
  const z = Math.sqrt(2 * Math.log((TESTS * seriesCount) / FALSE_ALARM));
  const insignificant = (sample: Moments) =>
    sample.count < 2 || Math.abs(sample.mean) <= studentPoint(z, sample.count - 1) * standardError(sample);
  const mixes = rootMeanSquare(mean.change) <= Math.sqrt(variance.level.mean);
  return (
    mixes &&
    [mean, variance, square].every(({ change, sign }) => insignificant(change) && insignificant(sign))
  );
}
