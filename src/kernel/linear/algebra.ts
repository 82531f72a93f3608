/** Products of matrices, sparse or dense, with a count of their work. */
import { COST } from "../../numerics/costs.ts";
import { type Matrix, rowOf, transposed, zeros } from "../../numerics/matrix.ts";
import {
  acrossSparse,
  type Sparse,
  sparseOf,
  sparseTimes,
  timesSparse,
} from "../../numerics/sparse-products.ts";
import { DenseMatrix } from "./dense.ts";

/** How much quicker a term is in WebAssembly, and how many it takes to pay for the copying. */
const [VECTOR_GAIN, FEWEST_VECTOR_TERMS] = [5, 4000];
const FEWEST_SPARSE_ENTRIES = 256;

export class Algebra {
  /** All the work so far. */
  spent = 0;
  #billed = 0;
  readonly #patterns = new WeakMap<Matrix, Sparse | undefined>();
  #dense: { readonly size: number; readonly matrix: DenseMatrix } | undefined;

  /** Counts work that was done elsewhere. */
  charge(work: number): void {
    this.spent += work;
  }

  /** The work since the last bill. */
  bill(): number {
    const owed = this.spent - this.#billed;
    this.#billed = this.spent;
    return owed;
  }

  /** A B. A matrix must not change once it has been a factor. */
  product(a: Matrix, b: Matrix): Matrix {
    const left = this.#sparse(a);
    if (left) return this.#counted(sparseTimes(left, b), left.places.length * b.columns);
    const right = this.#sparse(b);
    if (right) return this.#counted(timesSparse(a, right, b.columns), right.places.length * a.rows);
    const terms = a.values.length * b.columns;
    if (terms < FEWEST_VECTOR_TERMS) return this.#counted(plainProduct(a, b), terms);
    return this.#counted(this.#denseProduct(a, b), terms / VECTOR_GAIN);
  }

  /** A Bᵀ */
  across(a: Matrix, b: Matrix): Matrix {
    const right = this.#sparse(b);
    return right
      ? this.#counted(acrossSparse(a, right), right.places.length * a.rows)
      : this.product(a, transposed(b));
  }

  /** A S Bᵀ */
  sandwich(a: Matrix, s: Matrix, b = a): Matrix {
    return this.across(this.product(a, s), b);
  }

  #counted(result: Matrix, terms: number): Matrix {
    this.charge(COST.algebra.call + COST.algebra.entry * result.values.length + COST.algebra.term * terms);
    return result;
  }

  #sparse(a: Matrix): Sparse | undefined {
    if (a.values.length < FEWEST_SPARSE_ENTRIES) return undefined;
    if (!this.#patterns.has(a)) this.#patterns.set(a, sparseOf(a, a.values.length / (2 * VECTOR_GAIN)));
    return this.#patterns.get(a);
  }

  /** The three matrices are laid out as [AB A; B ·]. */
  #denseProduct(a: Matrix, b: Matrix): Matrix {
    const result = zeros(a.rows, b.columns);
    const corner = Math.max(a.rows, b.columns);
    const size = corner + a.columns;
    if (!this.#dense || this.#dense.size < size) this.#dense = { size, matrix: new DenseMatrix(size) };
    const { matrix } = this.#dense;
    if (matrix.stride === 0) matrix.reset(this.#dense.size);
    const { values, stride } = matrix;
    for (let i = 0; i < a.rows; i++)
      values.fill(0, i * stride, i * stride + b.columns).set(rowOf(a, i), i * stride + corner);
    for (let k = 0; k < b.rows; k++) values.set(rowOf(b, k), (corner + k) * stride);
    matrix.update([0, a.rows], [corner, size], [0, b.columns]);
    for (let i = 0; i < a.rows; i++)
      rowOf(result, i).set(values.subarray(i * stride, i * stride + b.columns));
    return result;
  }
}

/** It skips the zeros of A. */
function plainProduct(a: Matrix, { columns, values: right }: Matrix): Matrix {
  const result = zeros(a.rows, columns);
  for (let i = 0, at = 0; i < a.rows; i++) {
    for (let k = 0; k < a.columns; k++) {
      const factor = a.values[at++];
      if (factor !== 0)
        for (let j = 0; j < columns; j++) result.values[i * columns + j] += factor * right[k * columns + j];
    }
  }
  return result;
}
