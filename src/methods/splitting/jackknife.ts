/** Bounds on a smooth function of means over independent replicas. */
import { total } from "../../numerics/arrays.ts";
import { type Bounded, boundedMean } from "../../numerics/confidence.ts";
import { momentsOf, standardDeviation } from "../../numerics/moments.ts";

/** What rounding leaves in a sum over many intervals, relative to it. */
const ROUNDING = 1e-11;

export interface Jackknifed extends Bounded {
  /** The standard deviation that one replica alone would have. */
  readonly spread: number;
}

/** Each row belongs to one replica. If `f` is not finite without any one of them, the error is infinite. */
export function jackknife(rows: readonly (readonly number[])[], f: (means: number[]) => number): Jackknifed {
  const count = rows.length;
  const sums = rows[0].map((_, j) => total(rows.map((row) => row[j])));
  const value = f(sums.map((sum) => sum / count));
  const without = (row: readonly number[]) => f(sums.map((sum, j) => (sum - row[j]) / (count - 1)));
  const influences = Float64Array.from(rows, (row) => (count - 1) * (value - without(row)));
  if (!influences.every(Number.isFinite)) return { value, error: Infinity, spread: Infinity };
  const sample = momentsOf(influences);
  return {
    value,
    error: boundedMean(sample).error + ROUNDING * Math.abs(value),
    spread: standardDeviation(sample),
  };
}

/**
 * A positive quantity that varies between replicas by more than its own size owes most of it to a few of them. The
 * sample then tends to miss both the mean and the spread.
 */
export function isResolved(spread: number, size: number): boolean {
  return spread <= size && size > 0;
}
