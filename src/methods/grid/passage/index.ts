/** How long the weights take to reach a target, on one grid. */
import type { Arrivals } from "../../../chain/arrivals.ts";
import { CUBIC } from "../../../chain/interpolation.ts";
import { alongAxes, cellOf, isLattice, nodeAt, type Space } from "../../../chain/space.ts";
import { shutsOutTargets } from "../../../dynamics/enclosure.ts";
import { picturesOf } from "../../../estimate/state.ts";
import { type Interval, stateSize, type Step, weightLabels } from "../../../model/step.ts";
import { total } from "../../../numerics/arrays.ts";
import { hasRareValues } from "../../../numerics/strata.ts";
import { lawsOf } from "../../../quadrature/nodes.ts";
import { formatNumber, percent } from "../../../result/text/format.ts";
import {
  type ArrivalCurve,
  type Known,
  type Notice,
  type Passage,
  quantilesOf,
  stepKey,
} from "../../../result/types.ts";
import type { Question } from "../../method.ts";
import { markUnresolved, targetGuard } from "../collapse.ts";
import type { Domain } from "../mesh/domain.ts";
import type { GridSolver, Problem, Setting } from "../problem.ts";
import { GridReader } from "../readout.ts";
import { lastLeadStep } from "./lead-in.ts";
import { mapOver } from "./maps.ts";
import { quantitiesOf } from "./quantities.ts";
import { rareShareNotice, unboundedMean } from "./rare-share.ts";
import { assemble, type FirstPassage, firstPassageOf } from "./solve.ts";
import { acceptsRoulette, type Effects, lightestOn, mayThin } from "./thinning.ts";
import { passageWorth } from "./worth.ts";

/** The least tolerance of an ordinary passage. */
const LOOSE = 5e-3;

export function passageSolver(problem: Problem<"passage">, domain: Domain): GridSolver<"passage"> {
  const { step, question } = problem;
  const { targets: landmarks, mapped, far } = domain;
  const guard = targetGuard(problem, domain);
  const isPlain = domain.hasArrived && isOrdinary(step, question);
  // Where kinks hold the convergence to the second order, three moments of a step do as well as five.
  const stencil = isPlain && (problem.scheme.convergence(step, question).order ?? 1) <= 2 ? CUBIC : undefined;
  const mayRound =
    isPlain && problem.scheme.clock === "steps" && !lawsOf(step.data.draws).some(hasRareValues);
  let lead = 0;
  let effects: Effects | undefined;
  return async function* solve(level): ReturnType<GridSolver<"passage">> {
    const isNarrow = mayRound && !isLattice(level.space);
    const lightest =
      level.isWeighed && effects ? lightestOn(level.space, effects, question.tolerance) : undefined;
    const setting = { ...level, stencil, isNarrow, lightest };
    const initial = yield* problem.initialAtoms(setting);
    const system = question.maps ? yield* assemble(problem, setting, initial) : undefined;
    const solution = yield* firstPassageOf(problem, setting, initial, { system, lastLeadStep: lead });
    const solver = solution.system?.solver;
    // It saves iterations, which one axis seldom takes. A map needs all its digits at every node.
    const mayLead = solver?.chain.clock === "steps" && setting.space.axes.length > 1 && !question.maps;
    lead = mayLead ? lastLeadStep(solution.arrivals, total(solution.targets)) : 0;
    const nodes = problem.nodesOver(setting.space);
    const unbounded = unboundedMean(step, nodes, solution, far);
    const isBlind =
      solution.isBlocked === true &&
      (unbounded !== undefined || !provesBlocked(problem, setting, solution, landmarks));
    const quantities = quantitiesOf(solution, question.at, question.tolerance, unbounded);
    const worth = setting.isWeighed && !unbounded ? yield* passageWorth(solution, question.at) : undefined;
    const isSpoilt = lightest && !acceptsRoulette(quantities, lightest, worth?.effects, question.tolerance);
    if (setting.isWeighed)
      effects =
        worth?.effects && mayThin(step) && !isSpoilt
          ? { space: level.space, values: worth.effects }
          : undefined;
    if (isSpoilt) return yield* solve(level);
    const collapse = solution.entries > 0 ? guard(setting) : undefined;
    if (collapse) markUnresolved(quantities);
    const mapping = system && (yield* mapOver(problem, system.solver, mapped, quantities));
    if (isBlind) for (const [key, quantity] of quantities) quantities.set(key, { ...quantity, value: NaN });
    const fromMap = mapping && alongAxes(nodes, mapping.occupancy);
    return {
      quantities,
      occupation: solution.occupation.map((along, a) =>
        along.map((visits, j) => visits + (fromMap?.[a][j] ?? 0)),
      ),
      entries: solution.entries,
      summaries: [],
      worth,
      isFinal: !isBlind && problem.isExactOn(setting),
      answer(known, effort) {
        const mean = solution.underWay > 0 ? null : known("mean");
        // A wait that grows with every grid may be a trap, in which those stay that have not been seen to arrive.
        const mayBeTrapped = solution.underWay === 0 && !unbounded && !(mean && mean.error <= mean.value);
        const eventually = (key: string) => {
          const estimate = known(key);
          return estimate && mayBeTrapped
            ? {
                ...estimate,
                error: Math.max(estimate.error, total(solution.targets) - solution.arrivals.latest),
              }
            : estimate;
        };
        const result = {
          arrives: eventually("arrives"),
          mean,
          quantiles: quantilesOf((q) => (quantities.has(`${q}`) ? known(`${q}`) : null)),
          within: Object.fromEntries(question.at.map((n) => [stepKey(n), known(`within ${n}`)])),
          targets: Object.fromEntries(step.targets.map(({ name }, k) => [name, eventually(`target ${k}`)])),
          ...(!isBlind && { curve: curveOf(solution.arrivals) }),
          ...survivorsOf(problem, setting.space, solution),
          ...(mapping && { maps: mapping.maps(known) }),
          effort,
        };
        const cause =
          collapse ?? unbounded?.notice ?? (isBlind ? BLIND : rareShareNotice(step, nodes, solution));
        const others = isBlind ? [] : warningsOf(solution, result.arrives);
        return { result, warnings: cause ? [cause, ...others] : others };
      },
    };
  };
}

/**
 * Whether it is a passage on several axes, whose chain is large, and is asked for no more than usual. Unless arrivals are rare,
 * the last digits of a move and its higher moments then decide nothing. A map or a tight answer may rest on those.
 */
export function isOrdinary(step: Step, { maps, tolerance }: Question): boolean {
  return stateSize(step) > 1 && !maps && tolerance >= LOOSE;
}

/**
 * Finding no path proves that there is none only if the chain has every move, and if no target lies
 * so near to where the mass goes that it could have slipped between the nodes. Otherwise the formulas must show it.
 */
function provesBlocked(
  problem: Problem<"passage">,
  { space, refinement }: Setting,
  { reach, occupation }: FirstPassage,
  landmarks: readonly (readonly number[])[],
): boolean {
  if (!reach) return false;
  const { step, scheme } = problem;
  if (!scheme.hasEveryMove(step, refinement)) return shutsOutTargets(step, boxAbout(space, occupation));
  if (landmarks.length === 0) return occupation.every((along) => along[0] + along[along.length - 1] === 0);
  const reached = problem.folded(space, Float64Array.from(reach.reached));
  return isLattice(space) || !landmarks.some((point) => isSurrounded(space, reached, point));
}

/** From the node before the first that is occupied to the node after the last. */
function boxAbout({ axes }: Space, occupation: FirstPassage["occupation"]): Interval[] {
  return axes.map(({ nodes }, a) => [
    nodes[Math.max(occupation[a].findIndex((visits) => visits > 0) - 1, 0)],
    nodes[Math.min(occupation[a].findLastIndex((visits) => visits > 0) + 1, nodes.length - 1)],
  ]);
}

function isSurrounded(space: Space, reached: Float64Array, point: readonly number[]): boolean {
  const { axes, strides } = space;
  const corners = axes.reduce(
    (nodes, axis, a) => {
      const below = cellOf(axis.nodes, point[a]);
      return nodes.flatMap((node) => [node + below * strides[a], node + (below + 1) * strides[a]]);
    },
    [0],
  );
  return corners.every((place) => reached[nodeAt(space, place)]);
}

/** With less mass left than this, rounding would draw the picture. */
const FEWEST_SURVIVORS = 1e-7;

function survivorsOf(
  problem: Problem<"passage">,
  space: Space,
  { survivors }: FirstPassage,
): Pick<Passage, "survivors"> {
  if (!survivors || !(total(survivors.mass) > FEWEST_SURVIVORS)) return {};
  const { step, host } = problem;
  const distribution = new GridReader(step, space, host.kernels).read(
    problem.folded(space, survivors.mass),
    survivors.time,
  );
  return { survivors: { step: survivors.time, ...picturesOf(distribution, weightLabels(step)) } };
}

const BLIND = {
  code: "not-converged",
  message:
    "No path to a target was found, but that is no proof: rarer data, or a finer grid, might give one.",
};

function warningsOf({ underWay, arrivals }: FirstPassage, arrives: Known): Notice[] {
  if (underWay > 0) {
    const message = `Under this schedule, ${percent(underWay)} of the learners are still under way at step ${arrivals.end}.`;
    return [{ code: "censored", message }];
  }
  if (!arrives || 1 - arrives.value <= Math.max(3 * arrives.error, 1e-9)) return [];
  const most =
    arrives.value < 1e-3
      ? `All but a share of ${formatNumber(arrives.value, 2)}`
      : percent(1 - arrives.value);
  const message =
    arrives.value === 0
      ? "No sequence of data leads to a target."
      : `${most} of the learners never arrive. The mean is that of the others.`;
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
