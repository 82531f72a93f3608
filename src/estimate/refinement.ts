/** Refines the rule for the data until the means stop changing. */
import type { Work } from "../numerics/work.ts";
import type { Points } from "../quadrature/outcomes.ts";
import type { Averages, Means } from "../quadrature/products.ts";

/** A rule this fine has thousands of nodes along each variable. */
const MOST_REFINEMENT = 512;
/** A sampled rule with this many numbers takes a third of a second to make. */
const MOST_NUMBERS = 2 ** 21;

interface Aim {
  /** The change to stop at, against the size of what is averaged. */
  readonly tolerance: number;
  /** The most for one point under one rule, in nanoseconds. Two rules are tried in any case. */
  readonly work: number;
}

export interface Refined extends Averages {
  readonly refinement: number;
  readonly means: Means;
  /** For each product, the most that the last refinement changed it, against its largest size. */
  readonly changes: number[];
}

export function* refined(
  meansAt: (refinement: number) => Means,
  points: Points,
  count: number,
  aim: Aim,
): Work<Refined> {
  let last: Refined | undefined;
  for (let refinement = 1; ; refinement *= 2) {
    const means = meansAt(refinement);
    const isTooFine = means.work > aim.work || means.numbers > MOST_NUMBERS || refinement > MOST_REFINEMENT;
    if (last && refinement > 2 && isTooFine) return last;
    const now = means.at(points, count);
    yield means.work * count;
    const changes = now.values.map((values, k) =>
      means.isExact ? 0 : changeOf(values, last?.values[k], now.sizes[k]),
    );
    last = { ...now, refinement, means, changes };
    if (changes.every((change) => change <= aim.tolerance)) return last;
  }
}

/** Points where the mean is not a number are passed over. */
function changeOf(values: Float64Array, earlier: Float64Array | undefined, sizes: Float64Array): number {
  if (!earlier) return Infinity;
  const largest = (numbers: Float64Array) =>
    numbers.reduce((most, x) => (Number.isFinite(x) ? Math.max(most, x) : most), 0);
  return largest(values.map((value, i) => Math.abs(value - earlier[i]))) / largest(sizes) || 0;
}

export function largestChange({ changes }: Refined): number {
  return changes.reduce((most, change) => Math.max(most, change), 0);
}
