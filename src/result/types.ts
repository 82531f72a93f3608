/**
 * Results, as plain data. Every field that holds a `Float64Array` goes to files and plots, not to `--json`. A new
 * field also belongs in `saved.ts`, and one that holds arrays in `json.ts`.
 */
import type { ModelRecord } from "../model/describe.ts";
import type { Order } from "../model/step.ts";
import type { Inspection } from "./inspection.ts";

export type { ModelRecord };

/** The true answer of the method's equation lies within `value ± error` at least 95 times in 100. */
export interface Estimate {
  value: number;
  error: number;
}

/** `null` where a method cannot tell. */
export type Known = Estimate | null;

export const METHOD_NAMES = [
  "exact",
  "fokker-planck",
  "sde",
  "simulation",
  "descent",
  "moments",
  "gaussian",
  "splitting",
] as const;
export type MethodName = (typeof METHOD_NAMES)[number];

/** The methods that are no approximation, the more accurate first. */
const TRUTHS: readonly MethodName[] = ["exact", "simulation"];

/** Each once: the true ones first, then the rest as they were asked for. */
export function inOrder(methods: readonly MethodName[]): MethodName[] {
  return [...new Set([...TRUTHS.filter((method) => methods.includes(method)), ...methods])];
}

export type WarningCode =
  | "censored"
  | "diverges"
  | "heavy-tails"
  | "never-arrives"
  | "not-converged"
  | "one-sided"
  | "range-too-small"
  | "rare-share"
  | "several-equilibria"
  | "singular-density"
  | "no-detailed-balance"
  | (string & {});

export interface Warning {
  code: WarningCode;
  method?: MethodName;
  message: string;
}

export const QUANTILES = ["0.1", "0.5", "0.9"] as const;
export type Quantiles = Record<(typeof QUANTILES)[number], Known>;

/** The distribution of one weight. */
export interface Marginal {
  /**
   * `density`: `y` is a non-negative density at the ascending points `x`.
   * `masses`: `y` is the probability of exactly `x`.
   */
  kind: "density" | "masses";
  x: Float64Array;
  y: Float64Array;
  /** P(w ≤ x). */
  cumulative: Float64Array;
}

/** Values over two weights: `values[i * y.length + j]` belongs to `(x[i], y[j])`. The axes need not be even. */
export interface Surface {
  x: Float64Array;
  y: Float64Array;
  values: Float64Array;
}

/** Up to this many, a grid fits, and each weight's distribution can be shown. With more, a state has its `cost`. */
export const FEW_WEIGHTS = 3;

/** The loss averaged over all the data, as it varies among the learners. */
export interface Cost {
  mean: Known;
  quantiles: Quantiles;
  /** The mean of `test(cost)`, from `evolve` on a table with test rows. */
  test?: Known;
}

/** Row i and column j belong to `model.weights[i]` and `[j]`. The diagonal is `variance`. NaN is not known. */
export interface Covariance {
  value: number[][];
  error: number[][];
}

/** Where the weights are. All but `diverged` describes the learners that have not overflowed. */
export interface State {
  mean: Record<string, Known>;
  variance: Record<string, Known>;
  /** By each method that has it. `--json` and the points of a sweep leave out that of more than 16 weights. */
  covariance?: Covariance;
  quantiles: Record<string, Quantiles>;
  expect: Record<string, Known>;
  /** With a loss, and more than three weights or test rows, by each method that can tell it for little more work. */
  cost?: Cost;
  /** The share of the ensemble that has overflowed. */
  diverged: number;
  /** By weight. With many weights, only the first few have one. */
  marginals?: Record<string, Marginal>;
  /** The non-negative density, for a model of two weights. */
  joint?: Surface;
}

export interface Snapshot extends State {
  step: number;
}

/** Single learners' weights over time. */
export interface Paths {
  steps: Float64Array;
  /** For each learner, weight → its value at each of `steps`. A path is shorter if it ended early. */
  learners: Record<string, Float64Array>[];
}

/** The effort behind an answer: with the settings, what reproduces it. */
export interface Effort {
  backend: "wasm" | "native" | "gpu";
  /** Under `gpu`, the name that WebGPU gives its adapter. */
  adapter?: string;
  precision: "f32" | "f64";
  /** What a grid method worked towards. */
  tolerance?: number;
  /** Nodes along each state variable. */
  grid?: number[];
  /** The range that the grid covers, for each state variable. */
  range?: [number, number][];
  walkers?: number;
  /** How many of the walkers `cost` rests on. */
  costWalkers?: number;
  /** Independent ensembles, among which the walkers are divided. */
  replicas?: number;
  seed?: number;
  /** How many steps the longest learner ran. */
  steps?: number;
}

export interface Evolution {
  snapshots: Snapshot[];
  paths?: Paths;
  effort: Effort;
}

/** The probability current at the points of a mesh: one array of components for each weight. */
export interface Current {
  axes: Float64Array[];
  components: Float64Array[];
  /** The part that the drift alone carries, likewise: the scale against which the current is small or not. */
  drift: Float64Array[];
}

/** A disturbance of the equilibrium that keeps its shape as it dies out. */
export interface Mode {
  /** The steps in which it falls by e, and those of one oscillation (infinite if it has none), on the finest grid. */
  relaxation: number;
  period: number;
  /** One for each state variable. */
  axes: Float64Array[];
  /** Row-major over `axes`, scaled so that the largest size is 1. */
  values: Float64Array;
}

/** The long-run average from the start. Where none `exists`, the estimates are `null`. */
export interface Equilibrium extends State {
  /** `null`, like the estimates, if a simulation had not settled when it ended. */
  exists: boolean | null;
  /** The steps in which the slowest mode falls by e. */
  relaxation: Known;
  /** α in P(|w| > x) ~ x^−α; infinite for light tails. */
  tailIndex: Known;
  /** Whether all mass has gathered on one point, where no exemplar moves the weights. Only a grid method tells. */
  isPoint?: boolean;
  current?: Current;
  /** The slowest modes, slowest first, for one or two state variables. */
  modes?: Mode[];
  paths?: Paths;
  effort: Effort;
}

/** P(T ≤ n) at ascending whole `steps`, from 0: every step at first, then ever sparser. */
export interface ArrivalCurve {
  steps: Float64Array;
  arrived: Float64Array;
}

/** The answers from every start, on an even mesh. Each array is row-major over `axes`. */
export interface Maps {
  /** One for each weight. Momentum and state keep their starts. */
  axes: Float64Array[];
  /** E[T] among those that arrive; infinite where none does. ∞ ± ∞ is not known. */
  mean: Mapped;
  /** The probability that each target is reached first. 0.5 ± 0.5 is not known. */
  targets: Record<string, Mapped>;
}

export interface Mapped {
  values: Float64Array;
  errors: Float64Array;
}

/** T is the first n ≥ 0 at which the weights are in a target. */
export interface Passage {
  /** P(T < ∞); for a simulation, P(T ≤ its steps). */
  arrives: Known;
  /** E[T] among those that arrive. With an infinite error, it is at least about its value. */
  mean: Known;
  /** E[min(T, `effort.steps`)] over all learners, which a sample can always bound. Only a simulation gives it. */
  restrictedMean?: Known;
  /** The least n with P(T ≤ n) ≥ q. */
  quantiles: Quantiles;
  /** P(T ≤ n), for each step n asked for. */
  within: Record<string, Known>;
  /** The probability that each target is reached first. */
  targets: Record<string, Known>;
  curve?: ArrivalCurve;
  /** Where the learners are that have not arrived by a late `step`. */
  survivors?: { step: number; marginals: Record<string, Marginal>; joint?: Surface };
  /** With the option `maps`. */
  maps?: Maps;
  paths?: Paths;
  effort: Effort;
}

/** What a method gives, for each question. */
export interface Answers {
  evolve: Evolution;
  equilibrium: Equilibrium;
  passage: Passage;
}

/** The questions that methods answer. */
export type QuestionKind = keyof Answers;
export const QUESTION_KINDS: readonly QuestionKind[] = ["evolve", "equilibrium", "passage"];

/** By method. When the product chose the methods, any of them may be missing. */
export type Results<Answer, M extends MethodName> = [MethodName] extends [M]
  ? Partial<Record<MethodName, Answer>>
  : Record<M, Answer>;

/** How far an approximation is from the truth. */
export interface Comparison {
  /** The method taken as the truth. */
  against: MethodName;
  /** The largest gap between the two distribution functions. */
  distance: number;
  verdict: "good" | "fair" | "poor";
}

/** The options that the question ran with, defaults included. Those that cannot change a digit are left out. */
export interface Settings {
  method: MethodName[];
  set: Record<string, number | string>;
  start: Record<string, number | string>;
  target?: string;
  /** Absent if it was left as the model has it. */
  order?: Order;
  at?: number[];
  expect: string[];
  coordinate?: string;
  paths: number;
  maps?: boolean;
  /** Of tables and figures. The numbers of a result are never in decibels. */
  decibels?: boolean;
  steps?: number;
  /** Absent if it was left to its default and `splitting`, which has another, is among the methods. */
  tolerance?: number;
  /** In seconds. Absent if it was left to its default. */
  budget?: number;
  grid?: number[];
  walkers: number;
  seed: number;
  backend: "auto" | Effort["backend"];
  precision: "f32" | "f64";
}

/** The cost and the targets over one or two weights, as a backdrop for plots. */
export interface Landscape {
  /** Evenly spaced, one for each weight. */
  axes: Float64Array[];
  /** Row-major over `axes`. Absent if the model has no loss. */
  cost?: Float64Array;
  /** Row-major over `axes`: 1 inside a target, else 0. Absent if the model has none. */
  target?: Float64Array;
}

export interface Header<Command extends string> {
  /** Of the format. */
  version: 1;
  command: Command;
  product: { name: "weightspace"; version: string };
  model: ModelRecord;
  warnings: Warning[];
}

interface Answered<Command extends string, Answer, M extends MethodName> extends Header<Command> {
  settings: Settings;
  results: Results<Answer, M>;
  comparison?: Partial<Record<MethodName, Comparison>>;
  landscape?: Landscape;
}

export interface EvolveResult<M extends MethodName = MethodName> extends Answered<"evolve", Evolution, M> {}
export interface EquilibriumResult<M extends MethodName = MethodName> extends Answered<
  "equilibrium",
  Equilibrium,
  M
> {}
export interface PassageResult<M extends MethodName = MethodName> extends Answered<"passage", Passage, M> {}

export interface InspectResult extends Header<"inspect">, Inspection {
  settings: Pick<Settings, "set" | "start" | "order" | "budget">;
}

/** Each question's own result, or `null` where it does not fit the model. */
export interface ReportResult extends Header<"report"> {
  inspect: InspectResult | null;
  evolve: EvolveResult | null;
  equilibrium: EquilibriumResult | null;
  passage: PassageResult | null;
}

export function quantilesOf(estimate: (q: number) => Known): Quantiles {
  return Object.fromEntries(QUANTILES.map((q) => [q, estimate(Number(q))])) as Quantiles;
}

/** A whole step as a key of `within`: in full digits, 1e16 as "10000000000000000". */
export function stepKey(step: number): string {
  const [digits, exponent] = step.toExponential().split("e");
  return digits.replace(".", "").padEnd(Number(exponent) + 1, "0");
}

/** As in package.json, which a browser cannot read. A test keeps the two alike. */
export const PRODUCT = { name: "weightspace", version: "0.2.0" } as const;

/** The two as they are published, with types that stay the same when a method or a version is added. */
export const version: string = PRODUCT.version;
export const methodNames: readonly MethodName[] = METHOD_NAMES;

/** A warning, before it is given its method's name. */
export type Notice = Omit<Warning, "method">;
