/** What outlasts a question: compiled kernels and workers. */
import { createKernels, type Kernels } from "../kernel/kernels.ts";
import type { Team } from "../kernel/linear/team.ts";
import type { Host, News, Task } from "../methods/method.ts";
import { type Helper, helperOn } from "./helper.ts";
import type { Platform } from "./protocol.ts";
import { shareOut } from "./share-out.ts";
import { inSlices, type Slices } from "./slices.ts";
import { WorkerHandle } from "./worker.ts";

/** In nanoseconds. A worker takes about 50 ms to start, and a few more to be sent a job and compile it. */
const WORTH_A_NEW_WORKER = 60e6;
const WORTH_A_WARM_WORKER = 10e6;
/** One piece to work on and one to go on with, since the calling thread is too busy to answer at once. */
const WORKER_LOAD = 2;
/** More would add only memory, some 20 MB for each worker. */
const THREADS_PER_CORE = 4;

export interface HostOptions {
  /** The calling thread is one of them. Default: all cores. */
  readonly threads?: number;
  readonly signal?: AbortSignal;
}

export interface QuestionHost extends Host {
  /** Gives the event loop a turn, and throws if the question has been aborted or the pool closed. */
  pause(): Promise<void>;
  /** Starts a worker now, for work that is sure to come. */
  expectWork(): void;
  readonly threads: number;
  readonly signal: AbortSignal | undefined;
  /** At most `count` workers for one job. No other gets them until they are released. */
  reserve<Job, Piece, Output>(
    task: Task<Job, Piece, Output>,
    job: Job,
    count: number,
  ): Helper<Piece, Output>[];
}

async function* outputsOf<Output>(all: AsyncIterable<News<Output>>): AsyncGenerator<Output> {
  for await (const news of all) if ("output" in news) yield news.output;
}

export class Pool {
  readonly #platform: Platform;
  readonly #kernels: Kernels;
  #workers: WorkerHandle[] = [];
  #runs = 0;
  #closed: Error | undefined;

  constructor(platform: Platform) {
    this.#platform = platform;
    this.#kernels = createKernels(platform);
  }

  /** The host for one question. */
  host({ threads: allowed = this.#platform.cores(), signal: given }: HostOptions = {}): QuestionHost {
    // Many questions may share the caller's signal, and Node warns of an eleventh listener on one.
    const signal = given && AbortSignal.any([given]);
    const room = 1 + (this.#platform.mostWorkers?.() ?? Infinity);
    const threads = Math.min(allowed, room, THREADS_PER_CORE * this.#platform.cores());
    const pause = async () => {
      await this.#platform.turn();
      // This also keeps the caller's signal alive: `any` holds it weakly, and a timeout that is collected never fires.
      given?.throwIfAborted();
      if (this.#closed) throw this.#closed;
    };
    // Many small maps in a row are worth workers too.
    let asked = 0;
    const invite: Team["invite"] = (invitation, helpers, work) => {
      asked += work;
      for (const worker of this.#hire(Math.min(threads - 1, helpers), Math.floor(asked / WORTH_A_NEW_WORKER)))
        worker.invite(invitation);
    };
    const hasHelpers = threads > 1 && this.#platform.sharesMemory?.();
    const kernels = hasHelpers
      ? { ...this.#kernels, team: { ...this.#kernels.team, invite } }
      : this.#kernels;
    const follow: Host["follow"] = (task, job, pieces, work) => {
      asked += work;
      const wanted = Math.min(threads - 1, Math.floor(work / WORTH_A_WARM_WORKER));
      const workers = new Set(this.#hire(wanted, Math.floor(asked / WORTH_A_NEW_WORKER)));
      const began = performance.now();
      // Work that was misjudged, as a passage's must be, gets its workers once it has shown itself long.
      const recruit = () => {
        if (workers.size >= threads - 1 || (performance.now() - began) * 1e6 < WORTH_A_NEW_WORKER) return;
        for (const worker of this.#hire(threads - 1, Infinity)) workers.add(worker);
      };
      const run = { id: this.#runs++, task: task.name, job };
      const load = task.isLong ? 1 : WORKER_LOAD;
      return shareOut(run, pieces, {
        workers,
        load,
        recruit,
        compute: locally(task, job, kernels),
        pause,
        signal,
      });
    };
    const reserve: QuestionHost["reserve"] = (task, job, count) => {
      const run = { id: this.#runs++, task: task.name, job };
      const wanted = Math.max(0, Math.min(threads - 1, count));
      return this.#hire(wanted, Infinity).map((worker) => helperOn(worker, run));
    };
    const map: Host["map"] = (...run) => outputsOf(follow(...run));
    const expectWork = () => void this.#hire(Math.min(threads - 1, 1), Infinity);
    return { kernels, threads, signal, pause, expectWork, follow, map, reserve };
  }

  /** Ends the workers, and lets go of the GPU. Questions under way fail. */
  close(): void {
    this.#closed ??= new Error("The engine is closed.");
    for (const worker of this.#workers.splice(0)) worker.stop(this.#closed);
    this.#kernels.gpu.close();
  }

  /** Up to `wanted` workers, starting new ones while there are fewer than `affordable`. */
  #hire(wanted: number, affordable: number): WorkerHandle[] {
    if (this.#closed) throw this.#closed;
    this.#workers = this.#workers.filter((worker) => !worker.death);
    while (this.#workers.length < Math.min(wanted, affordable)) {
      this.#workers.push(new WorkerHandle(this.#platform));
    }
    return this.#workers.slice(0, wanted).filter((worker) => !worker.reservedFor);
  }
}

function locally<Job, Piece, Output>(
  task: Task<Job, Piece, Output>,
  job: Job,
  kernels: Kernels,
): (piece: Piece) => Slices<Output> {
  let compute: ReturnType<typeof task.prepare> | undefined;
  return (piece) => inSlices((compute ??= task.prepare(job, kernels)), piece);
}
