/** Restarted GMRES, for a linear map known only by its products. */
import { lengthOf, orthogonalise } from "./arnoldi.ts";
import { addScaled, scaled } from "./arrays.ts";

export interface LinearProblem {
  apply(x: Float64Array): Float64Array;
  readonly rhs: Float64Array;
  /** It stops when the residual's length is this share of the right-hand side's. */
  readonly accuracy: number;
  readonly restart: number;
  readonly cycles: number;
}

/**
 * Yields the size of its basis after each product, and returns its best solution. That need not be a good one:
 * the caller must look at the residual.
 */
export function* gmres({
  apply,
  rhs,
  accuracy,
  restart,
  cycles,
}: LinearProblem): Generator<number, Float64Array> {
  const x = new Float64Array(rhs.length);
  const goal = accuracy * lengthOf(rhs);
  for (let cycle = 0, before = Infinity; cycle < cycles; cycle++) {
    const residual = rhs.slice();
    if (cycle > 0) addScaled(residual, -1, apply(x));
    const size = lengthOf(residual);
    if (!(size > goal && size < before / 2)) break;
    before = size;
    addScaled(x, 1, yield* correction(apply, residual, goal, restart));
  }
  return x;
}

/** Arnoldi's process, with Givens rotations that keep the small least-squares problem triangular. */
function* correction(apply: LinearProblem["apply"], residual: Float64Array, goal: number, most: number) {
  const reduced = [lengthOf(residual)];
  const basis = [scaled(residual, 1 / reduced[0])];
  const columns: number[][] = [];
  const rotations: [cos: number, sin: number][] = [];
  for (let k = 0; k < most && Math.abs(reduced[k]) > goal; k++) {
    const next = apply(basis[k]);
    const column = orthogonalise(next, basis);
    const rest = lengthOf(next);
    rotations.forEach(([cos, sin], j) => {
      [column[j], column[j + 1]] = [
        cos * column[j] + sin * column[j + 1],
        cos * column[j + 1] - sin * column[j],
      ];
    });
    const radius = Math.hypot(column[k], rest);
    if (!(radius > 0)) break;
    const [cos, sin] = [column[k] / radius, rest / radius];
    rotations.push([cos, sin]);
    columns.push(column.with(k, radius));
    reduced.splice(k, 1, cos * reduced[k], -sin * reduced[k]);
    basis.push(scaled(next, 1 / rest));
    yield basis.length;
  }
  const result = new Float64Array(residual.length);
  for (let k = columns.length - 1; k >= 0; k--) {
    const coefficient = reduced[k] / columns[k][k];
    for (let j = 0; j < k; j++) reduced[j] -= coefficient * columns[k][j];
    addScaled(result, coefficient, basis[k]);
  }
  return result;
}
