/** Several exemplars a step. Their draws get a leading axis, and data is that of the exemplar at one index. */
import { binary, div, elements, scalar, select, stack, take, variable } from "../../formula/build.ts";
import type { Expr, Variable } from "../../formula/graph.ts";
import { dependsOn, substitute, sumOver } from "../../formula/rewrite.ts";
import { isOfStep, processVariable, type StateVariable } from "../step.ts";
import type { Exemplar } from "./draws.ts";

export interface Batch extends Pick<Exemplar, "draws" | "data"> {
  readonly size: number;
  /** Of the exemplar that `data` belongs to. */
  readonly index: Variable;
  /** In a step in which `when` holds, only the first `size` exemplars count. */
  readonly short?: { readonly when: Expr; readonly size: number };
  /** The states of the Markov chains. */
  readonly state: readonly StateVariable[];
}

export function batchOf(size: number, exemplar: Exemplar, short?: Batch["short"]): Batch {
  const index = variable("batch:index");
  const atIndex = new Map<string, Expr>();
  const draws = exemplar.draws.map((draw) => {
    if (size === 1 || isOfStep(draw)) return draw;
    const all = variable(draw.variable.name, [size, ...draw.variable.shape]);
    atIndex.set(all.name, take(all, index));
    return { variable: all, law: draw.law };
  });
  const state = exemplar.chains.map(({ variable: own, start, next, draw }) => {
    const held = (after: Expr) => ({ ...processVariable(own, start.variable, after), longRun: start.law });
    if (!atIndex.has(draw.name)) return held(next);
    const path: Expr[] = [own];
    for (const drawn of elements(variable(draw.name, [size])))
      path.push(
        ...substitute(
          [next],
          new Map([
            [own.name, path.at(-1)!],
            [draw.name, drawn],
          ]),
        ),
      );
    atIndex.set(own.name, take(stack(path.slice(0, size)), index));
    return held(short ? select(short.when, path[short.size], path[size]) : path[size]);
  });
  const values = substitute([...exemplar.data.values()], atIndex);
  const data = new Map([...exemplar.data.keys()].map((name, i) => [name, values[i]]));
  return { draws, data, size, index, short, state };
}

export function batchMean(value: Expr, { size, index, short }: Batch): Expr {
  if (!dependsOn([value], [index])) return value;
  if (!short) return div(sumOver(index, size, value), scalar(size));
  const count = select(short.when, scalar(short.size), scalar(size));
  return div(sumOver(index, size, select(binary("lt", index, count), value, scalar(0))), count);
}
