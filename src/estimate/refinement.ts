/**
 * The one refinement loop. `refinements` decides which levels are solved, and `Levels` gives the errors of quantities on
 * the last of them. What a level is, and how it is solved, is the caller's.
 */
import { type Convergence, lastResortError, levelsError } from "./convergence.ts";
import { type ErrorTerms, sumOfErrors, totalError } from "./error-terms.ts";
import { estimateOf, type Estimates, type Quantities, type Quantity } from "./quantity.ts";

export interface Refinable {
  /** Each level is this many times finer than the one before. */
  readonly ratio: number;
  readonly mostLevels: number;
  /** On the last level: the largest error over its goal, or NaN if something is unknown. With `extras`, of what is only nice to have too. */
  errorRatio(extras: boolean): number;
  /** Whether so many more levels can be afforded. */
  canAfford(count: number): boolean;
  /** Whether the next level costs too much to be tried where the goal is out of reach. */
  isCostly?(): boolean;
}

/** It gives up on a quantity that this many levels have not been able to tell. */
const MOST_BLIND_LEVELS = 6;

/** Yields the refinement factor of each level that is worth solving: 1, ratio, ratio², … */
export function* refinements(problem: Refinable): Generator<number, void, void> {
  const { ratio, mostLevels } = problem;
  for (let count = 1, before = Infinity; ; count++) {
    yield ratio ** (count - 1);
    if (count === mostLevels || problem.errorRatio(true) <= 1 || !problem.canAfford(1)) return;
    const now = problem.errorRatio(false);
    if (Number.isNaN(now) && count >= MOST_BLIND_LEVELS) return;
    const isKnown = before < Infinity && now < Infinity;
    if (isKnown && problem.isCostly?.() && !problem.canAfford(fewestMoreLevels(before, now, ratio))) return;
    before = now;
  }
}

/** That would bring an error ratio down to 1, at twice the order of its last fall, and at the second order at least. */
export function fewestMoreLevels(before: number, now: number, ratio: number): number {
  return Math.ceil(Math.log(now) / Math.log(Math.max(before / now, ratio) ** 2));
}

export interface Level {
  readonly quantities: Quantities;
  /** Whether no finer level could change them. */
  readonly isFinal: boolean;
  /** What it cost. */
  readonly work: number;
}

/** An error needs this many levels. */
export const FEWEST_LEVELS = 3;
/** What is nice to have is worth so many levels, while the last took no more than so much work. */
const EXTRAS = {
  optional: { levels: 5, work: 1e8 },
  smallProbability: { levels: 6, work: 3e8 },
  lenient: { levels: Infinity, work: 2e8 },
};

export class Levels<L extends Level> {
  readonly all: L[] = [];
  readonly #term: "discretisation" | "quadrature";
  readonly #convergence: Convergence;
  readonly #truncation: (key: string, level: L) => number;

  /** `term` is the error that the levels refine away. `truncation` gives that of a range, if there is one. */
  constructor(
    term: "discretisation" | "quadrature",
    convergence: Convergence,
    truncation: (key: string, level: L) => number = () => 0,
  ) {
    [this.#term, this.#convergence, this.#truncation] = [term, convergence, truncation];
  }

  get last(): L {
    return this.all[this.all.length - 1];
  }

  /** All the terms of a quantity's error. */
  errorsOf(key: string): ErrorTerms {
    const quantity = this.last.quantities.get(key)!;
    let refinable = this.#refinable(key);
    // Values that are still short of their goal may be creeping on, more slowly than any order.
    if (totalError(refinable) > this.goalOf(quantity, false)) {
      const creep = lastResortError(this.all.map(({ quantities }) => quantities.get(key)?.value ?? NaN));
      if (creep > totalError(refinable)) refinable = { [this.#term]: creep };
    }
    return sumOfErrors(refinable, { truncation: this.#truncation(key, this.last) }, quantity.errors);
  }

  readonly estimates: Estimates = (key) => estimateOf(this.last.quantities.get(key)!, this.errorsOf(key));

  /** The error that is wanted of a quantity; with `extras`, also for what is only nice to have. */
  goalOf({ goal, value, kind, isOptional, lenience }: Quantity, extras: boolean): number {
    const isCheap = ({ levels, work }: typeof EXTRAS.optional) =>
      extras && this.all.length < levels && this.last.work < work;
    if (isOptional) return isCheap(EXTRAS.optional) && Number.isFinite(value) ? goal : Infinity;
    if (lenience) return isCheap(EXTRAS.lenient) ? goal : lenience * goal;
    // A small probability gets digits of its own.
    return kind === "probability" && value > 0 && isCheap(EXTRAS.smallProbability)
      ? goal * Math.min(1, 20 * value)
      : goal;
  }

  /** The largest ratio of an error that refinement can lower to the room that its goal leaves it. NaN if a quantity is unknown. */
  errorRatio(extras: boolean): number {
    const ratios = [...this.last.quantities].map(([key, quantity]) => {
      const goal = this.goalOf(quantity, extras);
      if (quantity.isOptional && goal === Infinity) return 0;
      const truncation = this.#truncation(key, this.last);
      if (truncation === Infinity) return this.all.length < FEWEST_LEVELS ? Infinity : 0;
      if (Number.isNaN(quantity.value)) return this.last.isFinal ? 0 : NaN;
      const [refinable, fixed] = [totalError(this.#refinable(key)), totalError(quantity.errors) + truncation];
      return refinable === 0 || refinable === Infinity
        ? refinable
        : refinable / Math.max(goal - fixed, fixed);
    });
    return ratios.reduce((a, b) => Math.max(a, b), 0);
  }

  /** Whether every goal would be met, if `coarser` came before the first level. */
  wouldSettleAfter(coarser: L): boolean {
    const longer = new Levels(this.#term, this.#convergence, this.#truncation);
    longer.all.push(coarser, ...this.all);
    return longer.errorRatio(true) <= 1;
  }

  #refinable(key: string): ErrorTerms {
    const { isExact, unresolved = {} } = this.last.quantities.get(key)!;
    if (this.last.isFinal || isExact) return unresolved;
    const levels = this.all.map(({ quantities }) => quantities);
    return sumOfErrors({ [this.#term]: levelsError(key, levels, this.#convergence) }, unresolved);
  }
}
