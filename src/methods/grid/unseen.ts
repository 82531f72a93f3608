/** Errors that every level may have alike, so that their differences do not show them. */
import { type ErrorTerms, ROUNDING, scaledErrors, sumOfErrors } from "../../estimate/error-terms.ts";
import type { Quantities, Quantity } from "../../estimate/quantity.ts";
import { isProduct, lawsOf, quadratureSize } from "../../quadrature/nodes.ts";
import type { QuestionKind } from "../method.ts";
import { effectOfBumps } from "./mesh/mesh.ts";
import type { Problem, Setting } from "./problem.ts";

/**
 * Where the weights lie far from 0, each landing point is rounded by a share of the step, and a bump between the nodes has an
 * effect of its own. And an event that no point of a sampled quadrature brings about may be as likely as one of those points.
 * Beside a pole, no grid bounds a moment.
 */
export function withUnseen<K extends QuestionKind>(
  quantities: Quantities,
  { step, scheme, question: { tolerance } }: Problem<K>,
  { mesh, space, refinement }: Pick<Setting, "mesh" | "space" | "refinement">,
): Quantities {
  const rounding = Math.max(...mesh.map((axis) => (axis.lattice ? 0 : axis.granularity)));
  const discretisation = effectOfBumps(mesh, space);
  const laws = lawsOf(step.data.draws);
  const isSampled = !isProduct(laws, refinement) && !scheme.hasEveryMove(step, refinement);
  const hasPole = mesh.some(({ bumps }) => bumps?.some(({ isPole }) => isPole));
  if (rounding + discretisation < ROUNDING && !isSampled && !hasPole) return quantities;
  const widened = (quantity: Quantity): Quantity => {
    const { value, errors, unresolved = {}, isEvent, isExact, kind, group } = quantity;
    const isMoment = (kind === "real" || kind === "size") && !group && !isExact;
    const size = sensitivityOf(quantity, tolerance);
    const times = (shares: ErrorTerms) =>
      size && size < Infinity ? scaledErrors(shares, Math.abs(size)) : {};
    const isUnmet = isSampled && isEvent && !isExact && Math.min(value, 1 - value) < ROUNDING;
    const quadrature = isUnmet ? 1 / quadratureSize(laws, refinement) : 0;
    return {
      ...quantity,
      errors: sumOfErrors(errors, times({ rounding }), hasPole && isMoment ? { truncation: Infinity } : {}),
      unresolved: sumOfErrors(unresolved, times({ discretisation }), { quadrature }),
    };
  };
  return new Map(Array.from(quantities, ([key, quantity]) => [key, widened(quantity)]));
}

/** A change in a step changes an answer by about as large a share, and a rare one by the root of its logarithm times more. */
function sensitivityOf({ kind, value, goal }: Quantity, tolerance: number): number {
  if (kind === "real") return goal / tolerance;
  return kind === "size" ? 2 * value : value * Math.sqrt(1 + Math.abs(Math.log(value)));
}
