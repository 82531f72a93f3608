/** Several exemplars a step. Draws get a leading axis, and data is that of the exemplar at one index. */
import { div, scalar, take, variable } from "../formula/build.ts";
import type { Expr, Variable } from "../formula/graph.ts";
import { dependsOn, substitute, sumOver } from "../formula/rewrite.ts";
import type { Exemplar } from "./draws.ts";

export interface Batch extends Exemplar {
  readonly size: number;
  /** Of the exemplar that `data` belongs to. */
  readonly index: Variable;
}

export function batchOf(size: number, exemplar: Exemplar): Batch {
  const index = variable("batch:index");
  if (size === 1) return { ...exemplar, size, index };
  const draws = exemplar.draws.map(({ variable: { name, shape }, law }) => ({
    variable: variable(name, [size, ...shape]),
    law,
  }));
  const atIndex = new Map(draws.map((draw) => [draw.variable.name, take(draw.variable, index)]));
  const values = substitute([...exemplar.data.values()], atIndex);
  return { draws, data: new Map([...exemplar.data.keys()].map((name, i) => [name, values[i]])), size, index };
}

export function batchMean(value: Expr, { size, index }: Batch): Expr {
  return dependsOn([value], [index]) ? div(sumOver(index, size, value), scalar(size)) : value;
}

export function ofFirstExemplar(values: readonly Expr[], { index }: Batch): Expr[] {
  return substitute(values, new Map([[index.name, scalar(0)]]));
}
