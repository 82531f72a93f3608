/** The scalars of a step's state. */
import type { Step } from "../model/step.ts";
import { total } from "../numerics/arrays.ts";

/** They come first in the state, and results are keyed by them. */
export function weightLabels(step: Step): string[] {
  return step.state.flatMap(({ role, labels }) => (role === "weight" ? labels : []));
}

export function stateSize(step: Step): number {
  return total(step.state.map(({ labels }) => labels.length));
}
