/** The relaxation time: the steps in which the slowest mode of the mean or of the covariance falls by e. */
import { grownSpace, KrylovSpace } from "../../numerics/krylov.ts";
import { applied, balanced, diagonalOf, type Matrix, rescaled } from "../../numerics/matrix.ts";
import { randomWords } from "../../numerics/random.ts";
import { eigenvaluesOf } from "../../numerics/ritz.ts";
import type { Work } from "../../numerics/work.ts";
import type { Estimate } from "../../result/types.ts";
import { deviationsOf, type Gain, type Loop, noiseOfSpread } from "./feedback.ts";
import { ROUNDING, spreadChange, symmetric } from "./linear.ts";
import { powerOf, type Powers, sizeOfPower } from "./lyapunov.ts";

const MOST_PRODUCTS = { mean: 64, covariance: 30 };
/** A double eigenvalue, as at critical damping, is known to the root of the rounding. */
const ACCURACY = 1e-7;
/** The power of J that is looked at is the last one of this size: its modes are far apart, and still accurate. */
const LEAST_POWER = 1e-4;
/** Below the gain at which it can be the slower for a symmetric J, this many products show whether it is. */
const FIRST_LOOK = 8;

/** The eigenvalues of a matrix, or with more rows than `most` the outer ones. */
export function* spectrumOf(given: Matrix, most: number) {
  const matrix = balanced(given);
  const random = randomWords(1);
  const start = new Float64Array(matrix.rows).map(() => 1 + random() / 2 ** 32);
  const space = yield* grownSpace((x) => applied(matrix, x), start, most, 2 * matrix.values.length);
  yield 50 * space.size ** 3;
  return eigenvaluesOf(space);
}

/** The relaxation time `steps` / −ln(1 + `change`) of a mode, where `change` is known to within `error`. */
export function timeOf(change: number, error: number, steps: number): Estimate {
  const [value, longest] = [change, change + error].map((x) =>
    x < 0 ? steps / -Math.log1p(Math.max(x, -1)) : Infinity,
  );
  return { value, error: longest - value + ACCURACY * value };
}

function* meanRelaxation({ levels, rounding }: Powers): Work<Estimate> {
  const k = Math.max(
    0,
    levels.findLastIndex((level) => sizeOfPower(powerOf(level)) > LEAST_POWER),
  );
  const modes = yield* spectrumOf(powerOf(levels[k]), MOST_PRODUCTS.mean);
  const slowest = modes.reduce((a, b) => (Math.hypot(a.re, a.im) >= Math.hypot(b.re, b.im) ? a : b));
  const radius = Math.hypot(slowest.re, slowest.im);
  const { value, error } = timeOf(radius - 1, slowest.residual + Number.EPSILON, 2 ** k);
  return { value, error: error + rounding * value };
}

/**
 * Where J is symmetric with radius ρ, the covariance is the slower only at a gain above ρ / (1 + ρ). It is looked at
 * from half of that on.
 */
export function* relaxationOf(loop: Loop, powers: Powers, { gain, shape }: Gain): Work<Estimate> {
  const ofMean = yield* meanRelaxation(powers);
  const radius = Math.exp(-1 / ofMean.value);
  if (gain <= radius / (1 + radius) / 2) return ofMean;
  const deviations = deviationsOf(diagonalOf(shape));
  const inverses = deviations.map((x) => 1 / x);
  const space = new KrylovSpace(rescaled(symmetric(shape), inverses).values);
  const isDone = ([top] = eigenvaluesOf(space)) => top && top.residual <= ACCURACY * Math.abs(top.re);
  while (!space.isClosed && space.size < MOST_PRODUCTS.covariance && !isDone()) {
    const spread = rescaled({ ...shape, values: space.newest }, deviations);
    const change = spreadChange(loop.linear.drift, spread, loop.algebra, yield* noiseOfSpread(loop, spread));
    yield loop.algebra.bill() + space.extend(rescaled(change, inverses).values);
    if (gain <= radius / (1 + radius) && space.size === FIRST_LOOK) break;
  }
  const [{ re, residual }] = eigenvaluesOf(space);
  const ofSpread = timeOf(re, residual + ROUNDING.step * space.scale, 1);
  // A mode that is lost in the rounding of the faster ones is no slower than the mean's, held up by the gain.
  if (!(ofSpread.error < Infinity))
    return { ...ofMean, error: ofMean.error + (ofMean.value * gain) / (1 - gain) };
  return ofSpread.value > ofMean.value ? ofSpread : ofMean;
}
