/** The platform under Node. */
import { setImmediate } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { systemToolchain } from "./c/toolchain.ts";
import { dawn } from "./node-gpu.ts";
import { addressSpace, usableCores } from "./node-limits.ts";
import { packagePath } from "./node-package.ts";
import { newLock, take } from "./node-shield.ts";
import type { Platform } from "./protocol.ts";

/** For a worker's compiled JavaScript, of which there are a few MB. V8 would reserve 512 MB of address space. */
const resourceLimits = { codeRangeSizeMb: 64 };
/** In bytes. An idle worker takes 200 MB, and V8 ends the process if it finds no room for another. */
const ADDRESSES_PER_THREAD = 2 ** 29;
/** What Node and the calling thread take before any work. */
const OWN_ADDRESSES = 2 ** 30;

export function nodePlatform(workerFile: () => string): Platform {
  return {
    cores: usableCores,
    mostWorkers: () => Math.max(0, Math.floor((addressSpace() - OWN_ADDRESSES) / ADDRESSES_PER_THREAD) - 1),
    // A shared memory is freed only once every thread has collected it, which a tight limit leaves no room for.
    sharesMemory: () => addressSpace() === Infinity,
    turn: () => setImmediate(),
    toolchain: systemToolchain(),
    webGpu: dawn,
    spawn(onReply, onDeath) {
      const lock = newLock();
      // Inherited flags such as --input-type or --eval would be taken as meant for the worker.
      const worker = new Worker(workerFile(), { execArgv: [], workerData: lock, resourceLimits });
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
