/** Eigenvalues, singular values and solves of small dense matrices. Import it late: ml-matrix takes 0.1 s to load. */
import {
  determinant,
  EigenvalueDecomposition,
  inverse,
  LuDecomposition,
  Matrix as LibraryMatrix,
  SingularValueDecomposition,
} from "ml-matrix";
import type { Matrix } from "./matrix.ts";

export interface Eigensystem {
  readonly re: readonly number[];
  readonly im: readonly number[];
  /** As columns. A conjugate pair's two columns hold the real part and then the imaginary part. */
  readonly vectors: Matrix;
}

export interface SingularSystem {
  /** The largest singular value. */
  readonly largest: number;
  /** The largest over the smallest. */
  readonly condition: number;
  /** The least-squares x of A x = b, with singular values below `cutoff` times the largest taken as 0. */
  solve(b: readonly number[], cutoff?: number): number[];
}

const toLibrary = ({ rows, columns, values }: Matrix) => LibraryMatrix.from1DArray(rows, columns, values);

const fromLibrary = (a: LibraryMatrix): Matrix => ({
  rows: a.rows,
  columns: a.columns,
  values: Float64Array.from(a.to1DArray()),
});

export const determinantOf = (a: Matrix): number => determinant(toLibrary(a));

export const inverseOf = (a: Matrix): Matrix => fromLibrary(inverse(toLibrary(a)));

/** With `assumeSymmetric`, a matrix that is symmetric but for rounding gets real eigenvalues and orthogonal vectors. */
export function eigensystemOf(a: Matrix, assumeSymmetric = false): Eigensystem {
  const found = new EigenvalueDecomposition(toLibrary(a), { assumeSymmetric });
  return {
    re: found.realEigenvalues,
    im: found.imaginaryEigenvalues,
    vectors: fromLibrary(found.eigenvectorMatrix),
  };
}

export function singularSystemOf(a: Matrix): SingularSystem {
  const found = new SingularValueDecomposition(toLibrary(a));
  const { diagonal, condition, leftSingularVectors, rightSingularVectors } = found;
  return {
    largest: diagonal[0],
    condition,
    solve(b, cutoff = 0) {
      const along = LibraryMatrix.rowVector(b).mmul(leftSingularVectors).to1DArray();
      const lengths = along.map((x, k) => (diagonal[k] > cutoff * diagonal[0] ? x / diagonal[k] : 0));
      return rightSingularVectors.mmul(LibraryMatrix.columnVector(lengths)).to1DArray();
    },
  };
}

/** The x of A x = b, by elimination. Undefined if A is singular. */
export function solvedByLu(a: Matrix, b: ArrayLike<number>): number[] | undefined {
  const factors = new LuDecomposition(toLibrary(a));
  return factors.isSingular() ? undefined : factors.solve(LibraryMatrix.columnVector(b)).to1DArray();
}
