/** What a sample's largest values say of α in P(X > x) ~ x^−α, by Hill's estimator. */
import { concatenated, total } from "./arrays.ts";
import { Z } from "./confidence.ts";

/** How many log-spacings are used: enough to know α to an eighth, few enough to lie in the tail. */
const SPACINGS = 256;
/** They come from no more than this share of the sample. */
const TAIL_SHARE = 0.05;
/** With fewer, nothing is said. */
const LEAST_SPACINGS = 20;
/** The outermost part, which is looked at by itself too: a tail can begin late, or end early. */
const OUTER_SPACINGS = 32;
/** Among k exponential spacings, one beyond ln k + 7 times their mean has a chance of 1 in 1,000. */
const GAP = 7;

/** As many of the largest values as `momentExists` needs, descending. */
export function largestOf(...samples: readonly Float64Array[]): Float64Array {
  return concatenated(samples)
    .sort()
    .slice(-SPACINGS - 1)
    .reverse();
}

/** "yes" means only that the sample shows no power tail heavy enough to make the moment infinite. */
export type Existence = "yes" | "no" | "undecided";

/** 95 % bounds on α from the `largest` of `count` positive values, and from the outermost of them. None without a tail. */
function indexBounds(largest: Float64Array, count: number): { low: number; high: number }[] {
  const k = Math.min(
    largest.findLastIndex((x) => x > 0),
    Math.floor(TAIL_SHARE * count),
  );
  if (k < LEAST_SPACINGS) return [];
  // Under a power law these are independent and exponential, with mean 1/α.
  const spacings = largest.subarray(0, k).map((x, i) => (i + 1) * Math.log(x / largest[i + 1]));
  // A gap is a second cluster, such as another well, and no tail.
  if (Math.max(...spacings) > (Math.log(k) + GAP) * (total(spacings) / k)) return [];
  return [spacings, spacings.subarray(0, OUTER_SPACINGS)].map((part) => {
    const index = part.length / total(part);
    const reach = Math.exp(Z / Math.sqrt(part.length));
    return { low: index / reach, high: index * reach };
  });
}

/** The least that α may be. */
export function leastIndex(largest: Float64Array, count: number): number {
  return Math.min(...indexBounds(largest, count).map(({ low }) => low));
}

/** Whether E[X^order] is finite. */
export function momentExists(largest: Float64Array, count: number, order: number): Existence {
  const bounds = indexBounds(largest, count);
  if (bounds.length > 0 && bounds.every(({ high }) => high < order)) return "no";
  return bounds.some(({ low }) => low <= order) ? "undecided" : "yes";
}
