import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { nodePlatform } from "../../src/host/node.ts";
import { Pool } from "../../src/host/pool.ts";
import { ModelError } from "../../src/model/error.ts";
import { MISTAKE, probe } from "./probe.js";

const MUCH_WORK = 1e12;
const folder = mkdtempSync(join(tmpdir(), "weightspace-"));
const outfile = join(folder, "worker.mjs");

beforeAll(() => {
  buildSync({
    entryPoints: [join(import.meta.dirname, "probe-worker.js")],
    outfile,
    bundle: true,
    platform: "node",
    format: "esm",
  });
});
afterAll(() => rmSync(folder, { recursive: true }));

function poolOf(file = outfile) {
  const platform = nodePlatform(() => file);
  const started = [];
  const pool = new Pool({
    ...platform,
    spawn: (...listeners) => (started.push(1), platform.spawn(...listeners)),
  });
  onTestFinished(() => pool.close());
  return { pool, started };
}

function* counting(taken = []) {
  for (let piece = 0; ; piece++) yield (taken.push(piece), piece);
}

/** Runs endless pieces until workers have done 20. */
async function untilWorkersHelp(host, job, pieces = counting(), work = MUCH_WORK) {
  const outputs = [];
  let helped = 0;
  for await (const output of host.map(probe(false), job, pieces, work)) {
    outputs.push(output);
    if (output.inWorker && ++helped === 20) break;
  }
  return outputs;
}

test("outputs come in order, few are in flight, and each thread prepares once", async () => {
  const { pool, started } = poolOf();
  const taken = [];
  const outputs = await untilWorkersHelp(pool.host({ threads: 3 }), {}, counting(taken));
  expect(outputs.every(({ piece }, i) => piece === i)).toBe(true);
  expect(outputs[0].inWorker).toBe(false);
  expect(taken.length - outputs.length).toBeLessThanOrEqual(12);
  expect(new Set(outputs.map(({ preparation }) => preparation)).size).toBeLessThanOrEqual(3);
  await untilWorkersHelp(pool.host({ threads: 3 }), {});
  expect(started).toHaveLength(2);
});

test.each([
  ["small work", 4, 1e6],
  ["one thread", 1, MUCH_WORK],
])("%s starts no worker", async (_, threads, work) => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => vi.useRealTimers());
  const { pool, started } = poolOf();
  const pieces = [];
  for await (const { piece } of pool.host({ threads }).map(probe(false), {}, [5, 6, 7], work))
    pieces.push(piece);
  expect(pieces).toEqual([5, 6, 7]);
  expect(started).toHaveLength(0);
});

test("work that was said to be small gets workers once it proves long", async () => {
  const outputs = await untilWorkersHelp(poolOf().pool.host({ threads: 2 }), {}, counting(), 0);
  expect(outputs.at(-1).inWorker).toBe(true);
});

test("a job may be deeper than the call stack", async () => {
  let chain;
  for (let i = 0; i < 50_000; i++) chain = { args: [chain] };
  const outputs = await untilWorkersHelp(poolOf().pool.host({ threads: 2 }), { chain });
  expect(outputs.at(-1).depth).toBe(50_000);
});

test("a ModelError from a worker keeps its class and its position", async () => {
  const error = await untilWorkersHelp(poolOf().pool.host({ threads: 2 }), { inWorker: "mistake" }).catch(
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(ModelError);
  expect(error).toMatchObject({ message: "m.yaml:3:1: no good", ...MISTAKE });
});

test("a worker that dies gives an error, and is replaced", async () => {
  const { pool } = poolOf();
  await expect(untilWorkersHelp(pool.host({ threads: 2 }), { inWorker: "exit" })).rejects.toThrow(
    /worker.*status 3/,
  );
  expect((await untilWorkersHelp(pool.host({ threads: 2 }), {})).at(-1).inWorker).toBe(true);
});

test("a worker that cannot be loaded gives an error", async () => {
  const { pool } = poolOf(join(folder, "missing.js"));
  await expect(untilWorkersHelp(pool.host({ threads: 2 }), {})).rejects.toThrow(/worker.*missing\.js/);
});

test("an abort stops pieces that would never end, on every thread", async () => {
  const { pool } = poolOf();
  await untilWorkersHelp(pool.host({ threads: 2 }), {});
  const host = pool.host({ threads: 2, signal: AbortSignal.timeout(20) });
  await expect(untilWorkersHelp(host, { endless: true })).rejects.toMatchObject({ name: "TimeoutError" });
  expect((await untilWorkersHelp(pool.host({ threads: 2 }), {})).at(-1).inWorker).toBe(true);
});

test("closing the pool fails the work under way", async () => {
  const { pool } = poolOf();
  setTimeout(() => pool.close(), 20);
  await expect(untilWorkersHelp(pool.host({ threads: 2 }), { endless: true })).rejects.toThrow("closed");
});
