/** What Linux lets this process use. Other systems have none of these files, and so no limit. */
import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";

function textOf(...path: string[]): string {
  try {
    return readFileSync(join(...path), "utf8");
  } catch {
    return "";
  }
}

/** In bytes: `ulimit -v`. */
export function addressSpace(): number {
  return Number(/^Max address space +(\d+)/m.exec(textOf("/proc/self/limits"))?.[1] ?? Infinity);
}

/** In cores. The first version of control groups has two files, and writes "no quota" as −1; the second as "max". */
function quotaIn(group: string): number {
  const text =
    textOf(group, "cpu.max") || textOf(group, "cpu.cfs_quota_us") + textOf(group, "cpu.cfs_period_us");
  const [time, period] = text.split(/\s+/).map(Number);
  return time > 0 && period > 0 ? time / period : Infinity;
}

/**
 * A container's share of the processor, in cores, which Node 20's `availableParallelism` ignores. Every group above
 * the process's own binds it too, and a container may see its own group as the top one.
 */
export function cpuQuota(root = "/"): number {
  const groups = textOf(root, "proc/self/cgroup").matchAll(/^\d+:(|(?:\w+,)*cpu(?:,\w+)*):(.*)$/gm);
  const folders = [...groups].flatMap(([, controllers, path]) => {
    const [top, names] = [join(root, "sys/fs/cgroup", controllers && "cpu"), path.split("/")];
    return names.map((_, k) => join(top, ...names.slice(0, k + 1)));
  });
  return Math.min(...folders.map(quotaIn));
}

let cores: number | undefined;

export const usableCores = (): number => (cores ??= Math.min(availableParallelism(), Math.ceil(cpuQuota())));
