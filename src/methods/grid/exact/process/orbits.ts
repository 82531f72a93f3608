/**
 * Under `cycle` with nothing else random a learner has one orbit, and under `shuffle-once` one for each permutation. They are
 * followed as they are, with no grid and so in any number of variables. The only error is rounding, which the rule may
 * amplify. So twins of the orbits have their last digits redrawn as they go, and the error is how far their answers stray.
 */
import { distancesToGo } from "../../../../dynamics/stall.ts";
import { advanced, checkingEnsemble } from "../../../../estimate/cross-check.ts";
import { sumOfErrors } from "../../../../estimate/error-terms.ts";
import { estimateOf, type Estimates, type Quantities } from "../../../../estimate/quantity.ts";
import { AMPLIFIED, jitter } from "../../../../estimate/twins.ts";
import type { Block, Ensemble } from "../../../../kernel/ensemble.ts";
import type { Kernels } from "../../../../kernel/kernels.ts";
import { finitePlaces, walkersWithNaN } from "../../../../kernel/walk/block.ts";
import { checkLost } from "../../../../kernel/walk/processor.ts";
import { MOST_LISTED } from "../../../../model/process/permutations.ts";
import { hasProcess, type Step } from "../../../../model/step.ts";
import { indices, largestMagnitude } from "../../../../numerics/arrays.ts";
import { COST } from "../../../../numerics/costs.ts";
import { randomWords } from "../../../../numerics/random.ts";
import type { Work } from "../../../../numerics/work.ts";
import { isExact, lawsOf } from "../../../../quadrature/nodes.ts";
import { overData } from "../../../../quadrature/outcomes.ts";
import { startOf } from "../../../../quadrature/transition.ts";
import type { Effort, Notice } from "../../../../result/types.ts";
import type { Question } from "../../../method.ts";

/** At this refinement the quadrature of a start lists all permutations of 8 rows. */
export const LISTING = 8;
/** Copies of each orbit, of which the first is left as it is: for up to `few` orbits, and for more. */
export const COPIES = { few: 64, ofFew: 16, ofMany: 3 };
/** The true orbit is taken to stray no more than this many times as far as any twin. */
const SAFETY = 3;
/** Twins take on the rounding of all the steps since they last did, so many times while the steps double. */
const JITTERS = 8;
/** An orbit has closed once it comes back this near, against the farthest that its variable has been from 0. */
export const CLOSED = 1e-11;
/** Against a variable's size: what rounding may add to it in a step. */
const LAST_DIGITS = 4 * Number.EPSILON;
/** A variable that changes by more than this factor while the steps double is not just rounding about 0. */
const SCALING = 1e3;
/** The share of the budget that is spent on waiting for orbits to close or to arrive, and the steps that this usually takes. */
export const [PATIENCE, USUAL_STEPS] = [1 / 8, 1000];

export function hasOrbits(step: Step): boolean {
  const { draws, epochs } = step.data;
  const isListed = !epochs || epochs.order === "cycle" || epochs.rows <= MOST_LISTED;
  return hasProcess(step) && draws.length === 0 && isListed && isExact(lawsOf(step.startDraws), LISTING);
}

export const copiesFor = (count: number) => (count <= COPIES.few ? COPIES.ofFew : COPIES.ofMany);
export const periodOf = ({ data }: Step) => data.epochs?.period ?? 1;

/** How a wait for the orbits ends. Stalled ones repeat themselves only because their moves are too small to show. */
export type Closure = "closed" | "stalled" | "moving";

/** Copy c of orbit i is walker c · count + i. */
export class Orbits {
  readonly step: Step;
  readonly ensemble: Ensemble;
  readonly block: Block;
  /** The probability of each orbit. */
  readonly shares: Float64Array;
  readonly copies: number;
  /** Once they have closed: for each scalar, how far those of the first copy that are finite have still to go. */
  #toGo: { readonly walkers: readonly number[]; readonly distances: readonly Float64Array[] } | undefined;
  readonly #kernels: Kernels;
  readonly #randomWord = randomWords(0);
  /** By the walkers' numbers: their state when they were last marked. */
  readonly #marks: Float64Array[];
  readonly #scales: Float64Array;

  constructor(step: Step, kernels: Kernels) {
    let [starts, shares] = [Array<Float64Array>(), new Float64Array(0)];
    overData(startOf(step), LISTING, kernels)([], 1, (_, { values, weights, begin, end }) => {
      [starts, shares] = [values.map((column) => column.slice(begin, end)), weights.slice(begin, end)];
    });
    [this.step, this.shares, this.copies] = [step, shares, copiesFor(shares.length)];
    this.#kernels = kernels;
    this.ensemble = checkingEnsemble(step, kernels);
    this.block = this.ensemble.start(0, this.copies * shares.length);
    for (const copy of indices(this.copies))
      this.block.state.forEach((column, k) => column.set(starts[k], copy * shares.length));
    this.#marks = this.block.state.map((column) => column.slice());
    this.#scales = Float64Array.from(this.#marks, largestMagnitude);
  }

  /** Takes the walkers on to step `until`, by `move`. */
  *advance(until: number, move = (to: number) => advanced(this.ensemble, this.block, to)): Work<void> {
    const { block, shares } = this;
    while (block.n < until && block.count > 0) {
      const steps = Math.min(Math.ceil((block.n + 1) / JITTERS), until - block.n);
      yield* move(block.n + steps);
      const isTwin = (place: number) => block.walkers[place] >= shares.length;
      jitter(
        { columns: block.state.map((own) => own.subarray(0, block.count)) },
        this.#randomWord,
        Math.sqrt(steps),
        isTwin,
      );
      yield COST.atoms.coordinate * block.count * block.state.length;
    }
  }

  /** Whether every walker that is finite is back where it was marked. */
  isBack(): boolean {
    const { state, walkers } = this.block;
    const places = finitePlaces(this.block);
    return state.every((column, k) =>
      places.every((at) => Math.abs(column[at] - this.#marks[k][walkers[at]]) <= CLOSED * this.#scales[k]),
    );
  }

  /** The places of the first copy's walkers that are finite. */
  #ownPlaces(): number[] {
    return [...finitePlaces(this.block)].filter((at) => this.block.walkers[at] < this.shares.length);
  }

  /** The farthest that the first copy is from its marks, against the variables' sizes. */
  #gap(): number {
    const { state, walkers } = this.block;
    let gap = 0;
    for (const at of this.#ownPlaces())
      state.forEach((column, k) => {
        gap = Math.max(gap, Math.abs(column[at] - this.#marks[k][walkers[at]]) / this.#scales[k] || 0);
      });
    return gap;
  }

  /** Whether a variable is on its way out of 0, or into it where a target may lie. However small it is, that is no return. */
  #isScaling(): boolean {
    const { state, walkers } = this.block;
    const own = this.#ownPlaces();
    const least = this.step.targets.length > 0 ? 1 / SCALING : 0;
    return state.some((column, k) =>
      own.some((at) => {
        const ratio = Math.abs(column[at] / this.#marks[k][walkers[at]]);
        return (ratio > SCALING && ratio < Infinity) || (ratio > 0 && ratio < least);
      }),
    );
  }

  mark(): void {
    const { state, walkers } = this.block;
    for (const at of finitePlaces(this.block)) {
      state.forEach((column, k) => {
        this.#marks[k][walkers[at]] = column[at];
        this.#scales[k] = Math.max(this.#scales[k], Math.abs(column[at]));
      });
    }
  }

  /** Doubles the epochs until the orbits have closed, or the `work` is spent. */
  *close(work: number, move?: (to: number) => Work<void>): Work<Closure> {
    const { block, ensemble, step } = this;
    // One window may end where it began by chance, so two in a row must. And twins need time to leave an unstable orbit.
    for (let until = periodOf(step), closed = 0, spent = 0, gap = Infinity; block.count > 0; until *= 2) {
      spent += (until - block.n) * Math.max(block.count, COPIES.ofFew) * ensemble.passageWork;
      if (spent > work) return "moving";
      yield* this.advance(until, move);
      // Gaps that halve as the steps double add up to no more than the last. Any other is a creep, unless it is rounding.
      const widest = Math.max(gap / 2, LAST_DIGITS * Math.sqrt(until));
      gap = this.#gap();
      closed = !step.scheduled && gap <= widest && this.isBack() && !this.#isScaling() ? closed + 1 : 0;
      if (closed >= 2 && until >= USUAL_STEPS) break;
      this.mark();
    }
    return (yield* this.#isAtRest()) ? "closed" : "stalled";
  }

  *#isAtRest(): Work<boolean> {
    const { block, step } = this;
    const places = this.#ownPlaces();
    const state = block.state.map((column) => Float64Array.from(places, (at) => column[at]));
    const distances = yield* distancesToGo(step, state, this.#scales, this.#kernels);
    this.#toGo = distances && { walkers: places.map((at) => block.walkers[at]), distances };
    return distances !== undefined;
  }

  /** The states of a copy at several steps, each moved by as much as its closed orbit may have still to go. */
  shifted(columns: readonly Float64Array[]): Float64Array[] {
    const { walkers, distances } = this.#toGo!;
    return columns.map((column, k) => {
      const shifts = new Float64Array(this.shares.length);
      walkers.forEach((walker, i) => (shifts[walker] = distances[k][i]));
      return column.map((x, i) => x + shifts[i % shifts.length]);
    });
  }

  /** Puts the last copy back to where it was marked, so that its distance shows how far the orbits still move. */
  recall(): void {
    const { state, count } = this.block;
    const first = count - this.shares.length;
    for (const at of finitePlaces(this.block).filter((place) => place >= first))
      state.forEach((column, k) => (column[at] = this.#marks[k][at]));
  }

  /** Throws where the rule had no value, as opposed to overflowing. */
  checkLost(): void {
    const { step, ensemble, block } = this;
    const places = finitePlaces(block);
    if (places.length < block.count) checkLost(step, ensemble, walkersWithNaN(block, places), block.n);
  }
}

/** Those of the first copy, with errors that hold the others. And whether any of these is above its goal. */
export function acrossCopies(
  [own, ...twins]: readonly Quantities[],
  tolerance: number,
): { known: Estimates; notices: Notice[] } {
  const estimates = [...own].map(([key, quantity]) => {
    const distances = twins.map((twin) => {
      const value = twin.get(key)?.value ?? NaN;
      return Object.is(value, quantity.value) ? 0 : Math.abs(value - quantity.value);
    });
    const rounding = distances.includes(NaN) ? Infinity : SAFETY * Math.max(...distances);
    const isOff = !(rounding <= Math.max(quantity.goal, tolerance * Math.abs(quantity.value)));
    const estimate = estimateOf(quantity, sumOfErrors(quantity.errors, { rounding }));
    return { key, estimate, isOff: isOff && rounding > 0 && !key.endsWith("variance") };
  });
  const byKey = new Map(estimates.map(({ key, estimate }) => [key, estimate]));
  return {
    known: (key) => byKey.get(key) ?? null,
    notices: estimates.some(({ isOff }) => isOff) ? [AMPLIFIED] : [],
  };
}

export const effortOf = ({ block }: Orbits, { tolerance }: Question): Effort => ({
  backend: "wasm",
  precision: "f64",
  tolerance,
  steps: block.n,
});
