/** `evolve` and `equilibrium` both say where the weights are, at several times or at one. */
import type { EquilibriumResult, EvolveResult, MethodName } from "../../index.ts";
import { answersOf, spreadOver } from "../../result/parts.ts";
import { formatCount } from "../../result/text/format.ts";
import type { State } from "../../result/types.ts";

export type StateResult = EvolveResult | EquilibriumResult;

/** Each method's state at one time. */
export interface Moment {
  /** Absent at equilibrium. */
  when?: string;
  states: { method: MethodName; state: State }[];
}

/** With more weights than this, figures show the first few. */
export const MOST_WEIGHTS = 3;

/** At most `count` times. The start, which is mostly a single point, is the first to be left out. */
export function momentsOf(part: StateResult, count: number): Moment[] {
  if (part.command === "equilibrium") {
    return [{ states: answersOf(part).map(({ method, answer }) => ({ method, state: answer })) }];
  }
  const answers = answersOf(part);
  const steps = answers.at(0)?.answer.snapshots.map(({ step }) => step) ?? [];
  return spreadOver(steps.length > count ? steps.filter((step) => step > 0) : steps, count).map((step) => ({
    when: `n = ${formatCount(step)}`,
    states: answers.flatMap(({ method, answer }) =>
      answer.snapshots.filter((state) => state.step === step).map((state) => ({ method, state })),
    ),
  }));
}

export function statesIn(moments: Moment[]): State[] {
  return moments.flatMap(({ states }) => states.map(({ state }) => state));
}

/** For a caption. */
export function whichWeights(weights: string[]): string {
  return weights.length > MOST_WEIGHTS
    ? ` The first ${MOST_WEIGHTS} of ${formatCount(weights.length)} weights are shown.`
    : "";
}
