/** Correlations smaller than this, left over after the last pivot, are rounding. */
const ROUNDING = 1e-10;

/**
 * The columns of A, with A Aᵀ = C, for a symmetric row-major C of order `size`: Cholesky's method with diagonal
 * pivoting, so there is one column for each unit of rank. Undefined if C is not positive semi-definite.
 */
export function squareRootColumns(matrix: Float64Array, size: number): Float64Array[] | undefined {
  const rest = matrix.slice();
  const scales = Float64Array.from({ length: size }, (_, i) => Math.sqrt(matrix[i * size + i]));
  const share = (i: number) => (scales[i] > 0 ? rest[i * size + i] / scales[i] ** 2 : 0);
  const columns: Float64Array[] = [];
  while (columns.length < size) {
    const pivot = scales.reduce((best, _, i) => (share(i) > share(best) + ROUNDING ? i : best), 0);
    if (!(share(pivot) > ROUNDING)) break;
    const root = Math.sqrt(rest[pivot * size + pivot]);
    const column = rest.slice(pivot * size, (pivot + 1) * size).map((x) => x / root);
    column.forEach((x, i) => {
      if (x !== 0) for (let j = 0; j < size; j++) rest[i * size + j] -= x * column[j];
    });
    columns.push(column);
  }
  const isRounding = (x: number, k: number) =>
    Math.abs(x) <= 4 * ROUNDING * scales[Math.floor(k / size)] * scales[k % size];
  return rest.every(isRounding) ? columns : undefined;
}
