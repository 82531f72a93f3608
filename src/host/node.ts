/** The platform under Node. */
import { setImmediate } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { systemToolchain } from "./c/toolchain.ts";
import { dawn } from "./node-gpu.ts";
import { usableCores } from "./node-limits.ts";
import { packagePath } from "./node-package.ts";
import { newLock, take } from "./node-shield.ts";
import type { Platform } from "./protocol.ts";

export function nodePlatform(workerFile: () => string): Platform {
  return {
    cores: usableCores,
    turn: () => setImmediate(),
    toolchain: systemToolchain(),
    webGpu: dawn,
    spawn(onReply, onDeath) {
      const lock = newLock();
      // Inherited flags such as --input-type or --eval would be taken as meant for the worker.
      const worker = new Worker(workerFile(), { execArgv: [], workerData: lock });
      worker.on("message", onReply).on("messageerror", onDeath).on("error", onDeath);
      worker.on("exit", (code) => onDeath(`it ended with status ${code}`));
      worker.unref();
      return {
        send: (request) => worker.postMessage(request),
        hold: (held) => (held ? worker.ref() : worker.unref()),
        stop() {
          take(lock);
          void worker.terminate();
        },
      };
    },
  };
}

export const platform = nodePlatform(() => packagePath("dist", "worker.js"));
