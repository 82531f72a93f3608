/** Means over the data at given points, under a quadrature that is refined until they stop changing. */
import { listed } from "../formula/wording.ts";
import type { Work } from "../numerics/work.ts";
import type { Points } from "../quadrature/outcomes.ts";
import type { Averages, Means } from "../quadrature/products.ts";
import { formatNumber } from "../result/text/format.ts";
import type { Warning } from "../result/types.ts";
import { refinements } from "./refinement.ts";

/** The last has thousands of nodes along each variable. */
const MOST_LEVELS = 10;
/** A sampled quadrature with this many numbers takes a third of a second to make. */
const MOST_NUMBERS = 2 ** 21;

interface Aim {
  /** The change to stop at, against the size of what is averaged. */
  readonly tolerance: number;
  /** The most for one point under one quadrature. Two are tried in any case. */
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
  let last!: Refined;
  let next = meansAt(1);
  const plan = {
    ratio: 2,
    mostLevels: MOST_LEVELS,
    errorRatio: () => largestChange(last) / aim.tolerance,
    canAfford() {
      next = meansAt(2 * last.refinement);
      return last.refinement === 1 || (next.work <= aim.work && next.numbers <= MOST_NUMBERS);
    },
  };
  for (const refinement of refinements(plan)) {
    const [means, now] = [next, next.at(points, count)];
    yield means.work * count;
    const changes = now.values.map((values, k) =>
      means.isExact ? 0 : changeOf(values, last?.values[k], now.sizes[k]),
    );
    last = { ...now, refinement, means, changes };
  }
  return last;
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

/** A number is printed to about six digits, and a picture shows about two. */
const IN_A_NUMBER = 1e-5;
export const IN_A_PICTURE = 1e-2;

export class QuadratureErrors {
  readonly #changes = new Map<string, number>();

  /** `change` is that of the last refinement, as a share of the mean magnitude of what is averaged. */
  note(quantity: string, change: number, harmless = IN_A_NUMBER): void {
    if (change > harmless) this.#changes.set(quantity, Math.max(change, this.#changes.get(quantity) ?? 0));
  }

  get warnings(): Warning[] {
    if (this.#changes.size === 0) return [];
    const changes = [...this.#changes].map(
      ([quantity, change]) => `${quantity} by ${formatNumber(100 * change, 1)} %`,
    );
    const message = `The mean over the data had not settled. Its last refinement changed ${listed(changes)}. If the formulas are costly, a larger --budget refines it further.`;
    return [{ code: "not-converged", message }];
  }
}
