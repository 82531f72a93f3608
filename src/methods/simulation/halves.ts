/**
 * The task of `equilibrium`. A run of one block is a burn-in and two halves of equal length. Each walker's averages
 * over the halves are independent of the others', so they give both the estimates and the test of having settled.
 */
import type { Block, Ensemble } from "../../kernel/ensemble.ts";
import { finitePlaces, picked, walkersWithNaN } from "../../kernel/walk/block.ts";
import { advanceTo, checkLost, observe } from "../../kernel/walk/processor.ts";
import { weightLabels } from "../../model/step.ts";
import { columnsOf, primeFrom } from "../../numerics/arrays.ts";
import type { Sliced, Task } from "../method.ts";
import type { EnsembleJob } from "../walkers.ts";
import type { Span } from "./blocks.ts";
import { type Coster, costerOf, type Costs } from "./cost.ts";
import { type Averages, type Series, seriesOf } from "./stationarity.ts";

export interface HalvesJob extends EnsembleJob {
  /** At least three times `looks`. */
  readonly steps: number;
  /** How often each half is sampled; each such time is a look. */
  readonly looks: number;
  /** That over which the walkers are spread, if they are. */
  readonly period?: number;
  /** How many of the first weights are handed back whole. */
  readonly binned: number;
  /** The scalars of the state, beyond the weights, whose halves are compared too. */
  readonly watched: readonly number[];
}

/** Of the walkers that have not overflowed, but for `lostLate`. */
export interface Halves {
  /** For each weight, then each expectation, and then each of `watched`. */
  readonly series: readonly Series[];
  /** Each walker's weights at one of the looks of the second half. */
  readonly columns: readonly Float64Array[];
  /** In the first half and in the second, each walker at one of its looks. */
  readonly costs: readonly [Costs, Costs];
  /** How many overflowed after the burn-in. */
  readonly lostLate: number;
}

export const halvesTask: Task<HalvesJob, Span, Halves> = {
  name: "simulation/halves",
  prepare(job, kernels) {
    const ensemble = kernels.ensemble(job.step, job);
    const coster = costerOf(job.costing, kernels);
    return (span) => halves(job, ensemble, coster, ensemble.start(span.first, span.count));
  },
};

function* halves(job: HalvesJob, ensemble: Ensemble, coster: Coster, block: Block): Sliced<Halves> {
  const { steps, looks } = job;
  const weights = weightLabels(job.step).length;
  const observed = () => [...observe(ensemble, block, weights), ...job.watched.map((i) => block.state[i])];
  const start = observed().map((column) => column.slice(0, block.count));
  const length = looks * Math.floor(steps / (3 * looks));
  const costed = (job.costing?.walkers ?? 0) - block.walkers[0];
  /** Each walker's state at one look of the latest half. */
  const columns = columnsOf(costed > 0 ? block.state.length : job.binned, block.count);

  function costs(): Sliced<Costs> {
    const places = finitePlaces(block).filter((place) => place < costed);
    const state = columns.map((column) => picked(column, places));
    return coster(state, block.n);
  }

  /** Look j falls on a step that is j modulo `looks`, so a chain whose period divides `looks` is seen in each phase alike. */
  function* half(): Sliced<Averages[]> {
    const began = block.n;
    const averages = start.map(() => ({
      mean: new Float64Array(block.count),
      variance: new Float64Array(block.count),
    }));
    for (let look = 1; look <= looks; look++) {
      yield* advanceTo(
        ensemble,
        block,
        began + look + looks * Math.floor((look * (length / looks - 1)) / looks),
      );
      const values = observed();
      averages.forEach((average, i) => addLook(average, values[i], look));
      columns.forEach((column, i) => {
        for (let k = (block.walkers[0] + look) % looks; k < block.count; k += looks)
          column[k] = block.state[i][k];
      });
    }
    return averages;
  }

  const gap = offsetOf(job, length) - length;
  yield* advanceTo(ensemble, block, steps - 2 * length - gap);
  const afterBurnIn = finitePlaces(block).length;
  const [first, early] = [yield* half(), yield* costs()];
  yield* advanceTo(ensemble, block, block.n + gap);
  const [second, late] = [yield* half(), yield* costs()];
  const places = finitePlaces(block);
  checkLost(job.step, ensemble, walkersWithNaN(block, places), block.n);
  const kept = ({ mean, variance }: Averages) => ({
    mean: picked(mean, places),
    variance: picked(variance, places),
  });
  return {
    series: start.map((values, i) => seriesOf(picked(values, places), kept(first[i]), kept(second[i]))),
    columns: columns.slice(0, job.binned).map((column) => picked(column, places)),
    costs: [early, late],
    lostLate: afterBurnIn - places.length,
  };
}

/**
 * The steps from the beginning of one half to that of the next. With a known period they begin at the same place of it,
 * or a walker's swing would pass for a change. Otherwise it is a prime, a part of a stride beyond the half's `length`. No
 * period divides that, so looks that favour some phases of an unknown one favour others in each half, and the halves differ.
 */
function offsetOf({ period = 1, steps, looks }: HalvesJob, length: number): number {
  if (period > 1 && 6 * period <= steps) return period * Math.ceil(length / period);
  return primeFrom(length + Math.ceil(length / looks / 3));
}

/** Welford's update, for each walker. */
function addLook({ mean, variance }: Averages, values: Float64Array, look: number): void {
  const share = 1 / look;
  for (let k = 0; k < mean.length; k++) {
    const deviation = values[k] - mean[k];
    mean[k] += share * deviation;
    variance[k] = (1 - share) * (variance[k] + share * deviation * deviation);
  }
}
