/** One run of the method `gaussian`: the mean follows descent, and C ← J C Jᵀ + Cov(step), both taken at the mean. */
import { Path } from "../../dynamics/descent.ts";
import { type Basin, farFieldOf, placeInWords } from "../../dynamics/far-field.ts";
import { isAffine } from "../../dynamics/form.ts";
import { workOf } from "../../formula/measure.ts";
import { ModelError } from "../../model/error.ts";
import { type Step, variablesOf } from "../../model/step.ts";
import { ALLOWANCE, raised } from "../../numerics/costs.ts";
import { applied, diagonalOf, identity, plusIdentity, rowsOf, times, zeros } from "../../numerics/matrix.ts";
import type { Work } from "../../numerics/work.ts";
import { averager } from "../../quadrature/outcomes.ts";
import { joined, sourcesOf } from "../../quadrature/sources.ts";
import { inputsOf } from "../../quadrature/transition.ts";
import type { Notice } from "../../result/types.ts";
import type { Question } from "../method.ts";
import type { Run } from "../refine.ts";
import { BLURRED, equilibriumRun, evolveRun } from "./answers.ts";
import { type Linear, type Moments, probed, ROUNDING, unknownMoments } from "./linear.ts";
import type { Setting } from "./noise/terms.ts";
import { normalLaw } from "./normal.ts";
import { followAffine, propagate, stepped, type Visit } from "./propagation.ts";
import { Reader } from "./reading.ts";
import { type Steady, steadyOf, steadyOfAffine } from "./steady.ts";
import { linearOf, moveSlopes, sourceAveraging, startMoments } from "./system.ts";

/** A well that holds less than e^−14 of the learners, which is a millionth, is not worth a warning. */
const UNOCCUPIED = 14;
const NEWTON_STEPS = 12;

const readerOf = (step: Step, question: Question, setting: Setting) =>
  new Reader(step, normalLaw(step, setting), question);

export function evolve(step: Step, question: Question, setting: Setting): Work<Run<"evolve">> {
  const reader = readerOf(step, question, setting);
  const follow = isAffine(step) ? followAffine : followDescent;
  return evolveRun(step, reader, setting, (visit) => follow(step, question.at, visit, setting, false));
}

/** The moments of the distance from the path, as those of the state. */
function onPath(distance: Moments, path: Path, n: number, steps: number): Moments {
  if (path.hasOverflowed) return { ...unknownMoments(path.state.length), hasOverflowed: true };
  const [mean, sizes] = [path.state, path.sizes].map((values) => Float64Array.from(values));
  const unseen = path.unseenMoves(true);
  const errors = sizes.map((size, i) => ROUNDING.step * (1 + steps) * size + (n && n * unseen[i]));
  return { ...distance, mean, floor: { ...distance.floor, mean: errors } };
}

const centred = (moments: Moments): Moments => ({ ...moments, mean: new Float64Array(moments.mean.length) });

function* followDescent(step: Step, at: readonly number[], visit: Visit, setting: Setting): Work<boolean> {
  const path = new Path(step, setting.refinement, setting.kernels);
  const tangent = tangentOf(step, setting);
  const start = yield* startMoments(step, setting);
  let memory = 0;
  // A path that rounding has brought to rest would have gone on for as long as its slowest variable remembers.
  const visitOnPath: Visit = (moments, n) => visit(onPath(moments, path, n, Math.min(n, path.n + memory)), n);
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
      memory = 1 / Math.min(...diagonalOf(rest.drift).map(Math.abs));
      yield* propagate(rest, distance, path.n, at.slice(k), visitOnPath, setting.algebra);
      break;
    }
    yield* visitOnPath(distance, stop);
  }
  return path.isExact && tangent.isExact && start.isExact;
}

export function* equilibrium(step: Step, question: Question, setting: Setting): Work<Run<"equilibrium">> {
  const reader = readerOf(step, question, setting);
  const steady = yield* isAffine(step) ? steadyOfAffine(step, setting, false) : restOfDescent(step, setting);
  const { verdict, moments } = steady;
  const exists = verdict === "unknown" || verdict === "blurred" ? null : verdict === "settles";
  const doubt = verdict === "blurred" ? BLURRED : RESTLESS;
  const elsewhere = exists && !isAffine(step) ? yield* otherAttractors(step, moments, setting) : [];
  return equilibriumRun(reader, {
    ...steady,
    moments: exists ? moments : { ...unknownMoments(moments.mean.length), settled: moments.settled },
    exists,
    hasLightTails: exists === true,
    warnings: exists ? elsewhere : [exists === null ? doubt : DIVERGES],
  });
}

/** The normal law lies about one attractor. This tells of another place that would hold the learners in the long run. */
function* otherAttractors(step: Step, { mean }: Moments, { kernels }: Setting): Work<Notice[]> {
  const { basins } = yield* farFieldOf(step, [...mean], 0, kernels);
  const holds = ({ kind, climb, depth, matters, isNoiseFree }: Basin) =>
    kind === "well" || kind === "shelf" ? isNoiseFree || climb - depth < UNOCCUPIED : matters;
  const [nearest] = basins.filter(holds).sort((a, b) => a.climb - b.climb);
  if (!nearest) return [];
  const place = nearest.kind === "well" ? "another, near" : "ground past a barrier, as at";
  const message = `This is the law about the attractor that descent leads to. In the long run learners also reach ${place} ${placeInWords(step, nearest.at)}, if perhaps only after very many steps. For the whole equilibrium, use the method exact.`;
  return [{ code: "several-equilibria", message }];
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
  const isExact = path.isExact && tangent.isExact && start.isExact;
  const moments = unknownMoments(path.state.length);
  // Rounding stops a path short of its limit, the more so the slower it is. Newton's method takes it the rest of the way.
  let state = path.state;
  const rests = path.period === 1 && path.unseenMoves(true).every((move) => move === 0);
  for (let count = 0; rests && count < NEWTON_STEPS; count++) {
    const linear = yield* tangent.at(state, 0, path.next(state, 0));
    if (!linear) break;
    const steady = yield* steadyOf(linear, centred(start), setting.algebra);
    const { mean, floor, covariance } = steady.moments;
    // Along a valley of rests, the spread depends on the whole way there.
    if (steady.remembersStart && path.n > 1) break;
    if (steady.verdict !== "settles") return { verdict: steady.verdict, moments, isExact };
    state = state.map((x, i) => x + mean[i]);
    const deviations = diagonalOf(covariance).map(Math.sqrt);
    const isNear = (move: number, i: number) =>
      Math.abs(move) <=
      floor.mean[i] +
        (ROUNDING.first + steady.moments.unsolved) * (Math.abs(state[i]) + (deviations[i] || path.sizes[i]));
    if (!mean.every(isNear)) continue;
    const errors = floor.mean.map(
      (error, i) => error + 2 * Math.abs(mean[i]) + steady.moments.unsolved * Math.abs(state[i]),
    );
    const found = {
      ...steady.moments,
      mean: Float64Array.from(state),
      floor: { ...floor, mean: errors },
      settled: undefined,
    };
    return { ...steady, moments: found, isExact };
  }
  return { verdict: path.hasOverflowed ? "escapes" : "unknown", moments, isExact };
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
    /**
     * It moves the distance from `state`, whose mean stays 0 unless the `next` state of descent is given. Undefined where
     * the rule overflows.
     */
    *at(state: readonly number[], n: number, next?: readonly number[]): Work<Linear | undefined> {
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
      const { own, driven } = move([...state, n, ...here.mean.values]);
      const linear = linearOf({ own, driven }, { mean, noise }, false, setting);
      if (!next) return linear;
      // A weight's move is taken before it is added to the weight, where it may be lost in rounding.
      const [carried, pushed] = [
        applied(plusIdentity(own, -1), Float64Array.from(state)),
        applied(driven, here.mean.values),
      ];
      return {
        ...linear,
        push: linear.stored.map((isStored, i) => (isStored ? next[i] - state[i] : carried[i] + pushed[i])),
      };
    },
  };
}
