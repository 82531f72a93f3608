/** Formulas at many points, one point to a lane. */
import type { Evaluator, Formulas, Precision } from "./backend.ts";
import { bindParameters, lower } from "./lower/lower.ts";
import { columns, output } from "./lower/tensor.ts";
import { Builder } from "./program/builder.ts";
import type { Backend, Job } from "./program/program.ts";

/** Its columns are the elements of the inputs, and then those of the outputs. */
export function evaluatorJob(formulas: Formulas, precision: Precision): Job {
  const builder = new Builder(precision);
  const bindings = new Map(bindParameters(builder, formulas.parameters));
  for (const { name, shape } of formulas.inputs) bindings.set(name, { tensor: columns(builder, shape) });
  lower(builder, formulas.outputs, bindings).forEach(output);
  return builder.finish();
}

export function createEvaluator(
  backend: Backend,
  formulas: Formulas,
  precision: Precision = "f64",
): Evaluator {
  const kernel = backend(evaluatorJob(formulas, precision));
  return (inputs, count, outputs) => kernel(inputs, count, outputs, []);
}
