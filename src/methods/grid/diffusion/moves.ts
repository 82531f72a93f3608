/** Each state variable's move in one step, over as few draws as its mean and covariance need. */
import { elements, mul, sub } from "../../../formula/build.ts";
import type { Step } from "../../../model/step.ts";
import { overFewestDraws, type Sources } from "../../../quadrature/sources.ts";

/** A wall reflects the diffusion, so clipping is no part of a move. */
export function movesOf(step: Step): Sources {
  const { state, rate, H } = step;
  const momenta = state.filter(({ role }) => role === "momentum");
  const moves = state.flatMap(({ variable, next, role }, i) =>
    elements(role === "weight" ? mul(rate, momenta.at(i)?.next ?? H[i]) : sub(next, variable)),
  );
  return overFewestDraws(moves, step);
}
