/** Arnoldi's process, for a linear map known only by its products: a Krylov space that grows, and GMRES. */
import { addScaled, dot, lengthOf, scaled } from "./arrays.ts";
import type { Matrix } from "./matrix.ts";

/** What is left of a product, against the largest so far, when it lay in the space already. */
const ROUNDING = 1e-14;

/** Removes from `vector` its parts along the orthonormal `basis`, and returns their sizes. */
function orthogonalise(vector: Float64Array, basis: readonly Float64Array[]): number[] {
  return basis.map((direction) => {
    const overlap = dot(vector, direction);
    addScaled(vector, -overlap, direction);
    return overlap;
  });
}

export class KrylovSpace {
  /** Of the vector that it began with. */
  readonly length: number;
  /** Whether the map leads nowhere new, so that all answers from the space are exact. */
  isClosed: boolean;
  /** The length of the longest product so far. */
  scale = 0;
  readonly #basis: Float64Array[];
  readonly #columns: number[][] = [];

  constructor(start: Float64Array) {
    this.length = lengthOf(start);
    this.isClosed = !(this.length > 0);
    this.#basis = [scaled(start, 1 / this.length)];
  }

  /** How many products it has taken. */
  get size(): number {
    return this.#columns.length;
  }

  /** The vector whose product is wanted next. */
  get newest(): Float64Array {
    return this.#basis[this.size];
  }

  /** The length of what the last product has outside the space. */
  get remainder(): number {
    return this.#columns[this.size - 1][this.size];
  }

  /** Takes the product of `newest`, and writes over it. Returns the work, in nanoseconds. */
  extend(image: Float64Array): number {
    this.scale = Math.max(this.scale, lengthOf(image));
    const [first, second] = [orthogonalise(image, this.#basis), orthogonalise(image, this.#basis)];
    const rest = lengthOf(image);
    this.#columns.push([...first.map((overlap, k) => overlap + second[k]), rest]);
    this.isClosed = !(rest > ROUNDING * this.scale) || this.size === image.length;
    if (!this.isClosed) this.#basis.push(scaled(image, 1 / rest));
    return 5 * this.size * image.length;
  }

  /** The map within the first `size` directions. */
  reduced(size = this.size): Matrix {
    const entry = (k: number) => this.#columns[k % size][Math.floor(k / size)] ?? 0;
    return { rows: size, columns: size, values: new Float64Array(size * size).map((_, k) => entry(k)) };
  }

  vectorAt(coordinates: ArrayLike<number>): Float64Array {
    const sum = new Float64Array(this.#basis[0].length);
    for (let k = 0; k < coordinates.length; k++) addScaled(sum, coordinates[k], this.#basis[k]);
    return sum;
  }
}

/** The space after `most` products, or once it is closed. It yields its work, with `applyWork` for each product. */
export function* grownSpace(
  apply: (x: Float64Array) => Float64Array,
  start: Float64Array,
  most: number,
  applyWork: number,
): Generator<number, KrylovSpace, void> {
  const space = new KrylovSpace(start);
  while (!space.isClosed && space.size < most) yield applyWork + space.extend(apply(space.newest));
  return space;
}

/**
 * GMRES, with Givens rotations that keep the small least-squares problem triangular. It stops when the
 * residual's length is `accuracy` of the right-hand side's, or after `most` products, and yields the size of its basis
 * after each. Its solution need not be a good one: the caller must look at the residual.
 */
export function* gmres(
  apply: (x: Float64Array) => Float64Array,
  rhs: Float64Array,
  accuracy: number,
  most: number,
): Generator<number, Float64Array> {
  const goal = accuracy * lengthOf(rhs);
  const reduced = [lengthOf(rhs)];
  const basis = [scaled(rhs, 1 / reduced[0])];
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
  const result = new Float64Array(rhs.length);
  for (let k = columns.length - 1; k >= 0; k--) {
    const coefficient = reduced[k] / columns[k][k];
    for (let j = 0; j < k; j++) reduced[j] -= coefficient * columns[k][j];
    addScaled(result, coefficient, basis[k]);
  }
  return result;
}
