/** The few numbers of a sweep that its table and figures follow from point to point. */
import { answersOf, spreadOver } from "./parts.ts";
import { keyOf, quantitiesOf, type Quantity, unitsOf } from "./quantities.ts";
import type { SweepPoint, SweepResult } from "./sweep.ts";
import { formatCount } from "./text/format.ts";
import type { Estimate, MethodName } from "./types.ts";

export interface Measure {
  kind: Quantity["kind"];
  name: Quantity["name"];
  label: string;
  /** Where a method could tell. */
  estimates: Map<MethodName, Map<SweepPoint, Estimate>>;
}

/** What is followed, the most telling first. */
const KINDS: readonly Quantity["kind"][] = [
  "expect",
  "cost",
  "variance",
  "tailIndex",
  "mean",
  "arrives",
  "within",
  "target",
  "quantile",
  "relaxation",
  "diverged",
];
/** Where there is a cost, the rate trades it against the time to settle, and a single weight says little. */
const TRADE_OFF: typeof KINDS = ["expect", "cost", "relaxation"];
/** Of more weights than this, only the first is followed. */
const MOST_FOLLOWED = 2;
const MOST_STEPS = 2;
/** A probability this near to 1 needs no column. */
const CERTAIN = 0.999;

function followed({ question, model, settings }: SweepResult): (quantity: Quantity) => boolean {
  const weights = model.weights.length > MOST_FOLLOWED ? model.weights.slice(0, 1) : model.weights;
  const steps = spreadOver(settings.at ?? [], MOST_STEPS);
  return ({ kind, name = "", step = 0, level }) => {
    if (level !== undefined) return question === "passage" && level === 0.5;
    if (kind === "restrictedMean") return false;
    if (kind === "within") return steps.includes(step);
    if (kind === "target") return Object.keys(model.targets).length > 1;
    return question === "passage" || (kind !== "mean" && kind !== "variance") || weights.includes(name);
  };
}

/** Whether two of them are apart by more than twice their errors. */
function vary(estimates: Estimate[]): boolean {
  const floor = estimates.reduce((most, { value, error }) => Math.max(most, value - 2 * error), -Infinity);
  return estimates.some(({ value, error }) => value + 2 * error < floor);
}

/** What was asked for is always shown, and the rest if it says something. */
function informs({ kind, estimates }: Measure, { question }: SweepResult): boolean {
  const byMethod = Array.from(estimates.values(), (byPoint) => [...byPoint.values()]);
  const some = (holds: (value: number) => boolean) => byMethod.flat().some(({ value }) => holds(value));
  if (kind === "arrives") return some((value) => value < CERTAIN);
  if (kind === "diverged") return question === "evolve" && some((value) => value > 0);
  if (kind === "tailIndex") return some(Number.isFinite);
  return kind === "mean" && question !== "passage" ? byMethod.some(vary) : some(() => true);
}

/** Of `evolve`, at its last step. */
export function measuresOf(sweep: SweepResult): Measure[] {
  const isFollowed = followed(sweep);
  const measures = new Map<string, Measure>();
  for (const point of sweep.points) {
    for (const { method, answer } of answersOf(point)) {
      const last = "snapshots" in answer ? { ...answer, snapshots: answer.snapshots.slice(-1) } : answer;
      for (const quantity of quantitiesOf(last).filter(isFollowed)) {
        // Each point of a sweep has a horizon of its own.
        const { label, convert } = unitsOf({ ...quantity, horizon: undefined }, sweep.settings);
        const [kind, estimate] = [quantity.kind, convert(quantity.estimate)];
        const measure: Measure = measures.get(keyOf(quantity)) ?? {
          kind,
          name: quantity.name,
          label,
          estimates: new Map(),
        };
        const byPoint = measure.estimates.get(method) ?? new Map<SweepPoint, Estimate>();
        if (estimate) measure.estimates.set(method, byPoint.set(point, estimate));
        measures.set(keyOf(quantity), measure);
      }
    }
  }
  const telling = [...measures.values()].filter((measure) => informs(measure, sweep));
  const kinds = telling.some(({ kind }) => kind === "cost") ? [...TRADE_OFF, ...KINDS] : KINDS;
  return telling.sort((a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind));
}

/** Of `evolve`: a measure at each step of one point. It is NaN where the method cannot tell. */
export function courseOf(
  { settings }: SweepResult,
  { kind, name }: Measure,
  point: SweepPoint,
  method: MethodName,
): { step: number; value: number }[] {
  const answer = point.results[method];
  return (answer ? quantitiesOf(answer) : [])
    .filter((quantity) => quantity.kind === kind && quantity.name === name && quantity.level === undefined)
    .map((quantity) => ({
      step: quantity.step ?? 0,
      value: unitsOf(quantity, settings).convert(quantity.estimate)?.value ?? NaN,
    }));
}

/** " at step 500", for `evolve`. */
export function whenOf({ question, settings }: SweepResult): string {
  return question === "evolve" ? ` at step ${formatCount(settings.at?.at(-1) ?? 0)}` : "";
}
