/**
 * Each WebAssembly memory reserves 10 GB of addresses, unless Node was started with a flag that makes it check bounds
 * instead, which is slower. So under `ulimit -v`, and only there, the command runs itself again with that flag.
 */
import { fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";

const FLAG = "--disable-wasm-trap-handler";
/** Only Linux enforces the limit. */
const LIMITS = "/proc/self/limits";
/** Ctrl-C reaches both processes from a terminal, but `kill` and `scancel` may reach only the first. */
const PASSED_ON = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const isLimited = () => existsSync(LIMITS) && /^Max address space +\d/m.test(readFileSync(LIMITS, "utf8"));

/** Calls `command` in this process, or in a second one whose end this one then shares. */
export async function withinAddressLimit(command: () => Promise<unknown>): Promise<unknown> {
  if (process.execArgv.includes(FLAG)) {
    // The first process was killed outright.
    process.once("disconnect", () => process.kill(process.pid, "SIGKILL")).channel?.unref();
    return command();
  }
  if (!isLimited()) return command();
  const child = fork(process.argv[1], process.argv.slice(2), { execArgv: [...process.execArgv, FLAG] });
  for (const signal of PASSED_ON) process.on(signal, () => child.kill(signal));
  const [status, signal] = await once(child, "exit");
  if (!signal) return (process.exitCode = status);
  process.exitCode = 1;
  return process.removeAllListeners(signal).kill(process.pid, signal);
}
