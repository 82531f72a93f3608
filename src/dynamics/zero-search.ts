/** From a seed to a zero of the drift, and whether that zero attracts. All points are in the unit cube. */
import { mesh, total } from "../numerics/arrays.ts";
import { determinantOf, eigensystemOf, singularSystemOf } from "../numerics/decompositions.ts";
import {
  applied,
  balanced,
  fromRows,
  identity,
  type Matrix,
  normOf,
  plus,
  rescaled,
  times,
  transposed,
} from "../numerics/matrix.ts";
import { type Point, rowOf } from "../quadrature/frozen-step.ts";

/** The spacing of the differences for a Jacobian. */
const SPACING = 1e-5;
/** A direction whose slope is this small against the steepest is flat. */
const FLAT = 1e-9;
/** Newton's method has found a zero once it is this near, and goes on while that still helps. */
const NEAR = 1e-7;
const MOST_NEWTON_STEPS = 40;
/** It gives up after this many steps in a row that brought the drift no nearer to zero. */
const MOST_SETBACKS = 4;
/** An ellipsoid shrinks to about this size. */
const SMALLEST_ELLIPSOID = 1e-9;
const MOST_ELLIPSOIDS = 4;
/** A Jacobian is real if wider differences and a finer quadrature change its determinant by less than this share. */
const STEADY = 0.25;
const WIDER = 4;
/** The drift is first tried this far from a zero that has no Jacobian. */
const FIRST_RADIUS = 2e-3;
/** In a curved valley the drift points outwards a little: by this share of how far it points inwards. */
const LEAK = 1e-2;

/** The drift at some points, as a covector: its product with a shift is the same in any units. */
export type Drift = (points: readonly Point[]) => number[][];

export function distance(a: Point, b: Point): number {
  return Math.hypot(...a.map((x, k) => x - b[k]));
}

/** The drift and its Jacobian, by central differences. Undefined where the drift is not finite. */
function linearised(drift: Drift, point: Point, spacing: number) {
  const shifted = (by: number) => point.map((x, k) => point.with(k, x + by));
  const [value, ...around] = drift([point, ...shifted(spacing), ...shifted(-spacing)]);
  if (![value, ...around].flat().every(Number.isFinite)) return undefined;
  const slope = (i: number, k: number) => (around[k][i] - around[point.length + k][i]) / (2 * spacing);
  return { value, jacobian: fromRows(value.map((_, i) => point.map((__, k) => slope(i, k)))) };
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
    const slopes = singularSystemOf(local.jacobian);
    const step = slopes.solve(local.value, FLAT);
    const length = Math.hypot(...step);
    const gap = Math.max(length, size / slopes.largest);
    if (found && !(gap < found.gap)) break;
    if (gap < NEAR) found = { point, gap };
    [least, setbacks] = size < least ? [size, 0] : [least, setbacks + 1];
    point = point.map((x, k) => x - step[k] * Math.min(1, reach / length));
  }
  return found?.point;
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
  let [centre, E] = [seed, times(identity(m), radius)];
  for (let count = 0; count < steps; count++) {
    const normal = applied(transposed(E), Float64Array.from(drift([centre])[0]));
    const size = Math.hypot(...normal);
    if (!(size > 0 && size < Infinity)) break;
    const unit = normal.map((x) => x / size);
    const shift = applied(E, unit);
    centre = centre.map((x, k) => x + shift[k] / (m + 1));
    E = plus(times(E, across), fromRows(Array.from(shift, (x) => unit.map((y) => x * y))), along - across);
  }
  return centre;
}

/** The Jacobian at an isolated zero where the drift is smooth. Undefined at a jump, in a valley, on a plateau. */
export function steadyJacobian(drift: Drift, finer: Drift, point: Point): Matrix | undefined {
  const jacobian = linearised(drift, point, SPACING)?.jacobian;
  const other = linearised(finer, point, WIDER * SPACING)?.jacobian;
  if (!jacobian || !other || !(singularSystemOf(jacobian).condition < 1 / FLAT)) return undefined;
  return Math.abs(determinantOf(other) / determinantOf(jacobian) - 1) < STEADY ? jacobian : undefined;
}

/** `widths` take the Jacobian back to the weights' own units. */
export function isStable(jacobian: Matrix, widths: number[]): boolean {
  const own = balanced(
    rescaled(
      jacobian,
      Float64Array.from(widths, (width) => 1 / width),
    ),
  );
  return eigensystemOf(times(own, 1 / normOf(own))).re.every((part) => part < -FLAT * FLAT);
}

/** Whether along each ray from `point` the first drift that is not zero points back. */
export function drawsBack(drift: Drift, point: Point): boolean {
  const lattice = mesh(point.map(() => Float64Array.of(-1, 0, 1)));
  const rays = Array.from(lattice[0], (_, i) => rowOf(lattice, i)).filter((ray) => ray.some(Boolean));
  const pulls = rays.map((ray) => firstPull(drift, point, ray));
  const strongest = Math.max(...pulls);
  return strongest > 0 && pulls.every((pull) => pull >= -LEAK * strongest);
}

/** How strongly the nearest drift along a ray points back; 0 if there is none. */
function firstPull(drift: Drift, point: Point, ray: Point): number {
  const at = (radius: number) => drift([point.map((x, k) => x + radius * ray[k])])[0];
  const isStill = (radius: number) => at(radius).every((x) => x === 0);
  let radius = FIRST_RADIUS;
  while (radius < 1 && isStill(radius)) radius *= 2;
  for (let stride = radius / 4; stride >= FIRST_RADIUS; stride /= 2) {
    if (!isStill(radius - stride)) radius -= stride;
  }
  return -total(at(radius).map((x, k) => x * ray[k])) || 0;
}
