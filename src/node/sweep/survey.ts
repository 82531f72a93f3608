/** Where each missing point of a sweep stands with Slurm. */
import { existsSync } from "node:fs";
import type { Sweep } from "../../questions/sweep/sweep.ts";
import { phaseOf, squeue } from "./slurm.ts";
import type { Store } from "./store.ts";
import { logOf, submissionsIn } from "./submission.ts";

/** A task that has ended and left some of its points undone. */
export interface LostTask {
  /** As Slurm writes it: `1234_7`. */
  task: string;
  /** Slurm's word, such as `CANCELLED` or `TIMEOUT`; `UNKNOWN` once Slurm has forgotten the task. */
  state: string;
  /** The file with its output, if it got as far as running. */
  log?: string;
}

export interface SlurmStatus {
  /** Points in the store, and in all. */
  finished: number;
  points: number;
  /** The job arrays that have tasks that have not ended, and how many are in each state. */
  jobs: string[];
  queued: number;
  running: number;
  suspended: number;
  /** Slurm's word for why the first queued task waits, such as `Priority`. */
  reason?: string;
  lost: LostTask[];
}

export interface Survey {
  readonly status: SlurmStatus;
  /** The missing points that no task has in hand. */
  readonly orphans: number[];
  /** Of the next submission. */
  readonly number: number;
}

/** `isAwaited` says of a task that has succeeded, but whose points cannot be seen, whether they may yet appear. */
export async function survey(
  sweep: Sweep,
  store: Store,
  isAwaited: (task: string) => boolean,
): Promise<Survey> {
  const { submissions, next } = submissionsIn(store.folder);
  const queue = await squeue(submissions.map(({ name }) => name));
  // After the queue, so that a task which was seen to have ended has written all that it will.
  store.load();
  const records = new Map(queue.map((task) => [`${task.name} ${task.index}`, task]));
  const inHand = new Set<number>();
  const lastLoss = new Map<number, LostTask>();
  for (const submission of submissions) {
    const { name, job, isBeingMade } = submission;
    for (const [index, points] of submission.tasks.entries()) {
      const missing = points.filter((point) => !sweep.has(point));
      if (missing.length === 0) continue;
      const record = records.get(`${name} ${index}`) ?? records.get(`${name} NaN`);
      const [task, state] = [`${record?.job ?? job ?? name}_${index}`, record?.state ?? "UNKNOWN"];
      const isAlive = record ? phaseOf(record) !== "ended" : isBeingMade;
      if (isAlive || (state === "COMPLETED" && isAwaited(task))) {
        for (const point of missing) inHand.add(point);
        continue;
      }
      const log = logOf(submission, index);
      const loss = { task, state, ...(existsSync(log) && { log }) };
      const wasRefused = job === null && !record && !loss.log;
      if (!wasRefused) for (const point of missing) lastLoss.set(point, loss);
    }
  }
  const missing = sweep.missing();
  const orphans = missing.filter((point) => !inHand.has(point));
  const alive = queue.filter((task) => phaseOf(task) !== "ended");
  const [queued, running, suspended] = ["queued", "running", "suspended"].map((phase) =>
    alive.filter((task) => phaseOf(task) === phase),
  );
  const reason = queued.find((task) => task.reason !== "None")?.reason;
  const status = {
    finished: sweep.size - missing.length,
    points: sweep.size,
    jobs: [...new Set(alive.map(({ job }) => job))],
    queued: queued.length,
    running: running.length,
    suspended: suspended.length,
    ...(reason && { reason }),
    lost: [...new Set(orphans.flatMap((point) => lastLoss.get(point) ?? []))],
  };
  return { status, orphans, number: next };
}

/** "1234_7 (TIMEOUT, see …/7.log)". */
export const lossText = ({ task, state, log }: LostTask) => `${task} (${state}${log ? `, see ${log}` : ""})`;
