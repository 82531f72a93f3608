/**
 * The pilot: a small simulation that shows where learners go and how soon, so that a method can place its nodes, and a
 * question can choose a range or the steps to show. Its seed is fixed, and no number in an answer comes from it.
 */
import type { Kernels } from "../kernel/kernels.ts";
import { ModelError } from "../model/error.ts";
import type { Step } from "../model/step.ts";
import { concatenated } from "../numerics/arrays.ts";
import type { Work } from "../numerics/work.ts";
import { evaluatedWalkers, type Exits, simulatedWalkers } from "./pilot-walkers.ts";

export interface PilotSnapshot {
  readonly n: number;
  /** The walkers still under way: one column for each state variable. */
  readonly columns: readonly Float64Array[];
}

export interface Pilot {
  /** At 0, at the steps asked for, and at the last. Walkers that overflow are left out. */
  readonly snapshots: readonly PilotSnapshot[];
  /** Where walkers landed in a target. */
  readonly arrivals: readonly number[][];
  /** The steps at which they did, in ascending order. */
  readonly arrivalTimes: readonly number[];
  /** How many walkers set out, and the most steps that they could have taken. */
  readonly walkers: number;
  readonly reach: number;
  /** A step by which the first overflow had happened, or Infinity. */
  readonly firstOverflow: number;
  /** How many walkers had neither arrived nor overflowed at the end. */
  readonly underWay: number;
  /** Whether it ran as long as was asked, or until no walker was left. */
  readonly complete: boolean;
  readonly hasOverflows: boolean;
}

/** For each state variable, its quantiles at some ascending levels. */
export type QuantileSummary = readonly (readonly number[])[];

/** The levels of a `QuantileSummary`, unless others are asked for. */
export const SUMMARY_LEVELS = [0.004, 0.1, 0.3, 0.5, 0.7, 0.9, 0.996];
const CENTRAL_LEVELS = [0.3, 0.5, 0.7];
/** Walkers have run away once they are this many times as far from 0 as in the first `EARLY_SNAPSHOTS`. */
const RUNAWAY = 1e6;
const EARLY_SNAPSHOTS = 3;
/** A shorter pilot cannot show that it has settled. */
const LEAST_SETTLED_STEPS = 1024;

/**
 * Without an `allowance` of work, the pilot is for a model of a few variables: it adds ever sparser snapshots between
 * the steps `at`, and thins its walkers as it goes. With one, it fits any model and keeps all its walkers, so that the
 * arrival times are a fair sample; but its snapshots hold a few weights only, and it has no `arrivals`.
 */
export function* pilotOf(
  step: Step,
  at: readonly number[],
  horizon: number,
  kernels: Kernels,
  allowance?: number,
): Work<Pilot> {
  const exits: Exits = { arrivals: [], arrivalTimes: [], overflows: new Map() };
  const walkers = allowance
    ? simulatedWalkers(step, kernels, exits, allowance)
    : evaluatedWalkers(step, kernels, exits);
  const last = Math.min(horizon, walkers.reach);
  const times = new Set([0, ...at.filter((n) => n < last), last]);
  if (!allowance) for (let n = 0; n < last; n = Math.floor(1.12 * n + 1)) times.add(n);

  const seen: (PilotSnapshot & { numbers: ArrayLike<number> })[] = [];
  for (const n of Float64Array.from(times).sort()) {
    seen.push({ n, ...(yield* walkers.advance(n)) });
    if (seen[seen.length - 1].numbers.length === 0) break;
  }
  const underWay = seen[seen.length - 1].numbers.length;
  const snapshots = seen.map(({ n, numbers, columns }) => ({
    n,
    columns: columns.map((column) => column.filter((_, i) => n === 0 || !exits.overflows.has(numbers[i]))),
  }));
  return {
    snapshots: snapshots.filter(({ columns }) => columns[0].length > 0),
    arrivals: exits.arrivals,
    arrivalTimes: exits.arrivalTimes.toSorted((a, b) => a - b),
    walkers: walkers.count,
    reach: walkers.reach,
    firstOverflow: Math.min(...exits.overflows.values()),
    underWay,
    complete: last === horizon || underWay === 0,
    hasOverflows: exits.overflows.size > 0,
  };
}

/** No pilot, and no error, if its walkers reach a place where the rule has no value. */
export function* unlessUndefined(pilot: Work<Pilot>): Work<Pilot | undefined> {
  try {
    return yield* pilot;
  } catch (error) {
    if (error instanceof ModelError) return undefined;
    throw error;
  }
}

export function summaryOf(
  { columns }: Pick<PilotSnapshot, "columns">,
  levels: readonly number[] = SUMMARY_LEVELS,
): QuantileSummary {
  return columns.map((column) => {
    const sorted = column.toSorted();
    return levels.map((p) => sorted[Math.round(p * (sorted.length - 1))]);
  });
}

/** Of summaries at successive times, the index of the first that is `RUNAWAY` times as far out, or Infinity. */
export function firstRunaway(summaries: readonly QuantileSummary[]): number {
  const sizes = summaries.map((summary) =>
    summary.flat().reduce((most, x) => Math.max(most, Math.abs(x)), 0),
  );
  const early = Math.max(...sizes.slice(0, EARLY_SNAPSHOTS)) || Infinity;
  const index = sizes.findIndex((size) => size > RUNAWAY * early);
  return index < 0 ? Infinity : index;
}

/** The snapshots up to step `last`, and before the middle of the ensemble runs away. */
export function beforeRunaway(snapshots: readonly PilotSnapshot[], last = Infinity): PilotSnapshot[] {
  const end = firstRunaway(snapshots.map((snapshot) => summaryOf(snapshot, CENTRAL_LEVELS)));
  return snapshots.filter(({ n }, k) => k < end && n <= last);
}

/**
 * The late snapshots as one distribution, if they have stopped changing: from the steps in (1/16, 1/4] of the run to
 * those after, the 10, 50 and 90 % points move by less than a sixth of the distance between the outer two.
 */
export function settledSummary(snapshots: readonly PilotSnapshot[]): QuantileSummary | undefined {
  const last = snapshots.at(-1)?.n ?? 0;
  if (last < LEAST_SETTLED_STEPS) return undefined;
  const pooled = (from: number, to: number) => {
    const some = snapshots.filter(({ n }) => n > from * last && n <= to * last);
    return { columns: some[0].columns.map((_, a) => concatenated(some.map(({ columns }) => columns[a]))) };
  };
  const [early, late] = [pooled(1 / 16, 1 / 4), pooled(1 / 4, 1)].map((part) =>
    summaryOf(part, [0.1, 0.5, 0.9]),
  );
  const isSteady = late.every((points, a) =>
    points.every((x, k) => Math.abs(x - early[a][k]) < (points[2] - points[0]) / 6),
  );
  return isSteady ? summaryOf(pooled(1 / 16, 1)) : undefined;
}
