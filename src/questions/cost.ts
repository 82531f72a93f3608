/**
 * With many weights, what a person wants of a state is its cost; and with test rows, the learning curves of both costs. Each
 * method adds them where that takes little work.
 */
import { degreeIn, workOf } from "../formula/measure.ts";
import type { Formulas } from "../kernel/backend.ts";
import { formulaWork } from "../kernel/work.ts";
import type { Answer, Question, QuestionKind } from "../methods/method.ts";
import { ModelError } from "../model/error.ts";
import { type Lowering, ruleWith, stepOf } from "../model/lower/lower.ts";
import { type Step, weightLabels } from "../model/step.ts";
import { ALLOWANCE } from "../numerics/costs.ts";
import { inputsOf } from "../quadrature/transition.ts";
import { FEW_WEIGHTS, quantilesOf, type State } from "../result/types.ts";
import type { Chosen } from "./choose.ts";
import { statesOf, withStates } from "./comparison.ts";
import type { Inquiry } from "./inquiry.ts";
import { type Listener, solve, withMeansChecked } from "./solve.ts";

const [COST, TEST_COST] = ["cost", "test(cost)"];
/** In nanoseconds: a cost that takes longer, for one walker at one step, is a sum over thousands of rows. */
const DEAR = 1e5;

/** A cost that is past a limit, as with very much data, must not lose the user an answer that did not need it. */
export function loweredWithCost(
  { model, options, step }: Pick<Inquiry, "model" | "options" | "step">,
  more: Lowering = {},
): Step | undefined {
  try {
    // The rule itself has been checked.
    return step.loss && stepOf(ruleWith(model, options), { ...options, expect: [COST], ...more });
  } catch (error) {
    if (error instanceof ModelError) return undefined;
    throw error;
  }
}

/** Under the finest rule for the mean over the data, and under a coarser one if that is not exact. */
function stepsWithCost(inquiry: Inquiry, formula: string): Step[] | undefined {
  const fine = loweredWithCost(inquiry, { expect: [formula] });
  const steps = fine?.approximateMeans
    ? [fine, loweredWithCost(inquiry, { expect: [formula], coarseMeans: true })]
    : [fine];
  return steps.every((step) => step !== undefined) ? steps : undefined;
}

const costOf = (step: Step): Formulas => ({
  inputs: inputsOf(step),
  outputs: [step.expectations[0].value],
  parameters: step.parameters,
});

/** The inquiry with the `costs` as further expectations, if the method can take them on. */
function expectingCost<K extends QuestionKind>(
  { method, question }: Chosen<K>,
  highestDegree: number,
  costs: readonly string[],
  inquiry: Inquiry,
): Inquiry | undefined {
  const asked = inquiry.options.expect ?? [];
  const expect = [...new Set([...asked, ...costs])];
  if (expect.length === asked.length) return inquiry;
  const step = loweredWithCost(inquiry, { expect });
  if (!step || step.approximateMeans !== inquiry.step.approximateMeans) return undefined;
  const formulas = step.expectations.slice(asked.length).map(({ value }) => value);
  if (highestDegree < Infinity && formulas.some((cost) => degreeIn(cost, inputsOf(step)) > highestDegree))
    return undefined;
  const [without, withIt] = [inquiry.step, step].map((each) => method.plan(each, question));
  if ("refusal" in without || "refusal" in withIt) return undefined;
  const added = Math.max(withIt.work - without.work, question.at.length * workOf(formulas));
  return added <= Math.max(ALLOWANCE.cost.unsampled, without.work)
    ? { ...inquiry, step, options: { ...inquiry.options, expect } }
    : undefined;
}

function withCostMoved<K extends QuestionKind>(
  answer: Answer<K>,
  costs: readonly string[],
  asked: readonly string[],
): Answer<K> {
  const moved = <S extends State>({ expect, ...state }: S) =>
    ({
      ...state,
      expect: Object.fromEntries(asked.map((formula) => [formula, expect[formula]])),
      cost: {
        mean: expect[COST],
        quantiles: quantilesOf(() => null),
        ...(costs.includes(TEST_COST) && { test: expect[TEST_COST] }),
      },
    }) as S;
  return { ...answer, result: withStates(answer.result, moved) };
}

/** With `formula` as the cost of some of the walkers. */
async function solveSampling<K extends QuestionKind>(
  chosen: Chosen<K>,
  formula: string,
  inquiry: Inquiry,
  listen: Listener<K>,
): Promise<Answer<K>> {
  const steps = stepsWithCost(inquiry, formula);
  const answer = await solve(
    { ...chosen, question: { ...chosen.question, cost: steps?.map(costOf) } },
    inquiry,
    listen,
  );
  const isRough = steps?.[0].approximateMeans && statesOf(answer.result).some(({ cost }) => cost);
  if (!isRough) return answer;
  const named = steps.map((step) => ({ ...step, expectations: [{ ...step.expectations[0], name: COST }] }));
  return withMeansChecked(answer, named, inquiry);
}

/** The walkers that were costed run again, for their cost over the test rows. */
async function withTestCost<K extends QuestionKind>(
  answer: Answer<K>,
  chosen: Chosen<K>,
  inquiry: Inquiry,
): Promise<Answer<K>> {
  const walkers = answer.result.effort.costWalkers;
  if (!walkers) return answer;
  const again = { ...chosen, question: { ...chosen.question, walkers, paths: 0, isWatched: false } };
  const plain = { ...inquiry, step: { ...inquiry.step, expectations: [], approximateMeans: false } };
  const tested = statesOf((await solveSampling(again, TEST_COST, plain, () => {})).result);
  const result = withStates(answer.result, (state, k) =>
    state.cost ? { ...state, cost: { ...state.cost, test: tested[k].cost?.mean ?? null } } : state,
  );
  return { ...answer, result };
}

/** Whether `cost` is among the expectations, and is a sum over so many rows that it cannot be taken for every walker. */
function asksDearCost(question: Question, { step, record }: Inquiry): boolean {
  const cost = step.expectations.find(({ name }) => name === COST);
  if (!cost || !record.table || step.approximateMeans || question.kind !== "evolve") return false;
  return formulaWork([cost.value]) > DEAR;
}

/** The expectation `cost` is taken over all the rows, but for the first walkers only. Its error is that of their sample. */
async function solveForDearCost<K extends QuestionKind>(
  chosen: Chosen<K>,
  inquiry: Inquiry,
  listen: Listener<K>,
  keepsCost: boolean,
): Promise<Answer<K>> {
  const { expectations } = inquiry.step;
  const filled = <S extends State>({ cost, ...state }: S) => {
    const expect = expectations.map(({ name }) => [
      name,
      name === COST ? (cost?.mean ?? null) : state.expect[name],
    ]);
    return { ...state, expect: Object.fromEntries(expect), ...(keepsCost && { cost }) } as S;
  };
  const restored = (answer: Answer<K>) => ({ ...answer, result: withStates(answer.result, filled) });
  const step = { ...inquiry.step, expectations: expectations.filter(({ name }) => name !== COST) };
  return restored(
    await solveSampling(chosen, COST, { ...inquiry, step }, ({ answer, ...rest }) =>
      listen({ ...rest, answer: answer && restored(answer) }),
    ),
  );
}

export async function solveWithCost<K extends QuestionKind>(
  chosen: Chosen<K>,
  inquiry: Inquiry,
  listen: Listener<K>,
): Promise<Answer<K>> {
  const { traits, question } = chosen;
  const isTested = question.kind === "evolve" && inquiry.record.table?.test !== undefined;
  const addsCost =
    question.kind !== "passage" && (weightLabels(inquiry.step).length > FEW_WEIGHTS || isTested);
  if (traits.cost === "sampled" && asksDearCost(question, inquiry)) {
    const needing = { ...chosen, question: { ...question, needsCost: true } };
    const answer = await solveForDearCost(needing, inquiry, listen, addsCost);
    return isTested ? withTestCost(answer, needing, inquiry) : answer;
  }
  if (!addsCost) return solve(chosen, inquiry, listen);
  if (traits.cost === "sampled") {
    const answer = await solveSampling(chosen, COST, inquiry, listen);
    return isTested ? withTestCost(answer, chosen, inquiry) : answer;
  }
  const costs = isTested ? [COST, TEST_COST] : [COST];
  const wider = expectingCost(chosen, traits.cost.degree, costs, inquiry);
  if (!wider) return solve(chosen, inquiry, listen);
  const moved = (answer: Answer<K>) => withCostMoved(answer, costs, inquiry.options.expect ?? []);
  return moved(
    await solve(chosen, wider, ({ answer, ...rest }) => listen({ ...rest, answer: answer && moved(answer) })),
  );
}
