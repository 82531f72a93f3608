/** The methods that follow a mean and a covariance: when each of them fits, and the loop that refines their quadrature. */
import { hasInfiniteVariance } from "../../dynamics/heavy-noise.ts";
import type { Expr } from "../../formula/graph.ts";
import { degreeIn, workOf } from "../../formula/measure.ts";
import { dependents } from "../../formula/rewrite.ts";
import { quoted, withCommas } from "../../formula/wording.ts";
import { MOST_WEIGHTS } from "../../model/limits.ts";
import { isScheduled, stateSize, type Step, variablesOf, weightCount } from "../../model/step.ts";
import type { Work } from "../../numerics/work.ts";
import type { Method, Question, Solvers } from "../method.ts";
import { refined, type Run } from "../refine.ts";
import { routeOf, wholeWorkOf } from "./modes/route.ts";
import type { Setting } from "./noise/terms.ts";
import { mayHavePlan, type Plan, planOf } from "./process/plan.ts";
import { separatedSources } from "./separation.ts";

/** A covariance of this order is 32 MB, and some dozens are held at once. */
const MOST_VARIABLES = 2048;
/** Beside a data process, the slopes of each variable are compiled one by one. */
const MOST_CARRIED = 256;
const EVERY_STEP =
  "it takes every step, and so many are past its budget. Raise --budget, or ask for earlier steps.";

type Kind = "evolve" | "equilibrium";
type Runners = {
  readonly [K in Kind]: (step: Step, question: Question, setting: Setting) => Work<Run<K>>;
};

/** At a kink the mean of the slope is still the slope of the mean. At a jump it is not. */
const JUMPS: ReadonlySet<Expr["op"]> = new Set(["sign", "round", "floor", "lt", "le", "argmax"]);

/** Method `moments`: the exact mean and covariance of a rule that is affine in its state. */
export const moments: Solvers = covarianceSolvers("moments", notAffine, planOfMoments, (step) =>
  carriesProcess(step) ? import("./process/index.ts") : import("./moments.ts"),
);

/** A process that only adds to the weights, as a line of delayed noise does, is state like any other. */
const carriesProcess = (step: Step) => curvedIn(step) !== undefined && mayHavePlan(step);

function notAffine(given: Step): string | undefined {
  const plan = carriesProcess(given) ? planOf(given) : undefined;
  if (typeof plan === "string") return `${plan} Use --method simulation.`;
  const step = plan?.step ?? given;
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
export const gaussian: Solvers = covarianceSolvers(
  "gaussian",
  notSmooth,
  planOfWhole,
  () => import("./gaussian.ts"),
);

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

/** `misfit` ends the sentence "The method does not fit: …", and so does a plan that gives no work. `load` imports late what only a run needs. */
function covarianceSolvers(
  name: string,
  misfit: (step: Step) => string | undefined,
  workFor: (step: Step, question: Question) => number | string,
  load: (step: Step) => Promise<Runners>,
): Solvers {
  const method = <K extends Kind>(kind: K): Method<K> => ({
    plan(step, question) {
      const plan = misfit(step) ?? workFor(step, question);
      return typeof plan === "string"
        ? { refusal: `The method ${name} does not fit: ${plan}` }
        : { work: plan };
    },
    async *solve(step, question, { kernels }) {
      const [runners, { Algebra }, { withMissedTails }] = await Promise.all([
        load(step),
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

function planOfMoments(step: Step, question: Question): number | string {
  if (carriesProcess(step)) return planWithProcess(planOf(step) as Plan, question);
  const route = routeOf(step, question);
  if ("obstacle" in route) {
    if (weightCount(step) <= MOST_WEIGHTS) return planOfWhole(step, question);
    return `with more than ${withCommas(MOST_WEIGHTS)} weights ${route.obstacle}, or use fewer weights.`;
  }
  if (route.work > question.budget && question.kind === "evolve")
    return `${isScheduled(step) ? "under a schedule" : "with so many weights"} ${EVERY_STEP}`;
  return route.work + readingWork(step, question, route.hasPairs ? stateSize(step) : 1);
}

function planWithProcess({ step, work, isCertain, period }: Plan, question: Question): number | string {
  const [size, isEvolve] = [stateSize(step), question.kind === "evolve"];
  if (size > (isCertain && isEvolve ? MOST_VARIABLES : MOST_CARRIED))
    return `where the data has a memory it holds the covariance of at most ${MOST_CARRIED} state variables, and this model has ${withCommas(size)}. Use --method simulation.`;
  // An equilibrium takes some passes through the epoch for each unknown, until its Krylov spaces converge.
  const steps = isEvolve ? (question.at.at(-1) ?? 0) : Math.max(period, 6) * (6 + Math.min(size ** 2, 60));
  const own = isCertain && isEvolve ? steps * workOf(step.H) : work.first + steps * work.step;
  if (isEvolve && own > question.budget) return `where the data has a memory ${EVERY_STEP}`;
  return own + readingWork(step, question, size);
}

/** The expectations are evaluated at each step that is asked for, and so many times for their curvature. */
const readingWork = (step: Step, { at }: Question, times: number) =>
  workOf(step.expectations.map(({ value }) => value)) * (times + at.length);

function planOfWhole(step: Step, question: Question): number | string {
  const size = stateSize(step);
  if (size > MOST_VARIABLES)
    return `it holds the covariance of at most ${withCommas(MOST_VARIABLES)} state variables, and this model has ${withCommas(size)}. Use --method simulation.`;
  const steps = question.at.at(-1) ?? 0;
  const loop = isScheduled(step) ? separatedSources(step, steps) : undefined;
  const work = (loop ? steps * loop.work : wholeWorkOf(step, question)) + readingWork(step, question, size);
  return isScheduled(step) && work > question.budget ? `under a schedule ${EVERY_STEP}` : work;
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
