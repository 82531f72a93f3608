/** What becomes of the mass that sets out for the targets, on one grid. */
import { Arrivals, assumeGeometric, follow } from "../../../chain/arrivals.ts";
import { absorptionOf, prune, type Reach } from "../../../chain/first-passage.ts";
import { Flow } from "../../../chain/flow.ts";
import type { Start } from "../../../chain/segment.ts";
import { Solver } from "../../../chain/solver.ts";
import { alongAxes, type Space } from "../../../chain/space.ts";
import { addScaled, dot, normalised, scaled, total } from "../../../numerics/arrays.ts";
import type { SharedWork, Work } from "../../../numerics/work.ts";
import type { Opening, Placed } from "../initial-atoms.ts";
import type { Problem } from "../problem.ts";
import type { Setting } from "../scheme.ts";

export interface Journey {
  readonly arrivals: Arrivals;
  /** The probability of each target. */
  readonly targets: Float64Array;
  /** E[T; T < ∞] */
  readonly timeSum: number;
  /** Mass whose fate is not known. */
  readonly underWay: number;
  /** The relative errors of the linear systems, and of the integration over time. */
  readonly solveError: number;
  readonly flowError: number;
  /** Set if mass is left for which no path leads to a target. */
  readonly blocked?: Reach;
  /** What was still under way when the readings ended. */
  readonly survivors?: Start;
  readonly exposure: readonly Float64Array[];
  readonly entries: number;
}

/** The share of the arrivals that a curve shows. */
const PICTURED_SHARE = 0.995;
const LAST_QUANTILE = 0.9;
/** Under a schedule each step has a chain of its own, so no more than this are taken unasked. */
const MOST_SCHEDULED_STEPS = 4096;

/** A chain without a schedule, ready to be solved, and the opening's end on its nodes. */
export interface Ground {
  readonly solver: Solver;
  readonly reach: Reach;
  readonly placed: Placed & Start;
}

export async function* groundOf(
  problem: Problem<"passage">,
  setting: Setting,
  opening: Opening,
): SharedWork<Ground> {
  const placed = yield* problem.place(opening, setting.space);
  const chain = yield* problem.chain(setting);
  return { solver: new Solver(chain, setting), reach: yield* prune(chain, placed.linear), placed };
}

export async function* journeyOf(
  problem: Problem<"passage">,
  setting: Setting,
  opening: Opening,
  ground?: Ground,
): SharedWork<Journey> {
  const early = earlyJourney(opening, setting.space);
  if (opening.cloud.weights.length === 0) return finished(early);
  if (problem.step.scheduled) return yield* scheduledJourney(problem, setting, opening, early);
  return yield* steadyJourney(
    ground ?? (yield* groundOf(problem, setting, opening)),
    problem.question.at,
    early,
  );
}

function earlyJourney({ absorbed, time }: Opening, space: Space): Journey {
  const arrivals = new Arrivals();
  absorbed.forEach((sums, n) => arrivals.record(n, sums));
  const exposure = space.axes.map(({ nodes }) => nodes.map(() => 0));
  const targets = absorbed[time].slice(0, -1);
  return {
    arrivals,
    targets,
    timeSum: timeSumOf(arrivals),
    underWay: 0,
    solveError: 0,
    flowError: 0,
    exposure,
    entries: 0,
  };
}

function timeSumOf({ times, arrived }: Arrivals): number {
  return times.reduce((sum, time, k) => sum + time * (arrived[k] - (arrived[k - 1] ?? 0)), 0);
}

/** Nothing more arrives. */
function finished(journey: Journey): Journey {
  journey.arrivals.tail = { mass: 0, rate: Infinity };
  return journey;
}

function* steadyJourney(
  { solver, reach, placed }: Ground,
  at: readonly number[],
  early: Journey,
): Work<Journey> {
  const { chain, accuracy } = solver;
  const { space } = chain;
  const entries = chain.generator.entries;
  // Mass that is stuck near an end of the range might have found its way on a wider one.
  const exposureOf = (visits: Float64Array, lost: number) =>
    alongAxes(
      space,
      visits.map((count, node) => Math.abs(count) + lost * reach.reached[node] * (1 - reach.live[node])),
    );
  if (!reach.open.slice(0, -1).includes(true)) {
    return finished({ ...early, blocked: reach, exposure: exposureOf(placed.mass, 1), entries });
  }

  const straddles = placed.mass.some((mass, node) => mass !== 0 && !reach.live[node]);
  const start = { ...placed, mass: straddles ? placed.linear : placed.mass };
  const absorption = yield* absorptionOf(solver, start.mass);
  const exits = absorption.exits.map((mass, exit) => (reach.open[exit] ? mass : 0));
  const late = exits.slice(0, -1);
  const lost = exits[late.length];
  const arriving = lost === 0 ? total(start.mass) : total(late);
  const targets = scaled(late, arriving / total(late));
  addScaled(targets, 1, early.targets);
  const meanToGo = dot(start.mass, absorption.time) / dot(start.mass, absorption.arrives);

  const flow = new Flow(start, accuracy);
  const wanted = { at, share: PICTURED_SHARE, quantile: LAST_QUANTILE, accuracy };
  const isSolved = meanToGo > 0 && absorption.error < 1;
  const isGeometric =
    isSolved && (yield* assumeGeometric(solver, start.mass, absorption, wanted, early.arrivals));
  if (isSolved && !isGeometric) yield* follow(solver, flow, absorption, wanted, early.arrivals);
  // Those that wait for a rare escape are spread as their visits are.
  const waiting = { ...start, time: Math.round(meanToGo), mass: normalised(absorption.occupancy) };
  return {
    ...early,
    targets,
    timeSum: early.timeSum + arriving * (start.time + meanToGo),
    survivors: isGeometric ? waiting : flow,
    solveError: absorption.error,
    flowError: flow.error,
    exposure: exposureOf(absorption.occupancy, Math.abs(lost)),
    entries,
  };
}

async function* scheduledJourney(
  problem: Problem<"passage">,
  setting: Setting,
  opening: Opening,
  early: Journey,
): SharedWork<Journey> {
  const { arrivals } = early;
  const flow = new Flow(yield* problem.place(opening, setting.space), setting.accuracy);
  const last = Math.max(MOST_SCHEDULED_STEPS, ...problem.question.at);
  const isSpent = () => Math.abs(total(flow.mass)) <= setting.accuracy;
  const entries = yield* problem.followSchedule(setting, flow, last, {
    observe: arrivals.record,
    isOver: isSpent,
  });
  const journey = {
    ...early,
    targets: flow.absorbed.slice(0, -1),
    timeSum: problem.scheme.takesSteps ? timeSumOf(arrivals) : flow.timeSum,
    exposure: alongAxes(setting.space, flow.occupancy),
    flowError: flow.error,
    entries,
  };
  if (!isSpent()) return { ...journey, underWay: Math.abs(total(flow.mass)) };
  // The last of the mass is taken to need no longer again than all the rest.
  const solveError =
    Math.abs(total(flow.mass)) * Math.max(1, (2 * flow.time * arrivals.latest) / journey.timeSum || 1);
  return finished({ ...journey, solveError });
}
