/** A step in two parts: its sources (H, and each `state`'s next), which see the data, and the move that they make. */
import { concat, flatten, mul, scalar, variable } from "../formula/build.ts";
import { type Expr, topological, type Variable } from "../formula/graph.ts";
import { degreeIn } from "../formula/measure.ts";
import { dependents, dependsOn, replaced } from "../formula/rewrite.ts";
import { type Draw, isOfStep, type Step } from "../model/step.ts";

const memoriesOf = (step: Step) => step.state.filter(({ role }) => role === "state" || role === "process");

/** As the step has them, over its whole batch. */
export const rawSourcesOf = (step: Step): Expr[] => [...step.H, ...memoriesOf(step).map(({ next }) => next)];

/** Those of one exemplar, if the batch does no more than average them. */
export function sourcesOf(step: Step): Sources {
  return overFewestDraws(rawSourcesOf(step), step);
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

/** All their elements, as one vector. */
export const joined = (parts: readonly Expr[]): Expr => concat(parts.map(flatten));

/** Where a batch does no more than average its exemplars, one of them tells its mean and its covariance. */
export interface Sources {
  readonly outputs: readonly Expr[];
  readonly draws: readonly Draw[];
  /** What was asked for is the mean of this many independent copies of `outputs`. */
  readonly exemplars: number;
}

/** Over the draws of one exemplar, if `outputs` are affine in sums over the batch whose terms each see one alone. */
export function overFewestDraws(outputs: readonly Expr[], { data: { draws, batch } }: Step): Sources {
  const whole = { outputs, draws, exemplars: 1 };
  if (batch === 1) return whole;
  const drawn = draws.filter((draw) => !isOfStep(draw)).map((draw) => draw.variable);
  const random = dependents(outputs, drawn);
  const isSum = (node: Expr) => node.op === "loop" && random.has(node);
  const sums = new Map([...random].filter(isSum).map((node, k) => [node, variable(`sum:${k}`, node.shape)]));
  const outline = replaced(outputs, (node) => sums.get(node));
  const isAverage =
    !dependsOn(outline, drawn) &&
    outline.every((output) => degreeIn(output, [...sums.values()]) <= 1) &&
    ![...sums.keys()].some(({ args }) => topological(args).some(isSum));
  const shared = draws.filter((draw) => isOfStep(draw) && dependsOn(outputs, [draw.variable]));
  if (!isAverage || !isAddedNormal(outputs, shared, random)) return whole;

  const single = draws
    .filter((draw) => !isOfStep(draw))
    .map(({ variable: { name, shape }, law }) => ({
      variable: variable(name, shape.slice(1)),
      law,
    }));
  const named = new Map(single.map((draw) => [draw.variable.name, draw.variable]));
  const image = (node: Expr, args: Expr[]) => {
    if (node.op === "variable" && shared.some((draw) => draw.variable.name === node.name))
      return mul(scalar(Math.sqrt(batch)), node);
    if (isSum(node)) return mul(scalar(batch), args[0]);
    return node.op === "take" && args[0].op === "variable" ? named.get(args[0].name) : undefined;
  };
  return { outputs: replaced(outputs, image), draws: [...single, ...shared], exemplars: batch };
}

/**
 * Whether the draws that a batch shares are normal, and enter affinely with factors that are not `random`. Then each exemplar
 * may as well have its own, √batch times as large: their mean has the same law. Otherwise the exemplars are not independent.
 */
function isAddedNormal(
  outputs: readonly Expr[],
  shared: readonly Draw[],
  random: ReadonlySet<Expr>,
): boolean {
  if (shared.length === 0) return true;
  const variables = shared.map((draw) => draw.variable);
  const noisy = dependents(outputs, variables);
  const isScaledAtRandom = ({ op, args }: Expr) =>
    op !== "add" && op !== "sub" && args.some((arg) => random.has(arg) && !noisy.has(arg));
  return (
    shared.every(({ law }) => law.kind === "normal") &&
    outputs.every((output) => degreeIn(output, variables) <= 1) &&
    ![...noisy].some(isScaledAtRandom)
  );
}
