/** Lyapunov's equation C = J C Jᵀ + N, whose solution Σ Jᵏ N Jᵏᵀ is all that a steady noise N leaves behind. */
import type { Algebra } from "../../kernel/linear/algebra.ts";
import { addScaled, largestMagnitude } from "../../numerics/arrays.ts";
import { COST } from "../../numerics/costs.ts";
import { eigensystemOf } from "../../numerics/decompositions.ts";
import {
  applied,
  diagonalOf,
  isDiagonal,
  type Matrix,
  normOf,
  plus,
  plusIdentity,
  times,
  transposed,
} from "../../numerics/matrix.ts";
import type { Work } from "../../numerics/work.ts";
import { spreadChange, symmetric } from "./linear.ts";

/** The orders at which eigenvectors pay. Below, doubling is as quick, and keeps small entries accurate too. */
const BY_MODES = { least: 48, most: 768 };
/** A mode slower than the fastest by this factor may be one that stands still. */
const SLOWEST = 1e-11;
/** A power this small leaves nothing of its square. */
const FADED = 1e-9;
/** A mode slower than ‖G‖ by this factor cannot be told from one that stands still. */
const HORIZON = 1e14;
const GROWN = { clearly: 1e6, most: 1e30 };

/** From N to C. */
export type Lyapunov = (noise: Matrix) => Work<Matrix>;

export function* lyapunovOf({ behaviour, levels }: Powers, algebra: Algebra): Work<Lyapunov> {
  if (behaviour !== "decays") return byDoubling(levels, algebra);
  // The last power is too small to add anything to a square.
  return (yield* byModes(levels[0], algebra)) ?? byDoubling(levels.slice(0, -1), algebra);
}

/** For a G that is diagonal, or large and symmetric, and all of whose modes clearly fade. */
export function* byModes(drift: Matrix, algebra: Algebra): Work<Lyapunov | undefined> {
  if (isDiagonal(drift)) return byEntries(diagonalOf(drift));
  const { rows: size } = drift;
  if (size < BY_MODES.least || size > BY_MODES.most) return undefined;
  if (normOf(plus(drift, transposed(drift), -1)) > 16 * Number.EPSILON * normOf(drift)) return undefined;
  algebra.charge(COST.covariance.modes * size ** 3);
  yield algebra.bill();
  const { re, vectors } = eigensystemOf(drift, true);
  const [inverse, solve] = [transposed(vectors), byEntries(Float64Array.from(re))];
  if (!solve) return undefined;
  return function* (noise) {
    return symmetric(algebra.sandwich(vectors, yield* solve(algebra.sandwich(inverse, noise))));
  };
}

/** For J = I + diag(g). */
function byEntries(g: Float64Array): Lyapunov | undefined {
  const least = SLOWEST * largestMagnitude(g);
  if (!g.every((x) => x < -least && x > -2)) return undefined;
  return function* (noise) {
    const sum = symmetric(noise);
    for (let i = 0, k = 0; i < g.length; i++)
      for (let j = 0; j < g.length; j++) sum.values[k++] /= -(g[i] + g[j] + g[i] * g[j]);
    yield 10 * sum.values.length;
    return sum;
  };
}

function byDoubling(levels: readonly Matrix[], algebra: Algebra): Lyapunov {
  return function* (noise) {
    let sum = symmetric(noise);
    for (const level of levels) {
      sum = plus(spreadChange(level, sum, algebra), sum, 2);
      yield algebra.bill();
    }
    return sum;
  };
}

/** The powers J, J², J⁴ … of J = I + G, which give sums over all time by doubling (Smith, 1968). */
export interface Powers {
  /** Jⁿ tends to 0; tends to a projection; grows; or does none of these, as in a cycle. */
  readonly behaviour: "decays" | "converges" | "grows" | "oscillates";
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
    if (size < FADED) return { behaviour: "decays", levels, limit };
    const isEnd = pace === 0 || 2 ** levels.length * pace > HORIZON;
    if (!(size < GROWN.most) || (isEnd && size > GROWN.clearly && !plateau))
      return { behaviour: "grows", levels, limit };
    if (isEnd) break;
    levels.push(doubled(last, algebra));
    if (normOf(plus(levels[levels.length - 1], last, -1)) <= FADED * normOf(last)) plateau ??= levels.length;
    yield algebra.bill();
  }
  const kept = levels.slice(0, plateau);
  const limit = plusIdentity(kept[kept.length - 1]);
  const isFixed = normOf(algebra.product(drift, limit)) <= FADED * pace * normOf(limit);
  return { behaviour: pace === 0 || (plateau && isFixed) ? "converges" : "oscillates", levels: kept, limit };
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
export function leakOf(
  { behaviour, limit }: Powers,
  noise: Matrix,
  algebra: Algebra,
): Float64Array | undefined {
  if (behaviour === "decays") return undefined;
  const leak = diagonalOf(algebra.sandwich(times(limit, 1 / normOf(limit)), noise));
  return largestMagnitude(leak) > FADED * largestMagnitude(noise.values) ? leak : undefined;
}
