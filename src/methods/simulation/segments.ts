/** The task of `passage`: one block, run until all have arrived or a given step is reached. */
import type { Block, Exits, Running } from "../../kernel/ensemble.ts";
import { checkLost, REPLAYS } from "../../kernel/walk/processor.ts";
import { concatenated } from "../../numerics/arrays.ts";
import type { EnsembleJob } from "../walkers.ts";
import { ensembleTask, type Span } from "./blocks.ts";

export interface Segment {
  /** Walkers to start, or to resume. */
  readonly from: Span | Block;
  readonly until: number;
  /** Those still under way at the end are handed back if they are no more than this. */
  readonly room: number;
}

export interface SegmentEnd {
  readonly exits: Exits;
  /** How many are still under way, and the step at which the block stopped. */
  readonly underWay: number;
  readonly n: number;
  /** Those under way, if there are any and there was room. */
  readonly rest: Block | undefined;
  /** Walker-steps. */
  readonly spent: number;
}

/** It yields the walker-steps that it has spent. */
export const segmentsTask = ensembleTask(
  "simulation/segments",
  (job: EnsembleJob, { ensemble, replayer }) => {
    return async function* ({ from, until, room }: Segment): Running<SegmentEnd> {
      const block = "first" in from ? yield* ensemble.start(from.first, from.count) : ensemble.resume(from);
      const rounds: Exits[] = [];
      let [spent, replayed] = [0, 0];
      do {
        const began = block.n;
        const { lost, ...exits } = yield* ensemble.round(block, until);
        if (replayed < REPLAYS) checkLost(job.step, replayer, lost, block.n);
        replayed += lost.length;
        if (exits.times.length > 0) rounds.push(exits);
        spent += block.count * (block.n - began) + stepsOf(exits, began, block.n);
        yield spent;
      } while (block.count > 0 && block.n < until);
      const rest = block.count > 0 && block.count <= room ? await ensemble.save(block) : undefined;
      return { exits: joinedExits(rounds), underWay: block.count, n: block.n, rest, spent };
    };
  },
);

/** The walker-steps that those who left spent between two steps. */
function stepsOf({ times, counts }: Exits, from: number, to: number): number {
  let steps = 0;
  for (let i = 0; i < times.length; i++) steps += (counts ? counts[i] : 1) * (Math.min(times[i], to) - from);
  return steps;
}

function joinedExits(rounds: readonly Exits[]): Exits {
  const counts = rounds.flatMap((round) => (round.counts ? [round.counts] : []));
  return {
    times: concatenated(rounds.map(({ times }) => times)),
    targets: new Int32Array(concatenated(rounds.map(({ targets }) => targets))),
    counts: counts.length > 0 ? concatenated(counts) : undefined,
  };
}
