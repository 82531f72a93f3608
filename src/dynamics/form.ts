/** What the form of a step's formulas tells, before any of them is evaluated. */
import { degreeIn } from "../formula/measure.ts";
import { dependsOn } from "../formula/rewrite.ts";
import { type Step, variablesOf } from "../model/step.ts";
import { isUnbounded } from "../quadrature/nodes.ts";

/** In the whole state. */
export const isAffine = (step: Step): boolean =>
  step.state.every(({ next }) => degreeIn(next, variablesOf(step)) <= 1);

/** Whether the step is affine in the weights and in all that sees them. Such a rule has one basin. */
export function isAffineInWeights({ state }: Step): boolean {
  const moving = state.filter(({ role }) => role === "weight" || role === "momentum");
  for (let i = 0; i < moving.length; i++)
    moving.push(
      ...state.filter((own) => !moving.includes(own) && dependsOn([own.next], [moving[i].variable])),
    );
  const variables = moving.map(({ variable }) => variable);
  return moving.every(({ next }) => degreeIn(next, variables) <= 1);
}

/** Whether the data has a power tail. Such noise crosses any barrier in one jump. */
export const hasHeavyNoise = ({ data }: Step): boolean =>
  data.draws.some(({ law }) => law.kind === "student");

/** Whether the data can make a step of any length, and so longer than any that a quadrature has. */
export function hasUnboundedSteps({ state, data: { draws } }: Step): boolean {
  const unbounded = draws.filter(({ law }) => isUnbounded([law])).map(({ variable }) => variable);
  return state.map(({ next }) => degreeIn(next, unbounded)).some((degree) => degree > 0 && degree < Infinity);
}
