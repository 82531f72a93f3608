/** Each state variable's move in one step, over as few draws as its mean and covariance need. */
import { elements, mul, scalar, sub, variable } from "../../formula/build.ts";
import { type Expr, type Loop, topological } from "../../formula/graph.ts";
import { degreeIn } from "../../formula/measure.ts";
import { dependents, dependsOn, replaced, substitute } from "../../formula/rewrite.ts";
import type { Draw, Step } from "../../model/step.ts";

export interface Moves {
  readonly moves: readonly Expr[];
  readonly draws: readonly Draw[];
  /** A step's move is the mean of this many independent ones like these. */
  readonly copies: number;
}

/** A wall reflects the diffusion, so clipping is no part of a move. */
export function movesOf({ state, rate, H, draws, origin }: Step): Moves {
  const momenta = state.filter(({ role }) => role === "momentum");
  const moves = state.flatMap(({ variable: own, next, role }, i) =>
    elements(role === "weight" ? mul(rate, momenta.at(i)?.next ?? H[i]) : sub(next, own)),
  );
  return (origin.batch > 1 && ofOneExemplar(moves, draws, origin.batch)) || { moves, draws, copies: 1 };
}

/** Undefined unless the moves are affine in sums over the batch, each of whose terms sees one exemplar alone. */
function ofOneExemplar(moves: readonly Expr[], draws: readonly Draw[], batch: number): Moves | undefined {
  const drawn = draws.map((draw) => draw.variable);
  const random = dependents(moves, drawn);
  const sumsIn = (roots: readonly Expr[]) =>
    topological(roots).filter((node): node is Loop => node.op === "loop" && random.has(node));
  const sums = sumsIn(moves);
  const standIns = sums.map(({ shape }, k) => variable(`sum:${k}`, shape));
  const outline = replaced(moves, (node) => standIns[sums.indexOf(node as Loop)]);
  const isAffine = outline.every((move) => degreeIn(move, standIns) <= 1) && !dependsOn(outline, drawn);
  if (!isAffine || sums.some(({ args, count }) => count !== batch || sumsIn(args).length > 0))
    return undefined;

  const single = draws.map(({ variable: { name, shape }, law }) => ({
    variable: variable(name, shape.with(0, 1)),
    law,
  }));
  const first = new Map<string, Expr>(single.map((draw) => [draw.variable.name, draw.variable]));
  const terms = sums.map(({ args, index }, k): [string, Expr] => [
    standIns[k].name,
    mul(scalar(batch), substitute(args, new Map(first).set(index.name, scalar(0)))[0]),
  ]);
  return { moves: substitute(outline, new Map(terms)), draws: single, copies: batch };
}
