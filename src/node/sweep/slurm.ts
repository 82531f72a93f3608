/** Slurm's own commands. They get their arguments as a list, and no shell is involved. */
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { quoted } from "../../formula/wording.ts";
import { ModelError } from "../../index.ts";
import { text } from "../../questions/values.ts";

/** The states of squeue(1) that a task does not leave. In any other it may yet run. */
const ENDED = new Set([
  "BOOT_FAIL",
  "CANCELLED",
  "COMPLETED",
  "DEADLINE",
  "FAILED",
  "NODE_FAIL",
  "OUT_OF_MEMORY",
  "PREEMPTED",
  "TIMEOUT",
]);

/** The states in which a task has its cores and uses them, and those in which it was halted. In any other it waits. */
const RUNNING = new Set(["COMPLETING", "CONFIGURING", "RESIZING", "RUNNING", "SIGNALING", "STAGE_OUT"]);
const SUSPENDED = new Set(["STOPPED", "SUSPENDED"]);

/** What sbatch says, and the remedy. */
const REMEDIES: [RegExp, string][] = [
  [
    /MaxSubmitJob|GrpSubmitJobs|job submit limit/,
    "Each task of an array counts as a job. If too many would be in the queue, ask for fewer with --tasks.",
  ],
  [
    /timed out/,
    "Slurm may have taken the job all the same. The same sweep looks for it before it submits again.",
  ],
];

/** The options of sbatch by which a sweep runs and finds its tasks, and what to do instead. */
const OWN_OPTIONS = new Map([
  ["--array", "To limit the number of tasks, use the option tasks."],
  ["--chdir", "The tasks run in the store."],
  ["--clusters", "Set SLURM_CLUSTERS, which squeue heeds too."],
  ["--job-name", "The sweep finds its jobs by their names. Use --comment."],
  ["--quiet", "The sweep needs the job's number."],
  ["--test-only", "It would submit nothing."],
  ["--wait", "The sweep waits by itself."],
  ["--wrap", "The sweep has its own script."],
]);

/** A user's defaults that would hide tasks from squeue, or make sbatch wait. */
const UNWANTED_VARIABLE = /^(SQUEUE_.*|SBATCH_WAIT)$/;

export interface QueuedTask {
  readonly name: string;
  /** Of the array. */
  readonly job: string;
  /** NaN where Slurm keeps one record for several tasks, as it may for those that were cancelled in the queue. */
  readonly index: number;
  readonly state: string;
  /** Why it waits. */
  readonly reason: string;
}

export function phaseOf({ state }: QueuedTask): "queued" | "running" | "suspended" | "ended" {
  if (ENDED.has(state)) return "ended";
  if (SUSPENDED.has(state)) return "suspended";
  return RUNNING.has(state) ? "running" : "queued";
}

/** Only sbatch heeds SBATCH_CLUSTERS, so squeue would look for the job on another cluster. All heed SLURM_CLUSTERS. */
function environment(): NodeJS.ProcessEnv {
  const { SBATCH_CLUSTERS, ...rest } = process.env;
  const wanted = Object.entries(rest).filter(([name]) => !UNWANTED_VARIABLE.test(name));
  return { SLURM_CLUSTERS: SBATCH_CLUSTERS, ...Object.fromEntries(wanted) };
}

async function run(program: string, args: string[], env = environment()): Promise<string> {
  try {
    return (await promisify(execFile)(program, args, { env, maxBuffer: Infinity })).stdout;
  } catch (cause) {
    const { code, stderr, message } = cause as NodeJS.ErrnoException & { stderr?: string };
    if (code !== "ENOENT") throw new Error(stderr?.trim() || message, { cause });
    throw new ModelError(
      `Slurm's commands (sbatch, squeue and scontrol) are not on the PATH. Run this on a cluster's login node, or without Slurm.`,
    );
  }
}

/** Long options only, so that each word stands alone. sbatch takes any start of a name for the whole. */
export function sbatchOption(value: unknown, subject: string): string {
  const option = text(value, subject);
  const [, name] = /^(--[a-z][a-z-]*)(?:=|$)/.exec(option) ?? [];
  if (name === undefined) {
    throw new ModelError(
      `${subject} takes one long option at a time, such as --partition=short, not ${quoted(option)}.`,
    );
  }
  const own = [...OWN_OPTIONS].find(([whole]) => whole.startsWith(name));
  if (own) throw new ModelError(`${subject} cannot pass on ${own[0]}. ${own[1]}`);
  return option;
}

/**
 * The most tasks in one array, by slurm.conf(5). sbatch may choose any of a list of clusters, but scontrol takes one at
 * a time. For "all", the local one has to stand.
 */
export async function largestArray(): Promise<number> {
  const { SLURM_CLUSTERS: clusters = "", ...local } = environment();
  let config = "";
  for (const name of clusters.split(",")) {
    const env = ["", "all"].includes(name) ? local : { ...local, SLURM_CLUSTERS: name };
    config += await run("scontrol", ["show", "config"], env);
  }
  const limits = Array.from(config.matchAll(/\b(?:MaxArraySize|max_array_tasks) *= *(\d+)/gi), ([, n]) =>
    Number(n),
  );
  if (limits.includes(0)) throw new ModelError("This cluster allows no job arrays: its MaxArraySize is 0.");
  return Math.min(...limits);
}

/** Returns the job's number. What sbatch refuses is mostly a partition, an account or a time. */
export async function sbatch(args: string[]): Promise<string> {
  const output = await run("sbatch", ["--parsable", ...args]).catch(({ message }: Error) => {
    const remedies = REMEDIES.filter(([complaint]) => complaint.test(message)).map(([, remedy]) => remedy);
    throw new ModelError([message, ...remedies].join("\n"));
  });
  const [job] = /^\d+(?=;|$)/m.exec(output) ?? [];
  if (job === undefined) throw new ModelError(`sbatch submitted no job. It said: ${output.trim()}`);
  return job;
}

/** The tasks of the jobs with these names. Slurm forgets a task some minutes after it has ended. */
export async function squeue(names: readonly string[]): Promise<QueuedTask[]> {
  if (names.length === 0) return [];
  const options = ["--noheader", "--all", "--array", "--states=all", "--format=%j %F %K %T %r"];
  const lines = (await run("squeue", [...options, `--name=${names.join()}`])).split("\n");
  return lines
    .map((line) => line.trim().split(" "))
    .filter(([name]) => names.includes(name))
    .map(([name, job, index, state, ...reason]) => ({
      name,
      job,
      index: Number(index),
      state,
      reason: reason.join(" "),
    }));
}
