/** A Krylov space that grows one product at a time, for a caller who decides when it is large enough. */
import { EigenvalueDecomposition, LuDecomposition, Matrix as Small } from "ml-matrix";
import { lengthOf, orthogonalise } from "./arnoldi.ts";
import { addScaled, scaled } from "./arrays.ts";
import { type Matrix, zeros } from "./matrix.ts";

/** What is left of a product, against the largest so far, when it lay in the space already. */
const ROUNDING = 1e-14;

export interface Eigenvalue {
  readonly re: number;
  readonly im: number;
  /** |A x − λ x| for its vector x of length 1. */
  readonly residual: number;
  /** The real part of that vector, in the basis. */
  readonly coordinates: readonly number[];
}

export class KrylovSpace {
  /** Of the vector that it began with. */
  readonly length: number;
  /** Whether the map leads nowhere new, so that all answers from the space are exact. */
  isClosed: boolean;
  readonly #basis: Float64Array[];
  readonly #columns: number[][] = [];
  #largest = 0;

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

  /** Takes the product of `newest`, and writes over it. Returns the work, in nanoseconds. */
  extend(image: Float64Array): number {
    this.#largest = Math.max(this.#largest, lengthOf(image));
    const [first, second] = [orthogonalise(image, this.#basis), orthogonalise(image, this.#basis)];
    const rest = lengthOf(image);
    this.#columns.push([...first.map((overlap, k) => overlap + second[k]), rest]);
    this.isClosed = !(rest > ROUNDING * this.#largest) || this.size === image.length;
    if (!this.isClosed) this.#basis.push(scaled(image, 1 / rest));
    return 5 * this.size * image.length;
  }

  /** The map within the first `size` directions. */
  reduced(size = this.size): Matrix {
    const { values } = zeros(size);
    return {
      rows: size,
      columns: size,
      values: values.map((_, k) => this.#columns[k % size][Math.floor(k / size)] ?? 0),
    };
  }

  vectorAt(coordinates: ArrayLike<number>): Float64Array {
    const sum = new Float64Array(this.#basis[0].length);
    for (let k = 0; k < coordinates.length; k++) addScaled(sum, coordinates[k], this.#basis[k]);
    return sum;
  }

  /** By descending real part. None if the products have overflowed. */
  eigenvalues(): Eigenvalue[] {
    const { size } = this;
    const scale = this.#largest || 1;
    if (size === 0 || !this.reduced().values.every(Number.isFinite)) return [];
    const found = new EigenvalueDecomposition(this.#small().div(scale));
    const vectors = found.eigenvectorMatrix;
    const all = found.realEigenvalues.map((re, k) => {
      const im = found.imaginaryEigenvalues[k];
      // A conjugate pair's vector is held as its real part and then its imaginary part.
      const parts = [...new Set([k, k + Math.sign(im)])].map((column) => vectors.getColumn(column));
      const tail = Math.hypot(...parts.map((part) => part[size - 1])) / Math.hypot(...parts.flat());
      return { re: scale * re, im: scale * im, residual: this.#rest * tail, coordinates: parts[0] };
    });
    return all.sort((a, b) => b.re - a.re);
  }

  /** The x of x = A x + start, with its residual against the start. Infinite where there is none. */
  fixedPoint(): { coordinates: number[]; residual: number } {
    const { size } = this;
    if (size === 0) return { coordinates: [], residual: 0 };
    const factors = new LuDecomposition(Small.eye(size).sub(this.#small()));
    if (factors.isSingular()) return { coordinates: [], residual: Infinity };
    const unit = factors.solve(Small.eye(size, 1)).getColumn(0);
    return { coordinates: unit.map((x) => x * this.length), residual: this.#rest * Math.abs(unit[size - 1]) };
  }

  get #rest(): number {
    return this.#columns[this.size - 1][this.size];
  }

  #small(): Small {
    return Small.from1DArray(this.size, this.size, this.reduced().values);
  }
}
