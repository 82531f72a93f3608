// The limits that clusters and containers set.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test, vi } from "vitest";
import { cpuQuota } from "../../src/host/node-limits.ts";
import { CLI, finished, run, scratch, start } from "../cli/support.js";
import { needing } from "../needs.js";
import { stored } from "../sweep/support.js";

test.each([
  ["no control groups", undefined, {}, Infinity],
  ["no quota", "0::/\n", { "cpu.max": "max 100000\n" }, Infinity],
  ["a container", "0::/\n", { "cpu.max": "150000 100000\n" }, 1.5],
  ["a group above", "0::/a/b\n", { "a/cpu.max": "200000 100000\n", "a/b/cpu.max": "400000 100000\n" }, 2],
  [
    "the first version",
    "5:cpuset:/\n4:cpu,cpuacct:/docker/1\n",
    { "cpu/cpu.cfs_quota_us": "25000\n", "cpu/cpu.cfs_period_us": "50000\n" },
    0.5,
  ],
  [
    "the first version and no quota",
    "4:cpu:/\n",
    { "cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n" },
    Infinity,
  ],
])("the share of the processor, with %s", (_, groups, files, cores) => {
  const root = scratch();
  function write(path, text) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  if (groups) write("proc/self/cgroup", groups);
  for (const [path, text] of Object.entries(files)) write(join("sys/fs/cgroup", path), text);
  expect(cpuQuota(root)).toBe(cores);
});

const limited = (gigabytes, args) =>
  start("sh", ["-c", `ulimit -v ${gigabytes * 2 ** 20}; exec "$@"`, "sh", process.execPath, ...args]);

needing("Linux", process.platform === "linux")("under ulimit -v", () => {
  test.each([
    [8, "sweep passage double-well --over rate=0.2:0.1:8 --method exact,simulation --walkers 500"],
    [2, "evolve lms-1d --method simulation --at 1000"],
  ])("of %d GB, %s gives the same digits", async (gigabytes, command) => {
    const args = [...command.split(" "), "--json"];
    const free = await run([...args, "--threads", "1"]);
    expect(free.status).toBe(0);
    expect(await finished(limited(gigabytes, [CLI, ...args, "--threads", "8"]))).toEqual(free);
  });

  test("a refusal keeps its status", async () => {
    expect((await finished(limited(8, [CLI, "evolve", "no-such-model"]))).status).toBe(2);
  });

  // The output streams close only when both processes have ended.
  test.each(["SIGTERM", "SIGKILL"])("%s ends the work", async (signal) => {
    const store = join(scratch(), "store");
    const flags = "--over rate=0.01:0.1:1000 --method simulation --at 100 --threads 1".split(" ");
    const child = limited(8, [CLI, "sweep", "evolve", "lms-1d", ...flags, "--store", store]);
    const ended = finished(child);
    await vi.waitUntil(() => stored(store).length > 0, { timeout: 60_000 });
    child.kill(signal);
    expect(await ended).toMatchObject({ signal, stdout: "" });
  });

  test("the library names the remedy, and does not take it for the failure of a sweep's point", async () => {
    const program = `
      const { defineModel, sweep } = await import(process.argv[1]);
      const model = defineModel({ weights: { w: 1 }, update: { w: "-w" }, rate: 0.1 });
      const options = { over: { rate: [0.1] }, method: "simulation", at: 1 };
      await sweep("evolve", model, options).catch((error) => console.log(error.message));`;
    const library = pathToFileURL(join(CLI, "../lib/index.js")).href;
    const { stdout } = await finished(limited(8, ["--input-type=module", "--eval", program, library]));
    expect(stdout).toMatch(/ulimit -v.*--disable-wasm-trap-handler/);
  });
});
