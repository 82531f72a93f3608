/** One run of the method `gaussian`: the mean follows descent, and C ← J C Jᵀ + Cov(step), both taken at the mean. */
import { Path } from "../../dynamics/descent.ts";
import { workOf } from "../../formula/measure.ts";
import { ModelError } from "../../model/error.ts";
import { type Step, variablesOf } from "../../model/step.ts";
import { largestMagnitude } from "../../numerics/arrays.ts";
import { ALLOWANCE, raised } from "../../numerics/costs.ts";
import { identity, rowsOf, times, zeros } from "../../numerics/matrix.ts";
import type { Work } from "../../numerics/work.ts";
import { averager } from "../../quadrature/mean.ts";
import { randomSources } from "../../quadrature/sources.ts";
import { inputsOf } from "../../quadrature/transition.ts";
import type { Notice } from "../../result/types.ts";
import type { Question } from "../method.ts";
import type { Run } from "../refine.ts";
import { equilibriumRun, evolveRun } from "./answers.ts";
import { probed } from "./jacobian.ts";
import { type Linear, type Moments, ROUNDING, unknownMoments } from "./linear.ts";
import { normalLaw } from "./normal.ts";
import { followAffine, propagate, stepped, type Visit } from "./propagation.ts";
import { Reader } from "./reading.ts";
import { curvedIn } from "./solvers.ts";
import { type Steady, steadyOf } from "./steady.ts";
import { AffineSystem, linearOf, moveSlopes, type Setting, sourceAveraging, startMoments } from "./system.ts";

const atMeanAlone = (linear: Linear): Linear => ({ ...linear, feedsBack: false });

const readerOf = (step: Step, { tolerance }: Question, setting: Setting) =>
  new Reader(step, normalLaw(step, setting), tolerance);

export function evolve(step: Step, question: Question, setting: Setting): Work<Run<"evolve">> {
  const reader = readerOf(step, question, setting);
  const follow = curvedIn(step) ? followDescent : followAffine;
  return evolveRun(step, reader, setting, (visit) => follow(step, question.at, visit, setting, atMeanAlone));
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
  const start = yield* startMoments(step, setting);
  const steady = yield* (curvedIn(step) ? restOfDescent : restOfAffine)(step, start, setting);
  const exists = steady.verdict === "unknown" ? null : steady.verdict === "settles";
  return equilibriumRun(reader, {
    ...steady,
    moments: exists ? steady.moments : unknownMoments(start.mean.length),
    exists,
    hasLightTails: exists === true,
    isExact: steady.isExact && start.isExact,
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

type Rest = Work<Steady & { isExact: boolean }>;

function* restOfAffine(step: Step, start: Moments, setting: Setting): Rest {
  const system = new AffineSystem(step, setting);
  return {
    ...(yield* steadyOf(atMeanAlone(yield* system.at(0)), start, setting.algebra)),
    isExact: system.isExact,
  };
}

function* restOfDescent(step: Step, start: Moments, setting: Setting): Rest {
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
      isExact: true,
    };
  const steady = yield* steadyOf(linear, centred(start), setting.algebra);
  // Along a valley of rests, the spread depends on the whole way there.
  const isValley = steady.remembersStart && path.n > 1;
  const moments = onPath(steady.moments, path);
  return {
    ...steady,
    moments,
    verdict: isValley ? "unknown" : steady.verdict,
    isExact: path.isExact && tangent.isExact,
  };
}

/** The linear step about a point of the path of descent, for a rule that is not affine. */
interface Tangent {
  readonly isExact: boolean;
  /** It moves the distance from `state`, whose mean stays 0. Undefined where the rule overflows. */
  at(state: readonly number[], n: number): Work<Linear | undefined>;
}

function tangentOf(step: Step, setting: Setting): Tangent {
  const inputs = inputsOf(step);
  const { output, draws } = randomSources(step);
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
    *at(state, n) {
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
