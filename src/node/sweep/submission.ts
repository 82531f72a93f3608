/**
 * One job array, as the numbered folder `slurm/N` of a store: which points each task has, and the tasks' logs.
 * The folder is there before the job, and holds the job's name, so a crash at any moment loses track of no job.
 */
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { packagePath } from "../../host/node-package.ts";
import type { SweepJob } from "../../questions/sweep/point.ts";
import { clearDrafts, draftIn } from "../drafts.ts";
import { numbersIn, readSealed, writeSealed } from "./sealed.ts";
import { sbatch, squeue } from "./slurm.ts";

/** The script is always the same. The program and the folder reach it as arguments, which no shell reads as text. */
const SCRIPT = '#!/bin/sh\nexec "$@"\n';
/** In milliseconds. For so long, a submission that has no job yet is taken to be in another run's hands. */
const SUBMITTING = 60_000;

interface Assignment {
  /** Of the job. */
  readonly name: string;
  /** For each task, its points. */
  readonly tasks: readonly number[][];
}

export interface Submission extends Assignment {
  readonly folder: string;
  /** Slurm's number for it, once sbatch has answered. Null if that failed, which does not prove that there is no job. */
  readonly job: string | null | undefined;
  readonly isBeingMade: boolean;
}

const read = <T>(folder: string, name: string) => readSealed(join(folder, name), name) as T | undefined;

export const orderIn = (folder: string) => read<SweepJob>(folder, "order");
export const assignmentIn = (folder: string) => read<Assignment>(folder, "assignment");
export const storeOf = (folder: string) => dirname(dirname(folder));
export const logOf = ({ folder }: Submission, task: number) => join(folder, `${task}.log`);

/** Slurm reads all of this path as a pattern, in which "%" can be escaped and a backslash cannot. */
const logPattern = (folder: string) =>
  folder.includes("\\") ? "/dev/null" : join(folder.replaceAll("%", "%%"), "%a.log");

/** From the oldest on, and the number that the next must have. */
export function submissionsIn(store: string): { submissions: Submission[]; next: number } {
  const numbers = numbersIn(join(store, "slurm"));
  const submissions = numbers.flatMap((number) => {
    const folder = join(store, "slurm", String(number));
    const [assignment, job] = [assignmentIn(folder), read<string | null>(folder, "job")];
    const made = statSync(join(folder, "assignment"), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return assignment
      ? [{ ...assignment, folder, job, isBeingMade: job === undefined && Date.now() - made < SUBMITTING }]
      : [];
  });
  return { submissions, next: (numbers.at(-1) ?? 0) + 1 };
}

export function clearSubmissionDrafts(store: string): void {
  const parent = join(store, "slurm");
  for (const name of ["", ...numbersIn(parent)]) clearDrafts(join(parent, String(name)));
}

/** False if another run has taken the number: a folder cannot be renamed to one that holds files. */
function claimed(folder: string, order: SweepJob, assignment: Assignment): boolean {
  const draft = draftIn(dirname(folder));
  try {
    mkdirSync(draft, { recursive: true });
    writeSealed(join(draft, "order"), "order", order);
    writeSealed(join(draft, "assignment"), "assignment", assignment);
    writeFileSync(join(draft, "task.sh"), SCRIPT);
    renameSync(draft, folder);
    return true;
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    if (existsSync(folder)) return false;
    throw error;
  }
}

/** Returns the job's number, or undefined if another run has submitted meanwhile. */
export async function submit(
  { store, number }: { store: string; number: number },
  order: SweepJob,
  tasks: number[][],
  options: readonly string[],
): Promise<string | undefined> {
  const folder = join(store, "slurm", String(number));
  const name = `weightspace-${randomUUID().slice(0, 8)}`;
  if (!claimed(folder, order, { name, tasks })) return undefined;
  const job = await sbatch([
    `--array=0-${tasks.length - 1}`,
    `--job-name=${name}`,
    `--chdir=${folder}`,
    `--output=${logPattern(folder)}`,
    // A task that is requeued would otherwise erase the log of its first run.
    "--open-mode=append",
    ...options,
    join(folder, "task.sh"),
    process.execPath,
    packagePath("dist", "cli.js"),
    "sweep-task",
    folder,
  ]).catch(async (error: unknown) => {
    // A busy controller may take a job and answer too late. So the folder stays, and the job is looked for by its name.
    const [task] = await squeue([name]).catch(() => []);
    if (task) return task.job;
    writeSealed(join(folder, "job"), "job", null);
    throw error;
  });
  writeSealed(join(folder, "job"), "job", job);
  return job;
}
