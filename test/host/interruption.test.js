// A thread that is terminated inside koffi would take the whole process with it, so these tests run in processes of their own.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { CLI, finished, start } from "../cli/support.js";
import { withCompiler } from "./compiler.js";

const built = (file) => pathToFileURL(join(CLI, "../lib", file)).href;
const env = { ...process.env, NODE_OPTIONS: `--require "${join(import.meta.dirname, "announce.cjs")}"` };

/** In milliseconds, from 0.02 to 20 at even ratios. The loading takes about one, and the first calls come after it. */
const delays = (count) => Array.from({ length: count }, (_, i) => String(0.02 * 1000 ** (i / (count - 1))));

function interrupt(work, way, when) {
  const args = [join(import.meta.dirname, "interrupted.js"), built(""), work, way, ...when];
  return finished(start(process.execPath, args, { env }));
}

withCompiler("a native run on two threads", () => {
  test.each([
    ["run", 8, 2],
    ["load", 80, 10],
  ])("a %s survives %i aborts and %i exits", async (work, aborts, exits) => {
    const ended = await interrupt(work, "abort", delays(aborts));
    expect(ended).toEqual({ status: 0, signal: null, stdout: "AbortError\n".repeat(aborts), stderr: "" });
    for (const delay of delays(exits))
      expect(await interrupt(work, "exit", [delay])).toEqual({
        status: 7,
        signal: null,
        stdout: "",
        stderr: "",
      });
  });

  test("may be terminated while it passes its columns", async () => {
    const worker = `
      const { systemToolchain } = await import(${JSON.stringify(built("host/c/toolchain.js"))});
      const prototype = "int last(void **arrays, int count)";
      const body = "{ for (int i = 0; i < count; i++) if (*(int *)arrays[i] != i) __builtin_trap(); return count - 1; }";
      const [last] = systemToolchain().load(prototype + body, [prototype]);
      const arrays = Array.from({ length: 1000 }, (_, i) => Int32Array.of(i));
      (await import("node:worker_threads")).parentPort.postMessage(last(arrays, 1000));
      for (;;) last(arrays, 1000);`;
    const program = `
      for (let i = 0; i < 5; i++) {
        const worker = new worker_threads.Worker(new URL(process.argv[1]), { execArgv: [] });
        worker.on("message", (value) => setTimeout(() => worker.terminate().then(() => console.log(value)), 5));
      }`;
    const url = `data:text/javascript,${encodeURIComponent(worker)}`;
    const ended = await finished(start(process.execPath, ["--eval", program, url]));
    expect(ended).toEqual({ status: 0, signal: null, stdout: "999\n".repeat(5), stderr: "" });
  });
});
