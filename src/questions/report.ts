/** Every question that fits a model, by every method that fits the question, in seconds. */
import type { Question, QuestionKind } from "../methods/method.ts";
import { ModelError } from "../model/error.ts";
import type { Step } from "../model/step.ts";
import { raised } from "../numerics/costs.ts";
import { type InspectResult, type MethodName, QUESTION_KINDS, type ReportResult } from "../result/types.ts";
import { answer, type Results } from "./ask.ts";
import { checkPaths, type Chosen, fitting, isGridPromising } from "./choose.ts";
import { headerOf, type Inquiry, misfit, questionOf, refuseGpu } from "./inquiry.ts";
import { inspection } from "./inspect.ts";
import { defaultMethod, METHODS, type Traits } from "./methods.ts";
import { shortSimulation } from "./short-simulation.ts";
import { solveAhead } from "./side-by-side.ts";
import { timeScaleOf } from "./time-scale.ts";

/** A report spends this share of the budget. */
const SHARE = 1 / 3;
/** The budget is in the time of one core, and grid methods run side by side here. */
const CORES = 2;
const INSPECTION_SHARE = 1 / 5;
/** The factor on the tolerance of an approximation. */
const EASING = 5;

export async function report(inquiry: Inquiry): Promise<ReportResult> {
  const { step, options } = inquiry;
  refuseGpu("report", options);
  if (options.method) checkPaths(options.paths ?? 0, options.method);
  const timeScale = await timeScaleOf(inquiry);
  const inspect = await inspectionIfAny(inquiry);
  const kinds = QUESTION_KINDS.filter((kind) => !misfit(kind, step));
  const parts: { [K in QuestionKind]: Results[K] | null } = {
    evolve: null,
    equilibrium: null,
    passage: null,
  };
  const refusals: string[] = [];
  const gathered = (): ReportResult => ({
    ...headerOf("report", inquiry),
    inspect,
    ...parts,
    warnings: [inspect, ...QUESTION_KINDS.map((kind) => parts[kind])].flatMap((part) => part?.warnings ?? []),
  });

  function plan<K extends QuestionKind>(kind: K): { question: Question<K>; chosen: Chosen<K>[] } {
    const asked = questionOf(kind, inquiry, options.at ?? timeScale.at);
    const short = options.walkers === undefined ? shortSimulation(step, asked, timeScale) : asked;
    const { walkers } = short;
    const budget = Math.min(SHARE * asked.budget, raised(short.budget, asked.budget));
    const question = { ...asked, walkers, budget: (CORES * SHARE * asked.budget) / kinds.length };
    const fits = fitting(step, question, options.method ?? usualMethods(step, question, inspect), budget);
    refusals.push(...fits.refusals);
    // Those that fit divide the shares of those that do not.
    const names = fits.chosen.map(({ name }) => name);
    const { chosen } = fitting(step, question, names, budget);
    return { question, chosen: options.tolerance === undefined ? chosen.map(eased) : chosen };
  }

  async function include<K extends QuestionKind>({
    question,
    chosen,
  }: ReturnType<typeof plan<K>>): Promise<void> {
    const keep = (part: Results[K] | null) => Object.assign(parts, { [question.kind]: part });
    const { onResult } = options;
    const methods = chosen.map((each) => ({ ...answered(each), standIns: [] }));
    const show = onResult && ((early: Results[K]) => (keep(early), onResult(gathered())));
    const part = await answer(inquiry, question, methods, show);
    keep(part.settings.method.length > 0 ? part : null);
  }

  const plans = kinds.map(plan).filter(({ chosen }) => chosen.length > 0);
  if (plans.length === 0) throw new ModelError(refusals[0]);
  const all = plans.flatMap(({ chosen }) => chosen);
  const answered = await solveAhead(inquiry, all);
  for (const planned of plans) await include(planned);
  return gathered();
}

/** An approximation is here for its verdict, which turns on gaps of 0.05. */
function eased<K extends QuestionKind>(chosen: Chosen<K>): Chosen<K> {
  if (!chosen.traits.isJudgedInReports) return chosen;
  return { ...chosen, question: { ...chosen.question, tolerance: EASING * chosen.question.tolerance } };
}

/** The shortcut stands in for the preferred method, and the fallback is the cross-check of all. */
function usualMethods(step: Step, question: Question, inspect: InspectResult | null): MethodName[] {
  const preferred = defaultMethod("preferred");
  const fits = (traits: Traits) => !isTooFast(step, inspect) && isGridPromising(traits, step, question);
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
