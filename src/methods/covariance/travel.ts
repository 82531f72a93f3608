/** The moments at given steps: one step at a time while that is cheap or the rule changes, and else by leaps. */
import type { Algebra } from "../../kernel/linear/algebra.ts";
import { largestMagnitude } from "../../numerics/arrays.ts";
import { diagonalOf, times } from "../../numerics/matrix.ts";
import type { Work } from "../../numerics/work.ts";
import { leapOf } from "./leap.ts";
import { advanced, type Linear, type Moments } from "./linear.ts";

/** Up to this much work, or this many steps, single steps are preferred: they keep small entries accurate too. */
const SINGLY = { work: 3e8, steps: 16 };
/** A mean or a deviation beyond this counts as overflow. */
const LARGEST = 1e140;
/** Beside one that has overflowed, a variance of this share of it is on its way there. */
const FOLLOWING = 1e-30;

/** Called with each of the steps asked for, in order. */
export type Visit = (moments: Moments, n: number) => Work<void>;

/** `at` ascends, from `n` or later. */
export function* travel(
  linear: Linear,
  start: Moments,
  n: number,
  at: readonly number[],
  visit: Visit,
  algebra: Algebra,
): Work<void> {
  let [moments, stepWork, next] = [start, 0, 0];
  while (next < at.length) {
    const far = at.at(-1)! - n;
    if (at[next] === n || moments.hasOverflowed) yield* visit(moments, at[next++]);
    else if (far <= SINGLY.steps || far * stepWork <= SINGLY.work) {
      const before = algebra.spent;
      moments = yield* stepped(linear, moments, algebra);
      stepWork = algebra.spent - before;
      n++;
    } else {
      const leap = yield* leapOf(linear, moments, far, algebra);
      for (; at[next] < n + leap.reach; next++)
        yield* visit(bounded(leap.after(at[next] - n), moments), at[next]);
      moments = bounded(leap.after(leap.reach), moments);
      n += leap.reach;
    }
  }
}

/** One step, after which what has overflowed is marked. */
export function* stepped(linear: Linear, from: Moments, algebra: Algebra): Work<Moments> {
  return bounded(yield* advanced(linear, from, algebra), from);
}

/** Once the covariance has overflowed it stays as it is, and the mean goes on alone. */
function bounded(moments: Moments, before: Moments): Moments {
  const hasOverflowed = !(largestMagnitude(moments.mean) < LARGEST);
  const next = hasOverflowed ? { ...moments, hasOverflowed, mean: moments.mean.map(() => NaN) } : moments;
  if (!before.covariance.values.every(Number.isFinite)) return { ...next, covariance: before.covariance };
  const variances = diagonalOf(moments.covariance);
  const largest = largestMagnitude(variances);
  const isBounded = largest < LARGEST ** 2;
  if (isBounded && !hasOverflowed) return moments;
  // A variance that is NaN has overflowed too.
  const following = FOLLOWING * Math.min(largest || Infinity, Number.MAX_VALUE);
  const covariance = times(moments.covariance, NaN);
  variances.forEach((variance, i) => {
    if (!isBounded && !(variance < following)) covariance.values[i * (variances.length + 1)] = Infinity;
  });
  return { ...next, covariance };
}
