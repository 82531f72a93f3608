/**
 * With several unbounded draws, most outcomes of a step lie in far tails. A passage that does not rest on those leaves them to
 * the roulette of `quadrature/roulette.ts`. A node whose step has the effect e on the answer, and whose outcomes take part below the
 * weight θ, adds at most θ e² to the answer's relative variance. The effects on the last grid say how far each node may go.
 */
import { coordinatesOf, interpolated, type Space } from "../../../chain/space.ts";
import { sumOfErrors } from "../../../estimate/error-terms.ts";
import type { Quantities } from "../../../estimate/quantity.ts";
import type { Step } from "../../../model/step.ts";
import { dot, scaled, total } from "../../../numerics/arrays.ts";
import { isContinuous } from "../../../numerics/cubature.ts";
import { isUnbounded, lawsOf } from "../../../quadrature/nodes.ts";
import type { Question } from "../../method.ts";

/** The error that is aimed at, against the tolerance, and its standard deviations. */
const [SHARE, DEVIATIONS] = [1 / 12, 2];
/** The lines and their nodes each have a roulette. */
const ROULETTES = 2;
/** A roulette for heavier outcomes than this saves no more. */
const HEAVIEST = 3e-3;
/** Of continuous draws. Fewer make rules of about a hundred outcomes. */
const FEWEST_SCOUTED = 3;
/** A level is solved again if its roulette errs so many times more than was aimed at. */
const MOST_EXCESS = 3;

/** The `effects` of a `Worth`, and the nodes that they belong to. */
export interface Effects {
  readonly space: Space;
  readonly values: Float64Array;
}

export const mayThin = (step: Step): boolean =>
  lawsOf(step.data.draws).filter((law) => isUnbounded([law])).length >= 2;

/** Whether the first grid's rules are so large that a coarser grid should find the effects for it. An early step may rule out any roulette. */
export function paysToScout(step: Step, { kind, at }: Question): boolean {
  const continuous = lawsOf(step.data.draws).filter(isContinuous).length;
  return kind === "passage" && at.length === 0 && mayThin(step) && continuous >= FEWEST_SCOUTED;
}

/**
 * For each node, the weight below which its outcomes take part. The outcomes that are left fall only as a power of ln θ, so it
 * pays to give all nodes the same share of the variance, as far as they can use it.
 */
export function lightestOn(space: Space, earlier: Effects, tolerance: number): Float64Array {
  const carried = interpolated(earlier.space, earlier.values, coordinatesOf(space));
  const squares = scaled(carried, total(earlier.values) / total(carried) || 0).map((effect) => effect ** 2);
  let [left, count] = [((SHARE * tolerance) / DEVIATIONS) ** 2 / ROULETTES, squares.length];
  for (const square of squares.toSorted()) {
    if (count === 1 || HEAVIEST * square * count > left) break;
    left -= HEAVIEST * square;
    count--;
  }
  return squares.map((square) => Math.min(left / count / square, HEAVIEST));
}

/** Adds the roulette's error to each quantity, unless that is far more than was aimed at. What is certain stays so. */
export function acceptsRoulette(
  quantities: Quantities,
  lightest: Float64Array,
  effects: Float64Array | undefined,
  tolerance: number,
): boolean {
  const squares = effects?.map((effect) => effect ** 2);
  const share = squares ? DEVIATIONS * Math.sqrt(ROULETTES * dot(lightest, squares)) : Infinity;
  if (!(share <= MOST_EXCESS * SHARE * tolerance)) return false;
  for (const [key, quantity] of quantities) {
    const { kind, value, errors } = quantity;
    const size = kind === "probability" ? Math.min(1, 10 * Math.abs(value * (1 - value))) : Math.abs(value);
    if (size < Infinity)
      quantities.set(key, { ...quantity, errors: sumOfErrors(errors, { quadrature: share * size }) });
  }
  return true;
}
