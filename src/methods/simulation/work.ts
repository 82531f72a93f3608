/** Counted work, in nanoseconds of one core unless it says otherwise. */
import type { Step } from "../../model/step.ts";
import { sizeOf } from "../../formula/graph.ts";
import { workOf } from "../../formula/measure.ts";
import { brief } from "../../formula/wording.ts";
import type { Refusal } from "../method.ts";
import { total } from "../../numerics/arrays.ts";

/** The walker-steps that a passage or an equilibrium may spend, when `steps` does not bound it. */
export const WALKER_STEPS = 2e9;
/** Two lanes of f64, with a transcendental function now and then. */
export const OPERATION = 0.5;
const DRAW = 5;
const DAY = 86_400e9;
const MOST_DAYS = 100;

/** One step of one walker, judged without compiling it. */
export function stepWork(step: Step): number {
  const draws = total(step.draws.map(({ variable }) => sizeOf(variable.shape)));
  return OPERATION * workOf(step.state.map(({ next }) => next)) + DRAW * Math.max(1, draws);
}

/** Evaluating the expectations for one walker. */
export function expectationWork(step: Step): number {
  return OPERATION * workOf(step.expectations.map(({ value }) => value));
}

/** One step of one walker, with the test of the targets. */
export function passageWork(step: Step): number {
  return stepWork(step) + OPERATION * workOf(step.targets.map(({ value }) => value));
}

/** Work that is certain to be spent is refused if nobody would wait for it. */
export function planFor(work: number): Refusal | { work: number } {
  if (work <= MOST_DAYS * DAY) return { work };
  const days = brief(Number((work / DAY).toPrecision(1)));
  return {
    refusal: `This simulation would take about ${days} days of one core, and the limit is ${MOST_DAYS}. Use fewer walkers or steps.`,
  };
}
