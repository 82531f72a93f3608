/**
 * How an ensemble is cut into blocks, and where they run. The cut depends on the job alone, so the digits do not depend
 * on the threads. Work is in nanoseconds of one core.
 */
import { brief } from "../../formula/wording.ts";
import type { AsyncEnsemble, Ensemble, Running } from "../../kernel/ensemble.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { LEAST_BLOCK } from "../../kernel/walk/block.ts";
import { onProcessor } from "../../kernel/walk/processor.ts";
import type { Adapter } from "../../kernel/wgsl/device.ts";
import type { Answer, Host, News, Refusal, Task } from "../method.ts";
import type { EnsembleJob } from "../walkers.ts";

/** Blocks grow with the root of the ensemble: larger ones waste less, and more of them keep more cores busy. */
const USUAL_BLOCKS = { perRoot: 6, largest: 2048 };
/** The numbers that a block may hold, or hand back. */
const BLOCK_NUMBERS = 2 ** 21;
/** The work of a block, unless it is of the least size. */
const LONGEST_BLOCK = 2e8;
/** An answer that takes less work than this needs no provisional one before it. */
const PATIENCE = 2e8;
/** A budget buys a walker-step for each so many nanoseconds, whatever the rule: 2e9 of them by default. */
export const WALKER_STEP = 30;
const DAY = 86_400e9;
const MOST_DAYS = 100;

/** Walkers `first` … `first + count − 1`. */
export interface Span {
  readonly first: number;
  readonly count: number;
}

/** `numbers` is what one walker holds or hands back, and `work` what it is known to cost. */
export function blockSize(
  walkers: number,
  numbers: number,
  work: number,
  { perRoot, largest } = USUAL_BLOCKS,
): number {
  const size = Math.min(largest, perRoot * Math.sqrt(walkers), BLOCK_NUMBERS / numbers, LONGEST_BLOCK / work);
  return LEAST_BLOCK * Math.max(1, Math.floor(size / LEAST_BLOCK));
}

export function* spans(walkers: number, size: number): Generator<Span> {
  for (let first = 0; first < walkers; first += size) yield { first, count: Math.min(size, walkers - first) };
}

/** The share of an ensemble's steps that is done when `count` walkers are, and the next block has come a `part` of its way. */
export function shareDone(walkers: number, size: number, count: number, part: number): number {
  return (count + part * Math.min(size, walkers - count)) / walkers;
}

/** Work that is certain to be spent is refused if nobody would wait for it. */
export function planFor(work: number): Refusal | { work: number } {
  if (work <= MOST_DAYS * DAY) return { work };
  const days = brief(Number((work / DAY).toPrecision(1)));
  return {
    refusal: `This simulation would take about ${days} days of one core, and the limit is ${MOST_DAYS}. Use fewer walkers or steps.`,
  };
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

interface Tools {
  readonly ensemble: AsyncEnsemble;
  /** The same walkers on the processor, where one can be replayed and formulas are evaluated in f64. */
  readonly replayer: Ensemble;
  readonly kernels: Kernels;
}

/** A task that is written once for both kinds of ensemble. Worker threads call `prepare`, which takes the processor's. */
export interface EnsembleTask<Job, Piece, Output> extends Task<Job, Piece, Output> {
  on(job: Job, tools: Tools): (piece: Piece) => Running<Output>;
}

export function ensembleTask<Job extends EnsembleJob, Piece, Output>(
  name: string,
  on: EnsembleTask<Job, Piece, Output>["on"],
): EnsembleTask<Job, Piece, Output> {
  return {
    name,
    on,
    prepare(job, kernels) {
      const replayer = kernels.ensemble(job.step, job);
      return on(job, { ensemble: onProcessor(replayer), replayer, kernels });
    },
  };
}

/** Runs a job's tasks on its back end: on the host's threads, or on the GPU from the calling thread. */
export interface Runner {
  /** The walkers in a block, if the back end decides that. Then tasks run on the calling thread. */
  readonly capacity?: number;
  readonly adapter?: Adapter;
  /** As `Host.follow`. */
  follow<Job extends EnsembleJob, Piece, Output>(
    task: EnsembleTask<Job, Piece, Output>,
    job: Job,
    pieces: Iterable<Piece>,
    work: number,
  ): AsyncGenerator<News<Output>>;
  close(): void;
}

export async function runnerFor({ step, seed, backend }: EnsembleJob, host: Host): Promise<Runner> {
  if (backend !== "gpu") return { follow: (...args) => host.follow(...args), close() {} };
  const { kernels } = host;
  const gpu = await kernels.gpu.ensemble(step, seed);
  return {
    capacity: gpu.capacity,
    adapter: gpu.adapter,
    async *follow(task, job, pieces) {
      const run = task.on(job, { ensemble: gpu, replayer: kernels.ensemble(job.step, job), kernels });
      for (const piece of pieces) yield* newsOf(run(piece));
    },
    close: () => gpu.close(),
  };
}

/** Names the GPU that gave an answer, and warns if it was none. */
export function withAdapter<A extends Answer<"evolve" | "passage">>(answer: A, { adapter }: Runner): A {
  if (!adapter) return answer;
  const { result, warnings } = answer;
  const message = `The back end gpu ran on a software adapter (${adapter.name}), not on a GPU. The answer holds, but the back end auto is much faster.`;
  return {
    ...answer,
    result: { ...result, effort: { ...result.effort, adapter: adapter.name } },
    warnings: adapter.isSoftware ? [...warnings, { code: "software-adapter", message }] : warnings,
  };
}

async function* newsOf<Output>(work: Running<Output>): AsyncGenerator<News<Output>> {
  let reached = 0;
  for (let slice = await work.next(); ; slice = await work.next()) {
    if (slice.done) return yield { output: slice.value };
    yield { reached: (reached = slice.value ?? reached) };
  }
}
