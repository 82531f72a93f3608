/**
 * With several unbounded draws, most outcomes of a step lie in far tails. A passage that does not rest on those leaves them to
 * the roulette of `quadrature/roulette.ts`. What the nodes were worth on the last grid says how far that may go.
 */
import { sumOfErrors } from "../../../estimate/error-terms.ts";
import type { Quantities } from "../../../estimate/quantity.ts";
import type { Step } from "../../../model/step.ts";
import { isUnbounded, lawsOf } from "../../../quadrature/nodes.ts";
import type { Worth } from "../problem.ts";

/** The error that is aimed at, against the tolerance, and its standard deviations. */
const [SHARE, DEVIATIONS] = [1 / 12, 2];
/** The lines and their nodes each have a roulette. */
const ROULETTES = 2;
/** A roulette for lighter outcomes than the first saves too little, and one for heavier ones than the second no more. */
const LIGHTEST = [1e-8, 3e-5];

/** The weight below which outcomes take part, or 0. */
export function lightestAfter(step: Step, worth: Worth | undefined, tolerance: number): number {
  if (lawsOf(step.data.draws).filter((law) => isUnbounded([law])).length < 2) return 0;
  const lightest = ((SHARE * tolerance) / DEVIATIONS) ** 2 / (ROULETTES * (worth?.scatter ?? Infinity));
  return lightest >= LIGHTEST[0] ? Math.min(lightest, LIGHTEST[1]) : 0;
}

/** Adds the roulette's error to each quantity. What is certain stays so. */
export function addRouletteError(quantities: Quantities, lightest: number, scatter: number): void {
  const share = DEVIATIONS * Math.sqrt(ROULETTES * lightest * scatter);
  for (const [key, quantity] of quantities) {
    const { kind, value, errors } = quantity;
    const size = kind === "probability" ? Math.min(1, 10 * Math.abs(value * (1 - value))) : Math.abs(value);
    if (size < Infinity)
      quantities.set(key, { ...quantity, errors: sumOfErrors(errors, { quadrature: share * size }) });
  }
}
