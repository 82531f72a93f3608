/** Runs one method on one question, or one piece of work, to its end. */
import { change } from "../estimate/convergence.ts";
import { missedByMeans } from "../estimate/mean-check.ts";
import { missedByQuadrature } from "../estimate/step-check.ts";
import { quoted } from "../formula/wording.ts";
import type { Answer, QuestionKind, Update } from "../methods/method.ts";
import { lower } from "../model/lower/lower.ts";
import { isRecord } from "../model/record.ts";
import type { Step } from "../model/step.ts";
import { SLICE } from "../numerics/costs.ts";
import type { Work } from "../numerics/work.ts";
import type { Estimate, Known, Notice, State } from "../result/types.ts";
import type { Chosen } from "./choose.ts";
import { statesOf } from "./comparison.ts";
import type { Inquiry } from "./inquiry.ts";
import { drawsSamples } from "./methods.ts";

/** An error that is widened by less than this share of the value needs no warning. */
const NOTABLE = 1e-4;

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
  const missed = missedByQuadrature(inquiry.step, answer.result, inquiry.host.kernels, {
    needsDistribution: chosen.traits.distributions === "true",
  });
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
  const step = lower(inquiry.model, { ...inquiry.options, coarseMeans: true });
  const coarse = await finalAnswer(
    { ...chosen, question: { ...question, paths: 0 } },
    { step, host: inquiry.host },
    ({ done }) => listen({ done: (1 + done) / 2 }),
  );
  const answer = { ...fine, result: withChange(fine.result, coarse.result) };
  return withMeansChecked(answer, [inquiry.step, step], inquiry);
}

/**
 * Widens the errors by what both rules miss. `steps` are lowered under the fine rule and the coarse one. A target matters to
 * a passage alone, and no change of its time can be told from that of the mean.
 */
export async function withMeansChecked<K extends QuestionKind>(
  answer: Answer<K>,
  [fine, coarse]: readonly Step[],
  inquiry: Inquiry,
): Promise<Answer<K>> {
  const { result, warnings } = answer;
  const isPassage = "arrives" in result;
  const asked = isPassage ? { ...fine, expectations: [] } : { ...fine, targets: [] };
  const missed = await finished(
    missedByMeans(asked, coarse, statesOf(result), inquiry.host.kernels),
    inquiry,
  );
  if (missed.isInTarget) {
    const notice = missedFeature("a target", "No estimate of the passage has a bound.");
    return { ...answer, result: withChange(result, undefined), warnings: [...warnings, notice] };
  }
  const widened = new Set<string>();
  const checked = (name: string, known: Known): Known => {
    const k = asked.expectations.findIndex((own) => own.name === name);
    if (!known || k < 0) return known;
    const [off, { share, most }] = [missed.expectations[k], missed.scatters[k]];
    const isNotable = off > known.error + NOTABLE * Math.abs(known.value);
    if (isNotable) widened.add(name);
    const least = 2 * Math.min(share * Math.abs(known.value) || 0, most);
    return {
      ...known,
      error: isNotable && missed.isRough ? Infinity : Math.max(known.error + 2 * off, least),
    };
  };
  const all = <Some extends Record<string, Known>>(some: Some, name?: string) =>
    Object.fromEntries(
      Object.entries(some).map(([key, known]) => [key, checked(name ?? key, known)]),
    ) as Some;
  const ofState = <S extends State>({ cost, ...state }: S) => ({
    ...state,
    expect: all(state.expect),
    ...(cost && { cost: { mean: checked("cost", cost.mean), quantiles: all(cost.quantiles, "cost") } }),
  });
  const parts =
    "snapshots" in result
      ? { snapshots: result.snapshots.map(ofState) }
      : "exists" in result && ofState(result);
  const outcome = missed.isRough ? "It has no bound." : "Its error has been widened to hold that.";
  const notices = [...widened].map((name) => missedFeature(quoted(name), outcome));
  return { ...answer, result: { ...result, ...parts }, warnings: [...warnings, ...notices] };
}

const missedFeature = (subject: string, outcome: string): Notice => ({
  code: "not-converged",
  message: `The mean over the data in ${subject} misses a rare or narrow feature that moves with the weights, or lies across several draws. ${outcome} Widen the feature, or write the mean over it in closed form.`,
});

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
