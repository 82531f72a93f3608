/** A step in two parts: its sources (H, and each `state`'s next), which see the data, and the move that they make. */
import { flatten } from "../../formula/arrays.ts";
import { concat, mul, scalar, variable } from "../../formula/build.ts";
import { type Expr, topological, type Variable } from "../../formula/graph.ts";
import { degreeIn } from "../../formula/measure.ts";
import { dependents, dependsOn, replaced } from "../../formula/rewrite.ts";
import type { Draw, Step } from "../../model/step.ts";

export interface Sources {
  readonly outputs: readonly Expr[];
  readonly draws: readonly Draw[];
  /** The true sources are the mean of this many independent copies of `outputs`. */
  readonly exemplars: number;
}

const memoriesOf = (step: Step) => step.state.filter(({ role }) => role === "state");

/** Those of one exemplar, if the batch does no more than average them. */
export function sourcesOf(step: Step): Sources {
  const outputs = [...step.H, ...memoriesOf(step).map(({ next }) => next)];
  return (
    (step.origin.batch > 1 && ofOneExemplar(outputs, step)) || { outputs, draws: step.draws, exemplars: 1 }
  );
}

/** The next state, with `variables` standing for the sources. */
export function openMove(step: Step): { variables: Variable[]; next: Expr[] } {
  const memories = memoriesOf(step);
  const standIns = memories.map(({ variable: { name, shape } }) => variable(`next:${name}`, shape));
  return {
    variables: [...step.open.variables, ...standIns],
    next: step.state.map((own, i) => standIns[memories.indexOf(own)] ?? step.open.next[i]),
  };
}

function ofOneExemplar(outputs: readonly Expr[], step: Step): Sources | undefined {
  const { batch } = step.origin;
  const drawn = step.draws.map((draw) => draw.variable);
  const random = dependents(outputs, drawn);
  const isSum = (node: Expr) => node.op === "loop" && random.has(node);
  const sums = new Map([...random].filter(isSum).map((node, k) => [node, variable(`sum:${k}`, node.shape)]));
  const outer = replaced(outputs, (node) => sums.get(node));
  const isAverage =
    !dependsOn(outer, drawn) &&
    outer.every((output) => degreeIn(output, [...sums.values()]) <= 1) &&
    ![...sums.keys()].some(({ args }) => topological(args).some(isSum));
  if (!isAverage) return undefined;
  const draws = step.draws.map(({ variable: { name, shape }, law }) => ({
    variable: variable(name, shape.slice(1)),
    law,
  }));
  const single = new Map(draws.map((draw) => [draw.variable.name, draw.variable]));
  const image = (node: Expr, args: Expr[]) => {
    if (isSum(node)) return mul(scalar(batch), args[0]);
    return node.op === "take" && args[0].op === "variable" ? single.get(args[0].name) : undefined;
  };
  return { outputs: replaced(outputs, image), draws, exemplars: batch };
}

/** All their elements, as one vector. */
export const joined = (parts: readonly Expr[]): Expr => concat(parts.map(flatten));
