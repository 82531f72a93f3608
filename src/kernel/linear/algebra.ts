/** Products of matrices, each by the cheapest of three ways, with a count of their work. */
import { type Matrix, rowOf, transposed, zeros } from "../../numerics/matrix.ts";
import { DenseMatrix } from "./dense.ts";

/** In nanoseconds. An `entry` pays for the copies and sums that go with a product, too. */
const WORK = { call: 1500, entry: 4, scalarTerm: 1.5, vectorTerm: 0.3, vectorCall: 2e4 };

export class Algebra {
  /** All the work so far. */
  spent = 0;
  #billed = 0;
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

  /** A B */
  product(a: Matrix, b: Matrix): Matrix {
    const left = WORK.scalarTerm * nonzeros(a) * b.columns;
    const right = WORK.scalarTerm * nonzeros(b) * a.rows;
    const dense = WORK.vectorCall + WORK.vectorTerm * a.values.length * b.columns;
    const entries = a.values.length + b.values.length + a.rows * b.columns;
    this.charge(WORK.call + WORK.entry * entries + Math.min(left, right, dense));
    if (dense < Math.min(left, right)) return this.#denseProduct(a, b);
    return left <= 2 * right ? sparseProduct(a, b) : transposed(sparseProduct(transposed(b), transposed(a)));
  }

  /** A S Bᵀ */
  sandwich(a: Matrix, s: Matrix, b = a): Matrix {
    return transposed(this.product(b, transposed(this.product(a, s))));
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

function nonzeros({ values }: Matrix): number {
  let count = 0;
  for (let i = 0; i < values.length; i++) if (values[i] !== 0) count++;
  return count;
}

/** Skips the zeros of A. */
function sparseProduct(a: Matrix, { columns, values: right }: Matrix): Matrix {
  const result = zeros(a.rows, columns);
  const [left, sums, inner] = [a.values, result.values, a.columns];
  for (let i = 0; i < a.rows; i++) {
    for (let k = 0; k < inner; k++) {
      const factor = left[i * inner + k];
      if (factor === 0) continue;
      for (let j = 0, to = i * columns, from = k * columns; j < columns; j++)
        sums[to + j] += factor * right[from + j];
    }
  }
  return result;
}
