/**
 * A linear step, less some directions V that it keeps to themselves. Where a filter w follows taps h that walk at
 * random, V moves both alike, and what is left is w − h, which may settle although neither does.
 */
import type { Algebra } from "../../kernel/linear/algebra.ts";
import { addScaled, indices, scaled } from "../../numerics/arrays.ts";
import {
  applied,
  diagonalOf,
  fromRows,
  identity,
  magnitudesOf,
  type Matrix,
  rowsOf,
  transposed,
  zeros,
} from "../../numerics/matrix.ts";
import { CANCELLED, cleanDot, type Direction } from "../../numerics/null-space.ts";
import type { Work } from "../../numerics/work.ts";
import { bordered, type Linear, meanChange, type Moments, symmetric } from "./linear.ts";

/** The noise is tried along this many directions, or sums of them. */
const MOST_TRIED = 16;
/** So far out, in any units, what does not depend on the state is lost in rounding. */
const FAR = 2 ** 256;
/** A variance within this many roundings of 0 is 0. */
const LEEWAY = 16;

export interface Quotient {
  /** The step of y = Q z. */
  readonly linear: Linear;
  /** Q, with Q V = 0. */
  readonly reduction: Matrix;
  /** The z that stands for y: it is 0 at the directions' places. */
  readonly embedding: Matrix;
}

/** There must be fewer directions than variables. */
export function quotientOf(linear: Linear, directions: readonly Direction[], algebra: Algebra): Quotient {
  const size = linear.push.length;
  const places = new Set(directions.map(({ place }) => place));
  const kept = indices(size).filter((i) => !places.has(i));
  const units = rowsOf(identity(size));
  const [embedding, reduction] = [0, 1].map(() => fromRows(kept.map((i) => units[i])));
  for (const { place, vector } of directions)
    kept.forEach((i, row) => (reduction.values[row * size + place] = -vector[i] || 0));
  const drift = cleanProduct(reduction, algebra.across(linear.drift, embedding), algebra);
  const lifted = transposed(embedding);
  const withOne = bordered(lifted, 1);
  return {
    reduction,
    embedding: lifted,
    linear: {
      drift,
      push: Float64Array.from(rowsOf(reduction), (row) => cleanDot(row, linear.push)),
      stored: Float64Array.from(kept, (i) => linear.stored[i]),
      feedsBack: linear.feedsBack,
      *noise(origin, second) {
        const noise = yield* linear.noise(applied(lifted, origin), algebra.sandwich(withOne, second));
        return algebra.sandwich(reduction, noise);
      },
    },
  };
}

function cleanProduct(a: Matrix, b: Matrix, algebra: Algebra): Matrix {
  const [sums, sizes] = [algebra.product(a, b), algebra.product(magnitudesOf(a), magnitudesOf(b))];
  return { ...sums, values: sums.values.map((x, k) => (Math.abs(x) > CANCELLED * sizes.values[k] ? x : 0)) };
}

function diagonalMatrix(entries: Float64Array): Matrix {
  const result = zeros(entries.length);
  entries.forEach((x, i) => (result.values[i * (entries.length + 1)] = x));
  return result;
}

/** The moments of A z. Each error is carried by |A|, so that what cancels keeps its error. */
export function mapped(a: Matrix, moments: Moments, algebra: Algebra): Moments {
  const { mean, covariance, sizes, floor, rounding, unsolved } = moments;
  const magnitudes = magnitudesOf(a);
  const variances = diagonalOf(covariance);
  const finite = (x: number) => (Number.isFinite(x) ? x : 0);
  const image = symmetric(algebra.sandwich(a, { ...covariance, values: covariance.values.map(finite) }));
  const [centre, rows] = [applied(a, mean.map(finite)), rowsOf(a)];
  rows.forEach((row, i) => {
    const reached = (all: Float64Array) => all.filter((x, j) => row[j] !== 0 && !Number.isFinite(x));
    if (reached(mean).length > 0) centre[i] = NaN;
    const [first, ...others] = reached(variances);
    if (first !== undefined) image.values[i * (a.rows + 1)] = others.reduce((sum, x) => sum + x, first);
  });
  const errors = variances.map((x, i) =>
    Math.sqrt(floor.covariance[i] + (rounding + unsolved) * Math.abs(x)),
  );
  return {
    ...moments,
    mean: centre,
    covariance: image,
    sizes: applied(magnitudes, sizes.map(finite)),
    floor: {
      mean: applied(magnitudes, floor.mean),
      covariance: applied(magnitudes, errors.map(finite)).map((x) => x * x),
    },
  };
}

/**
 * For each variable, whether its noise changes along the directions. It is read at a far point, where each exemplar's
 * terms cancel before they are squared. So it also tells a time stamp beside a bias from two features that are the same.
 */
export function* feltAlong(linear: Linear, directions: readonly Direction[]): Work<boolean[]> {
  const size = linear.push.length;
  const isFelt = Array<boolean>(size).fill(false);
  for (const first of indices(Math.min(directions.length, MOST_TRIED))) {
    const sum = new Float64Array(size);
    for (let k = first; k < directions.length; k += MOST_TRIED)
      addScaled(sum, Math.sqrt(1 + k / size), directions[k].vector);
    const far = scaled(sum, FAR);
    const there = diagonalOf(yield* linear.noise(far, bordered(zeros(size), 1)));
    const apart = diagonalOf(yield* linear.noise(far, bordered(diagonalMatrix(far.map((x) => x * x)), 0)));
    there.forEach((x, i) => (isFelt[i] ||= apart[i] > 0 && x > (LEEWAY * CANCELLED) ** 2 * apart[i]));
  }
  return isFelt;
}

/**
 * For each W with W G = 0, whether the noise about `origin` moves W z, for the second moment S of (z − origin, 1). It
 * must stand clear of the rounding of the whole step, whose mean cancels in W z too.
 */
export function* leaksOf(
  linear: Linear,
  conserved: readonly Direction[],
  origin: Float64Array,
  second: Matrix,
): Work<boolean[]> {
  const noise = yield* linear.noise(origin, second);
  const spreads = diagonalOf(second).map(Math.sqrt);
  const change = meanChange(linear, origin);
  const moves = applied(magnitudesOf(linear.drift), spreads.subarray(0, -1)).map(
    (x, i) => x + Math.abs(change[i]) * spreads[origin.length],
  );
  return conserved.map(({ vector }) => {
    let [variance, size] = [0, 0];
    const places = [...vector.keys()].filter((i) => vector[i] !== 0);
    for (const i of places)
      for (const j of places) {
        const [factor, entry] = [vector[i] * vector[j], noise.values[i * noise.rows + j]];
        variance += factor * entry;
        size += Math.abs(factor) * (Math.abs(entry) + moves[i] * moves[j]);
      }
    return variance > LEEWAY * CANCELLED * size;
  });
}
