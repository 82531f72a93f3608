/** With many weights, what a person wants of a state is its cost. Each method adds it where that takes little work. */
import { degreeIn, workOf } from "../formula/measure.ts";
import type { Formulas } from "../kernel/backend.ts";
import type { Answer, QuestionKind } from "../methods/method.ts";
import { ModelError } from "../model/error.ts";
import { type Lowering, ruleWith, stepOf } from "../model/lower/lower.ts";
import { type Step, weightLabels } from "../model/step.ts";
import { ALLOWANCE } from "../numerics/costs.ts";
import { inputsOf } from "../quadrature/transition.ts";
import { FEW_WEIGHTS, quantilesOf, type State } from "../result/types.ts";
import type { Chosen } from "./choose.ts";
import { statesOf } from "./comparison.ts";
import type { Inquiry } from "./inquiry.ts";
import { type Listener, solve, withMeansChecked } from "./solve.ts";

const COST = "cost";

/** A cost that is past a limit, as with very much data, must not lose the user an answer that did not need it. */
export function loweredWithCost({ model, options, step }: Inquiry, more: Lowering = {}): Step | undefined {
  try {
    // The rule itself has been checked.
    return step.loss && stepOf(ruleWith(model, options), { ...options, expect: [COST], ...more });
  } catch (error) {
    if (error instanceof ModelError) return undefined;
    throw error;
  }
}

/** Under the finest rule for the mean over the data, and under a coarser one if that is not exact. */
function stepsWithCost(inquiry: Inquiry): Step[] | undefined {
  const fine = loweredWithCost(inquiry);
  const steps = fine?.approximateMeans ? [fine, loweredWithCost(inquiry, { coarseMeans: true })] : [fine];
  return steps.every((step) => step !== undefined) ? steps : undefined;
}

const costOf = (step: Step): Formulas => ({
  inputs: inputsOf(step),
  outputs: [step.expectations[0].value],
  parameters: step.parameters,
});

/** The inquiry with the cost as one more expectation, if the method can take that on. */
function expectingCost<K extends QuestionKind>(
  { method, question }: Chosen<K>,
  highestDegree: number,
  inquiry: Inquiry,
): Inquiry | undefined {
  const asked = inquiry.options.expect ?? [];
  if (asked.includes(COST)) return inquiry;
  const expect = [...asked, COST];
  const step = loweredWithCost(inquiry, { expect });
  if (!step || step.approximateMeans !== inquiry.step.approximateMeans) return undefined;
  const cost = step.expectations[asked.length].value;
  if (highestDegree < Infinity && degreeIn(cost, inputsOf(step)) > highestDegree) return undefined;
  const [without, withIt] = [inquiry.step, step].map((each) => method.plan(each, question));
  if ("refusal" in without || "refusal" in withIt) return undefined;
  const added = Math.max(withIt.work - without.work, question.at.length * workOf([cost]));
  return added <= Math.max(ALLOWANCE.cost.unsampled, without.work)
    ? { ...inquiry, step, options: { ...inquiry.options, expect } }
    : undefined;
}

function withCostMoved<K extends QuestionKind>(answer: Answer<K>, isAsked: boolean): Answer<K> {
  const moved = <S extends State>(state: S): S => {
    const { [COST]: mean, ...others } = state.expect;
    return {
      ...state,
      expect: isAsked ? state.expect : others,
      cost: { mean, quantiles: quantilesOf(() => null) },
    };
  };
  const { result } = answer;
  if ("snapshots" in result)
    return { ...answer, result: { ...result, snapshots: result.snapshots.map(moved) } };
  return "exists" in result ? { ...answer, result: { ...result, ...moved(result) } } : answer;
}

export async function solveWithCost<K extends QuestionKind>(
  chosen: Chosen<K>,
  inquiry: Inquiry,
  listen: Listener<K>,
): Promise<Answer<K>> {
  const { traits, question } = chosen;
  if (question.kind === "passage" || weightLabels(inquiry.step).length <= FEW_WEIGHTS)
    return solve(chosen, inquiry, listen);
  if (traits.cost === "sampled") {
    const steps = stepsWithCost(inquiry);
    const answer = await solve(
      { ...chosen, question: { ...question, cost: steps?.map(costOf) } },
      inquiry,
      listen,
    );
    const isRough = steps?.[0].approximateMeans && statesOf(answer.result).some(({ cost }) => cost);
    return isRough ? withMeansChecked(answer, steps, inquiry) : answer;
  }
  const wider = expectingCost(chosen, traits.cost.degree, inquiry);
  if (!wider) return solve(chosen, inquiry, listen);
  const moved = (answer: Answer<K>) => withCostMoved(answer, wider === inquiry);
  return moved(
    await solve(chosen, wider, ({ answer, ...rest }) => listen({ ...rest, answer: answer && moved(answer) })),
  );
}
