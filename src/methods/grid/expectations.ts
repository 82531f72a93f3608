/** The formulas of `--expect`. */
import type { Expr } from "../../formula/graph.ts";
import { isCondition } from "../../formula/measure.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import type { Step } from "../../model/step.ts";
import type { Estimate } from "../../result/types.ts";
import { inputsOf } from "../data/transition.ts";
import { weightLabels } from "../labels.ts";
import type { Reading } from "./distribution.ts";

export function readingOf(step: Step, tolerance: number, finest: readonly number[]): Reading {
  const expectations = step.expectations.map(({ name, value }) => ({
    name,
    isCondition: isCondition(value),
  }));
  return { weights: weightLabels(step), expectations, tolerance, finest };
}

export function valuesAt(
  step: Step,
  formula: Expr,
  points: readonly Float64Array[],
  n: number,
  kernels: Kernels,
): Float64Array {
  const values = new Float64Array(points[0].length);
  const evaluate = kernels.evaluator({
    inputs: inputsOf(step),
    outputs: [formula],
    parameters: step.parameters,
  });
  evaluate([...points, n], values.length, [values]);
  return values;
}

/** A formula may have no value where there is this little mass: a grid reaches past where the weights go. */
const STRAY_MASS = 1e-9;

/** The mean of `values` under `masses`, which sum to 1. NaN if the formula has no value where the mass is. */
export function meanOf(values: Float64Array, masses: Float64Array): Estimate & { size: number } {
  let [value, size, stray] = [0, 0, 0];
  for (let i = 0; i < masses.length; i++) {
    if (!Number.isFinite(values[i])) stray += Math.abs(masses[i]);
    else {
      value += masses[i] * values[i];
      size += Math.abs(masses[i] * values[i]);
    }
  }
  return { value: stray > STRAY_MASS ? NaN : value, error: 100 * stray * size, size };
}
