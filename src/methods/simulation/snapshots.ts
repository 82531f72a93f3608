/** The task of `evolve`: one block, looked at after each of the steps asked for. */
import type { Block, Ensemble } from "../../kernel/ensemble.ts";
import { weightLabels } from "../../model/step.ts";
import { type Moments, momentsOf } from "../../numerics/moments.ts";
import type { Sliced, Task } from "../method.ts";
import type { EnsembleJob } from "../walkers.ts";
import { advanceTo, finitePlaces, picked, type Span } from "./blocks.ts";
import { checkBlock } from "./breakdown.ts";
import { type Coster, costerOf, type Costs } from "./cost.ts";

export interface SnapshotsJob extends EnsembleJob {
  readonly at: readonly number[];
  /** How many of the first weights are handed back whole. */
  readonly binned: number;
}

/** Of the walkers that have not overflowed. */
export interface Sample {
  /** For each weight, and then each expectation. */
  readonly moments: readonly Moments[];
  /** Absent if they have been binned already. */
  readonly columns?: readonly Float64Array[];
  readonly costs: Costs;
  /** For each expectation that was not evaluated in f64, what its mean may have lost by that. */
  readonly shortfalls?: readonly number[];
}

export const snapshotsTask: Task<SnapshotsJob, Span, Sample[]> = {
  name: "simulation/snapshots",
  prepare(job, kernels) {
    const ensemble = kernels.ensemble(job.step, job);
    const coster = costerOf(job.costing, kernels);
    return (span) => samples(job, ensemble, coster, ensemble.start(span.first, span.count));
  },
};

/** The weights, and then the expectations. */
export function observe(ensemble: Ensemble, block: Block, weights: number): Float64Array[] {
  return [...block.state.slice(0, weights), ...ensemble.expectations(block)];
}

function* samples(job: SnapshotsJob, ensemble: Ensemble, coster: Coster, block: Block): Sliced<Sample[]> {
  const weights = weightLabels(job.step).length;
  const taken: Sample[] = [];
  for (const n of job.at) {
    yield* advanceTo(ensemble, block, n);
    const places = finitePlaces(block);
    const columns = observe(ensemble, block, weights).map((column) => picked(column, places));
    taken.push({
      moments: columns.map(momentsOf),
      columns: columns.slice(0, job.binned).map((column) => column.slice()),
      costs: yield* coster(block.state, n, places, block.walkers[0]),
    });
  }
  checkBlock(job.step, ensemble, block);
  return taken;
}
