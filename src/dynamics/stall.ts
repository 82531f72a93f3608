/**
 * Whether a learner that stands still or repeats itself is at rest, or only moves too little to show, as on a plateau or with separable data.
 * Its moves are summed apart from the state, so that none is lost against a last digit. It rests if they cancel, if
 * what is left of them changes by as much when it is nudged, so that they do cancel close by, or if its `state` makes them fade.
 */
import { advanced } from "../estimate/cross-check.ts";
import { add, binary, filled, neg, scalar, select, sub, unary, variable } from "../formula/build.ts";
import type { Expr, UnaryOp, Variable } from "../formula/graph.ts";
import { replaced } from "../formula/rewrite.ts";
import type { Kernels } from "../kernel/kernels.ts";
import { withMoreState } from "../model/process/rewrite.ts";
import { processVariable, type Step } from "../model/step.ts";
import { columnsOf, indices } from "../numerics/arrays.ts";
import { randomWords } from "../numerics/random.ts";
import type { Work } from "../numerics/work.ts";

/** A nudge against its variable's size. A net move that is as large is no rounding, but part of a longer period. */
const BESIDE = 1e-10;
/** Forwards and back. The nudges of several variables may offset each other by chance, or lead where the rule has no value. */
const NUDGES = [1, -1];
/** So many steps show whether the moves cancel, also through momentum or a delay. */
const STEPS = 64;
/** Moves cancel if their sum is no more than this share of their sizes. */
const CANCELLED = 16 * Number.EPSILON;
/** Up to these arguments, functions that level off still differ from their limits. */
const UNSATURATED: Partial<Record<Expr["op"], number>> = {
  exp: 100,
  softplus: 100,
  sigmoid: 30,
  tanh: 15,
  erf: 5,
  erfc: 5,
};

export const stallOf = (n: number) =>
  `At step ${n} the moves of some weight do not cancel, but are too small to change it, as on a plateau or with separable data. So it cannot be followed further. Scale the data, start nearer to where the loss falls, or add weight decay.`;

/** `next − own` without that subtraction, if `next` is `own` plus something, perhaps clipped or under a condition. */
function moveOf(next: Expr, own: Variable): Expr | undefined {
  if (next.op === "variable") return next.name === own.name ? filled(own.shape, 0) : undefined;
  if (!["add", "sub", "min", "max", "select"].includes(next.op)) return undefined;
  const sides: readonly Expr[] = next.args.slice(-2);
  const [first, second] = sides.map((side) => moveOf(side, own));
  if (!first && !second) return undefined;
  if (next.op === "add") return first ? add(first, sides[1]) : add(sides[0], second!);
  if (next.op === "sub") return first && add(first, neg(sides[1]));
  const [a, b] = [first ?? sub(sides[0], own), second ?? sub(sides[1], own)];
  return next.op === "select" ? select(next.args[0], a, b) : binary(next.op === "min" ? "min" : "max", a, b);
}

/** A move that is 0 by the formulas stays so. One that has underflowed does not. */
const unsaturated = (move: Expr): Expr =>
  replaced([move], ({ op }, [x]) => {
    const most = UNSATURATED[op];
    if (!most) return undefined;
    return unary(op as UnaryOp, binary("min", binary("max", x, scalar(-most)), scalar(most)));
  })[0];

/** The step with three sums for each scalar that moves by adding, and the columns of that scalar and of its sums. */
function withSums(step: Step): { summed: Step; scalars: number[][] } {
  const moves = step.state.map((own) =>
    own.role === "process" ? undefined : moveOf(own.next, own.variable),
  );
  const sums = step.state.flatMap(({ variable: { name, shape } }, i) => {
    const move = moves[i];
    return (move ? [move, unary("abs", move), unsaturated(move)] : []).map((term, k) => {
      const sum = variable(`moves:${k}:${name}`, shape);
      return processVariable(sum, filled(shape, 0), add(sum, term));
    });
  });
  const columns = step.state.flatMap(({ labels }, i) =>
    labels.map((_, j) => ({ i, j, size: labels.length })),
  );
  let before = 0;
  const scalars = columns.flatMap(({ i, j, size }, column) => {
    if (!moves[i]) return [];
    const first = columns.length + 3 * (before++ - j) + j;
    return [[column, first, first + size, first + 2 * size]];
  });
  return { summed: withMoreState({ ...step, targets: [], expectations: [] }, sums), scalars };
}

/**
 * For each scalar of the learners at `state`, about how far it has still to go, or undefined if one is not at rest.
 * `scales` are the scalars' sizes.
 */
export function* distancesToGo(
  step: Step,
  state: readonly Float64Array[],
  scales: Float64Array,
  kernels: Kernels,
): Work<Float64Array[] | undefined> {
  const { summed, scalars } = withSums(step);
  const [count, period] = [state[0].length, step.data.epochs?.period ?? 1];
  const steps = period * Math.ceil(STEPS / period);
  const distances = columnsOf(state.length, count);
  if (count === 0) return distances;
  const ensemble = kernels.ensemble(summed, { precision: "f64", seed: 0 });
  function* run(starts: readonly Float64Array[]): Work<readonly Float64Array[]> {
    const block = ensemble.start(0, count);
    starts.forEach((column, k) => block.state[k].set(column));
    yield* advanced(ensemble, block, steps);
    return block.state.map((column) => column.slice(0, count));
  }
  const own = yield* run(state);
  const drifts = new Map(
    scalars.map(([k, net, size, faint]) => [
      k,
      own[net].map((sum, i) => {
        if (own[size][i] === 0) return own[faint][i];
        const isLeft = Math.abs(sum) > CANCELLED * own[size][i] && Math.abs(sum) < BESIDE * scales[k];
        return isLeft ? sum : 0;
      }),
    ]),
  );
  const randomWord = randomWords(0);
  const nudge = (k: number, i: number) =>
    Math.sign(drifts.get(k)?.[i] ?? 0) * BESIDE * scales[k] * (1 + randomWord() / 2 ** 32);
  const responses = columnsOf(state.length, count);
  for (const side of NUDGES) {
    const nudged = yield* run(state.map((column, k) => column.map((x, i) => x + side * nudge(k, i))));
    for (const [k, net] of scalars)
      for (const i of indices(count))
        responses[k][i] = Math.max(responses[k][i], Math.abs(nudged[net][i] - own[net][i]) || 0);
  }
  const roles = step.state.flatMap(({ role, labels }) => labels.map(() => role));
  const later = yield* run(state.map((column, k) => (roles[k] === "state" ? own[k] : column)));
  for (const [k, net] of scalars)
    for (const [i, drift] of drifts.get(k)!.entries()) {
      if (drift === 0) continue;
      const [reach, fading] = [2 * BESIDE * scales[k], 1 - Math.abs(later[net][i] / own[net][i])];
      distances[k][i] = Math.min(
        responses[k][i] > 0 ? reach * Math.abs(drift / responses[k][i]) : Infinity,
        fading > BESIDE ? Math.abs(drift) / fading : Infinity,
      );
      if (distances[k][i] > 2 * reach) return undefined;
    }
  return distances;
}
