/**
 * The spread of the state makes noise, which makes spread: K(C) = Σ Jᵏ noise(C) Jᵏᵀ. K keeps C positive, so its
 * largest eigenvalue, the gain, is real. The mean square is stable while the gain is below 1.
 */
import type { Algebra } from "../../kernel/linear/algebra.ts";
import { largestMagnitude, scaled } from "../../numerics/arrays.ts";
import { KrylovSpace } from "../../numerics/krylov.ts";
import { diagonalOf, identity, type Matrix, plus, rescaled, zeros } from "../../numerics/matrix.ts";
import { eigenvaluesOf, fixedPointOf } from "../../numerics/ritz.ts";
import type { Work } from "../../numerics/work.ts";
import { bordered, type Linear } from "./linear.ts";
import type { Lyapunov } from "./lyapunov.ts";

export interface Loop {
  readonly linear: Linear;
  readonly accumulated: Lyapunov;
  /** Where the mean is. */
  readonly origin: Float64Array;
  readonly algebra: Algebra;
}

export interface Gain {
  readonly gain: number;
  /** Its eigenvector. */
  readonly shape: Matrix;
}

const MOST_PRODUCTS = 60;
const ACCURACY = { solution: 1e-13, gain: 1e-7 };
/** A gain this close to 1 is 1. */
const CRITICAL = 1 - 1e-13;
/** An eigenvalue with a larger residual against itself is not believed, and an eigenvector's smaller entries are 0. */
const [BELIEVED, NEGLIGIBLE] = [1e-3, 1e-8];

export const noiseOfSpread = ({ linear, origin }: Loop, spread: Matrix): Work<Matrix> =>
  linear.noise(origin, bordered(spread, 0));

export const isUnstable = (gain: number): boolean => gain >= CRITICAL;

/** A unit for each variable. One that has no variance takes any, as its entries are 0. */
export function deviationsOf(variances: Float64Array): Float64Array {
  const largest = largestMagnitude(variances) || 1;
  return variances.map((x) => Math.sqrt(Math.abs(x) || largest));
}

/** A Krylov space of K. Each variable is measured in its own deviation, under `start` and its image. */
function* explore(loop: Loop, start: Matrix, isDone: (space: KrylovSpace) => boolean) {
  const image = yield* loop.accumulated(yield* noiseOfSpread(loop, start));
  const deviations = deviationsOf(diagonalOf(plus(start, image)));
  const inverses = deviations.map((x) => 1 / x);
  const matrixOf = (values: Float64Array) => rescaled({ ...start, values }, deviations);
  const vectorOf = (matrix: Matrix) => rescaled(matrix, inverses).values;
  const space = new KrylovSpace(vectorOf(start));
  if (!space.isClosed) yield space.extend(scaled(vectorOf(image), 1 / space.length));
  while (!space.isClosed && space.size < MOST_PRODUCTS && !isDone(space)) {
    const noise = yield* noiseOfSpread(loop, matrixOf(space.newest));
    yield 20 * start.values.length + space.extend(vectorOf(yield* loop.accumulated(noise)));
  }
  return { space, matrixOf };
}

/** It starts from `guess`, or else from the spread that the noise of a round spread leaves. */
export function* gainOf(loop: Loop, guess?: Matrix): Work<Gain> {
  const round = identity(loop.origin.length);
  const start = guess ?? (yield* loop.accumulated(yield* noiseOfSpread(loop, round)));
  const { space, matrixOf } = yield* explore(loop, start, (own) => {
    const [top] = eigenvaluesOf(own);
    return !top || top.residual <= ACCURACY.gain * Math.abs(top.re);
  });
  const [top] = eigenvaluesOf(space);
  return top
    ? { gain: top.re, shape: matrixOf(space.vectorAt(top.coordinates)) }
    : { gain: space.size && Infinity, shape: round };
}

interface Balance extends Gain {
  /** With the variances that grow without bound set to infinity. */
  readonly covariance: Matrix;
  /** Relative. */
  readonly error: number;
}

/** C = K(C) + B, where K has this relative `rounding`. */
export function* balanceOf(loop: Loop, base: Matrix, rounding = 0): Work<Balance> {
  const size = base.rows;
  const { space, matrixOf } = yield* explore(
    loop,
    base,
    (own) => fixedPointOf(own).residual <= ACCURACY.solution,
  );
  const { coordinates, residual } = fixedPointOf(space);
  const covariance = matrixOf(space.vectorAt(coordinates));
  if (residual === Infinity) covariance.values.fill(NaN);
  const modes = eigenvaluesOf(space).filter(
    (mode) => !isUnstable(mode.re) || mode.residual <= BELIEVED * mode.re,
  );
  for (const mode of modes.filter(({ re }) => isUnstable(re))) {
    const shares = diagonalOf({ ...base, values: space.vectorAt(mode.coordinates) });
    markInfinite(covariance, shares);
  }
  const nearest = Math.min(1, ...modes.map(({ re }) => Math.abs(1 - re)));
  const [top] = modes;
  return {
    covariance,
    error: (size * residual + 16 * Number.EPSILON + rounding * (1 - nearest)) / nearest,
    gain: top?.re ?? 0,
    shape: top ? matrixOf(space.vectorAt(top.coordinates)) : zeros(size),
  };
}

/** Sets to infinity the variances that have a part in something that grows. */
function markInfinite(covariance: Matrix, shares: Float64Array): void {
  const least = NEGLIGIBLE * largestMagnitude(shares);
  shares.forEach((share, i) => {
    if (Math.abs(share) > least) covariance.values[i * (shares.length + 1)] = Infinity;
  });
}
