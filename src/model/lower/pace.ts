/** `rate`, `batch` and `momentum`. */
import { scalar } from "../../formula/build.ts";
import { evaluate } from "../../formula/evaluate.ts";
import type { Expr, Variable } from "../../formula/graph.ts";
import { dependsOn, substitute } from "../../formula/rewrite.ts";
import { fail, type Name, namesIn } from "../../formula/syntax.ts";
import { brief, quoted, shapeInWords, withCommas } from "../../formula/wording.ts";
import { RESERVED } from "../read/names.ts";
import type { Rule } from "../read/rule.ts";
import type { Step } from "../step.ts";
import type { Constants } from "./constants.ts";
import { Scope } from "./scope.ts";

class Schedule extends Scope {
  readonly #constants: Constants;
  readonly #n: Variable;

  constructor(constants: Constants, n: Variable) {
    super(constants.rule, constants.parameters);
    this.#constants = constants;
    this.#n = n;
  }

  protected lookUp(node: Name): Expr {
    const value = node.name === "n" ? this.#n : this.#constants.get(node.name);
    if (value) return value;
    if (node.name === "rate") fail(node, "the rate cannot be given in terms of itself. Write its value.");
    const kind = this.rule.names.get(node.name) ?? RESERVED.get(node.name) ?? this.unknownName(node);
    return fail(
      node,
      `${quoted(node.name)} is ${kind}, and the rate may use only constants and n. Other factors go in "update".`,
    );
  }
}

/** A parameter, or under a schedule a formula of parameters and `n`. */
export function rateOf(constants: Constants, n: Variable): Expr {
  const syntax = constants.rule.rate;
  const rate = new Schedule(constants, n).compile(syntax);
  if (rate.shape.length > 0)
    fail(syntax, `the rate must be a single number, not ${shapeInWords(rate.shape)}.`);
  const [first, second] = [0, 1].map(
    (step) => constants.parameters.valuesOf(substitute([rate], new Map([[n.name, scalar(step)]]))[0])![0],
  );
  const isScheduled = namesIn(syntax).includes("n");
  // A warm-up may start from 0.
  if (!(first > 0 && first < Infinity) && !(first === 0 && second > 0)) {
    const when = isScheduled ? " at n = 0, the first step" : "";
    fail(syntax, `the rate must be a positive number, and this is ${brief(first)}${when}.`);
  }
  return isScheduled ? rate : constants.parameters.add("rate", [], Float64Array.of(first));
}

export function batchSizeOf(constants: Constants): number {
  const { batch } = constants.rule;
  const sizes = constants.counts(batch, "the batch");
  return sizes.length === 1 ? sizes[0] : fail(batch, "the batch must be a single number.");
}

export function momentumOf(constants: Constants): number {
  const { momentum } = constants.rule;
  const beta = constants.number(momentum, "the momentum");
  return beta >= 0 && beta < 1
    ? beta
    : fail(momentum, `the momentum must be at least 0 and less than 1, and this is ${brief(beta)}.`);
}

/** A schedule is checked at every step up to this one, and after that at intervals of n / DENSE. */
const DENSE = 256;
/** A rate that falls to 0 may round to just below it, by this share of its largest value. */
const ROUNDING = 1e-12;

/**
 * Throws if the rate is negative, infinite or NaN in one of the first `steps` updates. It may fall to 0. Lowering
 * checks only its start, since only a question says how far it will go.
 */
export function checkSchedule(rule: Rule, { rate, n, parameters }: Step, steps: number): void {
  if (!dependsOn([rate], [n])) return;
  const bindings = new Map(parameters.map(({ variable, values }) => [variable.name, values]));
  const rateAt = (step: number) => evaluate([rate], bindings.set(n.name, Float64Array.of(step)))[0][0];
  let largest = 0;
  const isSound = (value: number) => value >= -ROUNDING * largest && value < Infinity;

  const last = Math.min(steps - 1, Number.MAX_SAFE_INTEGER);
  for (let sound = -1; sound < last;) {
    let next = Math.min(last, sound + Math.max(1, Math.floor(sound / DENSE)));
    const value = rateAt(next);
    if (isSound(value)) {
      [sound, largest] = [next, Math.max(largest, value)];
      continue;
    }
    while (next - sound > 1) {
      const middle = sound + Math.floor((next - sound) / 2);
      if (isSound(rateAt(middle))) sound = middle;
      else next = middle;
    }
    const advice = rateAt(next) < 0 ? "hold it at 0 with max(0, …)" : "guard it with if(…)";
    fail(
      rule.rate,
      `the rate must stay a number of at least 0, and this is ${brief(rateAt(next))} at n = ${withCommas(next)}. Ask for at most ${withCommas(next)} steps, or ${advice}.`,
    );
  }
}
