/** What one task of a job array does. It reads nothing but its submission and the store. */
import { ModelError } from "../../index.ts";
import { unpacked } from "../../model/read/portable.ts";
import { counted } from "../../result/text/format.ts";
import { withStore } from "./in-store.ts";
import { assignmentIn, orderIn, storeOf } from "./submission.ts";

/** `sweepOnSlurm` has each task call this, by way of the command, with the folder of its submission. */
export async function runSlurmTask(folder: string, log: (line: string) => void): Promise<void> {
  const { SLURM_ARRAY_TASK_ID, SLURM_CPUS_ON_NODE = 1 } = process.env;
  const [order, points] = [orderIn(folder), assignmentIn(folder)?.tasks[Number(SLURM_ARRAY_TASK_ID)]];
  if (!order || !points) {
    throw new ModelError(
      `There is no task ${SLURM_ARRAY_TASK_ID} in ${folder}. The store must be on a file system that the nodes share.`,
    );
  }
  // The node may have many more cores than the task was granted.
  const threads = Number(SLURM_CPUS_ON_NODE);
  const options = {
    ...order.options,
    over: Object.fromEntries(order.swept.map(({ name, values }) => [name, values])),
    arrays: order.keepsArrays,
    threads,
    store: storeOf(folder),
  };
  log(`Computing ${counted(points.length, "point")} on ${counted(threads, "thread")}.`);
  await withStore(order.question, unpacked(order.model), options, (_, store) => store.fill(points));
  log("Done.");
}
