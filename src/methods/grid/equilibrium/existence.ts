/** Whether there is an equilibrium, from what successive grids lose. */
import type { Tail } from "../../../dynamics/tail-index.ts";
import { formatNumber } from "../../../result/text/format.ts";
import type { Notice } from "../../../result/types.ts";
import { IGNORED_LOSS } from "./stationary.ts";

/** There is none, or with `null`, none that a grid can show. */
export interface NonExistence {
  readonly exists: false | null;
  readonly warning: Notice;
}

/** What one grid loses. */
export interface Losses {
  readonly refinement: number;
  /** The share that is lost in a step, and in a relaxation time. */
  readonly leak: number;
  readonly loss: number;
  /** Whether nothing holds a weight that gets far out, however slowly it spreads there. */
  readonly spreads: boolean;
}

/** A loss that a finer grid lowers to this share has not converged. */
const SHRINKING = 0.9;
/** The pilot's walkers would have blown up, if this share did so at each step. */
const PLAIN_LEAK = 1e-4;
/** Rounding can make this much of an index of 0. */
const LEAST_INDEX = 1e-6;

/** For the last of `grids`, which are all those solved so far. `hasOverflows` says whether learners have been seen to blow up. */
export function nonExistenceOf(
  grids: readonly Losses[],
  tail: Tail,
  hasOverflows: boolean,
): NonExistence | undefined {
  const { spreads, leak } = grids[grids.length - 1];
  const divergent = { exists: false, warning: divergence(leak, tail) } as const;
  if (spreads)
    return tail.index + tail.error > LEAST_INDEX ? { exists: null, warning: UNDECIDED } : divergent;
  // Once the tail, or any range, has shown that nothing runs off, what a narrower range loses is its own fault.
  if (grids.some(({ loss }) => loss < IGNORED_LOSS) || (tail.index > tail.error && tail.index < Infinity))
    return undefined;

  const pairs = grids.slice(1).map((after, k) => ({ before: grids[k], after }));
  const finer = pairs.findLast(({ before, after }) => before.refinement !== after.refinement);
  const isGridsOwn =
    finer &&
    !hasOverflows &&
    (finer.after.loss < SHRINKING * finer.before.loss || (tail.isExplosive && finer.after.leak > PLAIN_LEAK));
  if (isGridsOwn) return { exists: null, warning: LEAKING };
  const wider = pairs.findLast(({ before, after }) => before.refinement === after.refinement);
  return wider && wider.after.loss < wider.before.loss / 2 ? { exists: null, warning: UNDECIDED } : divergent;
}

const UNDECIDED = {
  code: "range-too-small",
  message:
    "Mass leaves the widest range tried, but something may still hold it. If there is an equilibrium, its tails are very heavy.",
};

const LEAKING = {
  code: "not-converged",
  message:
    "The grid loses mass, but the rule itself may lose none: no learner was seen to blow up. Try --method simulation.",
};

function divergence(leak: number, { isExplosive }: Tail): Notice {
  const how =
    isExplosive && leak > 0
      ? `about one learner in ${formatNumber(1 / leak, 2)} blows up at each step`
      : "the weights spread without bound";
  return { code: "diverges", message: `There is no equilibrium: ${how}. Try evolve, or a lower rate.` };
}
