/** The door to the closed forms of the LMS filter. */
import { closedForms, type Filter, type Lms, type WeightError } from "../inspect/lms.ts";
import { ModelError } from "../model/error.ts";
import { MOST_WEIGHTS } from "../model/limits.ts";
import { squareRootColumns } from "../numerics/matrix.ts";
import { listOf, read, reader, type Reader, whole } from "./values.ts";

export type { Lms };

/** What rounding may leave between two numbers that should be equal. */
const ROUNDING = 1e-12;

/** A filter `w ← w + μ (t − w·s) s`, whose targets are `t = w*·s + noise`. */
export interface LmsOptions {
  /** μ */
  rate: number;
  /** σ² */
  noiseVariance: number;
  /** R = <s sᵀ>, as rows; or a number r, for r I. */
  correlation: number | readonly (readonly number[])[];
  /** Default: the size of `correlation`, or 1. */
  weights?: number;
  /** S = <s⁴>, for one weight. Default: that of Gaussian inputs, which more weights must have. */
  fourthMoment?: number;
}

const numberThat = (wanted: string, holds: (value: number) => boolean) =>
  reader<number>(wanted, (value) => typeof value === "number" && Number.isFinite(value) && holds(value));
const positive = numberThat("a positive number", (value) => value > 0);
const numbers = listOf(numberThat("made of finite numbers", () => true));

const READERS = {
  rate: positive,
  noiseVariance: numberThat("a number from 0 up", (value) => value >= 0),
  correlation: (value: unknown, name: string) =>
    Array.isArray(value) ? matrixOf(listOf(numbers)(value, name)) : positive(value, name),
  weights: whole(1, MOST_WEIGHTS),
  fourthMoment: positive,
} satisfies Record<keyof LmsOptions, Reader<unknown>>;

/** The LMS filter's drift, diffusion, effective potential and equilibrium density: Leen and Moody's eqs. 15 to 19. */
export function lms(options: LmsOptions): Lms {
  const filter = filterOf(options);
  return closedForms(filter, (v: WeightError) => {
    const point = numbers(v, "v");
    if (point.length === filter.R.length) return point;
    throw new ModelError(
      `v must have one number for each weight (${filter.R.length} here), not ${point.length}.`,
    );
  });
}

function filterOf(options: unknown): Filter {
  const { rate, noiseVariance, correlation, weights, fourthMoment } = read(READERS, options);
  if (rate === undefined || noiseVariance === undefined || correlation === undefined) {
    throw new ModelError("lms needs the options rate, noiseVariance and correlation.");
  }
  const zeros = Array<number>(weights ?? 1).fill(0);
  const R = typeof correlation === "number" ? zeros.map((_, i) => zeros.with(i, correlation)) : correlation;
  if (R.length !== (weights ?? R.length)) {
    throw new ModelError(`weights is ${weights}, but correlation is ${R.length} by ${R.length}.`);
  }
  if (fourthMoment !== undefined && R.length > 1) {
    throw new ModelError("fourthMoment is for one weight. With more, the closed forms need Gaussian inputs.");
  }
  if (fourthMoment !== undefined && fourthMoment < (1 - ROUNDING) * R[0][0] ** 2) {
    throw new ModelError(
      `No inputs have a fourthMoment below the square of their correlation, ${R[0][0] ** 2} here.`,
    );
  }
  return { rate, noiseVariance, R, fourthMoment };
}

function matrixOf(rows: number[][]): number[][] {
  const size = rows.length;
  if (size === 0 || rows.some((row) => row.length !== size))
    throw new ModelError("correlation must be a number, or the rows of a square matrix.");
  const isSymmetric = rows.every((row, i) =>
    row.every((x, j) => Math.abs(x - rows[j][i]) <= ROUNDING * Math.abs(x)),
  );
  if (isSymmetric && squareRootColumns(Float64Array.from(rows.flat()), size)?.length === size) return rows;
  throw new ModelError("correlation must be symmetric and positive definite.");
}
