/** A worker thread under Node. dist/worker.js starts it. */
import { parentPort, workerData } from "node:worker_threads";
import { systemToolchain } from "./c/toolchain.ts";
import { shieldOf } from "./node-shield.ts";
import { platform } from "./node.ts";
import { serve } from "./serve.ts";
import { TASKS } from "./tasks.ts";

const toolchain = systemToolchain(process.env, shieldOf(workerData));

parentPort?.on(
  "message",
  serve(TASKS, (reply) => parentPort?.postMessage(reply), { ...platform, toolchain }),
);
// A request that is lost would be waited for without end.
parentPort?.on("messageerror", (error) => {
  throw error;
});
