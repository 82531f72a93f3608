/** The mean of a formula of at most the second degree: f(m) + ½ tr(f″ C). */
import { gradient } from "../../formula/differentiate.ts";
import type { Expr } from "../../formula/graph.ts";
import { workOf } from "../../formula/measure.ts";
import { dependsOn } from "../../formula/rewrite.ts";
import { pointwise } from "../../kernel/pointwise.ts";
import { type Step, variablesOf } from "../../model/step.ts";
import { squareRootColumns } from "../../numerics/cholesky.ts";
import { diagonalOf, type Matrix, principal, rowOf, times } from "../../numerics/matrix.ts";
import { joined } from "../../quadrature/sources.ts";
import { inputsOf } from "../../quadrature/transition.ts";
import { jacobianOf } from "./jacobian.ts";
import { type Moments, symmetric } from "./linear.ts";
import type { Tools } from "./noise/terms.ts";
import { type Expectation, meanErrors } from "./reading.ts";

export function quadraticMean(step: Step, formula: Expr, { kernels, algebra }: Tools): Expectation {
  const variables = variablesOf(step);
  const slopes = joined(gradient(formula, variables));
  const formulas = { inputs: inputsOf(step), parameters: step.parameters };
  const valueAt = pointwise(kernels, { ...formulas, outputs: [formula, slopes] });
  const curvatureAt = jacobianOf(slopes, variables, formulas, kernels);
  const changes = dependsOn([formula], [step.n]);
  const work = workOf([slopes]);
  let curvature: Matrix | undefined;
  return (moments, n) => {
    const { mean, covariance, rounding, unsolved, floor } = moments;
    const point = [...mean.map((x) => x || 0), n];
    if (!curvature || changes) {
      curvature = curvatureAt(point);
      algebra.charge(work * mean.length);
    }
    const [atMean, ...slope] = valueAt(point);
    algebra.charge(2 * work + 4 * curvature.values.length);
    const beyond = withoutFiniteMean(moments, slope, curvature);
    if (beyond !== undefined) return { value: beyond, error: 0, size: 0, isExact: true };
    let [value, size, error] = [atMean, Math.abs(atMean), 0];
    const errors = meanErrors(moments, step).map((x) => x || 0);
    for (let i = 0, k = 0; i < mean.length; i++) {
      if (slope[i] !== 0) error += Math.abs(slope[i]) * errors[i];
      for (let j = 0; j < mean.length; j++, k++) {
        const half = curvature.values[k] / 2;
        if (half === 0) continue;
        value += half * covariance.values[k];
        size += Math.abs(half * covariance.values[k]);
        error += Math.abs(half) * (floor.covariance + errors[i] * errors[j]);
      }
    }
    return { value, size, error: error + (rounding + unsolved) * size, isExact: true };
  };
}

/** Infinite if the formula grows as the square in all directions of infinite variance; NaN if it needs what is unknown. */
function withoutFiniteMean(
  { mean, covariance }: Moments,
  slope: number[],
  curvature: Matrix,
): number | undefined {
  const variances = diagonalOf(covariance);
  const curved = [...mean.keys()].filter((i) => rowOf(curvature, i).some((x) => x !== 0));
  const infinite = curved.filter((i) => variances[i] === Infinity);
  if (infinite.length > 0) {
    const block = symmetric(principal(curvature, infinite));
    const sign = Math.sign(block.values[0]);
    return squareRootColumns(times(block, sign).values, block.rows)?.length === block.rows
      ? sign * Infinity
      : NaN;
  }
  const isUnknown =
    curved.some((i) => Number.isNaN(variances[i] + mean[i])) ||
    mean.some((x, i) => Number.isNaN(x) && slope[i] !== 0);
  return isUnknown ? NaN : undefined;
}
