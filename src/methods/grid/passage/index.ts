/** How long the weights take to reach a target, on one grid. */
import type { Arrivals } from "../../../chain/arrivals.ts";
import type { Reach } from "../../../chain/first-passage.ts";
import { alongAxes, type Space } from "../../../chain/space.ts";
import type { Quantities } from "../../../estimate/convergence.ts";
import { picturesOf, ROUNDING, TIE } from "../../../estimate/state.ts";
import { weightLabels } from "../../../model/step.ts";
import { countUpTo, total } from "../../../numerics/arrays.ts";
import { isExact, isProduct, isUnbounded, lawsOf } from "../../../quadrature/nodes.ts";
import { percent } from "../../../result/text/format.ts";
import {
  type ArrivalCurve,
  type Known,
  type Notice,
  type Passage,
  QUANTILES,
  quantilesOf,
  stepKey,
} from "../../../result/types.ts";
import type { Scouting } from "../mesh/domain.ts";
import type { Problem } from "../problem.ts";
import { GridReader } from "../readout.ts";
import type { Attempt, Setting } from "../scheme.ts";
import { mapOver } from "./maps.ts";
import { groundOf, type Journey, journeyOf } from "./solve.ts";

export function passageOn(
  problem: Problem<"passage">,
  { targets: landmarks, mapped }: Scouting,
): Attempt<"passage"> {
  const { step, question } = problem;
  return async function* (setting) {
    const opening = yield* problem.open(setting);
    const ground = question.maps ? yield* groundOf(problem, setting, opening) : undefined;
    const journey = yield* journeyOf(problem, setting, opening, ground);
    const isBlind = journey.blocked !== undefined && !provesBlocked(problem, setting, journey, landmarks);
    const quantities = quantitiesOf(journey, question.at, question.tolerance);
    const mapping = ground && (yield* mapOver(problem, ground.solver, mapped, quantities));
    if (isBlind) for (const [key, quantity] of quantities) quantities.set(key, { ...quantity, value: NaN });
    const fromMap = mapping && alongAxes(setting.space, mapping.occupancy);
    return {
      quantities,
      exposure: journey.exposure.map((along, a) => along.map((visits, j) => visits + (fromMap?.[a][j] ?? 0))),
      entries: journey.entries,
      bulks: [],
      // Each exemplar of finite data carries a target's edge to another place.
      isRough: problem.scheme.takesSteps && isExact(lawsOf(step.data.draws), 1),
      isFinal: !isBlind && problem.isExactOn(setting),
      answer(known, effort) {
        const mean = journey.underWay > 0 ? null : known("mean");
        // A wait that grows with every grid may be a trap, in which those stay that have not been seen to arrive.
        const isDoubtful = journey.underWay === 0 && !(mean && mean.error <= mean.value);
        const eventually = (key: string) => {
          const estimate = known(key);
          return estimate && isDoubtful
            ? {
                ...estimate,
                error: Math.max(estimate.error, total(journey.targets) - journey.arrivals.latest),
              }
            : estimate;
        };
        const result = {
          arrives: eventually("arrives"),
          mean,
          quantiles: quantilesOf((q) => (quantities.has(`${q}`) ? known(`${q}`) : null)),
          within: Object.fromEntries(question.at.map((n) => [stepKey(n), known(`within ${n}`)])),
          targets: Object.fromEntries(step.targets.map(({ name }, k) => [name, eventually(`target ${k}`)])),
          ...(!isBlind && { curve: curveOf(journey.arrivals) }),
          ...survivorsOf(problem, setting.space, journey),
          ...(mapping && { maps: mapping.maps(known) }),
          effort,
        };
        return { result, warnings: isBlind ? [BLIND] : warningsOf(journey, result.arrives) };
      },
    };
  };
}

/**
 * Finding no path proves that there is none only if the rule reaches as far as the data does, and if no target lies
 * so near to where the mass goes that it could have slipped between the nodes.
 */
function provesBlocked(
  { step, scheme }: Problem<"passage">,
  { space, refinement }: Setting,
  { blocked, exposure }: Journey,
  landmarks: readonly (readonly number[])[],
): boolean {
  const laws = lawsOf(step.data.draws);
  if (!blocked || (scheme.takesSteps && (isUnbounded(laws) || !isProduct(laws, refinement)))) return false;
  if (landmarks.length === 0) return exposure.every((along) => along[0] + along[along.length - 1] === 0);
  return (
    space.axes.every(({ kind }) => kind === "lattice") ||
    !landmarks.some((point) => isSurrounded(space, blocked, point))
  );
}

function isSurrounded({ axes, strides }: Space, { reached }: Reach, point: readonly number[]): boolean {
  const corners = axes.reduce(
    (nodes, axis, a) => {
      const above = Math.min(Math.max(countUpTo(axis.nodes, point[a]), 1), axis.nodes.length - 1);
      return nodes.flatMap((node) => [node + (above - 1) * strides[a], node + above * strides[a]]);
    },
    [0],
  );
  return corners.every((node) => reached[node]);
}

/** Relative. A long time is a product of many rounded probabilities. */
const roundingOf = (time: number) => ROUNDING * (1 + Math.log1p(Math.abs(time)));

function quantitiesOf(journey: Journey, at: readonly number[], tolerance: number): Quantities {
  const { arrivals, targets, timeSum, underWay, solveError, flowError } = journey;
  const quantities: Quantities = new Map();
  const probability = (key: string, value: number, error: number) =>
    quantities.set(key, {
      value,
      kind: "probability",
      goal: tolerance,
      error: error + ROUNDING * Math.abs(value),
    });
  const arrives = total(targets);
  probability("arrives", arrives, solveError * arrives + underWay);
  targets.forEach((value, k) =>
    probability(`target ${k}`, value, (value === 0 ? 0 : solveError * arrives) + underWay),
  );
  if (underWay === 0) {
    const value = arrives === 0 ? Infinity : timeSum / arrives;
    const error = arrives === 0 ? 0 : (2 * solveError + roundingOf(value)) * Math.abs(value);
    quantities.set("mean", { value, kind: "time", goal: tolerance * Math.abs(value), error });
  }
  const errorAt = (n: number) => {
    const value = arrivals.at(n) ?? NaN;
    const late = n > arrivals.end ? (arrivals.tail?.mass ?? 0) : 0;
    const fromStrides = Math.max(
      flowError * Math.min(1, 10 * value),
      Math.min(flowError, arrivals.errorAt(n)),
    );
    return fromStrides + 2 * (arrivals.tailError + solveError) * Math.min(late, value);
  };
  for (const n of at) probability(`within ${n}`, arrivals.at(n) ?? NaN, errorAt(n));
  for (const q of QUANTILES) {
    const reaching = (shift: number) => arrivals.reaching(Number(q) - TIE + shift);
    const value = arrives + underWay < Number(q) - TIE ? Infinity : reaching(0);
    if (value === undefined && underWay > 0) continue;
    if (value === undefined || value === Infinity) {
      quantities.set(q, { value: value ?? NaN, kind: "step", goal: 0, error: 0 });
      continue;
    }
    const error =
      value - (reaching(-errorAt(value)) ?? 0) + (value > 2 ** 32 ? roundingOf(value) * value : 0);
    // It is a whole number, and on a level stretch of the curve it is as good as it can be once its probability is.
    const goal = Math.max(tolerance * value, 0.5, value - (reaching(-tolerance) ?? 0));
    quantities.set(q, { value, kind: "step", goal, error });
  }
  return quantities;
}

/** With less mass left than this, rounding would draw the picture. */
const FEWEST_SURVIVORS = 1e-7;

function survivorsOf(
  { step, host }: Problem<"passage">,
  space: Space,
  { survivors }: Journey,
): Pick<Passage, "survivors"> {
  if (!survivors || !(total(survivors.mass) > FEWEST_SURVIVORS)) return {};
  const distribution = new GridReader(step, space, host.kernels).read(survivors.mass, survivors.time);
  return { survivors: { step: survivors.time, ...picturesOf(distribution, weightLabels(step)) } };
}

const BLIND = {
  code: "not-converged",
  message:
    "No path to a target was found, but that is no proof: rarer data, or a finer grid, might give one.",
};

function warningsOf({ underWay, arrivals }: Journey, arrives: Known): Notice[] {
  if (underWay > 0) {
    const message = `Under this schedule, ${percent(underWay)} of the learners are still under way at step ${arrivals.end}.`;
    return [{ code: "censored", message }];
  }
  if (!arrives || 1 - arrives.value <= Math.max(3 * arrives.error, 1e-9)) return [];
  const message =
    arrives.value === 0
      ? "No sequence of data leads to a target."
      : `${percent(1 - arrives.value)} of the learners never arrive. The mean is that of the others.`;
  return [{ code: "never-arrives", message }];
}

/** Every step at first, and then each about this much later than the last. */
const CURVE_GROWTH = 1.002;
const CURVE_SHARE = 0.999;

function curveOf(arrivals: Arrivals): ArrivalCurve {
  const { tail, end, latest } = arrivals;
  const last = Math.max(end, tail?.mass ? (arrivals.reaching(CURVE_SHARE * (latest + tail.mass)) ?? 0) : 0);
  const steps: number[] = [];
  for (let n = 0; n < last && last < Infinity;) {
    steps.push(n);
    // Times far below the last are only seen on a logarithmic axis.
    n = Math.max(n + 1, Math.floor(n * (n < last / 1e3 ? 1.1 : CURVE_GROWTH)));
  }
  steps.push(last < Infinity ? Math.ceil(last) : end);
  let highest = 0;
  const arrived = Float64Array.from(
    steps,
    (n) => (highest = Math.min(1, Math.max(highest, arrivals.at(n) || 0))),
  );
  return { steps: Float64Array.from(steps), arrived };
}
