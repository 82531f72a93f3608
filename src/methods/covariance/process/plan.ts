/**
 * How `moments` carries a data process beside the variables z that are affine given it. It is decided from the formulas:
 *
 * - `tape`: under `cycle`, the place in the epoch and the lines that the rows fill are the same for every learner.
 * - `chain`: the process is finite, and each of its modes has moments of its own.
 * - `closure`: delay lines of random data remain, and the moments E[zᵢ zⱼ Π xₖ^pₖ] close on a finite set.
 */
import { hasInfiniteVariance } from "../../../dynamics/heavy-noise.ts";
import { variable } from "../../../formula/build.ts";
import { type Expr, topological, totalSize, type Variable } from "../../../formula/graph.ts";
import { degreeIn, workOf } from "../../../formula/measure.ts";
import { dependents, dependsOn, replaced, substitute } from "../../../formula/rewrite.ts";
import { withCommas } from "../../../formula/wording.ts";
import { autonomousOf, linesAmong, linesOf, upstreamOf } from "../../../model/process/autonomous.ts";
import { POSITION } from "../../../model/process/epochs.ts";
import { type Modes, modesOf } from "../../../model/process/modes.ts";
import { pruned, withMoreState, withState } from "../../../model/process/rewrite.ts";
import {
  processVariable,
  stateSize,
  type StateVariable,
  type Step,
  variablesOf,
} from "../../../model/step.ts";
import { indices, product, total } from "../../../numerics/arrays.ts";
import { COST } from "../../../numerics/costs.ts";
import { continuousOf, lawsOf } from "../../../quadrature/nodes.ts";
import { joined } from "../../../quadrature/sources.ts";
import { probed } from "../linear.ts";

/** Of a process that is listed: in all, and where delay lines of finite data count among it. */
const MOST_EDGES = { all: 40_000, withLines: 4096 };
/** Five taps have 5,313 second moments, and each further one ten times as many. The mean alone closes on far fewer. */
const MOST_TAPS = { 1: 7, 2: 5 };
const PER_TAP = { 1: 5, 2: 10 };
/** The moments of all modes are held at once. */
const MOST_MOMENTS = 2 ** 24;

export type Order = 1 | 2;

export interface Plan {
  readonly kind: "tape" | "chain" | "closure";
  /** Its state is z alone. Its formulas also read `carried`, and the parameters that an edge gives. */
  readonly step: Step;
  /** The state that a tape plays, or the lines of a closure. */
  readonly carried: readonly StateVariable[];
  /** Absent for a tape. */
  readonly modes?: Modes;
  /** The steps in an epoch, or 1. */
  readonly period: number;
  /** After so many steps all of `carried` has forgotten its start. */
  readonly depth: number;
  /** Whether nothing is random, so that all learners take one path. */
  readonly isCertain: boolean;
  /** About the work of setting up, and of one step. */
  readonly work: { readonly first: number; readonly step: number };
}

const nextOf = (state: readonly StateVariable[]) => state.map(({ next }) => next);
const namesOf = (state: readonly StateVariable[]) => state.map((own) => own.variable);
const drawnIn = ({ data }: Step) => data.draws.map((draw) => draw.variable);

/** Formulas that read all that the step's slopes in its state depend on. */
export const slopesOf = (step: Step): Expr[] => probed(joined(nextOf(step.state)), variablesOf(step)).slopes;

const isAffineGiven = (step: Step, carried: readonly StateVariable[]) => {
  const rest = step.state.filter((own) => !carried.includes(own));
  return rest.every(({ next }) => degreeIn(next, namesOf(rest)) <= 1);
};

/** Whether all that keeps the step from being affine may be its data process. */
export function mayHavePlan(step: Step): boolean {
  const autonomous = autonomousOf(step);
  return autonomous.length > 0 && isAffineGiven(step, autonomous);
}

const plans = new WeakMap<Step, Plan | string>();

/** The plan for the mean and the covariance, or the end of the sentence "The method does not fit: …". */
export function planOf(step: Step): Plan | string {
  if (!plans.has(step)) {
    const plan = planFor(step, 2);
    const read = typeof plan === "string" ? step : withReadings(step, plan.step);
    plans.set(step, read === step ? plan : planFor(read, 2));
  }
  return plans.get(step)!;
}

/** For the moments up to this order. */
export function planFor(step: Step, order: Order): Plan | string {
  if (hasInfiniteVariance(step))
    return "where the data has a memory it needs noise of finite variance, and a student distribution here has too few degrees of freedom for that.";
  const plan = tapeOf(step) ?? listed(step, order);
  if (typeof plan === "string") return plan;
  const size = stateSize(plan.step);
  const fits = size ** 2 * (plan.modes?.start.length ?? 1) <= MOST_MOMENTS;
  return fits
    ? plan
    : `where the data has a memory it holds a covariance for each state of the data, and with ${withCommas(size)} variables those are too large.`;
}

function planWith(kind: Plan["kind"], whole: Step, carried: StateVariable[], period: number, modes?: Modes) {
  const step = withState(whole, (own) => !carried.includes(own));
  const { data, startDraws } = pruned(step);
  const size = stateSize(step);
  const isRandom = dependsOn(slopesOf(step), drawnIn(step));
  const draws = lawsOf(data.draws).length;
  // A rule that is exact for the noise has about so many points.
  const points = isRandom ? 2 * (1 + draws) ** 2 : draws / 4;
  const edges = modes ? modes.from.length / period : 1;
  const { edge, entry, slope, played } = COST.process;
  const each = (1 + points) * (edge + entry * size ** 2 * Math.min(size, isRandom ? 8 : 4));
  const reading = kind === "tape" ? played + slope * (size ** 2 + workOf(nextOf(whole.state))) : 0;
  return {
    kind,
    step,
    carried,
    modes,
    period,
    depth: total(linesAmong(carried).map(({ length }) => length)),
    isCertain: kind === "tape" && draws === 0 && startDraws.length === 0,
    work: { first: COST.process.compiling * size, step: reading + edges * each },
  };
}

function tapeOf(step: Step): Plan | undefined {
  const { epochs } = step.data;
  if (epochs?.order !== "cycle") return undefined;
  const draws = [...drawnIn(step), ...step.startDraws.map((draw) => draw.variable)];
  const known = new Set([POSITION, ...linesOf(step).map((line) => line.variable)].map(({ name }) => name));
  const isPlayed = (own: StateVariable) =>
    known.has(own.variable.name) && !dependsOn([own.start, own.next], draws);
  const played = step.state.filter((own) => upstreamOf([own.variable], step.state).every(isPlayed));
  return isAffineGiven(step, played) ? planWith("tape", step, played, epochs.period) : undefined;
}

const choices = (n: number, k: number) => product(indices(Math.min(k, n - k)).map((i) => (n - i) / (i + 1)));

/** A lower bound, which saves the search where it would fail. */
function edgesOfEpoch({ data: { epochs, batch } }: Step): number {
  if (!epochs || epochs.order === "cycle" || epochs.period > MOST_EDGES.all) return epochs?.period ?? 1;
  const { rows, period, order } = epochs;
  if (rows > 64) return period === 1 ? 1 : Infinity;
  if (order === "shuffle-once") return period * product(indices(rows).map((i) => i + 1));
  const left = indices(period).map((k) => rows - k * batch);
  return total(left.map((own) => choices(rows, own) * choices(own, Math.min(batch, own))));
}

function listed(step: Step, order: Order): Plan | string {
  const { epochs } = step.data;
  const period = epochs?.period ?? 1;
  const modes = edgesOfEpoch(step) <= MOST_EDGES.all ? modesOf(step, MOST_EDGES.all) : undefined;
  if (!modes)
    return `it carries moments for each state of the data${epochs ? `, which under ${epochs.order} includes the rows that an epoch has used` : ""}, and there are more than ${withCommas(MOST_EDGES.all)} moves between those states.`;
  if (isAffineGiven(modes.step, [])) return planWith("chain", modes.step, [], period, modes);
  const closure = closureOf(modes, period, order);
  const isFinite = linesOf(step).length > 0 && (typeof closure === "string" || modes.from.length > 1);
  const whole = isFinite ? modesOf(step, MOST_EDGES.withLines, { withLines: true }) : undefined;
  return whole && isAffineGiven(whole.step, []) ? planWith("chain", whole.step, [], period, whole) : closure;
}

const SUMS_AND_PRODUCTS = new Set("neg add sub mul gather scatter loop".split(" "));

/** Whether the formulas are sums of products of factors, each of which sees only the data or only n. */
function separatesSchedule(step: Step): boolean {
  const roots = nextOf(step.state);
  const [timed, drawn] = [dependents(roots, [step.n]), dependents(roots, drawnIn(step))];
  const isMixed = (node: Expr) => timed.has(node) && drawn.has(node);
  return [...timed].every(
    (node) =>
      !isMixed(node) || SUMS_AND_PRODUCTS.has(node.op) || (node.op === "div" && !isMixed(node.args[1])),
  );
}

function closureOf(modes: Modes, period: number, order: Order): Plan | string {
  const whole = modes.step;
  const names = new Set(linesOf(whole).map((line) => line.variable.name));
  const isLine = (own: StateVariable) => names.has(own.variable.name);
  const lines = whole.state.filter((own) => upstreamOf([own.variable], whole.state).every(isLine));
  if (!isAffineGiven(whole, lines))
    return "the weights are multiplied by state that is neither finite nor a delay line of independent data, so their moments do not close.";
  if (whole.state.some(({ next }) => degreeIn(next, namesOf(lines)) === Infinity))
    return "the moments close only where the rule is a polynomial in the values of its delay line, and this one is not written as one.";
  if (!separatesSchedule(whole))
    return "on a delay line it needs a schedule that enters through factors, and here n and the data share a function.";
  const plan = planWith("closure", whole, lines, period, modes);
  const slopes = slopesOf(plan.step);
  const multiplying = upstreamOf(slopes, lines);
  const taps = totalSize(namesOf(multiplying)) + Number(dependsOn(slopes, drawnIn(whole)));
  if (taps > MOST_TAPS[order])
    return `on a delay line the moments close, but each tap makes them ten times as many. It takes ${MOST_TAPS[order]} taps, and the weights here are multiplied by ${withCommas(taps)}.`;
  const inputs = [...slopes, ...nextOf(multiplying)];
  const power = order * taps * Math.max(...slopes.map((slope) => degreeIn(slope, namesOf(lines))));
  const lacking = whole.data.draws.some(
    ({ variable: own, law }) => law.kind === "student" && law.df <= power && dependsOn(inputs, [own]),
  );
  if (lacking)
    return `on this delay line it needs the input's moments up to the order ${power}, and its student distribution has too few degrees of freedom for those.`;
  // Finite laws are often not symmetric, and then keep their odd moments too.
  const isPlain = continuousOf(whole.data.draws).length === whole.data.draws.length;
  const terms =
    modes.from.length *
    stateSize(plan.step) ** (order + 1) *
    PER_TAP[order] ** (taps - 1.5) *
    (isPlain ? 1 : 4);
  const work = { first: plan.work.first + COST.process.expanding * terms, step: COST.process.term * terms };
  return { ...plan, work };
}

/**
 * An expectation may read the process, as w · phi[s] does. Each such part becomes one more variable of z. It has the role of
 * momentum, which is never taken for the data's own state.
 */
function withReadings(step: Step, { state: kept }: Step): Step {
  const own: Variable[] = namesOf(kept);
  const gone = variablesOf(step).filter(({ name }) => !own.some((each) => each.name === name));
  const values = step.expectations.map(({ value }) => value);
  if (!dependsOn(values, gone)) return step;
  const counters = topological(values).flatMap((node) => (node.op === "loop" ? [node.index] : []));
  const [reading, moving] = [dependents(values, gone), dependents(values, [...own, step.n, ...counters])];
  const isPart = (node: Expr) => reading.has(node) && !moving.has(node) && !dependsOn([node], own);
  const parts = new Map(
    [...reading].filter(isPart).map((node, k) => [node, variable(`read:${k}`, node.shape)]),
  );
  const images = replaced(values, (node) => parts.get(node));
  const widened = (narrow: Step): Step => {
    const at = (node: Expr, when: "start" | "next") =>
      substitute([node], new Map(narrow.state.map((each) => [each.variable.name, each[when]])))[0];
    const more = [...parts]
      .filter(([, copy]) => dependsOn(images, [copy]))
      .map(([node, copy]) => processVariable(copy, at(node, "start"), at(node, "next")));
    return withMoreState(
      narrow,
      more.map((each) => ({ ...each, role: "momentum" })),
    );
  };
  const { epochs } = step.data;
  return {
    ...widened(step),
    data: { ...step.data, ...(epochs && { epochs: { ...epochs, open: widened(epochs.open) } }) },
    expectations: step.expectations.map(({ name }, k) => ({ name, value: images[k] })),
  };
}
