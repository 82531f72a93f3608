/** Where a replica's survivors end, and where they were halfway through its run. */
import { dot, indices } from "../../numerics/arrays.ts";
import type { Cohort } from "./resample.ts";

/** The survivors that a replica reports. Merging leaves it few more lines of descent than this. */
const SAMPLE = 16;

export interface Trail {
  /** The survivors' mean state, at the end of each of the last three quarters. */
  readonly means: readonly (readonly number[])[];
  /** The whole states of survivors drawn by weight: halfway through the run, and at its end. */
  readonly paths: readonly { readonly before: readonly number[]; readonly after: readonly number[] }[];
}

export class Trails {
  readonly #means: number[][] = [];
  #halfway: Float64Array[] = [];
  /** For each walker, its ancestor's place in `halfway`. */
  #roots: Uint16Array | undefined;

  /** At the end of each quarter but the first. */
  mark({ block: { state, count }, weights }: Cohort): void {
    this.#means.push(state.map((column) => dot(column.subarray(0, count), weights)));
    if (this.#roots) return;
    this.#halfway = state.map((column) => column.slice(0, count));
    this.#roots = Uint16Array.from(indices(count));
  }

  descend({ block, first }: Cohort, parents: Uint16Array): void {
    const last = this.#roots;
    if (!last) return;
    const roots = (this.#roots = new Uint16Array(parents.length));
    for (let i = 0; i < parents.length; i++) roots[i] = last[(block.walkers[parents[i]] - first) | 0];
  }

  trail({ block: { state, count }, weights }: Cohort): Trail {
    let [walker, reached] = [0, weights[0]];
    const paths = indices(SAMPLE).map((k) => {
      while (reached < (k + 0.5) / SAMPLE && walker < count - 1) reached += weights[++walker];
      return {
        before: this.#halfway.map((column) => column[this.#roots![walker]]),
        after: state.map((column) => column[walker]),
      };
    });
    return { means: this.#means, paths };
  }
}
