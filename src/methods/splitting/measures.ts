/** The numbers by which one learner counts as further on than another. */
import { add, binary, div, mul, neg, scalar, sub } from "../../formula/build.ts";
import { type Expr, topological } from "../../formula/graph.ts";
import { dependents, replaced, substitute } from "../../formula/rewrite.ts";
import { type Step, variablesOf } from "../../model/step.ts";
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

/**
 * A staircase tells no learner on a stair from another, so `round` and `floor` give way to their arguments. One that is set
 * against its own argument, as in `mod`, makes a sawtooth, and stays.
 */
function withoutStairs(condition: Expr, step: Step): Expr {
  const varying = dependents([condition], variablesOf(step));
  const isStair = ({ op }: Expr) => op === "round" || op === "floor";
  const isSmooth = new Map<Expr, boolean>();
  for (const node of topological([condition])) {
    const args = node.args.filter((arg) => varying.has(arg));
    isSmooth.set(node, !isStair(node) && (args.length === 0 || args.some((arg) => isSmooth.get(arg))));
  }
  const stairs = new Set<Expr>();
  const reached = new Set([condition]);
  for (const node of reached) {
    if (isStair(node)) stairs.add(node);
    else if (varying.has(node) && (!isSmooth.get(node) || node.op === "or" || node.op === "and"))
      for (const arg of node.args) reached.add(arg);
  }
  return replaced([condition], (node, [x]) => (stairs.has(node) ? x : undefined))[0];
}

function measuresAtRest(step: Step): Expr[] {
  const { progress, targets } = step;
  if (progress) return [progress];
  const measures = targets.flatMap(({ value }) => margins(withoutStairs(value, step)));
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
