/** The methods that follow a mean and a covariance: when each of them fits, and the loop that refines their quadrature. */
import { hasInfiniteVariance } from "../../dynamics/heavy-noise.ts";
import type { Expr } from "../../formula/graph.ts";
import { degreeIn, workOf } from "../../formula/measure.ts";
import { dependents } from "../../formula/rewrite.ts";
import { quoted, withCommas } from "../../formula/wording.ts";
import { isScheduled, stateSize, type Step, variablesOf } from "../../model/step.ts";
import { COST } from "../../numerics/costs.ts";
import type { Work } from "../../numerics/work.ts";
import type { Method, Question, Solvers } from "../method.ts";
import { refined, type Run } from "../refine.ts";
import type { Setting } from "./noise/terms.ts";

/** A covariance of this order is 32 MB, and some dozens are held at once. */
const MOST_VARIABLES = 2048;

type Kind = "evolve" | "equilibrium";
type Runners = {
  readonly [K in Kind]: (step: Step, question: Question, setting: Setting) => Work<Run<K>>;
};

/** At a kink the mean of the slope is still the slope of the mean. At a jump it is not. */
const JUMPS: ReadonlySet<Expr["op"]> = new Set(["sign", "round", "floor", "lt", "le", "argmax"]);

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

/** `misfit` ends the sentence "The method does not fit: …". `load` imports late what only a run needs. */
function covarianceSolvers(
  name: string,
  misfit: (step: Step) => string | undefined,
  load: () => Promise<Runners>,
): Solvers {
  const method = <K extends Kind>(kind: K): Method<K> => ({
    plan(step, question) {
      const size = stateSize(step);
      const steps = isScheduled(step) ? (question.at.at(-1) ?? 0) : 100;
      const reading = workOf(step.expectations.map(({ value }) => value)) * (size + question.at.length);
      const work = steps * (COST.covariance.call + COST.covariance.entry * size ** 2) + reading;
      const reason = misfit(step) ?? tooLarge(step, size, work, question);
      return reason ? { refusal: `The method ${name} does not fit: ${reason}` } : { work };
    },
    async *solve(step, question, { kernels }) {
      const [runners, { Algebra }, { withMissedTails }] = await Promise.all([
        load(),
        import("../../kernel/linear/algebra.ts"),
        import("./answers.ts"),
      ]);
      const run: Runners[K] = runners[kind];
      function* runAt(refinement: number): Work<Run<K>> {
        const tails = { missed: 0, reachesMean: false };
        const setting = { kernels, algebra: new Algebra(), budget: question.budget, refinement, tails };
        return withMissedTails(yield* run(step, question, { ...setting, guess: 1 }), tails);
      }
      const fewer = kind === "evolve" ? "earlier steps or fewer weights" : "fewer weights";
      const tooMuch = `The method ${name} cannot answer this within its budget. Raise --budget, ask for ${fewer}, or use --method simulation.`;
      yield* refined(runAt, question, tooMuch);
    },
  });
  return { evolve: method("evolve"), equilibrium: method("equilibrium") };
}

function tooLarge(step: Step, size: number, work: number, { budget }: Question): string | undefined {
  if (size > MOST_VARIABLES)
    return `it holds the covariance of at most ${withCommas(MOST_VARIABLES)} state variables, and this model has ${withCommas(size)}. Use --method simulation.`;
  if (isScheduled(step) && work > budget)
    return "under a schedule it takes every step, and so many are past its budget. Raise --budget, or ask for earlier steps.";
  return undefined;
}

/** What keeps the step from being affine in its state, in words. */
function curvedIn(step: Step): string | undefined {
  const variables = variablesOf(step);
  const index = step.state.findIndex(({ next }) => degreeIn(next, variables) > 1);
  if (index < 0) return undefined;
  if (step.signRule) return "the sign rule is not";
  const isClipped = step.state[index].role === "weight" && degreeIn(step.H[index], variables) <= 1;
  if (isClipped) return "clipping is not";
  const others = step.state.some(({ role }) => role === "state")
    ? " affine in the weights and the state together"
    : "";
  return `${step.origin.formulas[index].subject} is not${others}`;
}
