/** Arnoldi's process, for a linear map known only by its products: a Krylov space that grows, and GMRES. */
import { addScaled, dot, lengthOf, scaled } from "./arrays.ts";
import type { Matrix } from "./matrix.ts";

/** What is left of a product, against the largest so far, when it lay in the space already. */
const ROUNDING = 1e-14;

/** Orthonormal vectors. */
export interface Basis {
  /** Adds the direction of what `vector` has outside them. Returns its parts along them, and last the length of that rest. */
  extend(vector: Float64Array): number[];
  at(k: number): Float64Array;
  /** The sum of the first of them, times these. */
  combined(coefficients: ArrayLike<number>): Float64Array;
}

/** For short vectors. It writes over each that it is given. */
class PlainBasis implements Basis {
  readonly #vectors: Float64Array[] = [];

  extend(vector: Float64Array): number[] {
    const [first, second] = [this.#orthogonalise(vector), this.#orthogonalise(vector)];
    const rest = lengthOf(vector);
    this.#vectors.push(scaled(vector, 1 / rest));
    return [...first.map((overlap, k) => overlap + second[k]), rest];
  }

  at(k: number): Float64Array {
    return this.#vectors[k];
  }

  combined(coefficients: ArrayLike<number>): Float64Array {
    const sum = new Float64Array(this.#vectors[0].length);
    for (let k = 0; k < coefficients.length; k++) addScaled(sum, coefficients[k], this.#vectors[k]);
    return sum;
  }

  #orthogonalise(vector: Float64Array): number[] {
    return this.#vectors.map((direction) => {
      const overlap = dot(vector, direction);
      addScaled(vector, -overlap, direction);
      return overlap;
    });
  }
}

export class KrylovSpace {
  /** Of the vector that it began with. */
  readonly length: number;
  /** Whether the map leads nowhere new, so that all answers from the space are exact. */
  isClosed: boolean;
  /** The length of the longest product so far. */
  scale = 0;
  readonly #basis: Basis;
  readonly #columns: number[][] = [];

  /** `basis` must be empty. */
  constructor(start: Float64Array, basis: Basis = new PlainBasis()) {
    [this.length] = basis.extend(start);
    this.isClosed = !(this.length > 0);
    this.#basis = basis;
  }

  /** How many products it has taken. */
  get size(): number {
    return this.#columns.length;
  }

  /** The vector whose product is wanted next. */
  get newest(): Float64Array {
    return this.#basis.at(this.size);
  }

  /** The length of what the last product has outside the space. */
  get remainder(): number {
    return this.#columns[this.size - 1][this.size];
  }

  /** Takes the product of `newest`, and may write over it. Returns the work, in nanoseconds. */
  extend(image: Float64Array): number {
    this.scale = Math.max(this.scale, lengthOf(image));
    this.#columns.push(this.#basis.extend(image));
    this.isClosed = !(this.remainder > ROUNDING * this.scale) || this.size === image.length;
    return 5 * this.size * image.length;
  }

  /** The map within the first `size` directions. */
  reduced(size = this.size): Matrix {
    const entry = (k: number) => this.#columns[k % size][Math.floor(k / size)] ?? 0;
    return { rows: size, columns: size, values: new Float64Array(size * size).map((_, k) => entry(k)) };
  }

  vectorAt(coordinates: ArrayLike<number>): Float64Array {
    return this.#basis.combined(coordinates);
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
 * residual's length is `accuracy` of the right-hand side's, or after `most` products, and yields the size of its `basis`,
 * which starts empty, after each. Its solution need not be a good one: the caller must look at the residual.
 */
export function* gmres(
  apply: (x: Float64Array) => Float64Array,
  rhs: Float64Array,
  accuracy: number,
  most: number,
  basis: Basis,
): Generator<number, Float64Array> {
  const reduced = basis.extend(rhs);
  const goal = accuracy * reduced[0];
  const columns: number[][] = [];
  const rotations: [cos: number, sin: number][] = [];
  for (let k = 0; k < most && Math.abs(reduced[k]) > goal; k++) {
    const column = basis.extend(apply(basis.at(k)));
    const rest = column.pop()!;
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
    yield k + 2;
  }
  for (let k = columns.length - 1; k >= 0; k--) {
    reduced[k] /= columns[k][k];
    for (let j = 0; j < k; j++) reduced[j] -= reduced[k] * columns[k][j];
  }
  return basis.combined(reduced.slice(0, columns.length));
}
