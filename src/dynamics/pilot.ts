/**
 * The pilot: a small simulation that shows where learners go, so that a method can place its nodes or choose a range.
 * Its seed is fixed, and no number in an answer comes from it.
 */
import type { Kernels } from "../kernel/kernels.ts";
import { notANumber } from "../model/lower/not-a-number.ts";
import { stateSize, type Step } from "../model/step.ts";
import { columnsOf, concatenated } from "../numerics/arrays.ts";
import { COST } from "../numerics/costs.ts";
import { sampledRule } from "../numerics/cubature.ts";
import { randomWords } from "../numerics/random.ts";
import type { Work } from "../numerics/work.ts";
import { lawsOf } from "../quadrature/nodes.ts";
import type { Integrand } from "../quadrature/outcomes.ts";
import { moveOf, startOf } from "../quadrature/transition.ts";

export interface PilotSnapshot {
  readonly n: number;
  /** The walkers still under way: one column for each state variable. */
  readonly columns: readonly Float64Array[];
}

export interface Pilot {
  /** At 0, at the steps asked for, at the last, and ever more sparsely between. Walkers that overflow are left out. */
  readonly snapshots: readonly PilotSnapshot[];
  /** Where walkers landed in a target. */
  readonly arrivals: readonly number[][];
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

const WALKERS = 512;
const FEWEST_WALKERS = 32;
/** After this many steps, half of the walkers are dropped each time that the steps double. */
const FULL_STEPS = 256;
const MOST_STEPS = 8192;
const EXEMPLARS = 4096;

export function* pilotOf(step: Step, at: readonly number[], horizon: number, kernels: Kernels): Work<Pilot> {
  const width = stateSize(step);
  const move = stepper(moveOf(step), width, kernels);
  let walkers = Int32Array.from({ length: WALKERS }, (_, i) => i);
  let landed = stepper(startOf(step), width, kernels)([], WALKERS);
  const state = columnsOf(width, WALKERS);
  const seen: (PilotSnapshot & { walkers: Int32Array })[] = [];
  const [arrivals, overflowed] = [[] as number[][], new Set<number>()];
  const last = Math.min(horizon, MOST_STEPS);
  for (let n = 0, next = 0; ; n++) {
    const room = Math.max(FEWEST_WALKERS, WALKERS >> Math.max(0, Math.ceil(Math.log2(n / FULL_STEPS))));
    const count = sortOut(landed, walkers, state, room, {
      arrive: (i) => arrivals.push(state.map((_, k) => landed[k][i])),
      overflow(i) {
        const before = Float64Array.from(state, (column) => column[i]);
        const mistake =
          n > 0 &&
          state.some((_, k) => Number.isNaN(landed[k][i])) &&
          overflowed.size < 4 &&
          notANumber(step, before, n - 1);
        if (mistake) throw mistake;
        overflowed.add(walkers[i]);
      },
    });
    walkers = walkers.subarray(0, count);
    if (n === next || n === last || at.includes(n)) {
      seen.push({ n, walkers: walkers.slice(), columns: state.map((column) => column.slice(0, count)) });
      yield COST.pilot.walker * count * (1 + n / 8);
    }
    if (n === next) next = Math.floor(1.12 * n + 1);
    if (n === last || count === 0) {
      const snapshots = seen.map(({ n: time, walkers: numbers, columns }) => ({
        n: time,
        columns: columns.map((column) => column.filter((_, i) => time === 0 || !overflowed.has(numbers[i]))),
      }));
      return {
        snapshots: snapshots.filter(({ columns }) => columns[0].length > 0),
        arrivals,
        complete: n === horizon || count === 0,
        hasOverflows: overflowed.size > 0,
      };
    }
    landed = move([...state, n], count);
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

/** Of summaries at successive times, the index of the first that is `factor` times as far out, or Infinity. */
export function firstRunaway(summaries: readonly QuantileSummary[], factor = RUNAWAY): number {
  const sizes = summaries.map((summary) =>
    summary.flat().reduce((most, x) => Math.max(most, Math.abs(x)), 0),
  );
  const early = Math.max(...sizes.slice(0, EARLY_SNAPSHOTS)) || Infinity;
  const index = sizes.findIndex((size) => size > factor * early);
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

/** Packs at most `room` of the walkers that are still under way into `state`, and returns their count. */
function sortOut(
  landed: readonly Float64Array[],
  walkers: Int32Array,
  state: readonly Float64Array[],
  room: number,
  leave: Record<"arrive" | "overflow", (index: number) => void>,
): number {
  const targets = landed[state.length];
  let count = 0;
  for (let i = 0; i < walkers.length; i++) {
    let sum = 0;
    for (let k = 0; k < state.length; k++) sum += landed[k][i];
    if (!Number.isFinite(sum)) leave.overflow(i);
    else if (targets[i] >= 0) leave.arrive(i);
    else if (count < room) {
      for (let k = 0; k < state.length; k++) state[k][count] = landed[k][i];
      walkers[count++] = walkers[i];
    }
  }
  return count;
}

/** Evaluates an integrand at each point with one exemplar, picked at random from a fixed sample. */
function stepper({ inputs, draws, outputs, parameters }: Integrand, width: number, kernels: Kernels) {
  const evaluate = kernels.evaluator({
    inputs: [...inputs, ...draws.map((draw) => draw.variable)],
    outputs,
    parameters,
  });
  const sample = sampledRule(lawsOf(draws), EXEMPLARS, 0).columns;
  const [data, landed] = [columnsOf(sample.length, WALKERS), columnsOf(width + 1, WALKERS)];
  const random = randomWords(inputs.length);
  return (point: readonly (Float64Array | number)[], count: number) => {
    for (let i = 0; i < count; i++) {
      const exemplar = random() & (EXEMPLARS - 1);
      for (let k = 0; k < sample.length; k++) data[k][i] = sample[k][exemplar];
    }
    evaluate([...point, ...data], count, landed);
    return landed;
  };
}
