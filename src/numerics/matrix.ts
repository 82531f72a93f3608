/** Dense row-major matrices, and all that is done with them but their products. */
import { addScaled, dot, scaled, sumOfMagnitudes } from "./arrays.ts";

/** Correlations smaller than this, left over after the last pivot, are rounding. */
const ROUNDING = 1e-10;
/** Against a variable's standard deviation: an entry of a column that is lost in rounding. */
const NEGLIGIBLE = 16 * Number.EPSILON;
const MOST_SWEEPS = 64;

export interface Matrix {
  readonly rows: number;
  readonly columns: number;
  readonly values: Float64Array;
}

export function zeros(rows: number, columns = rows): Matrix {
  return { rows, columns, values: new Float64Array(rows * columns) };
}

export function fromRows(rows: readonly ArrayLike<number>[]): Matrix {
  const result = zeros(rows.length, rows[0].length);
  rows.forEach((row, i) => result.values.set(row, i * result.columns));
  return result;
}

export function identity(size: number): Matrix {
  return plusIdentity(zeros(size));
}

/** A + factor · I */
export function plusIdentity(a: Matrix, factor = 1): Matrix {
  const values = a.values.slice();
  for (let i = 0; i < a.rows; i++) values[i * a.columns + i] += factor;
  return { ...a, values };
}

/** A + factor · B */
export function plus(a: Matrix, b: Matrix, factor = 1): Matrix {
  const values = a.values.slice();
  addScaled(values, factor, b.values);
  return { ...a, values };
}

export const times = (a: Matrix, factor: number): Matrix => ({ ...a, values: scaled(a.values, factor) });

/** It shares the matrix's memory. */
export const rowOf = ({ columns, values }: Matrix, i: number): Float64Array =>
  values.subarray(i * columns, (i + 1) * columns);

export const rowsOf = (a: Matrix): Float64Array[] => Array.from({ length: a.rows }, (_, i) => rowOf(a, i));

export const columnOf = ({ rows, columns, values }: Matrix, j: number): Float64Array =>
  new Float64Array(rows).map((_, i) => values[i * columns + j]);

export const diagonalOf = ({ rows, columns, values }: Matrix): Float64Array =>
  new Float64Array(rows).map((_, i) => values[i * columns + i]);

/** Strips of this many rows are turned at a time, so that both sides stay in cache. */
const STRIP = 16;

export function transposed({ rows, columns, values }: Matrix): Matrix {
  const turned = new Float64Array(values.length);
  for (let top = 0; top < rows; top += STRIP) {
    const bottom = Math.min(rows, top + STRIP);
    for (let j = 0; j < columns; j++)
      for (let i = top; i < bottom; i++) turned[j * rows + i] = values[i * columns + j];
  }
  return { rows: columns, columns: rows, values: turned };
}

/** Its top left corner, with zeros where that reaches beyond it. */
export function resized(a: Matrix, rows: number, columns = rows): Matrix {
  const result = zeros(rows, columns);
  const width = Math.min(columns, a.columns);
  for (let i = 0; i < Math.min(rows, a.rows); i++)
    for (let j = 0; j < width; j++) result.values[i * columns + j] = a.values[i * a.columns + j];
  return result;
}

/** The entries that lie in these rows and the same columns. */
export function principal(a: Matrix, places: readonly number[]): Matrix {
  const size = places.length;
  const result = zeros(size);
  for (let i = 0; i < size; i++)
    for (let j = 0; j < size; j++) result.values[i * size + j] = a.values[places[i] * a.columns + places[j]];
  return result;
}

/** Entry (i, j) times factors i and j. A symmetric matrix stays so to the last bit. */
export function rescaled(a: Matrix, factors: Float64Array): Matrix {
  const values = new Float64Array(a.values.length);
  for (let i = 0, k = 0; i < a.rows; i++)
    for (let j = 0; j < a.columns; j++, k++) values[k] = a.values[k] * (factors[i] * factors[j]);
  return { ...a, values };
}

/** The lower triangle of a symmetric matrix, by rows. Entries off the diagonal count √2 times, which keeps its length. */
export function triangleOf({ rows, values }: Matrix): Float64Array {
  const triangle = new Float64Array((rows * (rows + 1)) / 2);
  for (let i = 0, k = 0; i < rows; i++)
    for (let j = 0; j <= i; j++) triangle[k++] = values[i * rows + j] * (i === j ? 1 : Math.SQRT2);
  return triangle;
}

export function fromTriangle(triangle: Float64Array, size: number): Matrix {
  const result = zeros(size);
  for (let i = 0, k = 0; i < size; i++)
    for (let j = 0; j <= i; j++)
      result.values[i * size + j] = result.values[j * size + i] = triangle[k++] / (i === j ? 1 : Math.SQRT2);
  return result;
}

/** A x */
export const applied = (a: Matrix, x: Float64Array): Float64Array =>
  new Float64Array(a.rows).map((_, i) => dot(x, rowOf(a, i)));

/** The largest sum of magnitudes along a row. */
export const normOf = (a: Matrix): number => Math.max(0, ...rowsOf(a).map(sumOfMagnitudes));

export function isDiagonal({ rows, columns, values }: Matrix): boolean {
  for (let i = 0, k = 0; i < rows; i++)
    for (let j = 0; j < columns; j++, k++) if (i !== j && values[k] !== 0) return false;
  return true;
}

/**
 * The columns of A, with A Aᵀ = C, for a symmetric row-major C of order `size`: Cholesky's method with diagonal
 * pivoting, so there is one column for each unit of rank. Undefined if C is not positive semi-definite.
 */
export function squareRootColumns(matrix: Float64Array, size: number): Float64Array[] | undefined {
  const scales = Float64Array.from({ length: size }, (_, i) => Math.sqrt(matrix[i * size + i]));
  /** Of each variance, the part that the columns so far do not account for. */
  const shares = scales.map((scale) => Number(scale > 0));
  const open = new Set(scales.keys());
  const columns: Float64Array[] = [];
  const residual = (i: number) => {
    const row = matrix.slice(i * size, (i + 1) * size);
    for (const column of columns) if (column[i] !== 0) addScaled(row, -column[i], column);
    return row;
  };
  while (open.size > 0) {
    const pivot = [...open].reduce((best, i) => (shares[i] > shares[best] + ROUNDING ? i : best));
    if (!(shares[pivot] > ROUNDING)) break;
    const row = residual(pivot);
    const root = Math.sqrt(row[pivot]);
    // What is lost in rounding is set to 0, so that a banded factor stays banded, and quick.
    const counts = (x: number, i: number) => open.has(i) && Math.abs(x / root) > NEGLIGIBLE * scales[i];
    const column = row.map((x, i) => (counts(x, i) ? x / root : 0));
    for (const i of open) if (scales[i] > 0) shares[i] -= (column[i] / scales[i]) ** 2;
    columns.push(column);
    open.delete(pivot);
  }
  const isRounding = (i: number) =>
    residual(i).every((x, j) => Math.abs(x) <= 4 * ROUNDING * scales[i] * scales[j]);
  return [...open].every(isRounding) ? columns : undefined;
}

export const magnitudesOf = (a: Matrix): Matrix => ({ ...a, values: a.values.map(Math.abs) });

/** Σ |Aᵢⱼ Bⱼᵢ|. Like the trace of A B, which it bounds, it is the same in any units of the variables. */
export function traceBound({ rows, values: a }: Matrix, { values: b }: Matrix): number {
  let sum = 0;
  for (let i = 0, k = 0; i < rows; i++)
    for (let j = 0; j < rows; j++, k++) if (a[k] !== 0) sum += Math.abs(a[k] * b[j * rows + i]);
  return sum;
}

/** A matrix with the same eigenvalues, in which each row is about as large as its column (Osborne, 1960). */
export function balanced(a: Matrix): Matrix {
  const [size, values] = [a.rows, a.values.slice()];
  for (let sweep = 0, hasChanged = true; hasChanged && sweep < MOST_SWEEPS; sweep++) {
    hasChanged = false;
    for (let i = 0; i < size; i++) {
      const diagonal = values[i * size + i];
      let [row, column] = [0, 0];
      values[i * size + i] = 0;
      for (let j = 0; j < size; j++) {
        row += Math.abs(values[i * size + j]);
        column += Math.abs(values[j * size + i]);
      }
      // Where either is empty, the eigenvalues do not depend on the other.
      const factor = row > 0 && column > 0 ? 2 ** Math.trunc((Math.log2(row) - Math.log2(column)) / 2) : 0;
      if (factor !== 1 && row + column > 0) {
        hasChanged = true;
        for (let j = 0; j < size; j++) {
          values[i * size + j] *= factor && 1 / factor;
          values[j * size + i] *= factor;
        }
      }
      values[i * size + i] = diagonal;
    }
  }
  return { ...a, values };
}
