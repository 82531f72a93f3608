/** The powers J, J², J⁴ … of J = I + G, and the sums over all time that they give by doubling (Smith, 1968). */
import type { Algebra } from "../../kernel/linear/algebra.ts";
import { addScaled, largestMagnitude } from "../../numerics/arrays.ts";
import {
  applied,
  diagonalOf,
  type Matrix,
  normOf,
  plus,
  plusIdentity,
  times,
} from "../../numerics/matrix.ts";
import type { Work } from "../../numerics/work.ts";

/** A power this small leaves nothing of its square. */
const FADED = 1e-9;
/** A mode slower than ‖G‖ by this factor cannot be told from one that stands still. */
const HORIZON = 1e14;
const GROWN = { clearly: 1e6, most: 1e30 };

export interface Powers {
  /** Jⁿ tends to 0; tends to a projection; grows; or does none of these, as in a cycle. */
  readonly fate: "fades" | "stays" | "grows" | "wanders";
  /** Entry k is J^(2^k) − I. */
  readonly levels: readonly Matrix[];
  /** The last power. */
  readonly limit: Matrix;
}

/** (I + G)² − I */
export const doubled = (change: Matrix, algebra: Algebra): Matrix =>
  plus(algebra.product(change, change), change, 2);

export function* powersOf(drift: Matrix, algebra: Algebra): Work<Powers> {
  const levels = [drift];
  const pace = normOf(drift);
  let plateau: number | undefined;
  for (;;) {
    const last = levels[levels.length - 1];
    const limit = plusIdentity(last);
    const size = normOf(limit);
    if (size < FADED) return { fate: "fades", levels, limit };
    const isEnd = pace === 0 || 2 ** levels.length * pace > HORIZON;
    if (!(size < GROWN.most) || (isEnd && size > GROWN.clearly && !plateau))
      return { fate: "grows", levels, limit };
    if (isEnd) break;
    levels.push(doubled(last, algebra));
    if (normOf(plus(levels[levels.length - 1], last, -1)) <= FADED * normOf(last)) plateau ??= levels.length;
    yield algebra.bill();
  }
  const kept = levels.slice(0, plateau);
  const limit = plusIdentity(kept[kept.length - 1]);
  const isFixed = normOf(algebra.product(drift, limit)) <= FADED * pace * normOf(limit);
  return { fate: pace === 0 || (plateau && isFixed) ? "stays" : "wanders", levels: kept, limit };
}

/** Σ Jᵏ r */
export function summed({ levels }: Powers, first: Float64Array): Float64Array {
  return levels.reduce((sum, level) => {
    const next = applied(level, sum);
    addScaled(next, 2, sum);
    return next;
  }, first);
}

/** What of this noise falls where nothing brings the state back, if that is more than rounding. */
export function leakOf({ fate, limit }: Powers, noise: Matrix, algebra: Algebra): Float64Array | undefined {
  if (fate === "fades") return undefined;
  const leak = diagonalOf(algebra.sandwich(times(limit, 1 / normOf(limit)), noise));
  return largestMagnitude(leak) > FADED * largestMagnitude(noise.values) ? leak : undefined;
}
