/** A sweep as job arrays. The store is all that the tasks and the command share, and Slurm does the scheduling. */
import { setTimeout as sleep } from "node:timers/promises";
import type { MethodName, Model, QuestionKind, SweepResult } from "../../index.ts";
import type { Sweep } from "../../questions/sweep/sweep.ts";
import { callback, listOf, read, whole, yesOrNo } from "../../questions/values.ts";
import { counted } from "../../result/text/format.ts";
import { type StoreOptions, withStore } from "./in-store.ts";
import { largestArray, sbatchOption } from "./slurm.ts";
import type { Store } from "./store.ts";
import { submit } from "./submission.ts";
import { lossText, type SlurmStatus, survey, type Survey } from "./survey.ts";

/** Many clusters let a user queue only a few hundred. */
const USUAL_TASKS = 100;
/** In milliseconds. squeue(1) asks that it be called sparingly, so the pauses grow with the wait. */
const PAUSE = { least: 500, most: 30_000, shareOfWait: 0.1 };
/** A busy controller may not answer. The wait ends if that happens so many times in a row. */
const MOST_SILENCES = 5;
/** In milliseconds. An NFS client may take a minute to see a file that another has written (`acdirmax` in nfs(5)). */
const FILE_SYSTEM_LAG = 90_000;
const MOST_LOSSES_NAMED = 3;

export interface SlurmOptions<
  Q extends QuestionKind = QuestionKind,
  M extends MethodName = MethodName,
> extends StoreOptions<Q, M> {
  /** Long options for sbatch, such as `["--partition=short", "--time=30"]`. `threads` is `--cpus-per-task`. */
  sbatch?: string | readonly string[];
  /** The most tasks in an array. Default: 100, or the cluster's limit. */
  tasks?: number;
  /** Do not wait for the tasks: while points are missing, the result is undefined. */
  detach?: boolean;
  /** Called after each look at the queue. */
  onStatus?: (status: SlurmStatus) => void;
}

const READERS = {
  sbatch: listOf(sbatchOption),
  tasks: whole(1, 100_000),
  detach: yesOrNo,
  onStatus: callback<SlurmStatus>(),
};

/**
 * `sweepInStore` by Slurm: submits the points that are neither in the store nor in a live task's hands, and waits.
 * It rejects if tasks end without their points, which the same call then submits again. An abort leaves the job running.
 */
export function sweepOnSlurm<Q extends QuestionKind, M extends MethodName = MethodName>(
  question: Q,
  model: Model,
  options: SlurmOptions<Q, M> & { detach?: false },
): Promise<SweepResult<Q, M>>;
export function sweepOnSlurm<Q extends QuestionKind, M extends MethodName = MethodName>(
  question: Q,
  model: Model,
  options: SlurmOptions<Q, M>,
): Promise<SweepResult<Q, M> | undefined>;
export async function sweepOnSlurm(question: QuestionKind, model: Model, given: SlurmOptions) {
  const { sbatch, tasks, detach, onStatus, ...options } = { ...given };
  const own = read(READERS, { sbatch, tasks, detach, onStatus });
  const cores = options.threads === undefined ? [] : [`--cpus-per-task=${options.threads}`];
  return withStore(question, model, options, async (sweep, store) => {
    store.load();
    // A finished store can be collected anywhere.
    if (sweep.missing().length === 0) return store.result();
    const look = lookout(sweep, store, own.onStatus);
    let found = await look();
    while (found.orphans.length > 0) {
      const job = await submitOrphans(sweep, store, found, own.tasks, [...cores, ...(own.sbatch ?? [])]);
      found = await look();
      if (job) break;
    }
    if (!own.detach) await waitFor(found, look, options.signal && AbortSignal.any([options.signal]));
    return sweep.missing().length === 0 ? store.result() : undefined;
  });
}

/**
 * Each call surveys the queue. A task that is seen to succeed has a while for its points to appear. One that had
 * succeeded before the first call has none, since the user may have deleted a point to have it computed again.
 */
function lookout(
  sweep: Sweep,
  store: Store,
  onStatus?: (status: SlurmStatus) => void,
): () => Promise<Survey> {
  const deadlines = new Map<string, number>();
  let grace = 0;
  function isAwaited(task: string): boolean {
    if (!deadlines.has(task)) deadlines.set(task, Date.now() + grace);
    return Date.now() < deadlines.get(task)!;
  }
  return async () => {
    const found = await survey(sweep, store, isAwaited);
    grace = FILE_SYSTEM_LAG;
    onStatus?.(found.status);
    return found;
  };
}

/** Points are dealt out in turn, since neighbours cost about the same. */
async function submitOrphans(
  { plan: { job } }: Sweep,
  store: Store,
  { orphans, number }: Survey,
  most = USUAL_TASKS,
  options: string[],
): Promise<string | undefined> {
  const tasks = Array.from(
    { length: Math.min(orphans.length, most, await largestArray()) },
    (): number[] => [],
  );
  orphans.forEach((point, k) => tasks[k % tasks.length].push(point));
  return submit({ store: store.folder, number }, job, tasks, options);
}

/** Until no missing point is in a task's hands. Whoever cancelled a task meant it, so none is submitted again here. */
async function waitFor(first: Survey, look: () => Promise<Survey>, signal?: AbortSignal): Promise<void> {
  const began = Date.now();
  let [{ status, orphans }, silences] = [first, 0];
  while (status.finished + orphans.length < status.points) {
    const pause = Math.min(PAUSE.most, PAUSE.least + PAUSE.shareOfWait * (Date.now() - began));
    await sleep(pause, undefined, { signal }).catch(() => signal?.throwIfAborted());
    try {
      ({ status, orphans } = await look());
      silences = 0;
    } catch (error) {
      if (++silences === MOST_SILENCES) throw error;
    }
  }
  if (orphans.length === 0) return;
  const named = status.lost.slice(0, MOST_LOSSES_NAMED).map((loss) => `\n  ${lossText(loss)}`);
  throw new Error(
    `${counted(status.lost.length, "task")} ended with ${counted(orphans.length, "point")} undone.${named.join("")}\nRun the same sweep again to submit what is missing.`,
  );
}
