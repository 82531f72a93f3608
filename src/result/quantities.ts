/** An answer as a flat list of its numbers, from which tables, files and checks are made. */
import { counted, formatCount } from "./text/format.ts";
import {
  type Cost,
  type Equilibrium,
  type Evolution,
  type Known,
  type Passage,
  type Quantiles,
  QUANTILES,
  type Settings,
  type State,
} from "./types.ts";

export interface Quantity {
  kind:
    | "mean"
    | "variance"
    | "quantile"
    | "expect"
    | "cost"
    | "diverged"
    | "relaxation"
    | "tailIndex"
    | "arrives"
    | "restrictedMean"
    | "within"
    | "target";
  /** The weight, formula or target that it is of; `T` for the passage time, and `test` for the cost over the test rows. */
  name?: string;
  step?: number;
  /** Of a quantile. A `cost` without one is the mean. */
  level?: number;
  /** The step at which a simulated passage ended, for a quantity that stops there. */
  horizon?: number;
  estimate: Known;
}

function each<T>(
  record: Record<string, T>,
  make: (name: string, value: T) => Quantity | Quantity[],
): Quantity[] {
  return Object.entries(record).flatMap(([name, value]) => make(name, value));
}

function quantiles(kind: Quantity["kind"], name: string | undefined, estimates: Quantiles): Quantity[] {
  return QUANTILES.map((level) => ({ kind, name, level: Number(level), estimate: estimates[level] }));
}

function ofCost(cost: Cost): Quantity[] {
  const test: Quantity[] =
    cost.test === undefined ? [] : [{ kind: "cost", name: "test", estimate: cost.test }];
  return [{ kind: "cost", estimate: cost.mean }, ...test, ...quantiles("cost", undefined, cost.quantiles)];
}

function ofState(state: State): Quantity[] {
  return [
    ...(state.cost ? ofCost(state.cost) : []),
    ...each(state.mean, (name, estimate) => [
      { kind: "mean", name, estimate },
      { kind: "variance", name, estimate: state.variance[name] },
      ...quantiles("quantile", name, state.quantiles[name]),
    ]),
    ...each(state.expect, (name, estimate) => ({ kind: "expect", name, estimate })),
    { kind: "diverged", estimate: { value: state.diverged, error: 0 } },
  ];
}

function ofPassage(passage: Passage): Quantity[] {
  const { restrictedMean, effort } = passage;
  const horizon = restrictedMean ? effort.steps : undefined;
  return [
    { kind: "arrives", horizon, estimate: passage.arrives },
    { kind: "mean", name: "T", estimate: passage.mean },
    ...quantiles("quantile", "T", passage.quantiles),
    ...each(passage.within, (step, estimate) => ({ kind: "within", step: Number(step), estimate })),
    ...each(passage.targets, (name, estimate) => ({ kind: "target", name, estimate })),
    ...(restrictedMean
      ? [{ kind: "restrictedMean" as const, name: "T", horizon, estimate: restrictedMean }]
      : []),
  ];
}

export function quantitiesOf(answer: Evolution | Equilibrium | Passage): Quantity[] {
  if ("arrives" in answer) return ofPassage(answer);
  if ("snapshots" in answer) {
    return answer.snapshots.flatMap((state) => ofState(state).map((item) => ({ ...item, step: state.step })));
  }
  return [
    ...ofState(answer),
    { kind: "relaxation", estimate: answer.relaxation },
    { kind: "tailIndex", estimate: answer.tailIndex },
  ];
}

/** The same for two methods' estimates of one quantity. */
export function keyOf({ kind, name, step, level }: Quantity): string {
  return JSON.stringify([kind, name, step, level]);
}

export function labelOf({ kind, name, step = 0, level = 0, horizon }: Quantity): string {
  const point = level === 0.5 ? "median" : `${formatCount(100 * level)} % point`;
  const labels: Record<Quantity["kind"], () => string> = {
    mean: () => `mean of ${name}`,
    variance: () => `variance of ${name}`,
    quantile: () => `${point} of ${name}`,
    cost: () => `${level ? point : "mean"} of the ${name ? `${name} ` : ""}cost`,
    expect: () => `E[${name}]`,
    diverged: () => "share diverged",
    relaxation: () => "relaxation time",
    tailIndex: () => "tail index",
    arrives: () => (horizon === undefined ? "P(arrives)" : `P(arrives within ${counted(horizon, "step")})`),
    restrictedMean: () => `mean of min(T, ${horizon === undefined ? "steps" : formatCount(horizon)})`,
    within: () => `P(within ${counted(step, "step")})`,
    target: () => `P(${name} first)`,
  };
  return labels[kind]();
}

/** A power, such as a squared error, can be shown in decibels, as filter designers do. */
export const isPower = ({ kind }: Quantity) => kind === "cost" || kind === "expect";

/** NaN for a negative power. */
export const decibelsOf = (power: number) => 10 * Math.log10(power);

/** The error is the longer side of the interval, which is the lower. */
function inDecibels(estimate: Known): Known {
  if (!estimate || estimate.value < 0) return null;
  const { value, error } = estimate;
  const below = error === 0 ? 0 : error < value ? -decibelsOf(1 - error / value) : Infinity;
  return { value: decibelsOf(value), error: below };
}

/** A quantity's label, and its estimates in the units that the label names. */
export function unitsOf(
  quantity: Quantity,
  { decibels }: Pick<Settings, "decibels">,
): { label: string; convert: (estimate: Known) => Known } {
  return decibels && isPower(quantity)
    ? { label: `${labelOf(quantity)}, dB`, convert: inDecibels }
    : { label: labelOf(quantity), convert: (estimate) => estimate };
}
