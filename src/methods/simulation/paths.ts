/** The first few walkers, run again and written down on the way. */
import type { Block, Ensemble } from "../../kernel/ensemble.ts";
import { advanceTo, sliceSteps } from "../../kernel/walk/processor.ts";
import { weightLabels } from "../../model/step.ts";
import { columnsOf, evenly } from "../../numerics/arrays.ts";
import type { Paths } from "../../result/types.ts";
import type { Host, Sliced, Task } from "../method.ts";
import type { EnsembleJob } from "../walkers.ts";

const POINTS = 1001;
/** All paths together. Beyond it, only the first weights are kept. */
const NUMBERS = 2 ** 23;

export interface PathsWanted {
  readonly count: number;
  readonly steps: number;
  /** Whether a path ends where it arrives. */
  readonly heedsTargets: boolean;
}

export const pathsTask: Task<EnsembleJob, PathsWanted, Paths> = {
  name: "simulation/paths",
  prepare(job, kernels) {
    const ensemble = kernels.ensemble(job.step, job);
    return (wanted) => record(ensemble, weightLabels(job.step), wanted);
  },
};

/** To be spread into a result. */
export async function pathsOf(job: EnsembleJob, wanted: PathsWanted, host: Host): Promise<{ paths?: Paths }> {
  for await (const paths of host.map(pathsTask, job, wanted.count > 0 ? [wanted] : [], 0)) return { paths };
  return {};
}

function* record(ensemble: Ensemble, weights: readonly string[], wanted: PathsWanted): Sliced<Paths> {
  const ends = new Float64Array(wanted.count).fill(wanted.steps);
  if (wanted.heedsTargets) yield* cutAtArrivals(ensemble, ends, wanted.steps);
  const steps = Float64Array.from(
    new Set([...evenly(0, Math.max(...ends), POINTS).map(Math.round), ...ends]),
  ).sort();
  const labels = weights.slice(0, Math.floor(NUMBERS / (wanted.count * steps.length)));
  const learners = Array.from(ends, () => ({ length: 0, columns: columnsOf(labels.length, steps.length) }));
  const block = ensemble.start(0, wanted.count);
  for (const [point, n] of steps.entries()) {
    yield* advanceTo(ensemble, block, n);
    for (let i = 0; i < learners.length; i++) {
      const learner = learners[i];
      if (learner.length < point || n > ends[i] || !isFiniteAt(block, i)) continue;
      for (let weight = 0; weight < labels.length; weight++)
        learner.columns[weight][point] = block.state[weight][i];
      learner.length++;
    }
  }
  return {
    steps,
    learners: learners.map(({ length, columns }) =>
      Object.fromEntries(labels.map((label, weight) => [label, columns[weight].slice(0, length)])),
    ),
  };
}

function isFiniteAt({ state }: Block, walker: number): boolean {
  for (const column of state) if (!Number.isFinite(column[walker])) return false;
  return true;
}

function* cutAtArrivals(ensemble: Ensemble, ends: Float64Array, until: number): Sliced<void> {
  const block = ensemble.start(0, ends.length);
  do {
    const { walkers, times } = ensemble.pass(block, sliceSteps(ensemble.passageWork, block, until));
    walkers.forEach((walker, i) => (ends[walker] = Math.min(times[i], block.n)));
    yield;
  } while (block.count > 0 && block.n < until);
}
