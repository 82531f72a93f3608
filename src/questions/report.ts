/** Every question that fits a model, by every method that fits the question, in seconds. */
import { passageWork, stepWork } from "../kernel/work.ts";
import type { Question, QuestionKind } from "../methods/method.ts";
import { evolveWork } from "../methods/simulation/evolve.ts";
import { WALKER_STEPS } from "../methods/simulation/work.ts";
import { ModelError } from "../model/error.ts";
import type { Step } from "../model/step.ts";
import type { InspectResult, MethodName, ReportResult } from "../result/types.ts";
import { answer, type Results } from "./ask.ts";
import { checkPaths, fitting } from "./choose.ts";
import { headerOf, type Inquiry, misfit, questionOf } from "./inquiry.ts";
import { inspection } from "./inspect.ts";
import { METHODS } from "./methods.ts";
import { scout, type Survey } from "./scout.ts";

const KINDS = ["evolve", "equilibrium", "passage"] as const satisfies QuestionKind[];
/** Of what a single question may spend. */
const SHARE = 1 / 3;
const INSPECTION_SHARE = 1 / 5;
/** In nanoseconds, for each question's simulation, unless the user fixed its size. */
const SIMULATION_WORK = 2e9;
const LEAST_WALKERS = 32;
/** Room for the passage to take longer than the survey's few walkers said. */
const HEADROOM = 1.5;
/** Where the survey saw no end, each walker gets this many times its steps. */
const FARTHER = 8;

export async function report(inquiry: Inquiry): Promise<ReportResult> {
  const { step, options } = inquiry;
  if (options.method) checkPaths(options.paths ?? 0, options.method);
  const inspect = await inspectionIfAny(inquiry);
  const survey = await scout(inquiry);
  const kinds = KINDS.filter((kind) => !misfit(kind, step));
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
    warnings: [inspect, ...KINDS.map((kind) => parts[kind])].flatMap((part) => part?.warnings ?? []),
  });

  async function include<K extends QuestionKind>(kind: K): Promise<void> {
    const asked = questionOf(kind, inquiry, options.at ?? survey.at);
    const { walkers, share } = simulationSize(inquiry, asked, survey);
    const question = { ...asked, walkers, share: SHARE / kinds.length };
    const fits = fitting(step, question, options.method ?? usualMethods(step, question), share);
    refusals.push(...fits.refusals);
    if (fits.chosen.length === 0) return;
    // Those that fit divide the shares of those that do not.
    const { chosen } = fitting(
      step,
      question,
      fits.chosen.map(({ name }) => name),
      share,
    );
    const keep = (part: Results[K]) => Object.assign(parts, { [kind]: part });
    const { onResult } = options;
    keep(await answer(inquiry, question, chosen, onResult && ((part) => (keep(part), onResult(gathered())))));
  }

  for (const kind of kinds) await include(kind);
  if (kinds.every((kind) => !parts[kind])) throw new ModelError(refusals[0]);
  return gathered();
}

/** `moments` stands in where `exact` does not fit. */
function usualMethods(step: Step, question: Question): MethodName[] {
  const isExact = fitting(step, question, ["exact"]).chosen.length > 0;
  const names = METHODS.filter(({ inReport }) => inReport).map(({ name }) => name);
  return isExact ? names : names.map((name) => (name === "exact" ? "moments" : name));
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

/** An equilibrium trades walkers for steps by itself, so it needs only the budget. */
function simulationSize(
  { step, options }: Inquiry,
  question: Question,
  survey: Survey,
): Pick<Question, "walkers" | "share"> {
  if (options.walkers !== undefined) return { walkers: options.walkers, share: SHARE };
  const perStep = question.kind === "passage" ? passageWork(step) : stepWork(step);
  const passageSteps = Number.isFinite(survey.meanPassage)
    ? HEADROOM * survey.meanPassage!
    : FARTHER * survey.reach;
  const perWalker = {
    evolve: () => evolveWork(step, { at: question.at, walkers: 1 }),
    equilibrium: () => perStep * 2 * (question.steps ?? 0),
    passage: () => perStep * Math.min(passageSteps, question.steps ?? Infinity),
  }[question.kind]();
  const affordable = Number((SIMULATION_WORK / perWalker).toPrecision(2));
  return {
    walkers: Math.min(question.walkers, Math.max(LEAST_WALKERS, affordable)),
    share: Math.min(SHARE, SIMULATION_WORK / (perStep * WALKER_STEPS)),
  };
}
