import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { parse } from "npyjs";
import { describe, expect, test, vi } from "vitest";
import { defineModel, ModelError, sweep } from "../../src/index.ts";
import { draftIn } from "../../src/node/drafts.ts";
import { readModel, readResult, sweepInStore, writeResult } from "../../src/node/index.ts";
import { CLI, finished, run, scratch, start } from "../cli/support.js";
import { AVERAGE, stored, varianceOf } from "./support.js";

const model = defineModel(AVERAGE);
const OPTIONS = { over: { rate: "0.5:2.5:5" }, method: "moments", threads: 1 };
const MANIFEST = "weightspace-sweep.json";

const settle = (store, more, own = model) => sweepInStore("equilibrium", own, { ...OPTIONS, store, ...more });
const fileOf = (store, index) => join(store, "points", String(index));
/** A file that is written again is a new one. */
const stamps = (store, indices) =>
  indices.map((index) => statSync(fileOf(store, index), { bigint: true }).mtimeNs);

test("a stored result is identical, with its infinities and arrays, and nothing is computed again", async () => {
  const store = scratch();
  const options = {
    over: { rate: [0.5, 5, -1] },
    method: ["simulation", "moments"],
    walkers: 64,
    at: [1, 300],
    paths: 2,
  };
  const direct = await sweep("evolve", model, options);
  expect(direct.points[1].results.moments.snapshots[1].variance.w.value).toBe(Infinity);
  await sweepInStore("evolve", model, { ...options, store });
  const before = stamps(store, [0, 1, 2]);
  expect(await sweepInStore("evolve", model, { ...options, store, threads: 1 })).toStrictEqual(direct);
  expect(stamps(store, [0, 1, 2])).toEqual(before);
});

test("pieces that are cut short, changed, misplaced or foreign are computed again, and only those", async () => {
  const [store, other] = [scratch(), scratch()];
  const sound = await settle(store);
  await settle(other, { set: { centre: 1 } });
  const bytes = readFileSync(fileOf(store, 1));
  bytes[bytes.length - 40] ^= 1;
  truncateSync(fileOf(store, 0), 50);
  writeFileSync(fileOf(store, 1), bytes);
  copyFileSync(fileOf(store, 4), fileOf(store, 2));
  copyFileSync(fileOf(other, 3), fileOf(store, 3));
  const before = stamps(store, [4]);
  expect(await settle(store)).toEqual(sound);
  expect(stamps(store, [4])).toEqual(before);
});

test("a manifest that is cut short is mended by its own sweep alone", async () => {
  const store = scratch();
  const sound = await settle(store);
  truncateSync(join(store, MANIFEST), 10);
  await expect(settle(store, { seed: 2 })).rejects.toThrow(/damaged/);
  expect(await settle(store)).toEqual(sound);
  await expect(settle(store, { seed: 2 })).rejects.toThrow(/another sweep/);
});

test("a store opens as its result, and with a point missing, as the others in their places", async () => {
  const store = scratch();
  const whole = await settle(store, { over: { rate: [0.5, 1], batch: [1, 2] } });
  expect(await readResult(store)).toStrictEqual(whole);

  rmSync(fileOf(store, 1));
  const part = await readResult(store);
  expect(part.points).toEqual(whole.points.toSpliced(1, 1));
  expect(part.warnings).toEqual([
    { code: "unfinished", message: expect.stringContaining("3 of the sweep's 4") },
  ]);
  const [file] = await writeResult(part, join(scratch(), "part.npz"));
  const { data } = parse(unzipSync(readFileSync(file))["equilibrium/moments/variance.npy"].slice().buffer);
  const [a, , c, d] = whole.points.map(({ settings }) => expect.closeTo(varianceOf(settings), 10));
  expect([...data]).toEqual([a, NaN, c, d]);
});

test("a folder that is no store, has a damaged manifest or has no point does not open", async () => {
  const store = scratch();
  await expect(readResult(store)).rejects.toThrow(/no sweep's store/);
  await settle(store);
  rmSync(join(store, "points"), { recursive: true });
  await expect(readResult(store)).rejects.toThrow(/no finished point/);
  for (const text of ["{", "null", '{"sweep":{"seed":"{"}}', '{"sweep":{},"header":3}']) {
    writeFileSync(join(store, MANIFEST), text);
    await expect(readResult(store)).rejects.toThrow(ModelError);
  }
});

test("drafts go when they are old, and those of points when the sweep is finished", async () => {
  const store = scratch();
  await settle(store);
  mkdirSync(join(store, "slurm/1"), { recursive: true });
  const drafts = ["points", "slurm", "slurm/1", "slurm"].map((folder) => draftIn(join(store, folder)));
  for (const draft of drafts) writeFileSync(draft, "");
  for (const draft of drafts.slice(1, 3)) utimesSync(draft, 1, 1);
  await settle(store);
  expect(drafts.map(existsSync)).toEqual([false, false, false, true]);
});

describe("a store refuses", () => {
  test.each([
    [{ seed: 2 }, AVERAGE, "seed: 1 there, 2 here"],
    [{ backend: "wasm" }, AVERAGE, 'backend: "auto" there, "wasm" here'],
    [{ over: { rate: [1] } }, AVERAGE, "over: "],
    [{ start: { w: 2 } }, AVERAGE, 'start: {} there, {"w":2} here'],
    [{}, { ...AVERAGE, update: { w: "x - 2 * w" } }, "the model's update: "],
  ])("%j of another sweep, and names the difference", async (more, definition, difference) => {
    const store = scratch();
    await settle(store);
    const error = await settle(store, more, defineModel(definition)).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ModelError);
    expect(error.message.split("\n").slice(1, -1)).toEqual([expect.stringContaining(difference)]);
  });

  test("another version", async () => {
    const store = scratch();
    await settle(store);
    const manifest = JSON.parse(readFileSync(join(store, MANIFEST), "utf8"));
    manifest.sweep["the version of weightspace"] = "0.0.1";
    writeFileSync(join(store, MANIFEST), JSON.stringify(manifest));
    await expect(settle(store)).rejects.toThrow(/version of weightspace: 0\.0\.1 there/);
  });

  test("other data, but not the same data in another file or under another title", async () => {
    const [folder, store] = [scratch(), scratch()];
    async function modelOf(file, rows) {
      const { data: _, ...rest } = AVERAGE;
      writeFileSync(join(folder, file), `x\n${rows.join("\n")}`);
      writeFileSync(
        join(folder, "m.yaml"),
        JSON.stringify({ ...rest, name: file, table: { file, columns: { x: "x" } } }),
      );
      return readModel(join(folder, "m.yaml"));
    }
    const { points } = await settle(store, {}, await modelOf("a.csv", [1, 2, 3]));
    expect((await settle(store, {}, await modelOf("b.csv", [1, 2, 3]))).points).toEqual(points);
    await expect(settle(store, {}, await modelOf("a.csv", [1, 2, 4]))).rejects.toThrow(
      /the data: other values/,
    );
  });

  test("a folder with other files, a file, and a sweep with a mistake, and leaves no trace", async () => {
    const folder = scratch();
    writeFileSync(join(folder, "thesis.tex"), "mine");
    await expect(settle(folder)).rejects.toThrow(/holds other files/);
    await expect(settle(join(folder, "thesis.tex"))).rejects.toThrow(/it is a file/);
    await expect(settle(join(folder, "new"), { over: { rat: [1] } })).rejects.toThrow(/Did you mean/);
    expect(readdirSync(folder)).toEqual(["thesis.tex"]);
  });
});

test("the command survives kill -9, Ctrl-C, a full disk and a twin, and gives the digits of one clean run", async () => {
  const store = join(scratch(), "store");
  const flags = "--over rate=0.01:0.1:30 --method simulation --walkers 1000 --at 500 --json";
  const plain = ["sweep", "evolve", "lms-1d", ...flags.split(" ")];
  const args = [...plain, "--store", store];

  for (const signal of ["SIGKILL", "SIGINT"]) {
    const had = stored(store).length;
    const child = start(process.execPath, [CLI, ...args, "--threads", "1"]);
    const ended = finished(child);
    await vi.waitUntil(() => stored(store).length > had, { timeout: 60_000, interval: 5 });
    child.kill(signal);
    expect((await ended).signal).toBe(signal);
  }
  const kept = stored(store);
  const before = stamps(store, kept);
  expect(kept.length).toBeLessThan(30);

  const names = readdirSync(join(store, "points"));
  const full = await finished(
    start("sh", ["-c", 'ulimit -f 0; exec "$@"', "sh", process.execPath, CLI, ...args]),
  );
  expect([full.status, full.stdout]).toEqual([1, ""]);
  expect(full.stderr).toMatch(/cannot write to the store .* are safe/);
  expect(readdirSync(join(store, "points"))).toEqual(names);

  const twins = await Promise.all([run([...args, "--threads", "2"]), run([...args, "--threads", "1"])]);
  const clean = await run([...plain, "--threads", "1"]);
  expect(JSON.parse(clean.stdout).points).toHaveLength(30);
  for (const twin of twins) expect(twin.stdout, twin.stderr).toBe(clean.stdout);
  expect(stamps(store, kept)).toEqual(before);
});

test("a back end that this machine lacks is refused, and not stored as each point's failure", async () => {
  const store = join(scratch(), "store");
  const flags = "--over rate=0.1,0.2 --method simulation --at 1 --backend native".split(" ");
  const env = { PATH: scratch(), HOME: scratch() };
  const { status, stderr } = await run(["sweep", "evolve", "lms-1d", ...flags, "--store", store], { env });
  expect([status, stored(store)]).toEqual([2, []]);
  expect(stderr).toMatch(/compiler/);
});
