/** The task of `passage`: one block, run until all have arrived or a given step is reached. */
import { type Block, type Ensemble, OVERFLOWED } from "../../kernel/ensemble.ts";
import type { Step } from "../../model/step.ts";
import type { Sliced, Task } from "../method.ts";
import { checkLost, type EnsembleJob } from "../walkers.ts";
import type { Left } from "./arrivals.ts";
import { joinedBlock, sliceSteps, type Span } from "./blocks.ts";

export interface Leg {
  /** Walkers to start, or to resume. */
  readonly from: Span | Block;
  readonly until: number;
}

export interface LegEnd {
  readonly departures: Left;
  /** How many are still under way, and the step at which the block stopped. */
  readonly underWay: number;
  readonly n: number;
  /** Those under way. They may be absent if they will not be followed. */
  readonly rest: Block | undefined;
  /** Walker-steps. */
  readonly spent: number;
}

export const legsTask: Task<EnsembleJob, Leg, LegEnd> = {
  name: "simulation/legs",
  prepare(job, kernels) {
    const ensemble = kernels.ensemble(job.step, job);
    return ({ from, until }) =>
      run(job.step, ensemble, "first" in from ? ensemble.start(from.first, from.count) : from, until);
  },
};

/** Yields the walker-steps that it has spent. */
function* run(step: Step, ensemble: Ensemble, block: Block, until: number): Sliced<LegEnd> {
  const [times, targets] = [new Float64Array(block.count), new Int32Array(block.count)];
  const lost: number[] = [];
  let [gone, spent] = [0, 0];
  do {
    const began = block.n;
    const left = ensemble.pass(block, sliceSteps(ensemble.passageWork, block, until));
    times.set(left.times, gone);
    targets.set(left.targets, gone);
    gone += left.times.length;
    spent += block.count * (block.n - began) + stepsOf(left.times, began, block.n);
    if (left.targets.includes(OVERFLOWED))
      lost.push(...left.walkers.filter((_, i) => left.targets[i] === OVERFLOWED));
    yield spent;
  } while (block.count > 0 && block.n < until);
  if (lost.length > 0) checkLost(step, ensemble, Float64Array.from(lost), block.n);
  const departures = { times: times.subarray(0, gone), targets: targets.subarray(0, gone) };
  return { departures, underWay: block.count, n: block.n, rest: joinedBlock([block]), spent };
}

/** What walkers that left at these times spent between two steps. */
export function stepsOf(times: Float64Array, from: number, to: number): number {
  let steps = 0;
  for (let i = 0; i < times.length; i++) steps += Math.min(times[i], to) - from;
  return steps;
}
