/**
 * The first-passage solution on one grid. The initial atoms take the first steps. From there, linear systems give the
 * absorption probabilities and the mean time, and Kolmogorov's equation gives the distribution of the time.
 */
import { Arrivals, assumeGeometric, follow } from "../../../chain/arrivals.ts";
import {
  abandonEndlessWaits,
  type Absorption,
  absorptionOf,
  prune,
  type Reach,
} from "../../../chain/first-passage.ts";
import { Flow } from "../../../chain/flow.ts";
import type { Start } from "../../../chain/segment.ts";
import { NEAR_ENOUGH, Solver } from "../../../chain/solver.ts";
import { alongAxes, type Space } from "../../../chain/space.ts";
import { addScaled, dot, normalised, scaled, total } from "../../../numerics/arrays.ts";
import type { SharedWork, Work } from "../../../numerics/work.ts";
import type { Deposited, InitialAtoms } from "../initial-atoms.ts";
import type { Problem, Setting } from "../problem.ts";
import { settleIfMemoryless } from "./geometric.ts";
import { type LeadIn, leadIn, shareOfRest } from "./lead-in.ts";

export interface FirstPassage {
  readonly arrivals: Arrivals;
  /** The probability of each target. */
  readonly targets: Float64Array;
  /** E[T; T < ∞] */
  readonly timeSum: number;
  /** Mass that has neither arrived nor been lost. */
  readonly underWay: number;
  /** The relative errors of the linear systems, and of the integration over time. */
  readonly solveError: number;
  readonly flowError: number;
  /** What leads where on the grid, and whether that is to no target. */
  readonly reach?: Reach;
  readonly isBlocked?: boolean;
  /** The solutions of the linear systems, at each node. */
  readonly absorption?: Absorption;
  readonly system?: AssembledSystem;
  /** Whether some learners wait for longer than can be counted. They are left out, as if they never arrived. */
  readonly hasEndlessWait?: boolean;
  /** What was still under way when the readings ended. */
  readonly survivors?: Start;
  readonly occupation: readonly Float64Array[];
  readonly entries: number;
}

/** The share of the arrivals that a curve shows. */
const PICTURED_SHARE = 0.995;
const LAST_QUANTILE = 0.9;
/** Under a schedule each step has a chain of its own, so no more than this are taken unasked. */
const MOST_SCHEDULED_STEPS = 4096;
/** A visit to a node counts by its time to go, if that is this many times the mean. */
export const SETBACK = 100;
/** After a lead-in, residuals are still this small, so that the time to go tells what each node is worth. */
const LOOSEST_RESIDUAL = 0.01;

/** Each rate in 32 bits is off by up to 6e-8 of itself, and the errors of a row mostly cancel. */
const NARROW_ROUNDING = 1e-7;

/** A chain without a schedule, ready to be solved, and the last of the initial atoms on its nodes. */
export interface AssembledSystem {
  readonly solver: Solver;
  readonly reach: Reach;
  readonly deposited: Deposited & Start;
}

export async function* assemble(
  problem: Problem<"passage">,
  setting: Setting,
  initial: InitialAtoms,
): SharedWork<AssembledSystem> {
  const deposited = yield* problem.deposit(initial, setting.space);
  const chain = yield* problem.chain(setting);
  return { solver: new Solver(chain, setting), reach: yield* prune(chain, deposited.linear), deposited };
}

export async function* firstPassageOf(
  problem: Problem<"passage">,
  setting: Setting,
  initial: InitialAtoms,
  { system, lastLeadStep }: { system?: AssembledSystem; lastLeadStep: number },
): SharedWork<FirstPassage> {
  const early = passageOfAtoms(initial, setting.space);
  if (initial.cloud.weights.length === 0) return finished(early);
  if (problem.step.scheduled) return yield* followSchedule(problem, setting, initial, early);
  const solution = yield* solveLinearSystems(
    system ?? (yield* assemble(problem, setting, initial)),
    problem.question.at,
    early,
    lastLeadStep,
  );
  return setting.isNarrow ? { ...solution, solveError: solution.solveError + NARROW_ROUNDING } : solution;
}

function passageOfAtoms({ absorbed, time }: InitialAtoms, space: Space): FirstPassage {
  const arrivals = new Arrivals();
  absorbed.forEach((sums, n) => arrivals.record(n, sums));
  const occupation = space.axes.map(({ nodes }) => nodes.map(() => 0));
  const targets = absorbed[time].slice(0, -1);
  return {
    arrivals,
    targets,
    timeSum: timeSumOf(arrivals),
    underWay: 0,
    solveError: 0,
    flowError: 0,
    occupation,
    entries: 0,
  };
}

function timeSumOf({ times, arrived }: Arrivals): number {
  return times.reduce((sum, time, k) => sum + time * (arrived[k] - (arrived[k - 1] ?? 0)), 0);
}

/** Nothing more arrives. */
function finished(solution: FirstPassage): FirstPassage {
  solution.arrivals.tail = { mass: 0, rate: Infinity };
  return solution;
}

function* solveLinearSystems(
  system: AssembledSystem,
  at: readonly number[],
  early: FirstPassage,
  lastLeadStep: number,
): Work<FirstPassage> {
  const { reach, deposited } = system;
  const { chain, accuracy } = system.solver;
  const { space } = chain;
  const entries = chain.generator.entries;
  // Mass that is stuck near an end of the range might have found its way on a wider one.
  const occupationOf = (visits: Float64Array, lost: number) =>
    alongAxes(
      space,
      visits.map((count, node) => Math.abs(count) + lost * reach.reached[node] * (1 - reach.live[node])),
    );
  if (!reach.open.slice(0, -1).includes(true)) {
    return finished({
      ...early,
      reach,
      isBlocked: true,
      occupation: occupationOf(deposited.mass, 1),
      entries,
    });
  }

  const straddles = deposited.mass.some((mass, node) => mass !== 0 && !reach.live[node]);
  const first = { ...deposited, mass: straddles ? deposited.linear : deposited.mass };
  const lead = yield* leadIn(chain, first, reach.open, lastLeadStep);
  const loose = lead && Math.max(accuracy, Math.min(lead.slack * accuracy, LOOSEST_RESIDUAL));
  let solver = loose ? system.solver.afresh(loose) : system.solver;
  let sums = yield* sumsOf(solver, reach, first, early, lead);
  if (lead && !(sums.solveError <= NEAR_ENOUGH * accuracy))
    sums = yield* sumsOf((solver = system.solver), reach, first, early, lead);
  const { absorption, meanToGo, lost } = sums;
  if (abandonEndlessWaits(chain, absorption)) {
    const rest = { solver: system.solver.afresh(), reach: yield* prune(chain, deposited.linear), deposited };
    const hasEndlessWait = absorption.occupancy.some((visits, node) => visits > 0 && !rest.reach.live[node]);
    return { ...(yield* solveLinearSystems(rest, at, early, 0)), hasEndlessWait };
  }

  lead?.absorbed.forEach((absorbed, k) => early.arrivals.record(first.time + k + 1, absorbed));
  const start = lead?.rest ?? first;
  const flow = new Flow(start, accuracy);
  const wanted = { at, share: PICTURED_SHARE, quantile: LAST_QUANTILE, accuracy };
  const isSolved = meanToGo > 0 && absorption.error < 1;
  const isGeometric =
    isSolved &&
    !lead &&
    (solver.isFactored
      ? yield* assumeGeometric(solver, start.mass, absorption, wanted, early.arrivals)
      : chain.clock === "steps" && settleIfMemoryless(start.mass, absorption, wanted, early.arrivals));
  if (isSolved && !isGeometric) yield* follow(solver, flow, absorption, wanted, early.arrivals);
  // Those that wait for a rare escape are spread as their visits are.
  const waiting = { ...start, time: Math.round(meanToGo), mass: normalised(absorption.occupancy) };
  // However few learners are thrown far back, they may carry the mean, and so may what an end withholds from them.
  const mean = lead ? sums.timeSum / total(sums.targets) : start.time + meanToGo;
  const visits = absorption.occupancy.map((count, node) => {
    const setback = absorption.time[node] / mean;
    return isSolved && setback > SETBACK ? count * setback : count;
  });
  return {
    ...early,
    reach,
    absorption,
    system: { solver, reach, deposited },
    targets: sums.targets,
    timeSum: sums.timeSum,
    survivors: isGeometric ? waiting : flow,
    solveError: sums.solveError,
    flowError: flow.error,
    occupation: occupationOf(visits, Math.abs(lost)),
    entries,
  };
}

/** What the initial atoms, the lead-in and the linear systems for the rest add up to. */
function* sumsOf(
  solver: Solver,
  { open }: Reach,
  first: Start,
  early: FirstPassage,
  lead: LeadIn | undefined,
): Work<
  Pick<FirstPassage, "targets" | "timeSum" | "solveError"> & {
    absorption: Absorption;
    meanToGo: number;
    lost: number;
  }
> {
  const start = lead?.rest ?? first;
  const absorption = yield* absorptionOf(solver, start.mass);
  const exits = absorption.exits.map((mass, exit) => (open[exit] ? mass : 0));
  const late = exits.slice(0, -1);
  let lost = exits[late.length];
  const arriving = lost === 0 ? total(start.mass) : total(late);
  const targets = scaled(late, arriving / total(late));
  addScaled(targets, 1, early.targets);
  const meanToGo = dot(start.mass, absorption.time) / dot(start.mass, absorption.arrives);
  let timeSum = early.timeSum + arriving * (start.time + meanToGo);
  if (!lead) return { absorption, targets, timeSum, solveError: absorption.error, meanToGo, lost };

  addScaled(targets, 1, lead.exits.subarray(0, -1));
  addScaled(absorption.exits, 1, lead.exits);
  addScaled(absorption.occupancy, 1, lead.occupancy);
  timeSum += lead.timeSum;
  lost += lead.exits[late.length];
  const share = absorption.error < 1 ? shareOfRest(lead, absorption, total(targets), timeSum) : 1;
  return { absorption, targets, timeSum, solveError: absorption.error * share, meanToGo, lost };
}

async function* followSchedule(
  problem: Problem<"passage">,
  setting: Setting,
  initial: InitialAtoms,
  early: FirstPassage,
): SharedWork<FirstPassage> {
  const { arrivals } = early;
  const flow = new Flow(yield* problem.deposit(initial, setting.space), setting.accuracy);
  const last = Math.max(MOST_SCHEDULED_STEPS, ...problem.question.at);
  const isSpent = () => Math.abs(total(flow.mass)) <= setting.accuracy;
  const entries = yield* problem.followSchedule(setting, flow, last, {
    observe: arrivals.record,
    isOver: isSpent,
  });
  const solution = {
    ...early,
    targets: flow.absorbed.slice(0, -1),
    timeSum: problem.scheme.clock === "steps" ? timeSumOf(arrivals) : flow.timeSum,
    occupation: alongAxes(problem.nodesOver(setting.space), flow.occupancy),
    flowError: flow.error,
    entries,
  };
  if (!isSpent()) return { ...solution, underWay: Math.abs(total(flow.mass)) };
  // The last of the mass is taken to need no longer again than all the rest.
  const solveError =
    Math.abs(total(flow.mass)) * Math.max(1, (2 * flow.time * arrivals.latest) / solution.timeSum || 1);
  return finished({ ...solution, solveError });
}
