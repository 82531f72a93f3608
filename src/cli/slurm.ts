/** Tells how a sweep's job arrays are doing: a line for each change, which reads as well in a log as on a terminal. */
import { printable } from "../index.ts";
import type { SlurmStatus } from "../node/index.ts";
import { counted, formatCount, listed } from "./wording.ts";

/** Of one look at the queue. A cancelled array would fill the screen. */
const MOST_LOSSES = 5;

interface SlurmReporter {
  update: (status: SlurmStatus) => void;
  status: () => SlurmStatus | undefined;
  /** Says what becomes of the jobs, now that the command ends without them. */
  leave: () => void;
}

const jobsText = (jobs: string[]) => `${jobs.length > 1 ? "jobs" : "job"} ${listed(jobs)}`;

function statusText({ finished, points, jobs, queued, running, suspended, reason }: SlurmStatus): string {
  const stored = `${formatCount(finished)} of ${counted(points, "point")} in the store`;
  if (jobs.length === 0) return stored;
  const why = reason ? ` (${reason})` : "";
  const halted = suspended > 0 ? `${formatCount(suspended)} suspended, ` : "";
  return `${stored}; ${jobsText(jobs)}: ${counted(running, "task")} running, ${halted}${formatCount(queued)} queued${why}`;
}

export function slurmReporter(stream: NodeJS.WriteStream): SlurmReporter {
  const say = (line: string) => stream.write(`${printable(line)}\n`);
  const told = new Set<string>();
  let last: SlurmStatus | undefined;
  return {
    update(status) {
      const losses = status.lost.filter(({ task }) => !told.has(task));
      for (const { task } of losses) told.add(task);
      for (const { task, state, log } of losses.slice(0, MOST_LOSSES))
        say(`a task ended with points undone: ${task} (${state}${log ? `, see ${log}` : ""})`);
      if (losses.length > MOST_LOSSES) say(`and so did ${formatCount(losses.length - MOST_LOSSES)} more`);
      if (!last || statusText(last) !== statusText(status)) say(statusText(status));
      last = status;
    },
    status: () => last,
    leave() {
      const jobs = last?.jobs ?? [];
      const stop = jobs.length > 0 ? ` To stop it: scancel ${jobs.join(" ")}` : "";
      say(
        `Slurm goes on with ${jobs.length > 0 ? jobsText(jobs) : "whatever was submitted"}. Run the same command to collect the result.${stop}`,
      );
    },
  };
}
