/**
 * The moments at given steps: one step at a time while that is cheap or the rule changes, and else many at once in a
 * Krylov space.
 */
import type { Algebra } from "../../kernel/linear/algebra.ts";
import { isScheduled, type Step } from "../../model/step.ts";
import { addScaled, concatenated, largestMagnitude, scaled } from "../../numerics/arrays.ts";
import {
  applied,
  diagonalOf,
  type Matrix,
  normOf,
  plus,
  rescaled,
  resized,
  times,
} from "../../numerics/matrix.ts";
import type { Work } from "../../numerics/work.ts";
import { bordered, type Linear, meanChange, type Moments, ROUNDING, spreadChange } from "./linear.ts";
import type { Setting } from "./noise/terms.ts";
import { type Orbit, orbitOf } from "./orbit.ts";
import { affineSystem, startMoments } from "./system.ts";

/** Up to this much work, or this many steps, single steps are preferred: they keep small entries accurate too. */
const SINGLY = { work: 3e8, steps: 16 };
/** A mean or a deviation beyond this counts as overflow. */
const LARGEST = 1e140;
/** Once one variance has overflowed, any other above this share of it is taken to overflow too. */
const FOLLOWING = 1e-30;

/** Called with each of the steps asked for, in order. */
export type Visit = (moments: Moments, n: number) => Work<void>;

/** `at` ascends, from `n` or later. */
export function* propagate(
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
      const propagator = yield* propagatorOf(linear, moments, far, algebra);
      for (; at[next] < n + propagator.reach; next++)
        yield* visit(bounded(propagator.after(at[next] - n), moments), at[next]);
      moments = bounded(propagator.after(propagator.reach), moments);
      n += propagator.reach;
    }
  }
}

/** One step, after which what has overflowed is marked. */
export function* stepped(linear: Linear, from: Moments, algebra: Algebra): Work<Moments> {
  const { mean, covariance } = from;
  const noise = yield* linear.noise(mean, bordered(linear.feedsBack ? covariance : times(covariance, 0), 1));
  const next = meanChange(linear, mean);
  addScaled(next, 1, mean);
  const change = spreadChange(linear.drift, covariance, algebra, noise);
  yield algebra.bill();
  const rounding = from.rounding + ROUNDING.step;
  return bounded({ ...from, mean: next, covariance: plus(covariance, change), rounding }, from);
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

/** Visits the moments of an affine step over time. Returns whether the means over the data were exact. */
export function* followAffine(
  step: Step,
  at: readonly number[],
  visit: Visit,
  setting: Setting,
  feedback = true,
): Work<boolean> {
  const system = affineSystem(step, setting, feedback);
  const { isExact, ...start } = yield* startMoments(step, setting);
  if (!isScheduled(step)) yield* propagate(yield* system.at(0), start, 0, at, visit, setting.algebra);
  else {
    let [moments, n] = [start, 0];
    for (const stop of at) {
      for (; n < stop && !moments.hasOverflowed; n++)
        moments = yield* stepped(yield* system.at(n), moments, setting.algebra);
      yield* visit(moments, stop);
    }
  }
  return isExact && system.isExact;
}

/** The moments after many steps of one linear step. */
function* propagatorOf(linear: Linear, from: Moments, far: number, algebra: Algebra): Work<Orbit<Moments>> {
  const first = meanChange(linear, from.mean);
  const size = largestMagnitude(first) || 1;
  const apply = function* (x: Float64Array) {
    yield 2 * linear.drift.values.length;
    return applied(linear.drift, x);
  };
  const means = yield* orbitOf(apply, scaled(first, 1 / size), far, algebra);
  const meanAfter = (steps: number) => {
    const { change, error } = means.after(steps);
    return { mean: from.mean.map((x, i) => x + size * change[i]), error: size * error };
  };
  const isKnown = from.covariance.values.every(Number.isFinite);
  const spreads = isKnown
    ? yield* spreadOrbit(linear, from, meanAfter(means.reach).mean, means.reach, algebra)
    : undefined;
  return {
    reach: spreads?.reach ?? means.reach,
    after(steps) {
      const { mean, error } = meanAfter(steps);
      const spread = spreads?.after(steps);
      return {
        ...from,
        mean,
        covariance: spread
          ? plus(from.covariance, { ...from.covariance, values: spread.change })
          : from.covariance,
        floor: { mean: from.floor.mean + error, covariance: from.floor.covariance + (spread?.error ?? 0) },
      };
    },
  };
}

/**
 * With M, the square of (mean − origin, 1), beside C, the recursion is linear. C and M are each measured in a unit of
 * about their own size, since the Krylov space's error is the same in all entries.
 */
function* spreadOrbit(
  linear: Linear,
  from: Moments,
  end: Float64Array,
  far: number,
  algebra: Algebra,
): Work<Orbit> {
  const { mean, covariance } = from;
  const size = mean.length;
  const horizon = Math.min(far, 1 / normOf(linear.drift));
  const [pace, lastPace] = [mean, end].map((at) => largestMagnitude(meanChange(linear, at)));
  const origin = lastPace < pace / 2 ? end : mean;
  const offset = mean.map((x, i) => x - origin[i]);
  const length = largestMagnitude(offset) || pace * horizon || 1;
  const units = new Float64Array(size + 1).fill(length).fill(1, size);
  const drift = resized(linear.drift, size + 1);
  meanChange(linear, origin).forEach((x, i) => (drift.values[i * (size + 1) + size] = x / length));

  function* changes(spread: Matrix, square: Matrix): Work<Matrix[]> {
    const second = rescaled(square, units);
    const noise = yield* linear.noise(origin, linear.feedsBack ? plus(second, bordered(spread, 0)) : second);
    return [spreadChange(linear.drift, spread, algebra, noise), spreadChange(drift, square, algebra)];
  }

  const ones = { ...drift, values: new Float64Array(drift.values.length).fill(1) };
  const start = rescaled(ones, concatenated([scaled(offset, 1 / length), Float64Array.of(1)]));
  const first = yield* changes(covariance, start);
  const unit =
    Math.max(largestMagnitude(covariance.values), horizon * largestMagnitude(first[0].values)) || 1;
  const packed = ([spread, square]: Matrix[]) =>
    concatenated([scaled(spread.values, 1 / unit), square.values]);
  const apply = function* (x: Float64Array) {
    const spread = times({ ...covariance, values: x.subarray(0, size * size) }, unit);
    const image = packed(yield* changes(spread, { ...start, values: x.subarray(size * size) }));
    yield algebra.bill();
    return image;
  };
  const orbit = yield* orbitOf(apply, packed(first), far, algebra);
  return {
    reach: orbit.reach,
    after(steps) {
      const { change, error } = orbit.after(steps);
      return { change: scaled(change.subarray(0, size * size), unit), error: error * unit };
    },
  };
}
