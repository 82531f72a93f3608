/** Whether there is an equilibrium, from what successive grids lose. */
import { alongAxes } from "../../../chain/space.ts";
import type { Tail } from "../../../dynamics/tail-index.ts";
import { total } from "../../../numerics/arrays.ts";
import { formatNumber } from "../../../result/text/format.ts";
import type { Notice } from "../../../result/types.ts";
import { IGNORED_LOSS, type Settling } from "./stationary.ts";

/** There is none, or with `null`, none that a grid can show. */
export interface Denial {
  readonly exists: false | null;
  readonly warning: Notice;
}

interface Judgement {
  /** The share that is lost in a relaxation time. */
  readonly loss: number;
  /** Whether nothing holds a weight that gets far out, however slowly it spreads there. */
  readonly spreads: boolean;
  readonly denial?: Denial;
}

/** A loss that a finer grid lowers to this share has not converged. */
const SHRINKING = 0.9;
/** The pilot's walkers would have blown up, if this share did so at each step. */
const PLAIN_LEAK = 1e-4;
/** Rounding can make this much of an index of 0. */
const LEAST_INDEX = 1e-6;

export class Existence {
  readonly #hasOverflows: boolean;
  /** Set once the tail, or any range, has shown that nothing runs off. What a narrower range loses is then its own fault. */
  #isHeld = false;
  /** Whether the last widening of the range lowered the loss. */
  #isFalling = false;
  /** Whether the loss seems to be the grid's own, over the edge of where the rule stays. */
  #isLeaking = false;
  #earlier: { refinement: number; loss: number } | undefined;

  /** `hasOverflows` says whether some learners have been seen to blow up. */
  constructor(hasOverflows: boolean) {
    this.#hasOverflows = hasOverflows;
  }

  /** For each grid in turn. */
  judge(settling: Settling, tail: Tail, refinement: number): Judgement {
    const loss = settling.leak * Math.max(settling.modes[0]?.time ?? 1, 1);
    const earlier = this.#earlier;
    this.#earlier = { refinement, loss };
    this.#isHeld ||= loss < IGNORED_LOSS || (tail.index > tail.error && tail.index < Infinity);
    if (earlier?.refinement === refinement) this.#isFalling = loss < earlier.loss / 2;
    else if (earlier && !this.#hasOverflows)
      this.#isLeaking = loss < SHRINKING * earlier.loss || (tail.isExplosive && settling.leak > PLAIN_LEAK);

    const spreads = tail.index <= tail.error && massAtEnds(settling) > IGNORED_LOSS;
    if (this.#isHeld && !spreads) return { loss, spreads };
    const mayExist = spreads ? tail.index + tail.error > LEAST_INDEX : this.#isFalling || this.#isLeaking;
    const denial: Denial = mayExist
      ? { exists: null, warning: this.#isLeaking && !spreads ? LEAKING : UNDECIDED }
      : { exists: false, warning: divergence(settling, tail) };
    return { loss, spreads, denial };
  }
}

function massAtEnds({ chain, mass }: Settling): number {
  return total(alongAxes(chain.space, mass).map((along) => along[0] + along[along.length - 1]));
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

function divergence({ leak }: Settling, { isExplosive }: Tail): Notice {
  const how =
    isExplosive && leak > 0
      ? `about one learner in ${formatNumber(1 / leak, 2)} blows up at each step`
      : "the weights spread without bound";
  return { code: "diverges", message: `There is no equilibrium: ${how}. Try evolve, or a lower rate.` };
}
