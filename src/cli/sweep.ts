/** Runs a sweep where the flags say: here, with a store, or through Slurm. */
import {
  type Model,
  ModelError,
  type QuestionKind,
  sweep,
  type SweepProgress,
  type SweepResult,
} from "../index.ts";
import { printResult, type SlurmOptions, sweepInStore, sweepOnSlurm } from "../node/index.ts";
import { modelFor } from "./answer.ts";
import type { SweepFlags } from "./commands/sweep.ts";
import { type OutputFlags, splitFlags } from "./flags.ts";
import { progressBar } from "./progress.ts";
import { slurmReporter } from "./slurm.ts";
import { counted, formatCount } from "./wording.ts";

/** In milliseconds, between two lines of progress where standard error is no terminal. */
const LOG_INTERVAL = 10_000;

type Options = Omit<SweepFlags, keyof OutputFlags | "slurm">;

function checkFlags(flags: SweepFlags): void {
  const stray = (["sbatch", "tasks", "detach"] as const).find((name) => flags[name] !== undefined);
  if (stray && !flags.slurm) throw new ModelError(`--${stray} goes with --slurm.`);
  if (flags.slurm && flags.store === undefined)
    throw new ModelError("--slurm needs --store DIR, in a place that the cluster's nodes can reach.");
}

export async function answerSweep(question: QuestionKind, source: string, flags: SweepFlags): Promise<void> {
  checkFlags(flags);
  const [output, { slurm, ...options }] = splitFlags(flags);
  const model = await modelFor(source, output);
  const result = slurm
    ? await onSlurm(question, model, options as SlurmOptions, output.json)
    : await here(question, model, options);
  if (!result) return;
  await printResult(result, output);
  if (result.points.every(({ failure }) => failure !== undefined)) throw new Error("no point has an answer.");
}

function here(question: QuestionKind, model: Model, { store, ...options }: Options): Promise<SweepResult> {
  const bar = progressBar(process.stderr);
  let logged = { finished: 0, at: performance.now() };
  function onProgress({ done, finished, points }: SweepProgress): void {
    const task = `${formatCount(finished)} of ${counted(points, "point")}`;
    if (bar) return bar.update({ done, task });
    if (finished === logged.finished || performance.now() - logged.at < LOG_INTERVAL) return;
    logged = { finished, at: performance.now() };
    process.stderr.write(`${task} done\n`);
  }
  const asked =
    store === undefined
      ? sweep(question, model, { ...options, onProgress })
      : sweepInStore(question, model, { ...options, store, onProgress });
  return asked.finally(bar?.clear);
}

async function onSlurm(
  question: QuestionKind,
  model: Model,
  options: SlurmOptions,
  json: boolean | undefined,
) {
  const reporter = slurmReporter(process.stderr);
  const interrupted = () => {
    reporter.leave();
    // Only now, since one Ctrl-C may arrive twice: see relaunch.ts.
    process.off("SIGINT", interrupted);
    process.kill(process.pid, "SIGINT");
  };
  process.on("SIGINT", interrupted);
  try {
    const result = await sweepOnSlurm(question, model, { ...options, onStatus: reporter.update });
    if (result) return result;
    reporter.leave();
    const unfinished = { version: 1, command: "sweep", question, slurm: reporter.status() };
    if (json) process.stdout.write(`${JSON.stringify(unfinished, null, 2)}\n`);
    return undefined;
  } catch (error) {
    if (reporter.status()?.jobs.length) reporter.leave();
    throw error;
  } finally {
    process.off("SIGINT", interrupted);
  }
}
