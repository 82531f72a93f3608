/** The numbers by which one learner counts as further on than another. */
import { add, binary, div, mul, neg, scalar, sub } from "../../formula/build.ts";
import type { Expr } from "../../formula/graph.ts";
import { substitute } from "../../formula/rewrite.ts";
import type { Step } from "../../model/step.ts";
import { marginOf } from "../../quadrature/transition.ts";

/** Each measure costs a sort of the ensemble, and needs walkers of its own. */
const MOST_MEASURES = 6;

/** One for each way of meeting a condition, so that a near but steep way does not hide a far and easy one. */
function margins(condition: Expr): Expr[] {
  if (condition.op === "or") return condition.args.flatMap(margins);
  if (condition.op === "lt" || condition.op === "le") {
    const [small, large] = condition.args;
    if (large.op === "abs") return [large.args[0], neg(large.args[0])].map((side) => sub(side, small));
  }
  return [neg(marginOf(condition))];
}

function measuresAtRest({ progress, targets }: Step): Expr[] {
  if (progress) return [progress];
  const measures = targets.flatMap(({ value }) => margins(value));
  const rest = measures.splice(MOST_MEASURES - 1);
  return rest.length > 0 ? [...measures, rest.reduce((a, b) => binary("max", a, b))] : measures;
}

/** With momentum u, the weights would coast on by this times u: μβ / (1 − β). */
export function reachOf({ rate, momentum: beta }: Step): Expr | undefined {
  return beta && div(mul(rate, beta), sub(scalar(1), beta));
}

/** Each grows on the way to a target. With momentum it is taken where the weights would coast to. */
export function measuresOf(step: Step): Expr[] {
  const [{ state }, reach] = [step, reachOf(step)];
  if (!reach) return measuresAtRest(step);
  const coasted = state
    .filter(({ role }) => role === "momentum")
    .map(({ variable: u }, i) => [state[i].variable.name, add(state[i].variable, mul(reach, u))] as const);
  return substitute(measuresAtRest(step), new Map(coasted));
}
