/** What compiled formulas cost, in nanoseconds of one core in f64, judged without compiling them. */
import { type Expr, sizeOf } from "../formula/graph.ts";
import { workOf } from "../formula/measure.ts";
import type { Step } from "../model/step.ts";
import { total } from "../numerics/arrays.ts";
import { COST } from "../numerics/costs.ts";
import { isShort } from "./lower/tensor.ts";

const TRANSCENDENTAL = new Set([
  "exp",
  "log",
  "log1p",
  "sin",
  "cos",
  "atan",
  "tanh",
  "sigmoid",
  "softplus",
  "pow",
]);

const arithmetic = ({ shape }: Expr) =>
  sizeOf(shape) * (isShort(shape) ? COST.element.inRegisters : COST.element.inMemory);

function nodeWork(node: Expr): number {
  switch (node.op) {
    case "constant":
    case "variable":
    case "gather":
      return 0;
    case "take":
      return sizeOf(node.shape) * COST.element.lookedUp;
    case "erf":
    case "erfc":
      return sizeOf(node.shape) * COST.element.errorFunction;
    case "put":
    case "scatter":
    case "largest":
    case "argmax":
      return arithmetic(node.args[0]);
    case "add":
      // A scatter is added in place, and its zeros are never made.
      return node.args.some(({ op, shape }) => op === "scatter" && sizeOf(shape) > 1) ? 0 : arithmetic(node);
    default:
      return TRANSCENDENTAL.has(node.op)
        ? sizeOf(node.shape) * COST.element.transcendental
        : arithmetic(node);
  }
}

/** At one point. */
export const formulaWork = (roots: readonly Expr[]): number => workOf(roots, nodeWork);

/** One step of one walker. */
export function stepWork({ state, data: { draws } }: Step): number {
  const drawing = total(draws.map(({ variable, law }) => sizeOf(variable.shape) * COST.draw[law.kind]));
  const normals = total(
    draws.map(({ variable, law }) => (law.kind === "normal" ? sizeOf(variable.shape) : 0)),
  );
  // Normals come in pairs.
  return Math.max(1, formulaWork(state.map(({ next }) => next)) + drawing + (normals % 2) * COST.draw.normal);
}

/** The same, with the test of the targets. */
export const passageWork = (step: Step): number =>
  stepWork(step) + formulaWork(step.targets.map(({ value }) => value));

/** Evaluating the expectations for one walker. */
export const expectationWork = (step: Step): number =>
  formulaWork(step.expectations.map(({ value }) => value));
