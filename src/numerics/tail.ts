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

/** Whether E[X^order] is finite, from the `largest` of `count` positive values. */
export function momentExists(largest: Float64Array, count: number, order: number): Existence {
  const k = Math.min(
    largest.findLastIndex((x) => x > 0),
    Math.floor(TAIL_SHARE * count),
  );
  if (k < LEAST_SPACINGS) return "yes";
  // Under a power law these are independent and exponential, with mean 1/α.
  const spacings = largest.subarray(0, k).map((x, i) => (i + 1) * Math.log(x / largest[i + 1]));
  // A gap is a second cluster, such as another well, and no tail.
  if (Math.max(...spacings) > (Math.log(k) + GAP) * (total(spacings) / k)) return "yes";
  const bounds = [spacings, spacings.subarray(0, OUTER_SPACINGS)].map((part) => {
    const index = part.length / total(part);
    const reach = Math.exp(Z / Math.sqrt(part.length));
    return { low: index / reach, high: index * reach };
  });
  if (bounds.every(({ high }) => high < order)) return "no";
  return bounds.some(({ low }) => low <= order) ? "undecided" : "yes";
}
