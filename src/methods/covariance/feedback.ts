/**
 * The spread of the state makes noise, which makes spread: K(C) = Σ Jᵏ noise(C) Jᵏᵀ. K keeps C positive, so its
 * largest eigenvalue, the gain, is real. The mean square is stable while the gain is below 1.
 */
import type { Algebra } from "../../kernel/linear/algebra.ts";
import { largestMagnitude } from "../../numerics/arrays.ts";
import { KrylovSpace } from "../../numerics/krylov.ts";
import { diagonalOf, identity, type Matrix, rescaled, zeros } from "../../numerics/matrix.ts";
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

/** A Krylov space of K. Entries are measured against the deviations of `start`, so that small variances count too. */
function* explore(loop: Loop, start: Matrix, isDone: (space: KrylovSpace) => boolean) {
  const variances = diagonalOf(start);
  const largest = largestMagnitude(variances) || 1;
  const deviations = variances.map((x) => Math.sqrt(x > Number.EPSILON * largest ? x : largest));
  const inverses = deviations.map((x) => 1 / x);
  const matrixOf = (values: Float64Array) => rescaled({ ...start, values }, deviations);
  const vectorOf = (matrix: Matrix) => rescaled(matrix, inverses).values;
  const space = new KrylovSpace(vectorOf(start));
  while (!space.isClosed && space.size < MOST_PRODUCTS && (space.size === 0 || !isDone(space))) {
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

/** C = K(C) + B */
export function* balanceOf(loop: Loop, base: Matrix): Work<Balance> {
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
    error: (size * residual + 16 * Number.EPSILON) / nearest,
    gain: top?.re ?? 0,
    shape: top ? matrixOf(space.vectorAt(top.coordinates)) : zeros(size),
  };
}

/** Sets to infinity the variances that have a part in something that grows. */
export function markInfinite(covariance: Matrix, shares: Float64Array): void {
  const least = NEGLIGIBLE * largestMagnitude(shares);
  shares.forEach((share, i) => {
    if (Math.abs(share) > least) covariance.values[i * (shares.length + 1)] = Infinity;
  });
}
