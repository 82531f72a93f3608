/** Every question that fits a model, by every method that fits the question, in seconds. */
import { passageWork, stepWork } from "../kernel/work.ts";
import type { Question, QuestionKind } from "../methods/method.ts";
import { WALKER_STEP } from "../methods/simulation/blocks.ts";
import { evolveWork } from "../methods/simulation/evolve.ts";
import { ModelError } from "../model/error.ts";
import type { Step } from "../model/step.ts";
import { ALLOWANCE, raised } from "../numerics/costs.ts";
import { type InspectResult, type MethodName, QUESTION_KINDS, type ReportResult } from "../result/types.ts";
import { answer, type Results } from "./ask.ts";
import { checkPaths, type Chosen, fitting, isGridPromising } from "./choose.ts";
import { headerOf, type Inquiry, misfit, questionOf, refuseGpu } from "./inquiry.ts";
import { inspection } from "./inspect.ts";
import { refuseManyWeights } from "./many-weights.ts";
import { defaultMethod, METHODS, type Traits } from "./methods.ts";
import { solveAhead } from "./side-by-side.ts";
import { type TimeScale, timeScaleOf } from "./time-scale.ts";

/** A report spends this share of the budget. */
const SHARE = 1 / 3;
/** The budget is in the time of one core, and grid methods run side by side here. */
const CORES = 2;
const INSPECTION_SHARE = 1 / 5;
/** The factor on the tolerance of an approximation. */
const EASING = 5;

interface Plan<K extends QuestionKind = QuestionKind> {
  readonly question: Question<K>;
  readonly chosen: Chosen<K>[];
  readonly refusals: readonly string[];
}

export async function report(inquiry: Inquiry): Promise<ReportResult> {
  const { step, options } = inquiry;
  refuseGpu("report", options);
  refuseManyWeights("report", step);
  if (options.method) checkPaths(options.paths ?? 0, options.method);
  inquiry.host.expectWork();
  const timeScale = await timeScaleOf(inquiry);
  const kinds = QUESTION_KINDS.filter((kind) => !misfit(kind, step));
  const parts: { [K in QuestionKind]: Results[K] | null } = {
    evolve: null,
    equilibrium: null,
    passage: null,
  };
  const gathered = (): ReportResult => ({
    ...headerOf("report", inquiry),
    inspect,
    ...parts,
    warnings: [inspect, ...QUESTION_KINDS.map((kind) => parts[kind])].flatMap((part) => part?.warnings ?? []),
  });

  function plan<K extends QuestionKind>(kind: K, hasGrids: boolean): Plan<K> {
    const asked = questionOf(kind, inquiry, options.at ?? timeScale.at);
    const short = options.walkers === undefined ? shortSimulation(step, asked, timeScale) : asked;
    const { walkers } = short;
    const budget = Math.min(SHARE * asked.budget, raised(short.budget, asked.budget));
    const question = { ...asked, walkers, budget: (CORES * SHARE * asked.budget) / kinds.length };
    const fits = fitting(step, question, options.method ?? usualMethods(step, question, hasGrids), budget);
    // Those that fit divide the shares of those that do not.
    const names = fits.chosen.map(({ name }) => name);
    const { chosen } = fitting(step, question, names, budget);
    return {
      question,
      refusals: fits.refusals,
      chosen: options.tolerance === undefined ? chosen.map(eased) : chosen,
    };
  }

  async function include<K extends QuestionKind>({ question, chosen }: Plan<K>): Promise<void> {
    const keep = (part: Results[K] | null) => Object.assign(parts, { [question.kind]: part });
    const { onResult } = options;
    const methods = chosen.map((each) => ({ ...answered(each), failing: "left out" as const }));
    const show = onResult && ((early: Results[K]) => (keep(early), onResult(gathered())));
    const part = await answer(inquiry, question, methods, show);
    keep(part.settings.method.length > 0 ? part : null);
  }

  // The grids start beside the inspection, which seldom finds them pointless.
  const usual = kinds.map((kind) => plan(kind, true));
  const inspecting = inspectionIfAny(inquiry);
  const areGridsWanted = inspecting.then((found) => options.method !== undefined || !isTooFast(step, found));
  const [inspect, hasGrids, answered] = await Promise.all([
    inspecting,
    areGridsWanted,
    solveAhead(
      inquiry,
      usual.flatMap(({ chosen }) => chosen),
      areGridsWanted,
    ),
  ]);
  const all = hasGrids ? usual : kinds.map((kind) => plan(kind, false));
  const plans = all.filter(({ chosen }) => chosen.length > 0);
  if (plans.length === 0) throw new ModelError(all.flatMap(({ refusals }) => refusals)[0]);
  for (const planned of plans) await include(planned);
  return gathered();
}

/** An approximation is here for its verdict, which turns on gaps of 0.05. */
function eased<K extends QuestionKind>(chosen: Chosen<K>): Chosen<K> {
  if (!chosen.traits.isJudgedInReports) return chosen;
  return { ...chosen, question: { ...chosen.question, tolerance: EASING * chosen.question.tolerance } };
}

/** The shortcut stands in for the preferred method, and the fallback is the cross-check of all. */
function usualMethods(step: Step, question: Question, hasGrids: boolean): MethodName[] {
  const preferred = defaultMethod("preferred");
  const fits = (traits: Traits) => hasGrids && isGridPromising(traits, step, question);
  return [
    fits(preferred) ? preferred : defaultMethod("shortcut"),
    ...METHODS.filter((traits) => traits.isJudgedInReports && fits(traits)),
    defaultMethod("fallback"),
  ].map(({ name }) => name);
}

/**
 * Whether single runs blow up at this rate, and would not at a lower one. A grid would spend all its work in chasing
 * them. Clipping, or a schedule, may yet hold them.
 */
function isTooFast(step: Step, inspect: InspectResult | null): boolean {
  if (!inspect?.stability || step.scheduled || step.state.some(({ clipped }) => clipped)) return false;
  const limit = inspect.stability.almostSure ?? inspect.stability.mean;
  return limit !== null && limit > 0 && inspect.rate > limit;
}

/** A rule may have no value at the mean of its start, where no learner ever is. */
async function inspectionIfAny(inquiry: Inquiry): Promise<InspectResult | null> {
  try {
    return await inspection(inquiry, INSPECTION_SHARE);
  } catch (error) {
    if (error instanceof ModelError) return null;
    throw error;
  }
}

const LEAST_WALKERS = 32;
/** Room for the passage to take longer than the time scale's few walkers said. */
const HEADROOM = 1.5;
/** Where not all of those arrived, each walker gets this many times their steps. */
const FARTHER = 8;
/**
 * An equilibrium that has not settled says nothing, so it may take up to `mostWork` if that could be enough. Its pilot
 * of a thousand walkers doubles its run until that is a few times the time scale: for each of those, it `needs`
 * between so many walker-steps.
 */
const EQUILIBRATION = { needs: [6000, 12_000], mostWork: 4e9 };

/**
 * The size of a report's simulations: what takes about a second, given the model's time scale. An equilibrium trades
 * walkers for steps by itself, so it needs only the budget.
 */
function shortSimulation(
  step: Step,
  question: Question,
  timeScale: TimeScale,
): Pick<Question, "walkers" | "budget"> {
  const perStep = question.kind === "passage" ? passageWork(step) : stepWork(step);
  const passageSteps = Number.isFinite(timeScale.meanPassage)
    ? HEADROOM * timeScale.meanPassage!
    : FARTHER * timeScale.reach;
  const perWalker = {
    evolve: () => evolveWork(step, { at: question.at, walkers: 1 }),
    equilibrium: () => perStep * 2 * (question.steps ?? 0),
    passage: () => perStep * Math.min(passageSteps, question.steps ?? Infinity),
  }[question.kind]();
  const affordable = Number((ALLOWANCE.report / perWalker).toPrecision(2));
  const work =
    question.kind === "equilibrium"
      ? Math.max(ALLOWANCE.report, equilibrationWork(perStep, timeScale))
      : ALLOWANCE.report;
  return {
    walkers: Math.min(question.walkers, Math.max(LEAST_WALKERS, affordable)),
    budget: (work / perStep) * WALKER_STEP,
  };
}

function equilibrationWork(perStep: number, { at }: TimeScale): number {
  const [least, most] = EQUILIBRATION.needs.map((walkerSteps) => perStep * walkerSteps * (at.at(-1) ?? 0));
  return least <= EQUILIBRATION.mostWork ? Math.min(most, EQUILIBRATION.mostWork) : 0;
}
