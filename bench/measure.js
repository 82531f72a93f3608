// What the benchmarks share.
import { execFileSync } from "node:child_process";
import { join } from "node:path";

export const here = (...path) => join(import.meta.dirname, ...path);

/** What a program prints. */
export const jsonFrom = (program, args) =>
  JSON.parse(execFileSync(program, args.map(String), { encoding: "utf8" }));

/** What `work` resolves to, and the CPU seconds that all of this process's threads spent meanwhile. */
export async function timed(work) {
  const before = process.cpuUsage();
  const value = await work();
  const { user, system } = process.cpuUsage(before);
  return { value, seconds: (user + system) / 1e6 };
}

export const peakMegabytes = () => process.resourceUsage().maxRSS / 1024;
