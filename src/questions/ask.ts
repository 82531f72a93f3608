/** A question put to its methods, one after another, and their answers gathered into a result. */
import { withCovariance } from "../estimate/covariance.ts";
import { BeyondLimit } from "../methods/grid/scheme.ts";
import type { Answer, Question, QuestionKind } from "../methods/method.ts";
import { ModelError } from "../model/error.ts";
import type { EquilibriumResult, EvolveResult, MethodName, PassageResult, Warning } from "../result/types.ts";
import { choose, type Chosen } from "./choose.ts";
import { compare, withStates } from "./comparison.ts";
import { solveWithCost } from "./cost.ts";
import { checkRate, headerOf, type Inquiry, misfit, questionOf, settingsOf } from "./inquiry.ts";
import { landscapeOf } from "./landscape.ts";
import { listingOf } from "./many-weights.ts";
import { explained, startInTarget } from "./notices.ts";
import { secondChecked } from "./second-check.ts";
import { finished } from "./solve.ts";
import { answerByDefault, type Outcome, type Runner } from "./stand-ins.ts";
import { withTailIndex } from "./tail-index.ts";
import { timeScaleOf } from "./time-scale.ts";
import { unstableRate } from "./unstable-rate.ts";

export interface Results<M extends MethodName = MethodName> {
  evolve: EvolveResult<M>;
  equilibrium: EquilibriumResult<M>;
  passage: PassageResult<M>;
}

export async function posed<K extends QuestionKind>(kind: K, inquiry: Inquiry): Promise<Question<K>> {
  const reason = misfit(kind, inquiry.step);
  if (reason) throw new ModelError(reason);
  const at = inquiry.options.at ?? (kind === "evolve" ? (await timeScaleOf(inquiry)).at : []);
  return questionOf(kind, inquiry, at);
}

export async function ask<K extends QuestionKind>(kind: K, inquiry: Inquiry): Promise<Results[K]> {
  const { step, options } = inquiry;
  const question = await posed(kind, inquiry);
  return answer(inquiry, question, choose(step, question, options.method), options.onResult);
}

export async function answer<K extends QuestionKind>(
  inquiry: Inquiry,
  question: Question<K>,
  methods: readonly Chosen<K>[],
  onResult: ((result: Results[K]) => void) | undefined,
): Promise<Results[K]> {
  const result = await gather(inquiry, question, methods, onResult);
  const landscape =
    inquiry.options.landscape === false ? undefined : landscapeOf(inquiry, Object.values(result.results));
  return { ...result, ...(landscape && { landscape }) };
}

/** The result without its backdrop for plots. */
export async function gather<K extends QuestionKind>(
  inquiry: Inquiry,
  question: Question<K>,
  methods: readonly Chosen<K>[],
  onResult?: (result: Results[K]) => void,
): Promise<Results[K]> {
  const answers = new Map<MethodName, Answer<K>>();
  const queue = [...methods];
  /** What the default changed of the options, so that the settings give its answer again. */
  let changes: Outcome<K>["changes"];
  const { model, notices }: { model: Inquiry["record"]; notices: Warning[] } = listingOf(
    inquiry.record,
    question,
  );
  const gathered = (latest?: [MethodName, Answer<K>]) => {
    const all = latest ? [...answers, latest] : [...answers];
    const results = Object.fromEntries(
      all.map(([name, { result }]) => [name, withStates(result, withCovariance)]),
    );
    const comparison = compare(results);
    const warnings = all.flatMap(([method, one]) =>
      one.warnings.map(({ code, message }) => ({ code, method, message })),
    );
    const names = [...new Set([...all.map(([name]) => name), ...queue.map(({ name }) => name)])];
    return {
      ...headerOf(question.kind, inquiry),
      model,
      settings: { ...settingsOf(inquiry, question, names), ...changes },
      results,
      ...(comparison && { comparison }),
      warnings: [...warnings, ...notices],
    } as unknown as Results[K];
  };

  const run: Runner<K> = async (chosen, listen) => {
    let done = 0;
    const advance = (to: number) => {
      done = Math.min(1, Math.max(done, to));
      inquiry.options.onProgress?.({ question: question.kind, method: chosen.name, done });
    };
    advance(chosen.isSolved ? 1 : 0);
    const final = await solveWithCost(chosen, inquiry, (update) => {
      advance(update.done);
      if (update.answer) onResult?.(gathered([chosen.name, update.answer]));
      return listen?.(update);
    });
    // A passage may run for longer than any step that was asked for.
    checkRate(inquiry, final.result.effort.steps ?? 0);
    const checked = await withTailIndex(await checkedAnswer(final, chosen, inquiry), chosen, inquiry);
    if (done < 1) advance(1);
    return explained(checked, chosen.traits);
  };

  for (let chosen; (chosen = queue.shift());) {
    if (answers.has(chosen.name)) continue;
    try {
      const outcome: Outcome<K> =
        chosen.failing === "replaced"
          ? await answerByDefault(chosen, inquiry, run)
          : { name: chosen.name, answer: await run(chosen) };
      answers.set(outcome.name, outcome.answer);
      changes ??= outcome.changes;
    } catch (error) {
      if (!(error instanceof BeyondLimit && chosen.failing === "left out")) throw error;
    }
  }
  const results = Array.from(answers.values(), ({ result }) => result);
  notices.push(...startInTarget(results));
  // A passage may well be meant to end before any growth matters.
  if (question.kind !== "passage" && results.length > 0)
    notices.push(...(await unstableRate(inquiry, results)));
  return gathered();
}

async function checkedAnswer<K extends QuestionKind>(
  found: Answer<K>,
  { traits, question: { tolerance } }: Chosen<K>,
  inquiry: Inquiry,
): Promise<Answer<K>> {
  const { step, host } = inquiry;
  const claims = traits.claims?.(step);
  if (!claims) return found;
  const claimed = { hasDistribution: claims === "distribution", tolerance };
  return finished(secondChecked(found, step, claimed, host.kernels), inquiry);
}
