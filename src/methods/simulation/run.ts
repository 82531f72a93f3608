/** What the three questions share in running an ensemble. */
import type { Dispatches } from "../../kernel/wgsl/session.ts";
import type { News } from "../method.ts";

/** In nanoseconds. An answer that comes sooner than this needs no provisional one before it. */
const PATIENCE = 2e8;

/** Work on the GPU, as `Host.follow` tells of work on threads. */
export async function* newsOf<Output>(work: Dispatches<Output>): AsyncGenerator<News<Output>> {
  let reached = 0;
  for (let slice = await work.next(); ; slice = await work.next()) {
    if (slice.done) return yield { output: slice.value };
    yield { reached: (reached = slice.value ?? reached) };
  }
}

/** Says, as walkers come in, when a provisional answer is due: each time that its error has halved. */
export function milestones(walkers: number, work: number): (done: number) => boolean {
  let next = work < PATIENCE ? Infinity : 0;
  return (done) => {
    if (done < next || done >= walkers) return false;
    next = 4 * done;
    return true;
  };
}
