/** The task of `evolve`: one block, reduced after each of the steps asked for. */
import type { AsyncEnsemble, BlockHandle, Ensemble, Running } from "../../kernel/ensemble.ts";
import { finitePlaces, picked } from "../../kernel/walk/block.ts";
import { checkLost } from "../../kernel/walk/processor.ts";
import { stateSize, weightLabels } from "../../model/step.ts";
import { total } from "../../numerics/arrays.ts";
import type { Moments } from "../../numerics/moments.ts";
import type { EnsembleJob } from "../walkers.ts";
import { ensembleTask, type Span } from "./blocks.ts";
import { costerOf, type Costs } from "./cost.ts";
import type { StateHistograms } from "./histograms.ts";
import { evaluationError } from "./rounding.ts";

/** Enough walkers to place the cells of the histograms, unless many have overflowed. */
const PLACING_WALKERS = 2048;
/** Expectations that were evaluated in f32 are evaluated again in f64 for this many. */
const CHECKED_WALKERS = 64;

export interface SnapshotsJob extends EnsembleJob {
  readonly at: readonly number[];
  /** How many of the first weights have a histogram. */
  readonly binned: number;
  /** Only on the calling thread: each snapshot's histograms, into which the task then bins its walkers itself. */
  readonly histograms?: readonly StateHistograms[];
}

/** Of the walkers that have not overflowed. */
export interface Sample {
  /** For each weight, and then each expectation. */
  readonly moments: readonly Moments[];
  /** The weights that are still to be binned. */
  readonly columns: readonly Float64Array[] | undefined;
  /** Undefined if no walker of this block is costed. */
  readonly costs: Costs | undefined;
  /** For each expectation that was not evaluated in f64, what its mean may have lost by that. */
  readonly evaluationErrors: readonly number[];
}

export const snapshotsTask = ensembleTask("simulation/snapshots", (job: SnapshotsJob, tools) => {
  const { ensemble, replayer, kernels } = tools;
  const { step, at, binned, histograms, costing } = job;
  const weights = weightLabels(step).length;
  const coster = costerOf(costing, kernels);
  return async function* ({ first, count }: Span): Running<Sample[]> {
    const block = yield* ensemble.start(first, count);
    const costed = Math.min(count, (costing?.walkers ?? 0) - first);
    const samples: Sample[] = [];
    for (const [i, n] of at.entries()) {
      yield* ensemble.advance(block, n);
      const { moments, lost } = yield* ensemble.moments(block, weights);
      if (i === at.length - 1) checkLost(step, replayer, lost, n);
      if (histograms && moments[0].count > 0) yield* bin(ensemble, block, binned, histograms[i]);
      samples.push({
        moments,
        columns: histograms ? undefined : await ensemble.values(block, binned, 0, count),
        costs:
          costed > 0 ? yield* coster(await ensemble.values(block, stateSize(step), 0, costed), n) : undefined,
        evaluationErrors:
          step.expectations.length > 0 ? await evaluationErrors(ensemble, block, replayer) : [],
      });
    }
    return samples;
  };
});

/** The first walkers come back to place the cells. The rest are binned where they are, if the ensemble can do that. */
async function* bin(
  ensemble: AsyncEnsemble,
  block: BlockHandle,
  binned: number,
  into: StateHistograms,
): Running {
  for (let from = 0; from < block.count;) {
    if (into.placed && ensemble.histograms && ensemble.joint) {
      const { histograms, joint } = into.placed;
      const edges = histograms.map((histogram) => histogram.edges);
      const cells = yield* ensemble.histograms(block, from, edges);
      histograms.forEach((histogram, i) => histogram.addCells(cells[i]));
      joint?.addCounts(yield* ensemble.joint(block, from, joint.edges()), total(cells[0].counts));
      return;
    }
    const to = Math.min(block.count, Math.max(PLACING_WALKERS, 2 * from));
    into.add(await ensemble.values(block, binned, from, to));
    from = to;
  }
}

async function evaluationErrors(
  ensemble: AsyncEnsemble,
  block: BlockHandle,
  inF64: Ensemble,
): Promise<number[]> {
  if (!ensemble.expectations) return [];
  const head = await ensemble.save(block, Math.min(block.count, CHECKED_WALKERS));
  const places = finitePlaces(head);
  const rough = await ensemble.expectations(block, head.count);
  return inF64
    .expectations(head)
    .map((fine, i) => evaluationError(picked(rough[i], places), picked(fine, places)));
}
