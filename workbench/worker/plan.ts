/**
 * The options that each view asks its question with. Simulations are sized by counted work, never by the clock, so a
 * link gives the same digits on every machine.
 */
import {
  type EquilibriumResult,
  type EvolveResult,
  type MethodName,
  type ModelDescription,
  type Options,
  type PassageResult,
  type QuestionKind,
  refusals,
} from "weightspace";
import type { Offer, Settings } from "../protocol.ts";
import { MOST_DRAWN, MOST_STEPS, VIEW_NAMES, type ViewName, VIEWS } from "../views.ts";
import { inPageWords } from "./advice.ts";
import type { Variant } from "./subject.ts";

export type Part = EvolveResult | EquilibriumResult | PassageResult;
export type Plan = Omit<Options<MethodName, never>, "onResult">;

interface Size {
  /** In nanoseconds. */
  work: number;
  least: number;
  most: number;
}

const rough = (least: number, ...most: number[]) =>
  [6e6, 3e7].map((work, k) => ({ work, least, most: most[k] }));
/** For one weight and for more. A film keeps whole paths, and a curve's cost may be a mean over much data. */
const ROUGH = {
  density: rough(24, 120, 300),
  equilibrium: rough(200, 4000, 4000),
  passage: rough(24, 2000, 2000),
  curve: rough(24, 100, 200),
};
/** An equilibrium runs a thousand learners or more, whatever is asked for. This work is that of one of them. */
const SETTLING = { work: 3e6, least: 200 };
const REFINED: Size = { work: 1.5e9, least: 200, most: 100_000 };
/** The library's own, in seconds. */
const BUDGET = 60;
/** Most learners of a passage arrive well before its last step, and an equilibrium ends once it has settled. */
const EARLY_END = 3;
/** Nodes along each state variable, for one and for more. */
const ROUGH_NODES = [48, 28];
const FRAMES = { rough: 20, refined: 50 };
export const SHOWN_LEARNERS = 16;
/**
 * A cost of more nanoseconds than this is a sum over a large table. The library then takes it for as few as 64 walkers,
 * and a curve has as many frames as so much work buys, and some in any case. Descent takes such sums at every step.
 */
const DEAR = {
  cost: 1e5,
  descent: 5e8,
  rough: { walkers: 4, work: 3e8, frames: 5 },
  refined: { walkers: 64, work: 4e9, frames: 10 },
};
/** Above this many weights, or with test rows, the library adds the cost by itself. */
const FEW_WEIGHTS = 3;

function walkersFor({ work, least, most }: Size, steps: number, { stepWork }: ModelDescription): number {
  return Math.min(most, Math.max(least, Math.round(Number((work / (steps * stepWork)).toPrecision(2)))));
}

export function framesUpTo(steps: number, count = FRAMES.refined): number[] {
  return [...new Set(Array.from({ length: count + 1 }, (_, k) => Math.round((k * steps) / count)))];
}

/** Without a loss, a learning curve is of the weights' squared length: for a filter, its mean-square deviation. */
export function measureOf({ definition }: ModelDescription): string {
  if (definition.loss !== undefined) return "cost";
  return Object.keys(definition.weights as object)
    .map((name) => `sum(${name}^2)`)
    .join(" + ");
}

function curveOf(description: ModelDescription, measure = measureOf(description)): string[] {
  const { weights, table } = description;
  return measure === "cost" && (weights.length > FEW_WEIGHTS || table?.test) ? [] : [measure];
}

/** A few frames are best spent on the first steps, where a learning curve falls. */
function earlyFramesUpTo(steps: number, count: number): number[] {
  return [...new Set(Array.from({ length: count + 1 }, (_, k) => Math.round(steps * (k / count) ** 2)))];
}

function sized(
  view: ViewName,
  { description, measure }: Variant,
  steps: number,
  size: Size,
  frames: number,
): Plan {
  if (view === "map") return { maps: true };
  if (view === "equilibrium" || view === "passage")
    return { steps, walkers: walkersFor(size, steps / EARLY_END, description) };
  const common = { at: framesUpTo(steps, frames), walkers: walkersFor(size, steps, description) };
  if (view === "curve" && description.costWork > DEAR.cost) {
    const isRough = frames === FRAMES.rough;
    const { walkers, work, frames: least } = isRough ? DEAR.rough : DEAR.refined;
    const affordable = Math.max(least, Math.floor(work / (walkers * description.costWork)));
    const at = earlyFramesUpTo(steps, Math.min(frames, affordable));
    return { at, walkers: isRough ? walkers : common.walkers, expect: ["cost"] };
  }
  return view === "curve"
    ? { ...common, expect: curveOf(description, measure) }
    : { ...common, paths: SHOWN_LEARNERS };
}

/** How far a view follows the learners unless the user chooses, given the model's own time scale. */
export function usualSteps(view: ViewName, own: number, { stepWork }: ModelDescription): number {
  const affordable = Number((SETTLING.work / stepWork).toPrecision(1));
  const most = view === "equilibrium" ? Math.max(SETTLING.least, affordable) : Infinity;
  return Math.min(MOST_STEPS, most, VIEWS[view].reach * own);
}

/** The question may be another than the view's. */
export function roughPlan(
  view: Exclude<ViewName, "best">,
  variant: Variant,
  steps: number,
): { question: QuestionKind; plan: Plan } {
  const { changes, description } = variant;
  const { weights, stateVariables, stepWork } = description;
  const asking = (plan: Plan, question = VIEWS[view].question) => ({
    question,
    plan: { ...changes, method: "simulation", backend: "wasm", ...plan } satisfies Plan,
  });
  if (view === "map")
    return asking({
      method: "exact",
      maps: true,
      grid: ROUGH_NODES[stateVariables > 1 ? 1 : 0],
      tolerance: 0.5,
    });
  const size = ROUGH[view][weights.length > 1 ? 1 : 0];
  // A film has a backdrop of its own.
  if (view === "density")
    return asking({ at: steps, landscape: false, walkers: 1, paths: walkersFor(size, steps, description) });
  if (view !== "equilibrium") return asking(sized(view, variant, steps, size, FRAMES.rough));
  // To show that an ensemble has settled takes long. Where it is at a late step stands in.
  const late = Math.ceil(
    Number(Math.min(steps / EARLY_END, size.work / (size.least * stepWork)).toPrecision(1)),
  );
  return asking({ at: late, walkers: walkersFor(size, late, description) }, "evolve");
}

/** A grid that follows more than one variable through time takes many seconds, so it waits to be asked for. */
function isUsual(
  method: MethodName,
  view: ViewName,
  { stateVariables, costWork }: ModelDescription,
  steps: number,
): boolean {
  if (method === "descent" && costWork > DEAR.cost && steps * costWork > DEAR.descent) return false;
  if (method === "moments" && view === "equilibrium") return stateVariables > MOST_DRAWN;
  const isGrid = method === "exact" || method === "fokker-planck";
  if (isGrid && stateVariables > (view === "density" ? 1 : MOST_DRAWN) && view !== "map") return false;
  return VIEWS[view].usual.includes(method);
}

export function refinedPlan(
  view: ViewName,
  variant: Variant,
  steps: number,
  { methods, otherMethods = {}, effort = 1 }: Settings,
): { plan: Plan; offers: Offer[] } {
  const { model, changes, description } = variant;
  const size = { work: effort * REFINED.work, least: effort * REFINED.least, most: effort * REFINED.most };
  const plan: Plan = {
    ...changes,
    ...sized(view, variant, steps, size, FRAMES.refined),
    ...(effort > 1 && { budget: effort * BUDGET }),
    backend: "wasm",
  };
  const refused = refusals(VIEWS[view].question, model, plan);
  const fitting = VIEWS[view].methods.filter((method) => refused[method] === null);
  const chosen = fitting.filter((method) => methods?.includes(method));
  // A method that was added under another tab is wanted here too, until a choice is made here.
  const isAdded = (method: MethodName) =>
    VIEW_NAMES.some(
      (other) =>
        other !== "best" && otherMethods[other]?.includes(method) && !VIEWS[other].usual.includes(method),
    );
  const wanted =
    chosen.length > 0
      ? chosen
      : fitting.filter((method) => isUsual(method, view, description, steps) || isAdded(method));
  // The film's learners come from the simulation. If nothing fits, the first method gives its reason.
  const needed = view === "density" || wanted.length === 0 ? VIEWS[view].methods.slice(0, 1) : [];
  const method = [...new Set([...needed, ...wanted])];
  // Over one variable a grid is far quicker than a simulation, whose rough answer is on the page already.
  if (description.stateVariables === 1 && VIEWS[view].question !== "evolve" && method[0] === "simulation")
    method.push(method.shift()!);
  const offers = VIEWS[view].methods.map((each) => ({
    method: each,
    isOn: method.includes(each),
    refusal: refused[each] && inPageWords(refused[each], view),
  }));
  return { plan: { ...plan, method }, offers };
}

export const lacksTargets = (view: ViewName, { targets }: ModelDescription) =>
  VIEWS[view].question === "passage" && Object.keys(targets).length === 0;

/** Why a view does not apply, if that can be told at once. */
export function misfitOf(view: ViewName, { model, changes, description }: Variant): string | undefined {
  const { weights } = description;
  if ((view === "density" || view === "map") && weights.length > MOST_DRAWN) {
    const subject = view === "map" ? "A map" : "A moving density";
    return `${subject} can be drawn over one or two weights, and this model has ${weights.length}. The learning curve shows any number.`;
  }
  if (lacksTargets(view, description))
    return `This model has no target to arrive at. Add a line such as “target: abs(${weights[0]}) < 0.1”.`;
  if (view !== "equilibrium" || "rate" in description.scalars) return undefined;
  return refusals("equilibrium", model, changes).simulation ?? undefined;
}
