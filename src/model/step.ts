/**
 * A model with all its settings applied, lowered to one step of a Markov chain:
 * `state(n + 1) = next(state(n), draws(n), n)`. Momentum, batches, clipping, the sign rule and schedules are
 * already written into the expressions, so nothing downstream knows of them. It is plain data.
 */
import { type Bindings, evaluate } from "../formula/evaluate.ts";
import { type Expr, sizeOf, type Variable } from "../formula/graph.ts";
import { dependsOn } from "../formula/rewrite.ts";
import { total } from "../numerics/arrays.ts";
import type { Cubature } from "../numerics/cubature.ts";
import type { IndexLaw, Law } from "../numerics/law.ts";
import type { Place } from "./read/site.ts";

export type Interval = readonly [low: number, high: number];

/** Every element of `variable` is drawn independently from `law`. */
export interface Draw {
  readonly variable: Variable;
  readonly law: Law;
}

/** A value that is fixed during a run but not compiled in: a constant, the rate, a table. */
export interface Parameter {
  readonly variable: Variable;
  readonly values: Float64Array;
  /** What walkers in f32 take instead. */
  readonly inF32?: Float64Array;
}

export interface StateVariable {
  readonly variable: Variable;
  /**
   * `process` is the data's own state, which sees no weight: that of an order, of `markov` and of `delay`. It comes last, and
   * results do not show it. Its values are places and keys, so it may be copied, but never displaced or averaged.
   */
  readonly role: "weight" | "momentum" | "state" | "process";
  /** One for each element, as results name them: `w`, `w[0]`, `W[1][0]`. */
  readonly labels: readonly string[];
  /** Of parameters and `startDraws`. */
  readonly start: Expr;
  /** Of state, draws, parameters and `n`. */
  readonly next: Expr;
  /**
   * `next` as a walker takes it. On a lattice it is equal but for rounding, which then does not build up along a path. For
   * the key of a shuffle it leaves out the `renewal`.
   */
  readonly walked?: Expr;
  /** Of the place in an epoch, and of the state of `markov`. */
  readonly longRun?: IndexLaw;
  /** Whether it comes to rest at the pace at which another variable settles, and so need not be waited for itself. */
  readonly isFading?: boolean;
  /** Where the user said to look, for each element. */
  readonly range: readonly Interval[] | undefined;
  /** Whether `next` is clipped to `range`. */
  readonly clipped: boolean;
}

/** A scalar of state, parameters and `n`. */
export interface Observable {
  readonly name: string;
  readonly value: Expr;
}

/** A finite rule that only approximates a mean over all the data. In a formula, it is a loop over `index`. */
export interface MeanRule {
  readonly index: Variable;
  readonly draws: readonly Draw[];
  readonly cubature: Cubature;
  /** The parameters that hold the rule: each draw's value at each point, and the points' weights unless they are alike. */
  readonly points: readonly Expr[];
  readonly weights: Expr | undefined;
}

/** What it takes to word a NaN in the model's own terms. */
export interface Origin {
  /** For each of `state`, the formula that moves it: its name in a message, and where it was written. */
  readonly formulas: readonly { readonly subject: string; readonly place: Place }[];
  /** The data that the step uses, of the exemplar at `exemplar` in the batch. */
  readonly data: readonly { readonly name: string; readonly value: Expr }[];
  readonly exemplar: Variable;
}

export const ORDERS = ["random", "shuffle", "shuffle-once", "cycle"] as const;

/** How a table's rows follow each other: drawn with replacement, shuffled for each epoch or for each learner, or as written. */
export type Order = (typeof ORDERS)[number];

/** A table that is read in epochs. */
export interface Epochs {
  readonly order: Exclude<Order, "random">;
  readonly rows: number;
  /** The steps in an epoch. */
  readonly period: number;
  /** The state that holds a learner's permutation. */
  readonly keys: readonly Variable[];
  /** The step with the same state, but with the numbers of the batch's rows as the draw `row`. */
  readonly open: Step;
  readonly row: Variable;
  /** After a step in which `when` holds, the keys take new `values`, of these `draws`. They are the step's last, and no other step needs them. */
  readonly renewal?: {
    readonly when: Expr;
    readonly draws: readonly Draw[];
    readonly values: ReadonlyMap<string, Expr>;
  };
}

/**
 * Where a step's data comes from. Each step's draws are independent of the state and of all other draws. Data with a memory
 * is a formula of these and of the state whose role is `process`; `model/process/` describes it.
 */
export interface DataProcess {
  /** With a batch, an exemplar's draws have a leading axis of its length. Those that are `isOfStep` have none. */
  readonly draws: readonly Draw[];
  /** The number of exemplars in one step, but for a short one at the end of an epoch. */
  readonly batch: number;
  readonly epochs?: Epochs;
}

/** Whether a draw belongs to the whole step and not to an exemplar, as `noise` does. */
export const isOfStep = ({ variable }: Draw): boolean => /^(noise|sign|key|long-run):/.test(variable.name);

/** Whether a variable or a parameter serves to find the rows of an epoch. */
export const isOfEpoch = (name: string): boolean => name.startsWith("epoch:");

export function processVariable(variable: Variable, start: Expr, next: Expr): StateVariable {
  const { name, shape } = variable;
  const labels = Array.from({ length: sizeOf(shape) }, (_, i) => (shape.length > 0 ? `${name}[${i}]` : name));
  return { variable, role: "process", labels, start, next, range: undefined, clipped: false };
}

/** Whether the data has a memory by `order`, `markov` or `delay`. */
export const hasProcess = ({ state }: Step): boolean => state.some(({ role }) => role === "process");

export interface Step {
  /** Weights first, in the order of the model. */
  readonly state: readonly StateVariable[];
  readonly parameters: readonly Parameter[];
  /** Drawn once, for the start. */
  readonly startDraws: readonly Draw[];
  readonly data: DataProcess;
  /** The step's number, 0 at the first update. */
  readonly n: Variable;
  /** Whether any `next` or target depends on `n`. */
  readonly scheduled: boolean;
  /** Whether one weight, chosen at random, moves by `rate · sign(H)`. */
  readonly signRule: boolean;
  /** A scalar of parameters and `n`. */
  readonly rate: Expr;
  /** β in u ← βu + H, a scalar of parameters, if there is momentum. */
  readonly momentum: Expr | undefined;
  /** For each weight, the update before momentum and clipping. Under the sign rule, the move over the rate. */
  readonly H: readonly Expr[];
  /**
   * The same step with `H` left open: `next[i]` is that of `state[i]`, with `variables[j]` standing for `H[j]`.
   * It lets a method put the mean of H in its place.
   */
  readonly open: { readonly variables: readonly Variable[]; readonly next: readonly Expr[] };
  /** One exemplar's loss (with a batch, the batch's mean loss), of state, draws and parameters. */
  readonly loss: Expr | undefined;
  /** Conditions. Where they overlap, the first wins. */
  readonly targets: readonly Observable[];
  /** The formulas of `--expect`, named as they were typed. */
  readonly expectations: readonly Observable[];
  /** The formula of `--coordinate`: a scalar of state and parameters that grows on the way to a target. */
  readonly progress: Expr | undefined;
  /** Whether a target or an expectation holds a mean over all the data that a finite rule only approximates. */
  readonly approximateMeans: boolean;
  /** The rules of those means. */
  readonly meanRules: readonly MeanRule[];
  readonly origin: Origin;
}

/** Whether learners start in different places. The key of a shuffle is no place. */
export const hasDrawnStart = ({ startDraws }: Step): boolean =>
  startDraws.some(({ variable }) => !variable.name.startsWith("start:epoch:"));

export function variablesOf(step: Step): Variable[] {
  return step.state.map(({ variable }) => variable);
}

/** They come first in the state, and results are keyed by them. */
export function weightLabels(step: Step): string[] {
  return step.state.flatMap(({ role, labels }) => (role === "weight" ? labels : []));
}

export function weightCount(step: Step): number {
  return total(step.state.map(({ role, labels }) => (role === "weight" ? labels.length : 0)));
}

export function stateSize(step: Step): number {
  return total(step.state.map(({ labels }) => labels.length));
}

/** Whether the rule itself changes with n. A target may do so without it. */
export function isScheduled({ state, n }: Step): boolean {
  return state.some(({ next }) => dependsOn([next], [n]));
}

/** The step as walkers in f32 take it, and as formulas of their states are evaluated. */
export function forF32(step: Step): Step {
  return { ...step, parameters: step.parameters.map((own) => ({ ...own, values: own.inF32 ?? own.values })) };
}

/** The parameters' values, with n at 0. */
export function parameterBindings({ parameters, n }: Step): Bindings {
  return new Map(parameters.map(({ variable, values }) => [variable.name, values])).set(
    n.name,
    Float64Array.of(0),
  );
}

/** One for each of `state`: where it starts, if the start's draws have these values. */
export function startGiven(step: Step, draws: Bindings): Float64Array[] {
  return evaluate(
    step.state.map(({ start }) => start),
    new Map([...parameterBindings(step), ...draws]),
  );
}

export function firstRate(step: Step): number {
  return evaluate([step.rate], parameterBindings(step))[0][0];
}
