/** A question put to its methods, one after another, and their answers gathered into a result. */
import { BeyondLimit } from "../methods/grid/scheme.ts";
import type { Answer, Question, QuestionKind } from "../methods/method.ts";
import { ModelError } from "../model/error.ts";
import type { EquilibriumResult, EvolveResult, MethodName, PassageResult } from "../result/types.ts";
import { choose, type Chosen } from "./choose.ts";
import { compare } from "./comparison.ts";
import { solveWithCost } from "./cost.ts";
import { checkRate, headerOf, type Inquiry, misfit, questionOf, settingsOf } from "./inquiry.ts";
import { landscapeOf } from "./landscape.ts";
import { timeScaleOf } from "./time-scale.ts";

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
  const gathered = () => {
    const results = Object.fromEntries([...answers].map(([name, { result }]) => [name, result]));
    const comparison = compare(results);
    const warnings = [...answers].flatMap(([method, one]) =>
      one.warnings.map(({ code, message }) => ({ code, method, message })),
    );
    return {
      ...headerOf(question.kind, inquiry),
      settings: settingsOf(inquiry, question, [
        ...new Set([...answers.keys(), ...queue.map(({ name }) => name)]),
      ]),
      results,
      ...(comparison && { comparison }),
      warnings,
    } as unknown as Results[K];
  };

  async function run(chosen: Chosen<K>): Promise<void> {
    let done = 0;
    const advance = (to: number) => {
      done = Math.min(1, Math.max(done, to));
      inquiry.options.onProgress?.({ question: question.kind, method: chosen.name, done });
    };
    advance(chosen.isSolved ? 1 : 0);
    const final = await solveWithCost(chosen, inquiry, (update) => {
      advance(update.done);
      if (!update.answer || !onResult) return;
      answers.set(chosen.name, update.answer);
      onResult(gathered());
    });
    // A passage may run for longer than any step that was asked for.
    checkRate(inquiry, final.result.effort.steps ?? 0);
    answers.set(chosen.name, final);
    if (done < 1) advance(1);
  }

  for (let chosen; (chosen = queue.shift());) {
    try {
      await run(chosen);
    } catch (error) {
      if (!(error instanceof BeyondLimit && chosen.standIns)) throw error;
      answers.delete(chosen.name);
      queue.unshift(...chosen.standIns);
    }
  }
  return gathered();
}
