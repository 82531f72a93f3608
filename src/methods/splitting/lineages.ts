/** Which direction of a survey each arrival is owed to. */
import { lags, levelOf, measureOf } from "./bins.ts";
import type { Cohort } from "./resample.ts";

/** A direction brought an arrival if, since the path left the first levels, it once led the others by so many. */
const [FIRST_LEVELS, CLEAR_LEAD] = [2, 8];

/** Keeps for each walker the direction that was most needed on its path, and credits that with its arrival. */
export class Lineages {
  readonly brought: Float64Array;
  /** The measure of the survey's first direction. */
  readonly #first: number;
  /** For each walker: the most levels by which a direction has led the answer's measures, and which it was. */
  #leads: Uint16Array;
  #leaders: Uint16Array;

  constructor(walkers: number, measures: number, surveyed: number) {
    this.brought = new Float64Array(surveyed);
    this.#first = measures - surveyed;
    [this.#leads, this.#leaders] = [new Uint16Array(walkers), new Uint16Array(walkers)];
  }

  arrive(walker: number, weight: number): void {
    if (this.#leads[walker] >= CLEAR_LEAD) this.brought[this.#leaders[walker]] += weight;
  }

  /** The cohort's survivors are in `bins`, and would be in `without` by the answer's measures alone. */
  descend({ block, first }: Cohort, bins: Uint16Array, without: Uint16Array, parents: Uint16Array): void {
    const [leads, leaders] = [new Uint16Array(parents.length), new Uint16Array(parents.length)];
    for (let i = 0; i < parents.length; i++) {
      const [bin, walker] = [bins[parents[i]], block.walkers[parents[i]] - first];
      if (levelOf(bin) <= FIRST_LEVELS) continue;
      const own = lags(bin) || measureOf(bin) < this.#first ? 0 : levelOf(bin) - levelOf(without[parents[i]]);
      leads[i] = Math.max(own, this.#leads[walker]);
      leaders[i] = own > this.#leads[walker] ? measureOf(bin) - this.#first : this.#leaders[walker];
    }
    [this.#leads, this.#leaders] = [leads, leaders];
  }
}
