/** What is optimised, and its two evaluations: a trial, which is one method's bare answer, and the ordinary question. */
import { listed, quoted } from "../../formula/wording.ts";
import type { QuestionHost } from "../../host/pool.ts";
import type { Answers, Method, Question, QuestionKind } from "../../methods/method.ts";
import { ModelError } from "../../model/error.ts";
import { lower } from "../../model/lower/lower.ts";
import type { Model } from "../../model/model.ts";
import type { Rule } from "../../model/read/rule.ts";
import type { Step } from "../../model/step.ts";
import type { Valued } from "../../numerics/minimize.ts";
import { answersOf } from "../../result/parts.ts";
import type { Known, MethodName, Warning } from "../../result/types.ts";
import { ask } from "../ask.ts";
import type { CheckedOptions } from "../check.ts";
import { choose, mayTakeShortcut, plannedWork, REFINING } from "../choose.ts";
import { budgetOf, inquire, misfit, questionOf } from "../inquiry.ts";
import { defaultMethod, drawsSamples, type Traits } from "../methods.ts";
import { FAILED, type Score } from "./search.ts";

/** The objective of a passage, unless it is the probability of a target. */
const TIME = "T";
/** Unbounded noise loses some learners at any rate. A mean time counts as that of all if no larger share never arrives. */
const MAY_BE_LOST = 1e-4;
/** A search is planned to take this share of the budget, and one trial may take so many times its part of that. */
const [SHARE, SLACK] = [1 / 2, 4];
const LEAST_WALKERS = 500;
/** Runs of unknown length have, all together, so many times the walkers of one question. */
const OPEN_ENDED = 4;
/** The search's seed is this far from that of the final answer. */
const SEED_OFFSET = 0x9e3779b9;

export interface Goal {
  readonly kind: QuestionKind;
  readonly formula: string;
  /** −1 if it is to be great. */
  readonly sign: 1 | -1;
}

/** One call of `tune`. For a formula, `options` has it as their `expect`. */
export interface Tuning {
  readonly goal: Goal;
  readonly model: Model;
  readonly options: CheckedOptions;
  readonly host: QuestionHost;
  readonly tell: (task: string, done: number) => void;
}

/** A model with some values put in. */
export interface Candidate {
  readonly model?: Model;
  readonly set: Readonly<Record<string, number | string>>;
}

export function goalOf(kind: QuestionKind, rule: Rule, minimize?: string, maximize?: string): Goal {
  if (minimize !== undefined && maximize !== undefined)
    throw new ModelError("Give minimize or maximize, not both.");
  const given = minimize ?? maximize;
  const formula = given?.trim() ?? (kind === "passage" ? TIME : "cost");
  if (kind === "passage" && formula !== TIME && !rule.targets.has(formula)) {
    const targets = rule.targets.size > 1 ? ` (${listed([...rule.targets.keys()], "or")})` : "";
    throw new ModelError(
      `The objective of a passage is T, for the mean time, or the name of a target${targets}, for the probability of reaching it first. ${quoted(formula)} is neither.`,
    );
  }
  if (kind !== "passage" && given === undefined && !rule.loss) {
    throw new ModelError(
      "This model has no loss, and so no cost to minimize. Give a formula of the weights as minimize or maximize.",
    );
  }
  return { kind, formula, sign: maximize === undefined ? 1 : -1 };
}

function readOut({ formula }: Goal, answer: Answers[QuestionKind]): Known {
  if ("arrives" in answer) return formula === TIME ? answer.mean : answer.targets[formula];
  return ("snapshots" in answer ? answer.snapshots.at(-1)! : answer).expect[formula] ?? null;
}

/**
 * A mean among the learners that are left, or that arrive, would reward losing the others. `null` if the answer cannot tell
 * whether it is of all.
 */
function isOfAll({ formula }: Goal, answer: Answers[QuestionKind]): boolean | null {
  if ("snapshots" in answer) return answer.snapshots.at(-1)!.diverged === 0;
  if ("exists" in answer) return answer.diverged === 0 && answer.exists;
  if (formula !== TIME) return true;
  if (!answer.arrives) return null;
  const [lost, { error }] = [1 - answer.arrives.value, answer.arrives];
  if (lost - error > MAY_BE_LOST) return false;
  return lost + error <= MAY_BE_LOST || lost <= MAY_BE_LOST / 10 ? true : null;
}

/** Signed so that less is better. */
function scoreOf(goal: Goal, answer: Answers[QuestionKind]): Score {
  const [known, isWhole] = [readOut(goal, answer), isOfAll(goal, answer)];
  if (isWhole === false || (known && !Number.isFinite(known.value))) return FAILED;
  const isUntold = isWhole === null && !("arrives" in answer && answer.arrives);
  if (!known || !Number.isFinite(known.error) || isUntold) return { ...FAILED, isUnsure: true };
  return { value: goal.sign * known.value, error: known.error, isUnsure: isWhole === null };
}

const optionsOf = ({ options }: Tuning, { set }: Candidate): CheckedOptions => ({
  ...options,
  set: { ...options.set, ...set },
});

export function posedAt(tuning: Tuning, candidate: Candidate, changes?: CheckedOptions) {
  const { kind } = tuning.goal;
  const [model, options] = [candidate.model ?? tuning.model, { ...optionsOf(tuning, candidate), ...changes }];
  const step = lower(model, options);
  const reason = misfit(kind, step);
  if (reason) throw new ModelError(reason);
  return { step, question: questionOf(kind, { model, options, step }, options.at ?? []) };
}

/** The method that was named; else the shortcut wherever it is exact, since a search needs no distribution; else the default. */
export function methodFor({ options }: Tuning, step: Step, question: Question): Traits {
  const shortcut = defaultMethod("shortcut");
  const isShort =
    !options.method && mayTakeShortcut(step, question) && plannedWork(shortcut, step, question) < Infinity;
  return isShort ? shortcut : choose(step, question, options.method)[0].traits;
}

/** The work under the least budget, from `least` up, that the method accepts. Some plan to spend all that they get. */
function leastPlan(traits: Traits, step: Step, question: Question, least: number): number {
  for (let budget = least; budget < question.budget; budget *= 2) {
    const work = plannedWork(traits, step, { ...question, budget });
    if (work < Infinity) return work;
  }
  return plannedWork(traits, step, question);
}

/** Answers by one method, with no second check. A simulation has the same random numbers each time. */
export class Trier {
  readonly traits: Traits;
  readonly walkers: number | undefined;
  /** How many trials the budget allows, as far as a plan tells. */
  readonly affordable: number;
  count = 0;
  /** Whether each trial also looks for what its sample missed. */
  isCareful = false;
  /** The first refusal, for when no trial has a value. */
  mistake: ModelError | undefined;
  readonly #tuning: Tuning;
  readonly #changes: CheckedOptions;

  /** `sample` is a candidate that can be asked, and `trials` about how many there will be. */
  constructor(tuning: Tuning, sample: Candidate, trials: number) {
    const { options } = tuning;
    const { step, question } = posedAt(tuning, sample);
    const each = (SHARE * question.budget) / trials;
    const [usual, fallback] = [methodFor(tuning, step, question), defaultMethod("fallback")];
    const workOf = (traits: Traits, walkers: number) =>
      leastPlan(traits, step, { ...question, walkers }, each);
    const usualWork = workOf(usual, question.walkers) * (usual.basis === "grid" ? REFINING : 1);
    const isSlow = !options.method && !options.grid && usualWork > each;
    this.traits = isSlow && workOf(fallback, LEAST_WALKERS) < usualWork ? fallback : usual;
    // Only a run of a given length has a plan that grows with its walkers.
    const [few, more] = [1, 2].map((factor) => workOf(this.traits, factor * LEAST_WALKERS));
    const fitted = more > few ? (LEAST_WALKERS * each) / few : (OPEN_ENDED * question.walkers) / trials;
    const walkers =
      options.walkers ?? Math.min(question.walkers, Math.max(LEAST_WALKERS, Number(fitted.toPrecision(2))));
    this.walkers = drawsSamples(this.traits) ? walkers : undefined;
    const work = workOf(this.traits, walkers);
    this.affordable = question.budget / work;
    this.#tuning = tuning;
    this.#changes = {
      walkers: this.walkers,
      seed: (question.seed % (Number.MAX_SAFE_INTEGER - SEED_OFFSET)) + SEED_OFFSET,
      budget:
        Math.min(
          budgetOf(options),
          SLACK * Math.max(each, this.traits.basis === "grid" ? REFINING * work : work),
        ) / 1e9,
    };
  }

  async score(candidate: Candidate): Promise<Score> {
    this.count++;
    const answer = await this.answer(candidate);
    return answer ? scoreOf(this.#tuning.goal, answer) : FAILED;
  }

  /** Undefined where the model or the method refuses these values. */
  async answer(candidate: Candidate, changes?: CheckedOptions): Promise<Answers[QuestionKind] | undefined> {
    const { host } = this.#tuning;
    await host.pause();
    try {
      const { step, question } = posedAt(this.#tuning, candidate, { ...this.#changes, ...changes });
      const method: Method<QuestionKind> = choose(step, question, [this.traits.name])[0].method;
      let last: Answers[QuestionKind] | undefined;
      for await (const { answer } of method.solve(step, { ...question, isTrial: !this.isCareful }, host)) {
        last = answer?.result ?? last;
        await host.pause();
      }
      return last;
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      this.mistake ??= error;
      return undefined;
    }
  }
}

export interface Verified {
  readonly objective: Known;
  readonly score: Valued;
  readonly method: MethodName;
  readonly warnings: Warning[];
}

/** The ordinary question with all its checks, by the method of the search if that is the shortcut. */
export async function verified(tuning: Tuning, candidate: Candidate, searched: Traits): Promise<Verified> {
  const { goal, host } = tuning;
  const options = {
    ...optionsOf(tuning, candidate),
    ...(searched.asDefault === "shortcut" && { method: [searched.name] }),
    landscape: false,
  };
  const result = await ask(goal.kind, inquire(candidate.model ?? tuning.model, options, host));
  const [{ method, answer }] = answersOf(result);
  return {
    objective: readOut(goal, answer),
    score: scoreOf(goal, answer),
    method,
    warnings: result.warnings,
  };
}

/** A check that is this many times as unsure as a trial, and not just for rounding, has found something that the trial missed. */
const [SURPRISE, ROUNDING] = [10, 1e-7];

/** Whether the fresh answer belies what the search saw for the same candidate. */
export function belies({ score }: Verified, seen: Valued): boolean {
  const slack = ROUNDING * Math.abs(seen.value);
  return !(Math.abs(score.value - seen.value) <= 2 * (score.error + seen.error) + slack);
}

export const doubts = (final: Verified, seen: Valued): boolean =>
  belies(final, seen) || final.score.error > SURPRISE * seen.error + ROUNDING * Math.abs(seen.value);

export const MISLED: Warning = {
  code: "not-converged",
  message:
    "The search saw another objective than the final check found, which is the one shown. So a better choice may exist, and the errors of the settings may not hold. Narrow the range, or raise --budget.",
};

export function noValue({ goal }: Tuning, what: string, mistake?: ModelError): ModelError {
  const cause =
    goal.kind === "passage" ? "some learners did not arrive" : "learners diverged or did not settle";
  return new ModelError(
    `No ${what} that was tried gives ${quoted(goal.formula)} a finite mean with a bound: ${cause}, or the method could not tell. Try lower rates, another range or a larger --budget.${mistake ? ` One refusal was: ${mistake.message}` : ""}`,
  );
}

export function unconfirmed({ score }: Verified): Warning[] {
  const message =
    "Checked afresh, the best that the search found diverges or has no bound, so it is no safe choice. Narrow the range to lower rates, or raise --budget or --walkers.";
  return score.value === Infinity ? [{ code: "not-converged", message }] : [];
}
