import { sizeOf } from "../../src/formula/graph.ts";
import { variable } from "../../src/formula/build.ts";
import { createEvaluator } from "../../src/kernel/lower/lower.ts";
import { columnsOf, total } from "../../src/numerics/arrays.ts";

export const PRECISIONS = ["f64", "f32"];

/** The output columns of `formulas` on these input columns. */
export function tabulate(backend, precision, formulas, columns) {
  const count = columns[0].length;
  const outputs = columnsOf(total(formulas.outputs.map(({ shape }) => sizeOf(shape))), count);
  createEvaluator(backend, { parameters: [], ...formulas }, precision)(columns, count, outputs);
  return outputs;
}

/** As much of a `Step` as the kernels read. `state` holds `[variable, start, next]`. */
export function stepOf({ state, targets = [], expectations = [], draws = [], ...rest }) {
  const observables = (values) => values.map((value) => ({ name: "", value }));
  return {
    parameters: [],
    startDraws: [],
    data: { draws, batch: 1 },
    n: variable("n"),
    state: state.map(([name, start, next]) => ({ variable: name, start, next })),
    targets: observables(targets),
    expectations: observables(expectations),
    ...rest,
  };
}
