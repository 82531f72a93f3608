/** What `legsTask` does, on the GPU. What comes back is how many left at each step, and the stragglers if they are kept. */
import { OVERFLOWED } from "../../kernel/ensemble.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { downloaded } from "../../kernel/wgsl/block.ts";
import type { DeviceEnsemble } from "../../kernel/wgsl/ensemble.ts";
import type { Exit } from "../../kernel/wgsl/losses.ts";
import type { Dispatches } from "../../kernel/wgsl/session.ts";
import type { News } from "../method.ts";
import { checkLost, type EnsembleJob } from "../walkers.ts";
import type { Leg, LegEnd } from "./legs.ts";
import { newsOf } from "./run.ts";

/** `keeps` says whether so many more stragglers will be followed. */
export async function* legsOnGpu(
  job: EnsembleJob,
  legs: Iterable<Leg>,
  keeps: (stragglers: number) => boolean,
  { gpu, kernels }: { gpu: DeviceEnsemble; kernels: Kernels },
): AsyncGenerator<News<LegEnd>> {
  const cpu = kernels.ensemble(job.step, job);

  /** Yields the walker-steps that it has spent. */
  async function* run({ from, until }: Leg): Dispatches<LegEnd> {
    const block = "first" in from ? yield* gpu.start(from.first, from.count) : gpu.resume(from);
    const left: Exit[] = [];
    let [spent, isChecked] = [0, false];
    do {
      const began = block.n;
      const { exits, lost } = yield* gpu.round(block, until);
      if (!isChecked) checkLost(job.step, cpu, Float64Array.from(lost), block.n);
      isChecked ||= lost.length > 0;
      spent += block.count * (block.n - began);
      for (const exit of exits) {
        left.push(exit);
        spent += exit.count * (exit.time - began);
      }
      yield spent;
    } while (block.count > 0 && block.n < until);
    const departures = {
      times: Float64Array.from(left, ({ time, target }) => (target === OVERFLOWED ? Infinity : time)),
      targets: Int32Array.from(left, ({ target }) => target),
      counts: Float64Array.from(left, ({ count }) => count),
    };
    const rest = keeps(block.count) ? await downloaded(block) : undefined;
    return { departures, underWay: block.count, n: block.n, rest, spent };
  }

  for (const leg of legs) yield* newsOf(run(leg));
}
