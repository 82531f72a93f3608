/**
 * A step linearised at a point or at infinity, v′ = M v, where M depends on the step's data. At a kink M also depends on
 * the direction of v, but never on its length. `growth-rates.ts` measures how fast the products of M grow.
 */
import { add, div, elements, mul, numbers, scalar, sum, variable } from "../formula/build.ts";
import { gradient } from "../formula/differentiate.ts";
import { type Expr, sizeOf, type Variable } from "../formula/graph.ts";
import { degreeIn } from "../formula/measure.ts";
import { dependsOn, substitute } from "../formula/rewrite.ts";
import type { Parameter, StateVariable, Step } from "../model/step.ts";
import { indices, total } from "../numerics/arrays.ts";
import type { Point } from "../quadrature/frozen-step.ts";
import { isAffine } from "./form.ts";

/** Where a rule is linearised. */
export interface Site {
  /** The whole state, flat, at a point that no exemplar moves. Absent for infinity. */
  readonly point?: Point;
  /** For one variable: only what starts above the point (1) or below it (−1) is followed. Default: both. */
  readonly side?: 1 | -1;
  /** For each element of the state, whether it is followed. The others are held at the point, or at 0. Default: all. */
  readonly followed?: readonly boolean[];
  /** The step's number, for a schedule. Default: 0. */
  readonly n?: number;
}

export const AT_INFINITY: Site = {};

/** Infinity is this far out. A rule of degree 3 does not overflow there. */
const FAR = 1e50;
/** The slope is taken this far from a point, against its size, so that a kink shows the side that v is on. */
const BESIDE = { relative: 1e-10, least: 1e-100 };

interface LinearisedStep {
  /** Each variable of the step. Those that are `scaled` hold v, and their `next` is M v. */
  readonly state: readonly (StateVariable & { readonly scaled: boolean })[];
  readonly parameters: readonly Parameter[];
}

export function linearised(step: Step, { point, followed, n = 0 }: Site): LinearisedStep {
  const scaled = scaledVariables(step);
  const parameters = [...step.parameters];
  const parameter = (name: string, values: ArrayLike<number>, shape: readonly number[] = []) => {
    parameters.push({ variable: variable(`growth:${name}`, shape), values: Float64Array.from(values) });
    return parameters[parameters.length - 1].variable;
  };
  const size = Math.max(0, ...(point ?? []).map(Math.abs));
  const distance = parameter("distance", [point ? BESIDE.relative * size + BESIDE.least : FAR]);
  const places = new Map<string, Expr>([[step.n.name, parameter("n", [n])]]);
  const masks: Expr[] = [];
  let offset = 0;
  for (const { variable: own } of step.state) {
    const centre = point?.slice(offset, offset + sizeOf(own.shape));
    const mask = followed?.slice(offset, offset + sizeOf(own.shape)).map(Number);
    offset += sizeOf(own.shape);
    if (!scaled.includes(own)) continue;
    masks.push(mask ? parameter(`followed:${own.name}`, mask, own.shape) : scalar(1));
    const moved = mul(distance, own);
    places.set(own.name, centre ? add(parameter(`at:${own.name}`, centre, own.shape), moved) : moved);
  }

  const moves = step.state.filter((own) => scaled.includes(own.variable)).map(({ next }) => next);
  const directions = scaled.map(({ name, shape }) => variable(`growth:along:${name}`, shape));
  directions.forEach(({ name }, k) => places.set(name, scaled[k]));
  // Far out a slope would keep terms such as sin(w), which stay bounded and do not count.
  const images = point ? slopesAlong(moves, scaled, directions) : moves.map((next) => div(next, distance));
  const next = substitute(
    step.state.map((own) => {
      const k = scaled.indexOf(own.variable);
      return k < 0 ? own.next : mul(masks[k], images[k]);
    }),
    places,
  );
  return {
    parameters,
    state: step.state.map((own, i) => ({ ...own, next: next[i], scaled: scaled.includes(own.variable) })),
  };
}

/** Entry j · size + i is M's in row i and column j, for a linearised state that is all scaled. */
export function matrixEntries(state: readonly StateVariable[]): Expr[] {
  return indices(total(state.map(({ labels }) => labels.length))).flatMap((column) => {
    let first = 0;
    const unit = state.map(({ variable: { name, shape }, labels }) => {
      const values = Float64Array.from(labels, (_, i) => Number(first + i === column));
      first += labels.length;
      return [name, numbers(values, shape)] as const;
    });
    return substitute(
      state.map(({ next }) => next),
      new Map(unit),
    ).flatMap(elements);
  });
}

/**
 * All, if the step is affine. Else the weights, their momentum, and the `state` that is linear in them. Other `state`
 * runs on as it is, and is taken to settle: a delay line does not see the weights, and a mean of squared gradients finds
 * its own size.
 */
function scaledVariables(step: Step): Variable[] {
  const { state } = step;
  const all = state.map((own) => own.variable);
  if (isAffine(step)) return all;
  const scaled = state
    .filter(({ role }) => role === "weight" || role === "momentum")
    .map((own) => own.variable);
  for (;;) {
    const further = state.find(
      ({ variable: own, next }) =>
        !scaled.includes(own) && dependsOn([next], scaled) && degreeIn(next, [...scaled, own]) === 1,
    );
    if (!further) return all.filter((own) => scaled.includes(own));
    scaled.push(further.variable);
  }
}

/** J v, as the gradient in u of (Jᵀu)·v. */
function slopesAlong(outputs: readonly Expr[], inputs: Variable[], directions: readonly Expr[]): Expr[] {
  const inner = (a: readonly Expr[], b: readonly Expr[]) =>
    a.reduce<Expr>((total, part, k) => add(total, sum(mul(part, b[k]))), scalar(0));
  const duals = inputs.map(({ name, shape }) => variable(`growth:dual:${name}`, shape));
  return gradient(inner(gradient(inner(duals, outputs), inputs), directions), duals);
}
