import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { cached } from "../../src/host/c/cache.ts";
import { scratch } from "../cli/support.js";

/** Its file holds its name. */
const recipe = (name) => ({
  inputs: [name],
  build: vi.fn((file) => writeFileSync(file, name)),
  open: (file) => readFileSync(file, "utf8"),
});
const newFolder = () => join(scratch(), "kernels");

test("each recipe is built once, into a folder that is the user's alone", () => {
  const [folder, a, b] = [newFolder(), recipe("a"), recipe("b")];
  expect([a, b, a, b].map((each) => cached(folder, each))).toEqual(["a", "b", "a", "b"]);
  for (const { build } of [a, b]) expect(build).toHaveBeenCalledOnce();
  expect(readdirSync(folder)).toHaveLength(2);
  expect(statSync(folder).mode & 0o777).toBe(0o700);
});

test("a build that begins during another never sees half of it, and is not replaced by it", () => {
  const [folder, other] = [newFolder(), recipe("whole")];
  const inodes = () =>
    readdirSync(folder).flatMap((name) => (name.endsWith(".so") ? statSync(join(folder, name)).ino : []));
  const results = [];
  let first;
  function build(file) {
    writeFileSync(file, "wh");
    results.push(cached(folder, other));
    [first] = inodes();
    writeFileSync(file, "whole");
  }
  results.push(cached(folder, { ...other, build }), cached(folder, other));
  expect(results).toEqual(["whole", "whole", "whole"]);
  expect(other.build).toHaveBeenCalledOnce();
  expect(inodes()).toContain(first);
});

test.each(["", "who", "whale"])("an entry damaged to %j is not opened, but built again", (damage) => {
  const [folder, whole] = [newFolder(), recipe("whole")];
  cached(folder, whole);
  writeFileSync(join(folder, readdirSync(folder)[0]), damage);
  expect([cached(folder, whole), cached(folder, whole)]).toEqual(["whole", "whole"]);
  expect(whole.build).toHaveBeenCalledTimes(2);
});

test("nothing is taken from a folder that others can write to", () => {
  const [folder, a] = [newFolder(), recipe("a")];
  cached(folder, a);
  chmodSync(folder, 0o777);
  expect(cached(folder, a)).toBe("a");
  expect(a.build).toHaveBeenCalledTimes(2);
  expect(a.build.mock.lastCall[0]).not.toContain(folder);
});

test("a folder that cannot be made is done without, and no file is left", () => {
  const [file, a] = [join(scratch(), "file"), recipe("a")];
  writeFileSync(file, "");
  expect(cached(join(file, "kernels"), a)).toBe("a");
  expect(existsSync(join(a.build.mock.lastCall[0], ".."))).toBe(false);
});

// Root may write anywhere, so the recipe stands in for the disk.
test.each(["build", "open"])("so is a folder in which one cannot %s", (action) => {
  const [folder, a] = [newFolder(), recipe("a")];
  function elsewhere(file) {
    if (file.startsWith(folder)) throw new Error("EACCES");
    return a[action](file);
  }
  expect(cached(folder, { ...a, [action]: elsewhere })).toBe("a");
  expect(readdirSync(folder)).toEqual([]);
});

test("the least recently used entries go first", () => {
  const [folder, used, idle] = [newFolder(), recipe("used"), recipe("idle")];
  for (const each of [used, idle]) cached(folder, each);
  for (const name of readdirSync(folder)) utimesSync(join(folder, name), 1, 1);
  cached(folder, used);
  for (let i = 0; i < 254; i++) writeFileSync(join(folder, `other-${i}`), "");
  cached(folder, recipe("new"));
  expect(readdirSync(folder)).toHaveLength(256);
  for (const each of [used, idle]) cached(folder, each);
  expect([used, idle].map(({ build }) => build.mock.calls.length)).toEqual([1, 2]);
});

test("an entry that a run may still be using stays, however many there are", () => {
  const [folder, a] = [newFolder(), recipe("a")];
  cached(folder, a);
  const lastWeek = new Date(Date.now() - 7 * 86_400_000);
  utimesSync(join(folder, readdirSync(folder)[0]), lastWeek, lastWeek);
  for (let i = 0; i < 256; i++) writeFileSync(join(folder, `other-${i}`), "");
  for (const each of [recipe("new"), a]) cached(folder, each);
  expect(a.build).toHaveBeenCalledOnce();
});
