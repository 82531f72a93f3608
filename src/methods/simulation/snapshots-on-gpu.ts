/**
 * What `snapshotsTask` does, on the GPU. Only the first walkers come back: those that place the cells of the
 * histograms, those that are costed, and a few that show what the expectations lose in f32.
 */
import type { Ensemble } from "../../kernel/ensemble.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { type DeviceBlock, downloaded } from "../../kernel/wgsl/block.ts";
import type { DeviceEnsemble } from "../../kernel/wgsl/ensemble.ts";
import type { Dispatches } from "../../kernel/wgsl/session.ts";
import { weightLabels } from "../../model/step.ts";
import { total } from "../../numerics/arrays.ts";
import type { News } from "../method.ts";
import { checkLost } from "../walkers.ts";
import { finitePlaces, type Span } from "./blocks.ts";
import { type Coster, costerOf, type Costs } from "./cost.ts";
import { newsOf } from "./run.ts";
import type { Shapes } from "./shapes.ts";
import type { Sample, SnapshotsJob } from "./snapshots.ts";

/** Enough to place the cells, unless many have overflowed. */
const PILOT = 2048;
const CHECKED_WALKERS = 64;

/** The walkers are binned straight into `shapes`, of which there is one for each snapshot. It closes `gpu`. */
export async function* snapshotsOnGpu(
  job: SnapshotsJob,
  blocks: Iterable<Span>,
  shapes: readonly Shapes[],
  { gpu, kernels }: { gpu: DeviceEnsemble; kernels: Kernels },
): AsyncGenerator<News<Sample[]>> {
  try {
    const run = new DeviceSnapshots(job, gpu, kernels);
    for (const span of blocks) yield* newsOf(run.samples(span, shapes));
  } finally {
    gpu.close();
  }
}

class DeviceSnapshots {
  readonly #job: SnapshotsJob;
  readonly #gpu: DeviceEnsemble;
  readonly #cpu: Ensemble;
  readonly #coster: Coster;

  constructor(job: SnapshotsJob, gpu: DeviceEnsemble, kernels: Kernels) {
    this.#job = job;
    this.#gpu = gpu;
    this.#cpu = kernels.ensemble(job.step, job);
    this.#coster = costerOf(job.costing, kernels);
  }

  /** Yields the step that it has reached. */
  async *samples({ first, count }: Span, shapes: readonly Shapes[]): Dispatches<Sample[]> {
    const { step, at } = this.#job;
    const block = yield* this.#gpu.start(first, count);
    const samples: Sample[] = [];
    for (const [i, n] of at.entries()) {
      yield* this.#gpu.advance(block, n);
      const { moments, lost } = yield* this.#gpu.survey(block, weightLabels(step).length);
      if (i === at.length - 1) checkLost(step, this.#cpu, Float64Array.from(lost), n);
      if (moments[0].count > 0) yield* this.#bin(block, shapes[i]);
      samples.push({ moments, costs: yield* this.#costs(block), shortfalls: await this.#shortfalls(block) });
    }
    return samples;
  }

  async *#bin(block: DeviceBlock, shapes: Shapes): Dispatches {
    let from = 0;
    while (!shapes.placed && from < block.count) {
      const to = Math.min(block.count, Math.max(PILOT, 2 * from));
      shapes.add(await this.#gpu.values(block, this.#job.binned, from, to));
      from = to;
    }
    if (!shapes.placed || from === block.count) return;
    const { histograms, joint } = shapes.placed;
    const edges = histograms.map((histogram) => histogram.edges);
    const cells = yield* this.#gpu.histograms(block, from, edges);
    histograms.forEach((histogram, i) => histogram.addCells(cells[i]));
    joint?.addCounts(yield* this.#gpu.joint(block, from, joint.edges()), total(cells[0].counts));
  }

  async *#costs(block: DeviceBlock): Dispatches<Costs> {
    const first = block.walkerAt(0);
    const costed = Math.min(block.count, (this.#job.costing?.walkers ?? 0) - first);
    if (costed <= 0) return [];
    const head = await downloaded(block, costed);
    return yield* this.#coster(head.state, head.n, finitePlaces(head), first);
  }

  /** For each expectation, twice its mean distance from f64, which a long sum or a difference can make large. */
  async #shortfalls(block: DeviceBlock): Promise<number[]> {
    if (this.#job.step.expectations.length === 0) return [];
    const head = await downloaded(block, Math.min(block.count, CHECKED_WALKERS));
    const places = finitePlaces(head);
    const rough = await this.#gpu.expectations(block, head.count);
    return this.#cpu.expectations(head).map((fine, i) => {
      const gaps = Array.from(places, (place) => Math.abs(fine[place] - rough[i][place]));
      const gap = total(gaps) / Math.max(1, places.length);
      return Number.isNaN(gap) ? Infinity : 2 * gap;
    });
  }
}
