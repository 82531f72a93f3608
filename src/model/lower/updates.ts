/** What one step computes from a batch: H for each weight, and the next value of what the rule remembers. */
import {
  add,
  binary,
  broadcast,
  constant,
  filled,
  mul,
  neg,
  numbers,
  scalar,
  select,
  unary,
  variable,
} from "../../formula/build.ts";
import { clip } from "../../formula/functions.ts";
import { type Expr, sizeOf, totalSize } from "../../formula/graph.ts";
import { dependsOn, substitute } from "../../formula/rewrite.ts";
import { fail, type Syntax } from "../../formula/syntax.ts";
import { quoted } from "../../formula/wording.ts";
import type { Draw, StateVariable } from "../step.ts";
import { type Batch, batchMean } from "./batch.ts";
import type { Constants } from "./constants.ts";
import { DelayLines } from "./delay.ts";
import { checkFills } from "./draws.ts";
import { Formulas, type Meanings } from "./formulas.ts";
import type { Declared } from "./variables.ts";

export interface Updates {
  readonly H: Expr[];
  /** For each variable of `state`. */
  readonly next: Expr[];
  /** The batch's mean. */
  readonly loss: Expr | undefined;
  readonly lines: DelayLines;
}

export function updatesOf(
  constants: Constants,
  { weights, names }: Pick<Meanings, "weights" | "names">,
  state: readonly Declared[],
  batch: Batch,
): Updates {
  const { rule } = constants;
  // A `let` that only a target uses may hold the cost or test(…), so it is refused only once it reaches the step.
  const [cost, tested] = [variable("cost"), variable("test:")];
  const lines = new DelayLines(batch);
  const formulas: Formulas = new Formulas(constants, {
    weights,
    names: new Map([...names, ...batch.data, [cost.name, cost]]),
    mean: (value) => batchMean(value, batch),
    test: (formula) => add(formulas.compile(formula), tested),
    lines,
  });
  const checked = (value: Expr, syntax: Syntax) => {
    if (dependsOn([value], [tested]))
      fail(
        syntax,
        "test(…) is over the test rows, which a step does not see. Use it in a target, or in --expect.",
      );
    if (!dependsOn([value], [cost])) return value;
    return fail(
      syntax,
      '"cost" is over all the data, which a step does not see. For the batch\'s loss, name it under "let" and take its mean(…).',
    );
  };
  const filling = (syntax: Syntax, { name, shape }: { name: string; shape: readonly number[] }) => {
    const value = checked(formulas.compile(syntax), syntax);
    checkFills(value.shape, shape, syntax, quoted(name));
    return broadcast(value, shape);
  };
  formulas.define(rule.lets.keys());
  const loss = rule.loss && checked(formulas.meanLoss(rule.loss, "the loss"), rule.loss);
  const { update } = rule;
  const H = update
    ? weights.map((weight) => batchMean(filling(update.get(weight.name)!, weight), batch))
    : formulas.slopes(rule.loss!).map(neg);
  const next = state.map((declared) =>
    filling(rule.state.get(declared.variable.name)!.next, declared.variable),
  );
  // Outside a mean, the state sees the first exemplar of the batch.
  return { H, next: substitute(next, new Map([[batch.index.name, scalar(0)]])), loss, lines };
}

export function stateVariable(declared: Declared, role: StateVariable["role"], next: Expr): StateVariable {
  const { variable: own, labels, start } = declared;
  // A wall on one side alone says nothing about where to look.
  const range = declared.range?.flat().every(Number.isFinite) ? declared.range : undefined;
  return { variable: own, role, labels, start, next, range, clipped: declared.clip && range !== undefined };
}

export function clipped({ variable: { shape }, range, clip: isClipped }: Declared, value: Expr): Expr {
  if (!isClipped || !range) return value;
  const ends = [0, 1].map((end) => Float64Array.from(range, (interval) => interval[end]));
  return clip(value, numbers(ends[0], shape), numbers(ends[1], shape));
}

/** The weights, and then their momenta if there is a β: u ← βu + H, w ← w + rate · u. */
export function moved(
  weights: readonly Declared[],
  H: readonly Expr[],
  rate: Expr,
  beta: Expr | undefined,
): StateVariable[] {
  const momenta = weights.flatMap(({ variable: { name, shape }, labels }, i): StateVariable[] => {
    if (!beta) return [];
    const u = variable(`momentum:${name}`, shape);
    const declared = {
      variable: u,
      labels: labels.map((label) => `momentum(${label})`),
      start: filled(shape, 0),
      range: undefined,
      clip: false,
    };
    return [stateVariable(declared, "momentum", add(mul(beta, u), H[i]))];
  });
  const next = (weight: Declared, i: number) =>
    clipped(weight, add(weight.variable, mul(rate, momenta.at(i)?.next ?? H[i])));
  return [...weights.map((weight, i) => stateVariable(weight, "weight", next(weight, i))), ...momenta];
}

/**
 * Leen and Moody's eq. 20: one weight, chosen at random, moves by rate · sign(H). Returns each weight's move over the
 * rate, and the draw that chooses.
 */
export function signedMoves(H: readonly Expr[]): { moves: Expr[]; draws: Draw[] } {
  const count = totalSize(H);
  if (count === 1) return { moves: [unary("sign", H[0])], draws: [] };
  const chosen = variable("sign:weight");
  let numbered = 0;
  const moves = H.map((h) => {
    const numbers = constant(
      new Float64Array(sizeOf(h.shape)).map(() => numbered++),
      h.shape,
    );
    return select(binary("eq", numbers, chosen), unary("sign", h), scalar(0));
  });
  return { moves, draws: [{ variable: chosen, law: { kind: "index", count } }] };
}
