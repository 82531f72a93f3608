/**
 * Autonomous state that is neither finite nor a plain delay line, such as an autoregressive signal. It is an input if it
 * multiplies the weights, and then means over the data take it in its long-run law. Other such state, as a drifting target
 * is, belongs to the situation of a learner, and its cost is that of the present target.
 */
import { add, constant, mul, scatter, splitLike, variable } from "../../formula/build.ts";
import { evaluate } from "../../formula/evaluate.ts";
import { type Expr, sizeOf, topological, totalSize, type Variable } from "../../formula/graph.ts";
import { degreeIn } from "../../formula/measure.ts";
import { dependents, dependsOn } from "../../formula/rewrite.ts";
import { addScaled, concatenated, countUpTo, dot, indices, runningTotal } from "../../numerics/arrays.ts";
import type { Law } from "../../numerics/law.ts";
import { squareRootColumns } from "../../numerics/matrix.ts";
import { quantileFunction } from "../../numerics/profile.ts";
import { randomWords } from "../../numerics/random.ts";
import type { Draw, Parameter, StateVariable } from "../step.ts";
import { upstreamOf } from "./autonomous.ts";
import type { Setting } from "./modes.ts";

/** Of a linear input: its variables, and the doublings of the time in which it must have forgotten its start. */
const LINEAR = { variables: 256, doublings: 40 };
/** Any other is run from the past on fresh draws: so many at most, for as long as so many pairs of paths take to meet. */
const RUN = { draws: 1024, pairs: 3, margin: 1.2 };
const FORGOTTEN = 1e-13;

/** Those of `state` that are random from step to step, and that multiply a formula of the weights with no draw in it. */
export function inputsAmong(
  roots: readonly Expr[],
  state: readonly StateVariable[],
  weights: readonly Variable[],
  draws: readonly Draw[],
): StateVariable[] {
  const drawn = draws.map((draw) => draw.variable);
  const isRandom = (own: StateVariable) =>
    upstreamOf([own.variable], state).some(({ next }) => dependsOn([next], drawn));
  if (!state.some(isRandom)) return [];
  const [weighted, random] = [dependents(roots, weights), dependents(roots, drawn)];
  const factors = topological(roots).flatMap(({ op, args }) => {
    if (op !== "mul") return [];
    const [own, other] = weighted.has(args[0]) ? args : (args as readonly Expr[]).toReversed();
    const isPlain = weighted.has(own) && !weighted.has(other) && !random.has(own);
    return isPlain && degreeIn(own, weights) === 1 ? [other] : [];
  });
  return upstreamOf(factors, state).filter(isRandom);
}

/** A law for some state, from which its long-run law follows after `depth` steps on fresh draws. */
export interface Origin {
  readonly values: readonly Expr[];
  readonly draws: readonly Draw[];
  readonly parameters: readonly Parameter[];
  readonly depth: number;
}

/** Undefined if `group`, which reads no other state, does not forget its start, or too slowly. */
export function originOf(
  group: readonly StateVariable[],
  setting: Setting,
  prefix: string,
): Origin | undefined {
  const moves = group.map(({ next }) => next);
  const draws = setting.draws.filter((draw) => dependsOn(moves, [draw.variable]));
  const inputs = [...group, ...draws].map((own) => own.variable);
  const size = totalSize(moves);
  const next = (point: Float64Array) => {
    let at = 0;
    const own = inputs.map(({ name, shape }) => [name, point.subarray(at, (at += sizeOf(shape)))] as const);
    return concatenated(evaluate(moves, new Map([...setting.parameters, ...own])));
  };
  const isLinear = moves.every((move) => degreeIn(move, inputs) <= 1);
  if (!isLinear || draws.some(({ law }) => law.kind !== "normal")) {
    const laws = draws.flatMap(({ variable: { shape }, law }) => Array<Law>(sizeOf(shape)).fill(law));
    const middles = setting.startDraws.map(({ variable: { name, shape }, law }) => {
      return [name, new Float64Array(sizeOf(shape)).fill(samplerOf(law)(0.5))] as const;
    });
    const starts = group.map(({ start }) => start);
    const found = forgettingOf(
      next,
      concatenated(evaluate(starts, new Map([...setting.parameters, ...middles]))),
      laws,
    );
    return (
      found && {
        values: splitLike(constant(found.point), moves),
        draws: [],
        parameters: [],
        depth: found.depth,
      }
    );
  }
  const law = size <= LINEAR.variables ? normalLawOf(next, size, totalSize(inputs)) : undefined;
  if (!law) return undefined;
  const rank = law.columns.length;
  const [standard, root] = [variable(`${prefix}:input`, [rank]), variable(`${prefix}:root`, [size, rank])];
  const values = new Float64Array(size * rank).map((_, k) => law.columns[k % rank][Math.floor(k / rank)]);
  const spread = scatter(mul(root, standard), [size], { offset: 0, strides: [1, 0] });
  return {
    values: splitLike(add(constant(law.mean), spread), moves),
    draws: [{ variable: standard, law: { kind: "normal" } }],
    parameters: [{ variable: root, values }],
    depth: 0,
  };
}

/** Of s′ = A s + B ξ + c: the mean Σ Aᵏ c, and a square root of the covariance Σ Aᵏ B Bᵀ Aᵀᵏ. The sums double in length. */
function normalLawOf(next: (point: Float64Array) => Float64Array, size: number, width: number) {
  const mean = next(new Float64Array(width)).slice();
  // So far out that c takes no digit from a slope.
  const far = 2 ** 200;
  const columns = indices(width).map((j) =>
    next(new Float64Array(width).fill(far, j, j + 1)).map((x, i) => (x - mean[i]) / far),
  );
  const rowsOf = (some: Float64Array[]) => indices(size).map((i) => Float64Array.from(some, (own) => own[i]));
  /** X Yᵀ */
  const across = (x: Float64Array[], y: Float64Array[]) =>
    x.map((row) => Float64Array.from(y, (other) => dot(row, other)));
  let power = rowsOf(columns.slice(0, size));
  const covariance = across(rowsOf(columns.slice(size)), rowsOf(columns.slice(size)));
  for (let k = 0; k < LINEAR.doublings; k++) {
    if (power.every((row) => row.every((x) => Math.abs(x) < 1e-100))) {
      const root = squareRootColumns(concatenated(covariance), size);
      return root?.length ? { mean, columns: root } : undefined;
    }
    addScaled(mean, 1, across([mean], power)[0]);
    across(across(power, covariance), power).forEach((row, i) => addScaled(covariance[i], 1, row));
    power = across(power, rowsOf(power));
  }
  return undefined;
}

function samplerOf(law: Law): (u: number) => number {
  if (law.kind !== "index") return quantileFunction(law);
  const ends = law.probabilities && runningTotal(law.probabilities);
  return (u) => Math.min(ends ? countUpTo(ends, u) : Math.floor(u * law.count), law.count - 1);
}

/** A typical point, and the steps after which paths from it and from others have met, if they share their draws. */
function forgettingOf(
  next: (point: Float64Array) => Float64Array,
  start: Float64Array,
  laws: readonly Law[],
) {
  const [random, samplers] = [randomWords(0), laws.map(samplerOf)];
  const drawn = () => samplers.map((sampler) => sampler((random() + 0.5) / 2 ** 32));
  const most = Math.floor(RUN.draws / laws.length / RUN.margin);
  const sizes = start.map(() => 0);
  const later = (from: Float64Array) =>
    indices(most).reduce((point) => {
      const image = next(concatenated([point, drawn()]));
      image.forEach((x, i) => (sizes[i] = Math.max(sizes[i], Math.abs(x))));
      return image;
    }, from);
  const point = later(start);
  let [other, depth] = [point, 1];
  for (let pair = 0; pair < RUN.pairs; pair++) {
    let [a, b] = [point, (other = later(other))];
    for (let n = 1; !a.every((x, i) => Math.abs(x - b[i]) <= FORGOTTEN * sizes[i]); n++) {
      if (n > most) return undefined;
      const shared = drawn();
      [a, b] = [a, b].map((own) => next(concatenated([own, shared])));
      depth = Math.max(depth, n);
    }
  }
  return most > 0 ? { point, depth: Math.ceil(RUN.margin * depth) } : undefined;
}
