/** Which steps of a model are worth showing, from a short run of the method `simulation`. */
import { firstRunaway, type QuantileSummary } from "../dynamics/pilot.ts";
import { passageWork } from "../kernel/work.ts";
import type { Answers, Question, QuestionKind } from "../methods/method.ts";
import { simulation } from "../methods/simulation/index.ts";
import { total } from "../numerics/arrays.ts";
import { ALLOWANCE, DEFAULT_BUDGET } from "../numerics/costs.ts";
import { QUANTILES, type Snapshot } from "../result/types.ts";
import type { Inquiry } from "./inquiry.ts";
import { finalAnswer } from "./solve.ts";

const MOST_WALKERS = 512;
const LEAST_WALKERS = 32;
const FIRST_RUN = 256;
const LONGEST_RUN = 16_384;
const SHORTEST_RUN = 4;
/** The transient is over when quantiles are this near their last values, against the distance that they cover. */
const NEARLY_THERE = 0.1;
/** Learners that overflow in the end are shown until they are this many times as far out as at first. */
const MOST_GROWTH_SHOWN = 1e3;
/** The steps shown, as shares of the last. */
const SHOWN = { transient: [0.02, 0.1, 0.2, 0.5, 1], passage: [0.1, 0.2, 0.4, 0.6, 1] };

export interface TimeScale {
  readonly at: number[];
  /** The mean passage time, if the model has a target and every walker reached it. */
  readonly meanPassage: number | undefined;
  /** How many steps the run could afford. */
  readonly reach: number;
}

/** The steps span the passage, if most arrive, and else the transient. They do not depend on the user's seed. */
export async function timeScaleOf({ step: whole, host }: Inquiry): Promise<TimeScale> {
  const step = { ...whole, expectations: [] };
  const affordable = ALLOWANCE.pilot.timeScale / passageWork(step);
  const walkers = Math.floor(Math.max(LEAST_WALKERS, Math.min(MOST_WALKERS, affordable / LONGEST_RUN)));
  const reach = Math.floor(Math.max(SHORTEST_RUN, Math.min(LONGEST_RUN, affordable / walkers)));

  async function run<K extends QuestionKind>(kind: K, at: number[]): Promise<Answers[K]> {
    const question: Question<K> = {
      kind,
      at,
      walkers,
      steps: reach,
      paths: 0,
      isWatched: false,
      maps: false,
      tolerance: 1,
      samplingTolerance: 1,
      grid: undefined,
      seed: 0,
      backend: "wasm",
      precision: "f64",
      budget: DEFAULT_BUDGET,
    };
    return (await finalAnswer({ name: "simulation", method: simulation[kind], question }, { step, host }))
      .result;
  }

  async function transient(): Promise<number> {
    for (let steps = Math.min(FIRST_RUN, reach); ; steps = Math.min(4 * steps, reach)) {
      const { snapshots } = await run("evolve", geometricSteps(steps));
      if (snapshots.some(({ diverged }) => diverged > 0)) return startOfRunaway(snapshots);
      const end = endOfTransient(snapshots);
      if (4 * end <= steps || steps === reach) return Math.min(2 * end, steps / 2);
    }
  }

  const passage = step.targets.length > 0 ? await run("passage", []) : undefined;
  const arrival = passage?.quantiles["0.9"]?.value ?? 2 * (passage?.quantiles["0.5"]?.value ?? Infinity);
  const spansPassage = arrival > 0 && arrival < Infinity;
  const last = roundedUp(spansPassage ? arrival : await transient());
  return {
    at: [...new Set(SHOWN[spansPassage ? "passage" : "transient"].map((share) => Math.ceil(share * last)))],
    meanPassage: passage?.mean?.value,
    reach,
  };
}

/** 0, and then two to each doubling. */
function geometricSteps(last: number): number[] {
  const steps = Array.from({ length: Math.floor(2 * Math.log2(last)) + 1 }, (_, i) =>
    Math.round(last * 2 ** (-i / 2)),
  );
  return [...new Set([0, ...steps.toReversed()])];
}

function summariesOf(snapshots: readonly Snapshot[]): QuantileSummary[] {
  return snapshots.map(({ quantiles }) =>
    Object.values(quantiles).map((weight) => QUANTILES.map((q) => weight[q]?.value ?? 0)),
  );
}

/** The last step before learners run away or overflow. Later steps would show only how large a number can be. */
function startOfRunaway(snapshots: readonly Snapshot[]): number {
  const overflow = snapshots.findIndex(({ diverged }) => diverged > 0);
  return (
    snapshots[Math.min(overflow, firstRunaway(summariesOf(snapshots), MOST_GROWTH_SHOWN)) - 1]?.step || 1
  );
}

function endOfTransient(snapshots: readonly Snapshot[]): number {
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
  return snapshots[near].step;
}

/** To 10, 20, 50, 100, … */
function roundedUp(steps: number): number {
  const decade = 10 ** Math.max(1, Math.floor(Math.log10(steps)));
  return decade * ([1, 2, 5].find((digit) => digit * decade >= steps) ?? 10);
}
