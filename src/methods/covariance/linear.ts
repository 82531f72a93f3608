/**
 * A step that is linear in the state: m ← m + G m + c, and C ← (I + G) C (I + G)ᵀ + noise. It is held as G and not as
 * I + G, in which a small rate would lose its digits.
 */
import { mul, sum, variable } from "../../formula/build.ts";
import { gradient } from "../../formula/differentiate.ts";
import { type Expr, sizeOf, totalSize, type Variable } from "../../formula/graph.ts";
import { variableNames } from "../../formula/rewrite.ts";
import type { Formulas } from "../../kernel/backend.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import type { Algebra } from "../../kernel/linear/algebra.ts";
import type { Step } from "../../model/step.ts";
import { addScaled, columnsOf, largestMagnitude } from "../../numerics/arrays.ts";
import {
  applied,
  diagonalOf,
  identity,
  type Matrix,
  resized,
  rowsOf,
  times,
  transposed,
  zeros,
} from "../../numerics/matrix.ts";
import type { Noise } from "./noise/terms.ts";

export interface Linear {
  /** G */
  readonly drift: Matrix;
  /** c */
  readonly push: Float64Array;
  /** 1 for each variable whose Gᵢᵢ was found from 1 + Gᵢᵢ, and so has the rounding of 1. Else 0. */
  readonly stored: Float64Array;
  readonly noise: Noise;
  /** Whether the spread of the state adds to the noise. If not, the noise is that at the mean. */
  readonly feedsBack: boolean;
}

/** NaN marks what is unknown or does not exist. A variance may be infinite; its covariances then mean nothing. */
export interface Moments {
  readonly mean: Float64Array;
  /** Where only the variances are followed, it is one column of them. */
  readonly covariance: Matrix;
  /** Whether the mean has grown beyond all numbers. */
  readonly hasOverflowed?: boolean;
  /** Whether the covariance overflowed on its way under a stable step, which may bring it back. */
  readonly hasPeaked?: boolean;
  /** For each variable, the size of the terms that its mean was made of. */
  readonly sizes: Float64Array;
  /** The error of each mean against that size, and the relative error of the covariance. */
  readonly rounding: number;
  /** A further relative error of the covariance alone. */
  readonly unsolved: number;
  /** Further errors of each mean and variance. That of a covariance is the geometric mean of its variances'. */
  readonly floor: { readonly mean: Float64Array; readonly covariance: Float64Array };
  /** Where some variables have no limit: the moments of the state, but for a shift `along` these directions. */
  readonly settled?: { readonly moments: Moments; readonly along: readonly Float64Array[] };
}

/** What sums of many terms lose, and what each step may add to that. */
export const ROUNDING = { first: 1e-13, step: 4 * Number.EPSILON };

/** A mean or a deviation beyond this counts as overflow. */
export const LARGEST = 1e140;
/** Once one variance has overflowed, any other above this share of it is taken to overflow too. */
const FOLLOWING = 1e-30;

export const columnMatrix = (values: Float64Array): Matrix => ({ rows: values.length, columns: 1, values });

export const variancesOf = ({ covariance }: Pick<Moments, "covariance">): Float64Array =>
  covariance.columns === 1 ? covariance.values : diagonalOf(covariance);

/** Variances of which one has overflowed: each is infinite, or unknown. One that is NaN has overflowed too. */
export function overflowed(variances: Float64Array): Float64Array {
  const following = FOLLOWING * Math.min(largestMagnitude(variances) || Infinity, Number.MAX_VALUE);
  return variances.map((variance) => (variance < following ? NaN : Infinity));
}

export function exactly(mean: Float64Array, covariance: Matrix): Moments {
  const none = new Float64Array(mean.length);
  const floor = { mean: none, covariance: none };
  return { mean, covariance, sizes: mean.map(Math.abs), rounding: ROUNDING.first, unsolved: 0, floor };
}

export const unknownMoments = (size: number): Moments =>
  exactly(new Float64Array(size).fill(NaN), times(zeros(size), NaN));

/** G m + c */
export function meanChange({ drift, push }: Linear, mean: Float64Array): Float64Array {
  const change = applied(drift, mean);
  addScaled(change, 1, push);
  return change;
}

/** |G| |m| + |c| and the deviation of the noise: the size of the terms that cancel in the mean change. */
export function termSizes({ drift, push, stored }: Linear, mean: Float64Array, noise: Matrix): Float64Array {
  const size = mean.length;
  return push.map((c, i) => {
    let sum = Math.abs(c) + stored[i] * Math.abs(mean[i]) + (Math.sqrt(noise.values[i * (size + 1)]) || 0);
    for (let j = 0; j < size; j++) sum += Math.abs(drift.values[i * size + j] * mean[j]);
    return sum;
  });
}

/** The second moment of (z − mean, 1) for `mass` 1. For `mass` 0 it leaves out the noise at the mean. */
export function bordered(covariance: Matrix, mass: 0 | 1): Matrix {
  const second = resized(covariance, covariance.rows + 1, covariance.columns + 1);
  second.values[second.values.length - 1] = mass;
  return second;
}

/** (A + Aᵀ) / 2 */
export function symmetric(a: Matrix): Matrix {
  const result = transposed(a);
  const { values } = result;
  for (let k = 0; k < values.length; k++) values[k] = (values[k] + a.values[k]) / 2;
  return result;
}

/** (I + G) S (I + G)ᵀ − S + noise, symmetric to the last bit. */
export function spreadChange(drift: Matrix, spread: Matrix, algebra: Algebra, noise?: Matrix): Matrix {
  const once = algebra.product(drift, spread);
  const sum = algebra.across(once, drift);
  addScaled(sum.values, 2, once.values);
  if (noise) addScaled(sum.values, 1, noise.values);
  return symmetric(sum);
}

/** The slopes of probe · output along `variables`. Each unit probe gives one row of the Jacobian, by reverse mode. */
export function probed(output: Expr, variables: readonly Variable[]): { probe: Variable; slopes: Expr[] } {
  const probe = variable("reverse:probe", output.shape);
  return { probe, slopes: gradient(sum(mul(probe, output)), variables) };
}

/** From the values of `inputs` to the matrix ∂outputᵢ/∂variablesⱼ. */
export function jacobianOf(
  output: Expr,
  variables: readonly Variable[],
  { inputs, parameters }: Omit<Formulas, "outputs">,
  kernels: Kernels,
): (point: readonly number[]) => Matrix {
  const size = sizeOf(output.shape);
  if (variables.length === 0) return () => zeros(size, 0);
  const { probe, slopes } = probed(output, variables);
  const evaluate = kernels.evaluator({ inputs: [...inputs, probe], outputs: slopes, parameters });
  const probes = rowsOf(identity(size));
  const turned = zeros(totalSize(variables), size);
  const columns = rowsOf(turned);
  return (point) => {
    evaluate([...point, ...probes], size, columns);
    return transposed(turned);
  };
}

/** Formulas of n and parameters, at up to `most` successive steps: a column for each element, which the next call overwrites. */
export function alongSteps(step: Step, outputs: readonly Expr[], most: number, kernels: Kernels) {
  const used = variableNames(outputs);
  const parameters = step.parameters.filter((own) => used.has(own.variable.name));
  const evaluate = kernels.evaluator({ inputs: [step.n], outputs, parameters });
  const [steps, ...columns] = columnsOf(1 + totalSize(outputs), most);
  return (first: number, count: number): Float64Array[] => {
    for (let k = 0; k < count; k++) steps[k] = first + k;
    evaluate([steps], count, columns);
    return columns;
  };
}
