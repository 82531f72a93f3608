/** The tail index belongs to the rule, so each method that answers for the rule itself is given the same one. */
import type { Untold } from "../dynamics/kesten-index.ts";
import { degreeIn } from "../formula/measure.ts";
import type { Answer, QuestionKind } from "../methods/method.ts";
import { type Step, variablesOf } from "../model/step.ts";
import type { Known } from "../result/types.ts";
import type { Chosen } from "./choose.ts";
import { budgetOf, type Inquiry } from "./inquiry.ts";
import { hasManyWeights } from "./many-weights.ts";
import { finished } from "./solve.ts";

/** A method's own index is kept if its error is within this share. */
const CLOSE = 0.02;

const indices = new WeakMap<Step, Known | Untold>();

export async function withTailIndex<K extends QuestionKind>(
  answer: Answer<K>,
  { traits }: Chosen<K>,
  inquiry: Inquiry,
): Promise<Answer<K>> {
  const { result } = answer;
  const { step, host, options } = inquiry;
  if (!("exists" in result) || !result.exists || result.isPoint || traits.distributions === "approximate")
    return answer;
  if (Object.values(result.variance).every((variance) => variance?.value === 0)) return answer;
  const own = result.tailIndex;
  if ((own && own.error <= CLOSE * own.value) || hasManyWeights(step)) return answer;
  const degrees = step.state.slice(0, step.H.length).map(({ next }) => degreeIn(next, variablesOf(step)));
  if (degrees.some((degree) => degree > 1 && degree < Infinity) && step.state.length === step.H.length)
    return answer;
  if (!indices.has(step)) {
    const { kestenIndex } = await import("../dynamics/kesten-index.ts");
    indices.set(step, await finished(kestenIndex(step, host.kernels, budgetOf(options)), inquiry));
  }
  const found = indices.get(step);
  if (found && "cause" in found) {
    const message = `Some steps multiply the weights by more than 1, so they may have a power tail that leaves high moments infinite. Its index is not given: ${found.cause}.`;
    return own ? answer : { ...answer, warnings: [...answer.warnings, { code: "no-tail-index", message }] };
  }
  return found && !(own && own.error <= found.error)
    ? { ...answer, result: { ...result, tailIndex: found } }
    : answer;
}
