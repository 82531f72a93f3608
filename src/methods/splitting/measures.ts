/** The numbers by which one learner counts as further on than another. */
import { binary, neg, sub } from "../../formula/build.ts";
import type { Expr } from "../../formula/graph.ts";
import type { Step } from "../../model/step.ts";
import { shortfall } from "../data/shortfall.ts";

/** Each measure costs a sort of the ensemble, and needs walkers of its own. */
const MOST_MEASURES = 6;

/** One for each way of meeting a condition, so that a near but steep way does not hide a far and easy one. */
function margins(condition: Expr): Expr[] {
  if (condition.op === "or") return condition.args.flatMap(margins);
  if (condition.op === "lt" || condition.op === "le") {
    const [small, large] = condition.args;
    if (large.op === "abs") return [large.args[0], neg(large.args[0])].map((side) => sub(side, small));
  }
  return [neg(shortfall(condition))];
}

/** Each grows on the way to a target. */
export function measuresOf({ progress, targets }: Step): Expr[] {
  if (progress) return [progress];
  const measures = targets.flatMap(({ value }) => margins(value));
  const rest = measures.splice(MOST_MEASURES - 1);
  return rest.length > 0 ? [...measures, rest.reduce((a, b) => binary("max", a, b))] : measures;
}
