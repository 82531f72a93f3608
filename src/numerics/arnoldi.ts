/** The outer eigenvalues of a linear map that is known only by its products. */
import { addScaled, dot, scaled } from "./arrays.ts";

/** A real eigenvalue, or one of a conjugate pair. */
export interface RitzPair {
  readonly re: number;
  readonly im: number;
  /** How far the pair is from being exact, against the eigenvalue. */
  readonly residual: number;
  /** The share of the starting vector that lies along it, by length. */
  readonly amplitude: number;
  /** That part of the starting vector. */
  readonly part: () => Float64Array;
}

export interface Krylov {
  readonly basis: readonly Float64Array[];
  /** The map in that basis, with one entry more than the basis is long in the last column. */
  readonly columns: readonly number[][];
}

/** Removes from `vector` its parts along the orthonormal `basis`, and returns their sizes. */
export function orthogonalise(vector: Float64Array, basis: readonly Float64Array[]): number[] {
  return basis.map((direction) => {
    const overlap = dot(vector, direction);
    addScaled(vector, -overlap, direction);
    return overlap;
  });
}

export const lengthOf = (x: Float64Array): number => Math.sqrt(dot(x, x));

/** Arnoldi's process. Yields the size of its basis after each product. */
export function* arnoldi(
  apply: (x: Float64Array) => Float64Array,
  start: Float64Array,
  most: number,
): Generator<number, Krylov> {
  const basis = [scaled(start, 1 / lengthOf(start))];
  const columns: number[][] = [];
  for (;;) {
    const next = apply(basis[basis.length - 1]);
    const before = lengthOf(next);
    const [first, second] = [orthogonalise(next, basis), orthogonalise(next, basis)];
    const rest = lengthOf(next);
    columns.push([...first.map((overlap, k) => overlap + second[k]), rest]);
    yield basis.length;
    if (basis.length === most || !(rest > 1e-13 * before)) return { basis, columns };
    basis.push(scaled(next, 1 / rest));
  }
}

export async function ritzPairs({ basis, columns }: Krylov): Promise<RitzPair[]> {
  const size = basis.length;
  const scale = Math.max(...columns.flat().map(Math.abs));
  if (!(scale > 0 && scale < Infinity)) return [];
  const { EigenvalueDecomposition, Matrix, QrDecomposition } = await import("ml-matrix");
  const reduced = new Matrix(basis.map((_, row) => columns.map((column) => (column[row] ?? 0) / scale)));
  const { realEigenvalues, imaginaryEigenvalues, eigenvectorMatrix } = new EigenvalueDecomposition(reduced);
  const factors = new QrDecomposition(eigenvectorMatrix);
  if (!factors.isFullRank()) return [];
  const weights = factors.solve(Matrix.eye(size, 1)).getColumn(0);
  return realEigenvalues.flatMap((re, k) => {
    const im = imaginaryEigenvalues[k];
    if (im < 0) return [];
    // A conjugate pair's vector is held as its real part and then its imaginary part.
    const vectors = (im > 0 ? [k, k + 1] : [k]).map((column) => eigenvectorMatrix.getColumn(column));
    const along = basis.map((_, row) =>
      vectors.reduce((sum, vector, j) => sum + weights[k + j] * vector[row], 0),
    );
    const tail = Math.hypot(...vectors.map((vector) => vector[size - 1])) / Math.hypot(...vectors.flat());
    const part = () => {
      const sum = new Float64Array(basis[0].length);
      basis.forEach((direction, row) => addScaled(sum, along[row], direction));
      return sum;
    };
    const residual = (columns[size - 1][size] * tail) / (scale * Math.hypot(re, im));
    return [{ re: scale * re, im: scale * im, residual, amplitude: Math.hypot(...along), part }];
  });
}
