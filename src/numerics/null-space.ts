/**
 * The directions that a square matrix sends to 0, by elimination. An entry is 0 once it is lost in the rounding of the
 * terms that were subtracted to make it, so the answer is the same in any units of the rows and the columns.
 */
import { addScaled, indices } from "./arrays.ts";
import { applied, magnitudesOf, type Matrix, rowsOf } from "./matrix.ts";
import type { Work } from "./work.ts";

/** What a sum of many terms may lose, against the sum of their magnitudes. */
export const CANCELLED = 1e-13;
/** The rounding of a solution is that of its entries, magnified by the elimination. */
const MAGNIFIED = 100;

/** It is 1 at `place`, where the other vectors of its basis are 0. */
export interface Direction {
  readonly place: number;
  readonly vector: Float64Array;
}

export function* nullSpaceOf(a: Matrix): Work<Direction[]> {
  const size = a.rows;
  const [rows, sizes] = [rowsOf({ ...a, values: a.values.slice() }), rowsOf(magnitudesOf(a))];
  const [openRows, openColumns] = [new Set(indices(size)), new Set(indices(size))];
  const pivots: [row: number, column: number][] = [];

  /** The entry that has lost the fewest digits, among these columns of each open row. */
  function surest(columnsOf: (row: number) => Iterable<number>) {
    let [best, most]: [[number, number] | undefined, number] = [undefined, CANCELLED];
    for (const i of openRows)
      for (const j of columnsOf(i)) {
        const share = Math.abs(rows[i][j]) / sizes[i][j];
        if (share > most) [best, most] = [[i, j], share];
      }
    return best;
  }

  for (;;) {
    const pivot = surest((i) => (openColumns.has(i) ? [i] : [])) ?? surest(() => openColumns);
    if (!pivot) break;
    const [p, q] = pivot;
    openRows.delete(p);
    openColumns.delete(q);
    rows[p].forEach((x, j) => (rows[p][j] = Math.abs(x) > CANCELLED * sizes[p][j] ? x : 0));
    const reached = [...openRows].filter((i) => Math.abs(rows[i][q]) > CANCELLED * sizes[i][q]);
    const magnitudes = rows[p].map(Math.abs);
    for (const i of reached) {
      const factor = rows[i][q] / rows[p][q];
      addScaled(rows[i], -factor, rows[p]);
      addScaled(sizes[i], Math.abs(factor), magnitudes);
    }
    for (const i of openRows) rows[i][q] = 0;
    pivots.push(pivot);
    yield size * (50 + 2 * reached.length);
  }

  const magnitudes = magnitudesOf(a);
  const directions: Direction[] = [];
  for (const place of openColumns) {
    const vector = new Float64Array(size).fill(1, place, place + 1);
    for (const [p, q] of pivots.toReversed()) vector[q] = -cleanDot(rows[p], vector) / rows[p][q] || 0;
    const bounds = applied(magnitudes, vector.map(Math.abs));
    if (applied(a, vector).every((x, i) => Math.abs(x) <= MAGNIFIED * CANCELLED * bounds[i]))
      directions.push({ place, vector });
    yield 4 * size ** 2;
  }
  return directions;
}

/** a · b, or 0 if its terms cancel but for rounding. */
export function cleanDot(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let [sum, size] = [0, 0];
  for (let i = 0; i < a.length; i++) {
    sum += a[i] * b[i];
    size += Math.abs(a[i] * b[i]);
  }
  return Math.abs(sum) <= CANCELLED * size ? 0 : sum;
}
