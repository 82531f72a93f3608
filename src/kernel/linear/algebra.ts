/** Products of matrices, sparse or dense, with a count of their work. */
import { COST } from "../../numerics/costs.ts";
import { type Matrix, rowOf, transposed, zeros } from "../../numerics/matrix.ts";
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

/** A matrix that is mostly zeros. Row i has the entries `starts[i]` to `starts[i + 1] − 1`, in the columns `places`. */
interface Sparse {
  readonly starts: Int32Array;
  readonly places: Int32Array;
  readonly entries: Float64Array;
}

/** Undefined if more than `most` entries are not 0. */
function sparseOf({ rows, columns, values }: Matrix, most: number): Sparse | undefined {
  const starts = new Int32Array(rows + 1);
  const [places, entries]: number[][] = [[], []];
  for (let i = 0, k = 0; i < rows; i++) {
    for (let j = 0; j < columns; j++, k++) {
      if (values[k] === 0) continue;
      places.push(j);
      entries.push(values[k]);
    }
    starts[i + 1] = places.length;
    // Rows that are full so far promise no better further down.
    if (places.length > Math.min(most, 4 * columns + (4 * most * (i + 1)) / rows)) return undefined;
  }
  return { starts, places: Int32Array.from(places), entries: Float64Array.from(entries) };
}

/** A B */
function sparseTimes({ starts, places, entries }: Sparse, { columns, values }: Matrix): Matrix {
  const result = zeros(starts.length - 1, columns);
  const sums = result.values;
  for (let i = 0; i < result.rows; i++) {
    for (let e = starts[i]; e < starts[i + 1]; e++) {
      const factor = entries[e];
      for (let j = 0, to = i * columns, from = places[e] * columns; j < columns; j++)
        sums[to + j] += factor * values[from + j];
    }
  }
  return result;
}

/** A B, for a B of so many `columns`. */
function timesSparse(a: Matrix, { starts, places, entries }: Sparse, columns: number): Matrix {
  const result = zeros(a.rows, columns);
  const [sums, left, inner] = [result.values, a.values, a.columns];
  for (let i = 0; i < a.rows; i++)
    for (let k = 0; k < inner; k++)
      for (let e = starts[k]; e < starts[k + 1]; e++)
        sums[i * columns + places[e]] += left[i * inner + k] * entries[e];
  return result;
}

/** A Bᵀ */
function acrossSparse(a: Matrix, { starts, places, entries }: Sparse): Matrix {
  const result = zeros(a.rows, starts.length - 1);
  const [sums, left, inner, columns] = [result.values, a.values, a.columns, result.columns];
  for (let i = 0; i < a.rows; i++)
    for (let j = 0; j < columns; j++)
      for (let e = starts[j]; e < starts[j + 1]; e++)
        sums[i * columns + j] += left[i * inner + places[e]] * entries[e];
  return result;
}
