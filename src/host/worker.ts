/** The calling thread's handle on one worker. */
import type { Invitation } from "../kernel/linear/team.ts";
import { errorOf, leavesFirst, type Platform, type Reply, type Thread } from "./protocol.ts";

/** One call of `Host.map`. */
export interface Run {
  readonly id: number;
  readonly task: string;
  readonly job: unknown;
}

export type Outcome<Output = unknown> = { readonly output: Output } | { readonly error: unknown };

export class WorkerHandle {
  /** Until then it is given no piece, so nothing ever waits for a worker to start. */
  ready = false;
  /** Why it can take no more pieces. */
  death: Error | undefined;
  /** The run that has it to itself. */
  reservedFor: Run | undefined;
  readonly #thread: Thread;
  readonly #opened = new Set<Run>();
  readonly #awaited: ((outcome: Outcome) => void)[] = [];
  /** 1 while it has an invitation that will do. */
  #seat: Int32Array | undefined;

  constructor(platform: Platform) {
    this.#thread = platform.spawn(
      (reply) => this.#receive(reply),
      // A reply that cannot be read, or in a browser an error, leaves the thread running.
      (cause) => this.stop(new Error(`A worker thread failed: ${String(cause)}`, { cause })),
    );
  }

  /** How many pieces it has yet to answer. */
  get load(): number {
    return this.#awaited.length;
  }

  /** The job goes with the run's first piece only. */
  compute(run: Run, piece: unknown, settle: (outcome: Outcome) => void): void {
    if (!this.#opened.has(run)) {
      this.#thread.send({ kind: "open", run: run.id, task: run.task, parts: leavesFirst(run.job) });
      this.#opened.add(run);
    }
    this.#thread.send({ kind: "piece", run: run.id, piece });
    this.#awaited.push(settle);
    this.#thread.hold(true);
  }

  /** Asks it to take parts of linear algebra, unless it has pieces to do or knows already. */
  invite(invitation: Invitation): void {
    const seat = (this.#seat ??= new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT)));
    if (this.load === 0 && Atomics.exchange(seat, 0, 1) === 0)
      this.#thread.send({ kind: "assist", invitation, seat });
  }

  /** Drops the run's job, and those of its pieces that are not done. */
  close(run: Run): void {
    if (this.#opened.delete(run) && !this.death) this.#thread.send({ kind: "close", run: run.id });
  }

  stop(reason: Error): void {
    if (this.death) return;
    this.death = reason;
    for (const settle of this.#awaited.splice(0)) settle({ error: reason });
    this.#thread.stop();
  }

  #receive(reply: Reply): void {
    if (this.death) return;
    if (reply.kind === "ready") this.ready = true;
    else this.#awaited.shift()?.(reply.kind === "output" ? reply : { error: errorOf(reply) });
    this.#thread.hold(this.load > 0);
  }
}
