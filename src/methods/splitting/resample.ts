/** Splits and merges walkers. Each bin keeps its weight exactly, and each walker keeps its own on average. */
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
