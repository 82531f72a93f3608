/** The one refinement loop. It decides when to stop; what a level is, and how it is solved, is the caller's. */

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
