/** Shares a run's pieces among the calling thread and its workers, and gives back the outputs in order. */
import type { News } from "../methods/method.ts";
import type { Slices } from "./slices.ts";
import type { Outcome, Run, WorkerHandle } from "./worker.ts";

/** Outputs that may wait for an earlier one, for each thread. It bounds memory. */
const LEAD = 4;
/** In milliseconds, between two reports on a piece under way. */
const REPORT_INTERVAL = 100;

export interface Crew<Piece, Output> {
  readonly workers: ReadonlySet<WorkerHandle>;
  /** The pieces that a worker is dealt at once. */
  readonly load: number;
  /** May add to `workers`. */
  recruit(): void;
  /** A piece, on the calling thread. */
  compute(piece: Piece): Slices<Output>;
  /** Lets messages in, and throws if the work is no longer wanted. */
  pause(): Promise<void>;
  readonly signal: AbortSignal | undefined;
}

interface Slot<Output> {
  outcome?: Outcome<Output>;
}

export async function* shareOut<Piece, Output>(
  run: Run,
  pieces: Iterable<Piece>,
  crew: Crew<Piece, Output>,
): AsyncGenerator<News<Output>> {
  const source = pieces[Symbol.iterator]();
  const slots: Slot<Output>[] = [];
  let own: Slices<void> | undefined;
  let resume: (() => void) | undefined;
  let reported = performance.now();
  const wake = () => resume?.();

  function take(): { piece: Piece; slot: Slot<Output> } | undefined {
    if (slots.length >= LEAD * (crew.workers.size + 1)) return undefined;
    const next = source.next();
    if (next.done) return undefined;
    slots.push({});
    return { piece: next.value, slot: slots[slots.length - 1] };
  }

  function deal(load: number): void {
    for (const worker of crew.workers) {
      if (worker.death) throw worker.death;
      const taken = worker.ready && worker.load < load && take();
      if (!taken) continue;
      worker.compute(run, taken.piece, (outcome) => {
        taken.slot.outcome = outcome as Outcome<Output>;
        wake();
      });
    }
  }

  async function* fill({ piece, slot }: { piece: Piece; slot: Slot<Output> }): Slices<void> {
    try {
      slot.outcome = { output: yield* crew.compute(piece) };
    } catch (error) {
      // Thrown in its turn, so that which piece's error is seen does not depend on the threads.
      slot.outcome = { error };
    }
  }

  /** One slice of the calling thread's piece. */
  async function* work(slices: Slices<void>): AsyncGenerator<News<Output>> {
    const { done, value } = await slices.next();
    if (done) own = undefined;
    if (typeof value !== "number" || performance.now() - reported < REPORT_INTERVAL) return;
    reported = performance.now();
    yield { reached: value };
  }

  crew.signal?.addEventListener("abort", wake);
  try {
    for (;;) {
      const taken = own ? undefined : take();
      if (taken) own = fill(taken);
      crew.recruit();
      for (let load = 1; load <= crew.load; load++) deal(load);
      if (slots.length === 0) return;
      const { outcome } = slots[0];
      if (outcome) {
        if ("error" in outcome) throw outcome.error;
        slots.shift();
        yield outcome;
      } else if (own) yield* work(own);
      else await new Promise<void>((resolve) => (resume = resolve));
      await crew.pause();
    }
  } finally {
    crew.signal?.removeEventListener("abort", wake);
    for (const worker of crew.workers) worker.close(run);
  }
}
