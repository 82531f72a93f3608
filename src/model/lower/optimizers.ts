/**
 * A named optimiser, as state and a new H. The formulas are PyTorch's, with the batch's mean H in the place of −g:
 *
 *     nesterov   u ← βu + H                                     H′ = H + βu
 *     rmsprop    v ← αv + (1 − α)H²                             H′ = H / (√v + ε)
 *     adam       m ← β₁m + (1 − β₁)H,  v ← β₂v + (1 − β₂)H²     H′ = (m / c₁) / (√(v / c₂) + ε)
 *
 * Adam's corrections c = 1 − βⁿ⁺¹ are state too, the running means of 1. So the rule does not use n: its long run is that of
 * the limit c = 1, and yet a learner comes to it by the true first steps, which choose its basin and AMSGrad's largest v.
 */
import { add, binary, div, filled, mul, scalar, sub, unary, variable } from "../../formula/build.ts";
import type { Expr } from "../../formula/graph.ts";
import { fail, type Syntax } from "../../formula/syntax.ts";
import { brief, shapeInWords } from "../../formula/wording.ts";
import type { Optimizer } from "../read/optimizer.ts";
import type { StateVariable } from "../step.ts";
import type { Constants } from "./constants.ts";
import { momentumOf } from "./pace.ts";
import { stateVariable } from "./updates.ts";
import type { Declared } from "./variables.ts";

export interface Optimized {
  readonly H: readonly Expr[];
  readonly state: readonly StateVariable[];
  /** The β of u ← βu + H′ that is left to apply, if there is one. */
  readonly beta: Expr | undefined;
}

/** The state of an optimiser. All of it starts at 0. */
class Slots {
  readonly all: StateVariable[] = [];
  readonly #constants: Constants;

  constructor(constants: Constants) {
    this.#constants = constants;
  }

  parameter(value: number): Expr {
    return this.#constants.derived([], Float64Array.of(value));
  }

  /** Adds a variable for a weight, or else one of Adam's corrections, and returns its value after the step. */
  keep(kind: string, weight: Declared | undefined, next: (old: Expr) => Expr): Expr {
    const own = variable(`optimizer:${kind}:${weight?.variable.name ?? ""}`, weight?.variable.shape);
    const labels = weight?.labels.map((label) => `${kind}(${label})`) ?? [kind];
    const declared = { variable: own, labels, start: filled(own.shape, 0), range: undefined, clip: false };
    this.all.push({ ...stateVariable(declared, "state", next(own)), isFading: !weight });
    return this.all.at(-1)!.next;
  }

  /** Running means that keep the share `decay` at each step. 1 − decay is a parameter of its own, for the digits of f32. */
  averaging(decay: number): (kind: string, weight: Declared | undefined, value: Expr) => Expr {
    const [kept, taken] = [decay, 1 - decay].map((share) => this.parameter(share));
    return (kind, weight, value) =>
      decay === 0 ? value : this.keep(kind, weight, (old) => add(mul(kept, old), mul(taken, value)));
  }
}

export function optimized(constants: Constants, weights: readonly Declared[], H: readonly Expr[]): Optimized {
  const { optimizer, momentum: written } = constants.rule;
  const slots = new Slots(constants);
  const momentum = momentumOf(constants);
  const beta = momentum > 0 ? slots.parameter(momentum) : undefined;
  if (!optimizer) return { H, state: [], beta };
  const { name, parameters } = optimizer;
  if (beta && !parameters.momentum)
    fail(
      written,
      `${name} has a momentum of its own, the first of its "betas". Set that, and remove "momentum".`,
    );

  const penalty = numberOf(constants, parameters.weight_decay!, "weight_decay");
  const lambda = penalty > 0 && slots.parameter(penalty);
  const decayed = (moves: readonly Expr[]) =>
    lambda ? moves.map((move, i) => sub(move, mul(lambda, weights[i].variable))) : moves;
  const direction =
    name === "nesterov"
      ? nesterov(slots, beta)
      : (name === "rmsprop" ? rmsprop : adam)(slots, optimizer, constants);
  const directions = (moves: readonly Expr[]) => moves.map((move, i) => direction(move, weights[i]));
  return {
    H: name === "adamw" ? decayed(directions(H)) : directions(decayed(H)),
    state: slots.all,
    beta: name === "nesterov" ? undefined : beta,
  };
}

type Direction = (H: Expr, weight: Declared) => Expr;

function nesterov(slots: Slots, beta: Expr | undefined): Direction {
  if (!beta) return (H) => H;
  return (H, weight) => {
    const velocity = slots.keep("momentum", weight, (u) => add(mul(beta, u), H));
    return add(H, mul(beta, velocity));
  };
}

function rmsprop(slots: Slots, { parameters, isCentered }: Optimizer, constants: Constants): Direction {
  const average = slots.averaging(numberOf(constants, parameters.alpha!, "alpha", 1));
  const eps = slots.parameter(numberOf(constants, parameters.eps!, "eps"));
  return (H, weight) => {
    const square = average("square", weight, mul(H, H));
    const mean = isCentered && average("mean", weight, H);
    // Rounding may leave the difference just below 0.
    const power = mean ? binary("max", sub(square, mul(mean, mean)), scalar(0)) : square;
    return div(H, add(unary("sqrt", power), eps));
  };
}

function adam(slots: Slots, { parameters, keepsLargest }: Optimizer, constants: Constants): Direction {
  const betas = parameters.betas!;
  const { shape, values } = constants.evaluate(betas);
  if (shape.length !== 1 || shape[0] !== 2)
    fail(betas, `"betas" is two numbers, as in [0.9, 0.999], not ${shapeInWords(shape)}.`);
  const [first, second] = Array.from(values, (beta) =>
    slots.averaging(within(beta, betas, 'each of "betas"', 1)),
  );
  const eps = slots.parameter(numberOf(constants, parameters.eps!, "eps"));
  const [c1, c2] = [first, second].map((average, k) => average(`correction${k + 1}`, undefined, scalar(1)));
  return (H, weight) => {
    const [mean, square] = [first("mean", weight, H), second("square", weight, mul(H, H))];
    const power = keepsLargest ? slots.keep("largest", weight, (old) => binary("max", old, square)) : square;
    return div(div(mean, c1), add(unary("sqrt", div(power, c2)), eps));
  };
}

function numberOf(constants: Constants, syntax: Syntax, key: string, limit = Infinity): number {
  return within(constants.number(syntax, `"${key}"`), syntax, `"${key}"`, limit);
}

function within(value: number, at: Syntax, what: string, limit: number): number {
  if (value >= 0 && value < limit) return value;
  const upper = limit < Infinity ? `less than ${limit}` : "finite";
  return fail(at, `${what} must be at least 0 and ${upper}, and this is ${brief(value)}.`);
}
