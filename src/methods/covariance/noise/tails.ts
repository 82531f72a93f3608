/**
 * What a sample of the data misses of a power tail. Its mean square lacks all that lies beyond its farthest point. Under a
 * low tail index α that part falls too slowly, as N^(2/α − 1), for the change between two samples to show it.
 */
import { addScaled, total } from "../../../numerics/arrays.ts";
import { type Matrix, rowOf, rowsOf } from "../../../numerics/matrix.ts";
import { GOLDEN } from "../../../numerics/random.ts";
import { largestOf, leastIndex, momentExists } from "../../../numerics/tail.ts";

/** Where the least that α may be is above these, the changes under refinement cover what the mean and the variance lack. */
const COVERED = { mean: 1, variance: 3 };
/** The tail is continued from the value of this rank. */
const ANCHOR = 32;
/**
 * If the farthest point carries less than this share of the variance, as deep in a pole that is integrable, only an α that
 * is clearly below 2 counts as such. Otherwise the rest of the tail is at most this factor times that share.
 */
const FAINT = { share: 1e-5, factor: 100 };

/** The worst that the samples of one run have shown. */
export interface Tails {
  /** The share of a variance that may be missing. */
  missed: number;
  /** Whether a mean has no bound either. */
  reachesMean: boolean;
}

/** For each term, u and v, with a column for each point. */
export interface Block {
  readonly weights: Float64Array;
  readonly terms: readonly { readonly u: Matrix; readonly v: Matrix }[];
}

const meanSize = (values: Float64Array, centre = 0) =>
  total(values.map((x) => Math.abs(x - centre))) / values.length;

/** Takes the blocks of one sample, and keeps for each point the largest deviation of Ã, each row in its own unit. */
export class TailWatch {
  /** By the weight of their points: rare values, such as those beside a pole, are samples of their own. */
  readonly #strata = new Map<number, number[]>();
  #probe: number[] | undefined;
  #units: { centre: number; size: number }[] | undefined;

  add(block: Block): void {
    const rows = this.#rowsOf(block);
    this.#units ??= rows.map((row) => {
      const centre = total(row) / row.length;
      return { centre, size: meanSize(row, centre) };
    });
    const largest = new Float64Array(block.weights.length);
    this.#units.forEach(({ centre, size }, i) => {
      // A row that only rounding moves has no tail.
      if (!(size > 1e-12 * Math.abs(centre))) return;
      for (let p = 0; p < largest.length; p++)
        largest[p] = Math.max(largest[p], Math.abs(rows[i][p] - centre) / size);
    });
    block.weights.forEach((weight, p) => {
      const stratum = this.#strata.get(weight);
      if (stratum) stratum.push(largest[p]);
      else this.#strata.set(weight, [largest[p]]);
    });
  }

  report(tails: Tails): void {
    for (const [weight, deviations] of this.#strata) {
      const largest = largestOf(Float64Array.from(deviations));
      const index = leastIndex(largest, deviations.length);
      if (!(index < COVERED.variance)) continue;
      const farthest = (largest[ANCHOR] ?? largest[0]) * ANCHOR ** (1 / index);
      const share = weight * farthest ** 2;
      const isFaint = share < FAINT.share && momentExists(largest, deviations.length, 2) !== "no";
      const factor = index > 2 ? index / (index - 2) : Infinity;
      const missed = share * (isFaint ? Math.min(factor, FAINT.factor) : factor);
      tails.missed = Math.max(tails.missed, missed);
      tails.reachesMean ||= index < COVERED.mean;
    }
  }

  /** The last column of Ã, and a mix of the others in which no symmetry cancels them. */
  #rowsOf({ weights, terms }: Block): Float64Array[] {
    const [height, last] = [terms[0].u.rows, terms[0].v.rows - 1];
    this.#probe ??= Array.from({ length: last }, (_, j) => {
      const size = total(terms.map(({ v }) => meanSize(rowOf(v, j))));
      return size > 0 ? (1 + (((j + 1) * GOLDEN) % 1)) / size : 0;
    });
    const rows = Array.from({ length: 2 * height }, () => new Float64Array(weights.length));
    for (const { u, v } of terms) {
      const [offset, mix] = [rowOf(v, last), new Float64Array(weights.length)];
      this.#probe.forEach((share, j) => addScaled(mix, share, rowOf(v, j)));
      rowsOf(u).forEach((row, i) => {
        for (let p = 0; p < row.length; p++) {
          rows[i][p] += row[p] * offset[p];
          rows[height + i][p] += row[p] * mix[p];
        }
      });
    }
    return rows;
  }
}
