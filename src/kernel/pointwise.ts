import { totalSize } from "../formula/graph.ts";
import { columnsOf } from "../numerics/arrays.ts";
import type { Formulas } from "./backend.ts";
import type { Kernels } from "./kernels.ts";

/** Compiled formulas, for one point at a time: from the elements of the inputs to those of the outputs. */
export function pointwise(kernels: Kernels, formulas: Formulas): (point: readonly number[]) => number[] {
  const evaluate = kernels.evaluator(formulas);
  const outputs = columnsOf(totalSize(formulas.outputs), 1);
  return (point) => {
    evaluate(point, 1, outputs);
    return outputs.map((column) => column[0]);
  };
}
