/** Splits and merges walkers. Each bin keeps its weight exactly, and each walker keeps its own on average. */
import type { Block, Ensemble } from "../../kernel/ensemble.ts";
import { total } from "../../numerics/arrays.ts";

export interface Generation {
  /** The walker that each new one is a copy of. */
  readonly parents: Uint16Array;
  readonly weights: Float64Array;
  /** The sum of the needs of the bins. */
  readonly need: number;
}

export class Resampler {
  readonly #size: number;
  readonly #need: (bin: number) => number;
  readonly #random: () => number;
  /** For each bin: its weight, and then that of each of its new walkers. Between calls, 0. */
  readonly #shares: Float64Array;
  /** Its weight that no new walker has yet, in shares. This starts at random, which makes the sampling systematic. */
  readonly #credits: Float64Array;

  /** Each generation has about `size` walkers, and never more, divided among the bins by their `need`. */
  constructor(size: number, bins: number, need: (bin: number) => number, random: () => number) {
    this.#size = size;
    this.#need = need;
    this.#random = random;
    this.#shares = new Float64Array(bins);
    this.#credits = new Float64Array(bins);
  }

  /** Within a bin, neighbours in `places` stand in for each other. */
  next(bins: Uint16Array, weights: Float64Array, places: Uint16Array): Generation {
    const [shares, credits] = [this.#shares, this.#credits];
    const occupied: number[] = [];
    for (let i = 0; i < bins.length; i++) {
      if (shares[bins[i]] === 0 && weights[i] > 0) occupied.push(bins[i]);
      shares[bins[i]] += weights[i];
    }
    const need = this.#allot(occupied);
    const [parents, inherited] = [new Uint16Array(this.#size), new Float64Array(this.#size)];
    let made = 0;
    for (let k = 0; k < places.length; k++) {
      const i = places[k];
      const bin = bins[i];
      let credit = credits[bin] + weights[i] / shares[bin];
      for (; credit >= 1 && made < parents.length; credit--) {
        parents[made] = i;
        inherited[made++] = shares[bin];
      }
      credits[bin] = credit;
    }
    for (const bin of occupied) shares[bin] = 0;
    return { parents: parents.subarray(0, made), weights: inherited.subarray(0, made), need };
  }

  /** Gives each bin one walker, and its part of the rest. */
  #allot(occupied: readonly number[]): number {
    const needs = occupied.map(this.#need);
    const [need, spare] = [total(needs), this.#size - occupied.length];
    occupied.forEach((bin, k) => {
      this.#shares[bin] /= 1 + Math.floor((spare * needs[k]) / need);
      this.#credits[bin] = this.#random();
    });
    return need;
  }
}

/** A replica's walkers from one resampling to the next. Every copy takes a new number, and so a new stream of data. */
export interface Cohort {
  readonly block: Block;
  /** The number of its first walker, from which `weights` and `bins` are indexed. */
  readonly first: number;
  /** They sum to 1. */
  readonly weights: Float64Array;
  readonly bins: Uint16Array;
  /** The block that they were copied from. */
  readonly source?: Block;
  /** Gives a new block of some of these walkers the state and n that they began with. */
  readonly place?: (block: Block) => void;
}

/** A column for each element of the state, and weights that sum to 1. */
export interface Walkers {
  readonly columns: readonly Float64Array[];
  readonly weights: Float64Array;
}

/** So many at the model's own start, unless others are `given`. */
export function firstCohort(ensemble: Ensemble, first: number, count: number, given?: Walkers): Cohort {
  const weights = given?.weights ?? new Float64Array(count).fill(1 / count);
  const place = (block: Block) => {
    const offset = block.walkers[0] - first;
    given?.columns.forEach((column, j) => block.state[j].set(column.subarray(offset, offset + block.count)));
  };
  const block = ensemble.start(first, weights.length);
  place(block);
  return { block, first, weights, bins: new Uint16Array(weights.length), place };
}

/** Of those still in the block, in its order: their weights, made to sum to 1 again, and the bins that they began in. */
export function survivorsOf({ block: { walkers, count }, first, weights: all, bins }: Cohort) {
  const [weights, origins] = [new Float64Array(count), new Uint16Array(count)];
  for (let i = 0; i < count; i++) {
    const index = (walkers[i] - first) | 0;
    weights[i] = all[index];
    origins[i] = bins[index];
  }
  const kept = total(weights);
  for (let i = 0; i < count; i++) weights[i] /= kept;
  return { weights, origins, kept };
}

function gather(column: Float64Array, from: Float64Array, parents: Uint16Array): void {
  for (let i = 0; i < parents.length; i++) column[i] = from[parents[i]];
}

/** `reached` holds the bin of each parent. It takes the memory of `last.source`, so `last.place` works no more. */
export function nextCohort(
  ensemble: Ensemble,
  last: Cohort,
  reached: Uint16Array,
  { parents, weights }: Generation,
): Cohort {
  const { state, n } = last.block;
  const first = last.first + last.weights.length;
  const place = (block: Block) => {
    const offset = block.walkers[0] - first;
    block.n = n;
    block.state.forEach((column, j) =>
      gather(column, state[j], parents.subarray(offset, offset + block.count)),
    );
  };
  const block = ensemble.start(first, parents.length, last.source);
  place(block);
  const bins = new Uint16Array(parents.length);
  for (let i = 0; i < parents.length; i++) bins[i] = reached[parents[i]];
  return { block, first, weights, bins, source: last.block, place };
}
