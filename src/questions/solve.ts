/** Runs one method on one question, or one piece of work, to its end. */
import { change } from "../estimate/convergence.ts";
import { missedByQuadrature } from "../estimate/step-check.ts";
import type { Answer, QuestionKind, Update } from "../methods/method.ts";
import { lower } from "../model/lower/lower.ts";
import { isRecord } from "../model/record.ts";
import { SLICE } from "../numerics/costs.ts";
import type { Work } from "../numerics/work.ts";
import type { Estimate } from "../result/types.ts";
import type { Chosen } from "./choose.ts";
import type { Inquiry } from "./inquiry.ts";
import { drawsSamples } from "./methods.ts";

/** The method waits for it, and is given up if it throws. */
export type Listener<K extends QuestionKind> = (update: Update<K>) => void | Promise<void>;

/** Runs `work` to its end, with pauses in which it can be cancelled. */
export async function finished<Result>(work: Work<Result>, { host }: Inquiry): Promise<Result> {
  let spent = 0;
  for (let next = work.next(); ; next = work.next()) {
    if (next.done) return next.value;
    spent += next.value;
    if (spent < SLICE.progress) continue;
    spent = 0;
    await host.pause();
  }
}

async function finalAnswer<K extends QuestionKind>(
  { name, method, question }: Pick<Chosen<K>, "name" | "method" | "question">,
  { step, host }: Pick<Inquiry, "step" | "host">,
  listen?: Listener<K>,
): Promise<Answer<K>> {
  let last: Answer<K> | undefined;
  for await (const update of method.solve(step, question, host)) {
    last = update.answer ?? last;
    await listen?.(update);
    await host.pause();
  }
  if (!last) throw new Error(`The method ${name} ended without an answer.`);
  return last;
}

/** A method that takes means over the data has them checked against a sample of single steps. */
export async function solve<K extends QuestionKind>(
  chosen: Chosen<K>,
  inquiry: Inquiry,
  listen: Listener<K>,
): Promise<Answer<K>> {
  const answer = await withErrorOfMeans(chosen, inquiry, listen);
  if (drawsSamples(chosen.traits)) return answer;
  const missed = missedByQuadrature(inquiry.step, answer.result, inquiry.host.kernels);
  if (!missed) return answer;
  return { ...answer, result: withChange(answer.result, undefined), warnings: [...answer.warnings, missed] };
}

/**
 * Where a mean over all the data is only approximate, no method can see the error that this makes. So it is run
 * again under a coarser rule, and twice the change is added to each error.
 */
async function withErrorOfMeans<K extends QuestionKind>(
  chosen: Chosen<K>,
  inquiry: Inquiry,
  listen: Listener<K>,
): Promise<Answer<K>> {
  if (!inquiry.step.approximateMeans) return finalAnswer(chosen, inquiry, listen);
  const question = { ...chosen.question, budget: chosen.question.budget / 2 };
  const fine = await finalAnswer({ ...chosen, question }, inquiry, (update) =>
    listen({ ...update, done: update.done / 2 }),
  );
  const coarse = await finalAnswer(
    { ...chosen, question: { ...question, paths: 0 } },
    { step: lower(inquiry.model, { ...inquiry.options, coarseMeans: true }), host: inquiry.host },
    ({ done }) => listen({ done: (1 + done) / 2 }),
  );
  return { ...fine, result: withChange(fine.result, coarse.result) };
}

function isEstimate(node: unknown): node is Estimate {
  return isRecord(node) && typeof node.value === "number" && typeof node.error === "number";
}

function withChange<T>(fine: T, coarse: unknown): T {
  if (isEstimate(fine)) {
    const difference = isEstimate(coarse) ? change(coarse.value, fine.value) : Infinity;
    return { ...fine, error: fine.error + 2 * difference };
  }
  const other = (key: string | number): unknown => Reflect.get(Object(coarse), key);
  if (Array.isArray(fine)) return fine.map((item, i) => withChange(item, other(i))) as T;
  if (!isRecord(fine)) return fine;
  return Object.fromEntries(
    Object.entries(fine).map(([key, item]) => [key, withChange(item, other(key))]),
  ) as T;
}
