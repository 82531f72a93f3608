/** A step's start and its move, as integrands over their draws. */
import { add, binary, elements, neg, scalar, select, sub } from "../formula/build.ts";
import type { Expr, Variable } from "../formula/graph.ts";
import { substitute } from "../formula/rewrite.ts";
import { type Step, variablesOf } from "../model/step.ts";
import type { Integrand } from "./outcomes.ts";

/** The state's variables, and then `n`. */
export function inputsOf(step: Step): Variable[] {
  return [...variablesOf(step), step.n];
}

/** The index of the first target that holds the state, or −1. */
export function targetIndex(step: Step): Expr {
  return step.targets.reduceRight<Expr>(
    (later, { value }, index) => select(value, scalar(index), later),
    scalar(-1),
  );
}

/** The next state, as one scalar for each axis. */
export const nextElements = ({ state }: Step): Expr[] => state.flatMap(({ next }) => elements(next));

function landing(step: Step, state: readonly Expr[], n: Expr): Expr[] {
  const replacements = new Map(inputsOf(step).map(({ name }, i) => [name, [...state, n][i]]));
  return [...state, ...substitute([targetIndex(step)], replacements)];
}

/** From a state and `n`: the next state, and then its `targetIndex`. */
export function moveOf(step: Step): Integrand {
  const next = step.state.map((variable) => variable.next);
  const outputs = landing(step, next, add(step.n, scalar(1)));
  return { inputs: inputsOf(step), draws: step.data.draws, outputs, parameters: step.parameters };
}

/** From nothing: the first state, and then its `targetIndex`. */
export function startOf(step: Step): Integrand {
  const start = step.state.map((variable) => variable.start);
  const outputs = landing(step, start, scalar(0));
  return { inputs: [], draws: step.startDraws, outputs, parameters: step.parameters };
}

/** Negative where `condition` holds and positive where it does not; continuous, if it compares continuous formulas. */
export function marginOf(condition: Expr): Expr {
  switch (condition.op) {
    case "lt":
    case "le":
      return sub(condition.args[0], condition.args[1]);
    case "and":
      return binary("max", marginOf(condition.args[0]), marginOf(condition.args[1]));
    case "or":
      return binary("min", marginOf(condition.args[0]), marginOf(condition.args[1]));
    case "not":
      return neg(marginOf(condition.args[0]));
    default:
      return select(condition, scalar(-1), scalar(1));
  }
}
