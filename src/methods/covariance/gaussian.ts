/** One run of the method `gaussian`: the mean follows descent, and C ← J C Jᵀ + Cov(step), both taken at the mean. */
import { Path } from "../../dynamics/descent.ts";
import { degreeIn, workOf } from "../../formula/measure.ts";
import { ModelError } from "../../model/error.ts";
import { type Step, variablesOf } from "../../model/step.ts";
import { largestMagnitude } from "../../numerics/arrays.ts";
import { ALLOWANCE, raised } from "../../numerics/costs.ts";
import { identity, rowsOf, times, zeros } from "../../numerics/matrix.ts";
import type { Work } from "../../numerics/work.ts";
import { averager } from "../../quadrature/outcomes.ts";
import { joined, sourcesOf } from "../../quadrature/sources.ts";
import { inputsOf } from "../../quadrature/transition.ts";
import type { Notice } from "../../result/types.ts";
import type { Question } from "../method.ts";
import type { Run } from "../refine.ts";
import { equilibriumRun, evolveRun } from "./answers.ts";
import { type Linear, type Moments, probed, ROUNDING, unknownMoments } from "./linear.ts";
import type { Setting } from "./noise/terms.ts";
import { normalLaw } from "./normal.ts";
import { followAffine, propagate, stepped, type Visit } from "./propagation.ts";
import { Reader } from "./reading.ts";
import { type Steady, steadyOf, steadyOfAffine } from "./steady.ts";
import { linearOf, moveSlopes, sourceAveraging, startMoments } from "./system.ts";

const isCurved = (step: Step) => step.state.some(({ next }) => degreeIn(next, variablesOf(step)) > 1);

const readerOf = (step: Step, { tolerance }: Question, setting: Setting) =>
  new Reader(step, normalLaw(step, setting), tolerance);

export function evolve(step: Step, question: Question, setting: Setting): Work<Run<"evolve">> {
  const reader = readerOf(step, question, setting);
  const follow = isCurved(step) ? followDescent : followAffine;
  return evolveRun(step, reader, setting, (visit) => follow(step, question.at, visit, setting, false));
}

/** The moments of the distance from the path, as those of the state. */
function onPath(distance: Moments, path: Path): Moments {
  if (path.hasOverflowed) return { ...unknownMoments(path.state.length), hasOverflowed: true };
  const rounding = ROUNDING.step * (1 + path.n) * largestMagnitude(Float64Array.from(path.sizes));
  return { ...distance, mean: Float64Array.from(path.state), floor: { ...distance.floor, mean: rounding } };
}

const centred = (moments: Moments): Moments => ({ ...moments, mean: new Float64Array(moments.mean.length) });

function* followDescent(step: Step, at: readonly number[], visit: Visit, setting: Setting): Work<boolean> {
  const path = new Path(step, setting.refinement, setting.kernels);
  const tangent = tangentOf(step, setting);
  const start = yield* startMoments(step, setting);
  const visitOnPath: Visit = (moments, n) => visit(onPath(moments, path), n);
  let distance = centred(start);
  for (const [k, stop] of at.entries()) {
    while (path.n < stop && path.period !== 1 && !path.hasOverflowed) {
      const linear = yield* tangent.at(path.state, path.n);
      if (linear) distance = yield* stepped(linear, distance, setting.algebra);
      path.advance();
      yield path.work;
    }
    const rest = path.period === 1 && (yield* tangent.at(path.state, path.n));
    if (rest) {
      yield* propagate(rest, distance, path.n, at.slice(k), visitOnPath, setting.algebra);
      break;
    }
    yield* visitOnPath(distance, stop);
  }
  return path.isExact && tangent.isExact && start.isExact;
}

export function* equilibrium(step: Step, question: Question, setting: Setting): Work<Run<"equilibrium">> {
  const reader = readerOf(step, question, setting);
  const steady = yield* isCurved(step) ? restOfDescent(step, setting) : steadyOfAffine(step, setting, false);
  const exists = steady.verdict === "unknown" ? null : steady.verdict === "settles";
  return equilibriumRun(reader, {
    ...steady,
    moments: exists ? steady.moments : unknownMoments(steady.moments.mean.length),
    exists,
    hasLightTails: exists === true,
    warnings: exists ? [] : [exists === null ? RESTLESS : DIVERGES],
  });
}

const RESTLESS: Notice = {
  code: "not-converged",
  message:
    "True gradient descent does not come to a stable rest, about which the noise could be taken as small. Use evolve, or the method exact or simulation.",
};
const DIVERGES: Notice = {
  code: "diverges",
  message:
    "True gradient descent, or the spread about it, grows without bound. A lower rate or another start may settle.",
};

function* restOfDescent(step: Step, setting: Setting): Work<Steady & { isExact: boolean }> {
  const start = yield* startMoments(step, setting);
  const path = new Path(step, setting.refinement, setting.kernels);
  const allowed = raised(ALLOWANCE.descent, setting.budget);
  while (!path.period && !path.hasOverflowed && path.n * path.work < allowed) {
    path.advance();
    yield path.work;
  }
  const tangent = tangentOf(step, setting);
  const linear = path.period === 1 && (yield* tangent.at(path.state, 0));
  if (!linear)
    return {
      verdict: path.hasOverflowed ? "escapes" : "unknown",
      moments: unknownMoments(path.state.length),
      isExact: start.isExact,
    };
  const steady = yield* steadyOf(linear, centred(start), setting.algebra);
  // Along a valley of rests, the spread depends on the whole way there.
  const isValley = steady.remembersStart && path.n > 1;
  const moments = onPath(steady.moments, path);
  return {
    ...steady,
    moments,
    verdict: isValley ? "unknown" : steady.verdict,
    isExact: path.isExact && tangent.isExact && start.isExact,
  };
}

/** The linear step about a point of the path of descent, for a rule that is not affine. */
function tangentOf(step: Step, setting: Setting) {
  const inputs = inputsOf(step);
  const { outputs, draws } = sourcesOf(step);
  const output = joined(outputs);
  const { probe, slopes } = probed(output, variablesOf(step));
  const integrand = { inputs: [...inputs, probe], draws, outputs: slopes, parameters: step.parameters };
  const meanSlopes = averager(integrand, setting.refinement, setting.kernels);
  const sources = sourceAveraging(step, [], inputs, setting);
  const move = moveSlopes(step, setting);
  const [count] = output.shape;
  const probes = rowsOf(identity(count));
  const work = 2e4 + count * meanSlopes.size * (workOf(slopes) + 4 * count);
  return {
    isExact: meanSlopes.isExact && sources.isExact,
    /** It moves the distance from `state`, whose mean stays 0. Undefined where the rule overflows. */
    *at(state: readonly number[], n: number): Work<Linear | undefined> {
      // The work is told first, so that what is far too much is never begun.
      yield work;
      const mean = zeros(count, state.length + 1);
      meanSlopes.means([...state, n, ...probes], count).forEach((column, j) => {
        column.forEach((slope, i) => (mean.values[i * mean.columns + j] = slope));
      });
      const here = yield* sources.at([...state, n]);
      if (!here.mean.values.every(Number.isFinite)) return undefined;
      if (mean.values.some(Number.isNaN))
        throw new ModelError(
          `The method gaussian does not fit: at step ${n} the rule has no slope where the weights are. Use --method simulation.`,
        );
      const covariance = yield* here.noise(new Float64Array(0), identity(1));
      const noise: Linear["noise"] = function* (_, second) {
        yield covariance.values.length;
        return times(covariance, second.values.at(-1)!);
      };
      return linearOf(move([...state, n, ...here.mean.values]), { mean, noise }, false, setting);
    },
  };
}
