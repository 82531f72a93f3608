/** The places where formulas jump or kink. */
import { add, elements, scalar, sub } from "../formula/build.ts";
import { type Expr, sizeOf, topological, totalSize, type Variable } from "../formula/graph.ts";
import { dependents } from "../formula/rewrite.ts";
import { type Step, variablesOf } from "../model/step.ts";
import { isContinuous } from "../numerics/cubature.ts";

/** With more switches than this, following each one costs more than a finer quadrature. */
const MOST_MARGINS = 16;

export interface Switches {
  /** Scalars that change sign at each jump or kink. */
  readonly margins: Expr[];
  /** Scalars that pass a whole number at each of the others. */
  readonly stairs: Expr[];
  /** Whether the formulas are smooth in the variables: there is no switch, listed or not. */
  readonly smooth: boolean;
}

/** The switches in `roots` that move with `variables`. Those inside a loop have no margin of their own. */
export function switchesOf(roots: readonly Expr[], variables: readonly Variable[]): Switches {
  const nodes = topological(roots);
  const moving = dependents(roots, variables);
  const found = [marginsOf, stairsOf].map((of) => nodes.filter((node) => moving.has(node)).flatMap(of));
  const switches = found.flat();
  const indices = nodes.flatMap((node) => (node.op === "loop" ? [node.index] : []));
  const looped = dependents(switches, indices);
  const free = found.map((some) => [...new Set(some)].filter((margin) => !looped.has(margin)));
  const [margins, stairs] = free.map((some) =>
    totalSize(free.flat()) <= MOST_MARGINS ? some.flatMap(elements) : [],
  );
  return { margins, stairs, smooth: switches.length === 0 };
}

/** Whether the rule has no switch, in its state or in its data. */
export function isSmoothStep(step: Step): boolean {
  const next = step.state.map((own) => own.next);
  return switchesOf(next, [...variablesOf(step), ...step.data.draws.map(({ variable }) => variable)]).smooth;
}

/** Whether no step can gather mass on one place. */
export function hasDensity(step: Step): boolean {
  const { draws } = step.data;
  return draws.length > 0 && draws.every(({ law }) => isContinuous(law)) && isSmoothStep(step);
}

function stairsOf(node: Expr): Expr[] {
  if (node.op === "round") return [add(node.args[0], scalar(0.5))];
  return node.op === "floor" ? [node.args[0]] : [];
}

function marginsOf(node: Expr): Expr[] {
  switch (node.op) {
    case "lt":
    case "le":
    case "eq":
    case "ne":
    case "min":
    case "max":
      return [sub(node.args[0], node.args[1])];
    case "abs":
    case "sign":
      return [node.args[0]];
    case "argmax":
      return Array.from({ length: sizeOf(node.args[0].shape) - 1 }, (_, j) => sub(node, scalar(j + 0.5)));
    default:
      return [];
  }
}
