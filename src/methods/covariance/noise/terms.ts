/** What is needed of the random matrix Ã(x) = Σₖ uₖ(x) vₖ(x)ᵀ, however the mean over the data is taken. */
import type { Kernels } from "../../../kernel/kernels.ts";
import type { Algebra } from "../../../kernel/linear/algebra.ts";
import { dot } from "../../../numerics/arrays.ts";
import { type Matrix, rowOf } from "../../../numerics/matrix.ts";
import type { Work } from "../../../numerics/work.ts";
import type { Tails } from "./tails.ts";

/** Which of two made-up values the moments get that a Student draw lacks. */
export type Guess = 1 | 2;

export interface Tools {
  readonly kernels: Kernels;
  readonly algebra: Algebra;
  /** In nanoseconds. It raises the allowances. */
  readonly budget: number;
}

/** How the means over the data are taken. */
export interface Setting extends Tools {
  readonly refinement: number;
  readonly guess: Guess;
  /** Sampled means write here what they show of heavy tails. */
  readonly tails?: Tails;
}

/**
 * ⟨ΔÃ S ΔÃᵀ⟩, with ΔÃ = Ã − ⟨Ã⟩, for the second moment S of (z − origin, 1). About a near origin nothing cancels,
 * however large z is against its spread.
 */
export type Noise = (origin: Float64Array, second: Matrix) => Work<Matrix>;

export interface Average {
  readonly mean: Matrix;
  readonly noise: Noise;
}

export interface Averaging {
  /** Whether a finer quadrature would give the same. */
  readonly isExact: boolean;
  /** A lower bound on the work of one `noise`. */
  readonly work: number;
  /** For these values of the context. */
  at(context: readonly number[]): Work<Average>;
}

/** The rows vᵀ of a matrix, such that the new vᵀ(z − origin, 1) is the old vᵀ(z, 1). */
export function rowsAbout(origin: Float64Array, a: Matrix): Matrix {
  const moved = { ...a, values: a.values.slice() };
  for (let i = 0; i < a.rows; i++) moved.values[(i + 1) * a.columns - 1] += dot(origin, rowOf(a, i));
  return moved;
}
