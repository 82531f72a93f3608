/** The methods that follow a mean and a covariance, and when each of them fits. */
import { hasInfiniteVariance } from "../../dynamics/heavy-noise.ts";
import type { Expr } from "../../formula/graph.ts";
import { degreeIn } from "../../formula/measure.ts";
import { dependents } from "../../formula/rewrite.ts";
import { quoted } from "../../formula/wording.ts";
import { type Step, variablesOf } from "../../model/step.ts";
import type { Solvers } from "../method.ts";
import { covarianceSolvers, curvedIn } from "./solvers.ts";

/** Method `moments`: the exact mean and covariance of a rule that is affine in its state. */
export const moments: Solvers = covarianceSolvers("moments", notAffine, () => import("./moments.ts"));

function notAffine(step: Step): string | undefined {
  const variables = variablesOf(step);
  const curved = curvedIn(step);
  const approximate = step.signRule ? "" : "gaussian, ";
  if (curved)
    return `it needs a rule that is affine (linear) in the weights, and ${curved}. Use --method ${approximate}exact or simulation.`;
  const higher = step.expectations.find(({ value }) => degreeIn(value, variables) > 2);
  if (!higher) return undefined;
  return `it knows the mean and the covariance, which settle only polynomials up to the second degree, such as dot(w, w), and ${quoted(higher.name)} is not written as one. Use --method simulation or gaussian.`;
}

/** Method `gaussian`: the linear-noise approximation about true gradient descent, in discrete time. */
export const gaussian: Solvers = covarianceSolvers("gaussian", notSmooth, () => import("./gaussian.ts"));

/** At a kink the mean of the slope is still the slope of the mean. At a jump it is not. */
const JUMPS: ReadonlySet<Expr["op"]> = new Set(["sign", "round", "lt", "le", "argmax"]);

function notSmooth(step: Step): string | undefined {
  const instead = "Use --method exact or simulation.";
  if (step.signRule)
    return `it needs a smooth rule, and under the sign rule the weights jump along a lattice. ${instead}`;
  const variables = variablesOf(step);
  const index = step.state.findIndex(({ next }) =>
    [...dependents([next], variables)].some(({ op }) => JUMPS.has(op)),
  );
  if (index >= 0)
    return `it needs a smooth rule, and ${step.origin.formulas[index].subject} may jump as the weights move: it holds a sign or a comparison of them. ${instead}`;
  if (hasInfiniteVariance(step))
    return `it needs noise of finite variance, and a student distribution here has too few degrees of freedom for that. ${instead}`;
  return undefined;
}
