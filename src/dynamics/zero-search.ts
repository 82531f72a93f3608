/** Two ways from a seed to a zero of the drift. Both work in the unit cube. */
import { Matrix, SingularValueDecomposition } from "ml-matrix";
import type { Point } from "../quadrature/subject.ts";

/** The drift at some points, as a covector: its product with a shift is the same in any units. */
export type Drift = (points: readonly Point[]) => number[][];

/** Of the differences for a Jacobian. */
export const SPACING = 1e-5;
/** A direction whose slope is this small against the steepest is flat. */
export const FLAT = 1e-9;
/** Newton's method has found a zero once it is this near, and goes on while that still helps. */
const NEAR = 1e-7;
const MOST_NEWTON_STEPS = 40;
/** It gives up after this many steps in a row that brought the drift no nearer to zero. */
const MOST_SETBACKS = 4;
/** An ellipsoid shrinks to about this size. */
const SMALLEST_ELLIPSOID = 1e-9;
const MOST_ELLIPSOIDS = 4;

export function distance(a: Point, b: Point): number {
  return Math.hypot(...a.map((x, k) => x - b[k]));
}

/** Undefined where the drift is. */
export function linearised(drift: Drift, point: Point, spacing: number) {
  const shifted = (by: number) => point.map((x, k) => point.with(k, x + by));
  const [value, ...around] = drift([point, ...shifted(spacing), ...shifted(-spacing)]);
  if (![value, ...around].flat().every(Number.isFinite)) return undefined;
  const slope = (i: number, k: number) => (around[k][i] - around[point.length + k][i]) / (2 * spacing);
  return { value, jacobian: new Matrix(value.map((_, i) => point.map((__, k) => slope(i, k)))) };
}

/** Newton's method, with steps no longer than `reach`, and none along a flat direction. */
export function newton(drift: Drift, seed: Point, reach: number): Point | undefined {
  let [point, least, setbacks] = [seed, Infinity, 0];
  let found: { point: Point; gap: number } | undefined;
  for (let count = 0; count < MOST_NEWTON_STEPS && setbacks < MOST_SETBACKS; count++) {
    const local = linearised(drift, point, SPACING);
    if (!local) break;
    const size = Math.hypot(...local.value);
    if (size === 0) return point;
    const { step, steepest } = newtonStep(local.jacobian, local.value);
    const length = Math.hypot(...step);
    const gap = Math.max(length, size / steepest);
    if (found && !(gap < found.gap)) break;
    if (gap < NEAR) found = { point, gap };
    [least, setbacks] = size < least ? [size, 0] : [least, setbacks + 1];
    point = point.map((x, k) => x - step[k] * Math.min(1, reach / length));
  }
  return found?.point;
}

function newtonStep(jacobian: Matrix, value: number[]): { step: number[]; steepest: number } {
  const { leftSingularVectors, rightSingularVectors, diagonal } = new SingularValueDecomposition(jacobian);
  const along = Matrix.rowVector(value).mmul(leftSingularVectors).to1DArray();
  const lengths = along.map((x, k) => (diagonal[k] > FLAT * diagonal[0] ? x / diagonal[k] : 0));
  return { step: rightSingularVectors.mmul(Matrix.columnVector(lengths)).to1DArray(), steepest: diagonal[0] };
}

/** Where the drift leads from `seed`, if it comes to rest within a few times `reach`. It may jump there. */
export function followed(drift: Drift, seed: Point, reach: number): Point | undefined {
  for (let [point, count] = [seed, 0]; count < MOST_ELLIPSOIDS; count++) {
    const next = ellipsoidMethod(drift, point, reach);
    if (distance(next, point) < reach / 2) return next;
    point = next;
  }
  return undefined;
}

/**
 * Keeps, of an ellipsoid centre + E·ball, the half that the drift points to (Shor, 1977). It needs no slopes, and
 * in one dimension it is bisection.
 */
function ellipsoidMethod(drift: Drift, seed: Point, radius: number): Point {
  const m = seed.length;
  const [along, across] = [m / (m + 1), m === 1 ? 1 : m / Math.sqrt(m * m - 1)];
  const steps = (m * Math.log(SMALLEST_ELLIPSOID / radius)) / Math.log(along * across ** (m - 1));
  let [centre, E] = [seed, Matrix.eye(m, m, radius)];
  for (let count = 0; count < steps; count++) {
    const normal = new Matrix(drift([centre])).mmul(E);
    const size = normal.norm();
    if (!(size > 0 && size < Infinity)) break;
    const shift = E.mmul(normal.div(size).transpose());
    centre = centre.map((x, k) => x + shift.get(k, 0) / (m + 1));
    E = E.mul(across).add(shift.mmul(normal).mul(along - across));
  }
  return centre;
}
