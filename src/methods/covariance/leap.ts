/** The moments after many steps of one linear step. With M, the square of (mean − origin, 1), beside C, all is linear. */
import type { Algebra } from "../../kernel/linear/algebra.ts";
import { concatenated, largestMagnitude, scaled } from "../../numerics/arrays.ts";
import { applied, type Matrix, normOf, plus, rescaled, resized, times } from "../../numerics/matrix.ts";
import type { Work } from "../../numerics/work.ts";
import { bordered, type Linear, meanChange, type Moments, spreadChange } from "./linear.ts";
import { type Orbit, orbitOf } from "./orbit.ts";

export interface Leap {
  /** The most steps, up to those asked for, that it can tell. */
  readonly reach: number;
  after(steps: number): Moments;
}

export function* leapOf(linear: Linear, from: Moments, far: number, algebra: Algebra): Work<Leap> {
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

/** C and M are each measured in a unit of about their own size, since the space's error is the same in all entries. */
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
