/** Whether a zero of the drift attracts. All points are in the unit cube. */
import { determinant, EigenvalueDecomposition, type Matrix, SingularValueDecomposition } from "ml-matrix";
import { mesh, total } from "../numerics/arrays.ts";
import { type Point, rowOf } from "../quadrature/subject.ts";
import { type Drift, FLAT, linearised, SPACING } from "./zero-search.ts";

/** A Jacobian is real if wider differences and a finer rule change its determinant by less than this share. */
const STEADY = 0.25;
const WIDER = 4;
/** The drift is first tried this far from a zero that has no Jacobian. */
const FIRST_RADIUS = 2e-3;
/** In a curved valley the drift points outwards a little: by this share of how far it points inwards. */
const LEAK = 1e-2;

/** The Jacobian at an isolated zero where the drift is smooth. Undefined at a jump, in a valley, on a plateau. */
export function steadyJacobian(drift: Drift, finer: Drift, point: Point): Matrix | undefined {
  const jacobian = linearised(drift, point, SPACING)?.jacobian;
  const other = linearised(finer, point, WIDER * SPACING)?.jacobian;
  if (!jacobian || !other || !(new SingularValueDecomposition(jacobian).condition < 1 / FLAT))
    return undefined;
  return Math.abs(determinant(other) / determinant(jacobian) - 1) < STEADY ? jacobian : undefined;
}

/** `widths` take the Jacobian back to the weights' own units. */
export function isStable(jacobian: Matrix, widths: number[]): boolean {
  const own = jacobian.clone().divRowVector(widths).divColumnVector(widths);
  return new EigenvalueDecomposition(own.div(own.norm())).realEigenvalues.every(
    (part) => part < -FLAT * FLAT,
  );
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
