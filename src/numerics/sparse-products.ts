/** Products of a dense matrix with one that is mostly zeros. Each runs along rows. */
import { type Matrix, zeros } from "./matrix.ts";

/** Row i has the entries `starts[i]` to `starts[i + 1] − 1`, in the columns `places`. */
export interface Sparse {
  readonly starts: Int32Array;
  readonly places: Int32Array;
  readonly entries: Float64Array;
}

/** Undefined if more than `most` entries are not 0. */
export function sparseOf({ rows, columns, values }: Matrix, most: number): Sparse | undefined {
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
export function sparseTimes({ starts, places, entries }: Sparse, { columns, values }: Matrix): Matrix {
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
export function timesSparse(a: Matrix, { starts, places, entries }: Sparse, columns: number): Matrix {
  const result = zeros(a.rows, columns);
  const [sums, left, inner] = [result.values, a.values, a.columns];
  for (let i = 0; i < a.rows; i++)
    for (let k = 0; k < inner; k++)
      for (let e = starts[k]; e < starts[k + 1]; e++)
        sums[i * columns + places[e]] += left[i * inner + k] * entries[e];
  return result;
}

/** A Bᵀ */
export function acrossSparse(a: Matrix, { starts, places, entries }: Sparse): Matrix {
  const result = zeros(a.rows, starts.length - 1);
  const [sums, left, inner, columns] = [result.values, a.values, a.columns, result.columns];
  for (let i = 0; i < a.rows; i++)
    for (let j = 0; j < columns; j++)
      for (let e = starts[j]; e < starts[j + 1]; e++)
        sums[i * columns + j] += left[i * inner + places[e]] * entries[e];
  return result;
}
