/** Which steps of a model are worth showing, from the pilot. */
import { firstRunaway, type Pilot, pilotOf, type PilotSnapshot, summaryOf } from "../dynamics/pilot.ts";
import type { Step } from "../model/step.ts";
import { total } from "../numerics/arrays.ts";
import { ALLOWANCE } from "../numerics/costs.ts";
import { QUANTILES } from "../result/types.ts";
import type { Inquiry } from "./inquiry.ts";
import { refuseManyWeights } from "./many-weights.ts";
import { finished } from "./solve.ts";

const FIRST_RUN = 256;
/** The transient is over when quantiles are this near their last values, against the distance that they cover. */
const NEARLY_THERE = 0.1;
/** The steps shown, as shares of the last. */
const SHOWN = { transient: [0.02, 0.1, 0.2, 0.5, 1], passage: [0.1, 0.2, 0.4, 0.6, 1] };

export interface TimeScale {
  readonly at: number[];
  /** The mean passage time, if the model has a target and no walker was left on its way there. */
  readonly meanPassage: number | undefined;
  /** How many steps the run could afford. */
  readonly reach: number;
}

/** The steps span the passage, if most arrive, and else the transient. They do not depend on the user's seed. */
export async function timeScaleOf(inquiry: Inquiry): Promise<TimeScale> {
  refuseManyWeights("The simulation that picks the steps to show", inquiry.step, "Give them with --at.");
  const run = (targets: Step["targets"], at: number[], horizon: number) => {
    const step = { ...inquiry.step, targets, expectations: [] };
    return finished(pilotOf(step, at, horizon, inquiry.host.kernels, ALLOWANCE.pilot.timeScale), inquiry);
  };

  async function transient(steps: number): Promise<{ end: number; reach: number }> {
    const at = geometricSteps(steps);
    const { snapshots, firstOverflow, reach } = await run([], at, steps);
    if (firstOverflow < Infinity) {
      // Snapshots leave out the walkers that overflow later, so those are seen in a run that stops short of that.
      const before = await run([], at, at.findLast((n) => n < firstOverflow) ?? 0);
      return { end: startOfRunaway(before.snapshots), reach };
    }
    const end = endOfTransient(snapshots);
    if (4 * end > steps && steps < reach) return transient(Math.min(4 * steps, reach));
    return { end: Math.min(2 * end, Math.min(steps, reach) / 2), reach };
  }

  const { targets } = inquiry.step;
  const passage = targets.length > 0 ? await run(targets, [], Infinity) : undefined;
  const arrival = passage && (arrivedBy(passage, 0.9) ?? 2 * (arrivedBy(passage, 0.5) ?? 0));
  const { end, reach } = arrival ? { end: arrival, reach: passage.reach } : await transient(FIRST_RUN);
  const shares = SHOWN[arrival ? "passage" : "transient"];
  return {
    at: [...new Set(shares.map((share) => Math.ceil(share * roundedUp(end))))],
    meanPassage:
      passage?.underWay === 0 && passage.arrivalTimes.length > 0
        ? total(passage.arrivalTimes) / passage.arrivalTimes.length
        : undefined,
    reach,
  };
}

/** The step by which this share of the walkers had arrived, if so many did. */
function arrivedBy({ arrivalTimes, walkers }: Pilot, share: number): number | undefined {
  return arrivalTimes.at(Math.ceil(share * walkers) - 1);
}

/** 0, and then two to each doubling. */
function geometricSteps(last: number): number[] {
  const steps = Array.from({ length: Math.floor(2 * Math.log2(last)) + 1 }, (_, i) =>
    Math.round(last * 2 ** (-i / 2)),
  );
  return [...new Set([0, ...steps.toReversed()])];
}

const summariesOf = (snapshots: readonly PilotSnapshot[]) =>
  snapshots.map((snapshot) => summaryOf(snapshot, QUANTILES.map(Number)));

/** The last step before learners run away. Later steps would show only how large a number can be. */
function startOfRunaway(snapshots: readonly PilotSnapshot[]): number {
  return snapshots.slice(0, firstRunaway(summariesOf(snapshots))).at(-1)?.n || 1;
}

function endOfTransient(snapshots: readonly PilotSnapshot[]): number {
  const tracks = summariesOf(snapshots);
  const last = tracks[tracks.length - 1];
  const gaps = tracks.map((track) =>
    track.map((weight, i) => Math.hypot(...weight.map((x, q) => x - last[i][q]))),
  );
  const scales = last.map((weight, i) =>
    Math.max(weight[weight.length - 1] - weight[0], ...gaps.map((gap) => gap[i])),
  );
  const moving = scales.filter((scale) => scale > 0).length;
  const near = gaps.findIndex(
    (gap) => total(gap.map((x, i) => (x > 0 ? x / scales[i] : 0))) <= NEARLY_THERE * moving,
  );
  return snapshots[near].n;
}

/** To 10, 20, 50, 100, … */
function roundedUp(steps: number): number {
  const decade = 10 ** Math.max(1, Math.floor(Math.log10(steps)));
  return decade * ([1, 2, 5].find((digit) => digit * decade >= steps) ?? 10);
}
