import { readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { serialize } from "../../src/index.ts";
import { draftIn } from "../../src/node/drafts.ts";
import { printResult, writeResult } from "../../src/node/index.ts";
import { scratch } from "../cli/support.js";
import { passage, resultOf } from "./support.js";

// As Windows does while another program has the file open.
vi.mock("node:fs/promises", async (original) => {
  const real = await original();
  const rename = (from, to) =>
    to.endsWith("open.csv") ? Promise.reject(new Error("operation not permitted")) : real.rename(from, to);
  return { ...real, rename };
});

const result = resultOf("passage", { exact: passage(9) });

test("a locked file stays, its new contents are saved beside it, and the other files are written", async () => {
  const folder = scratch();
  const out = ["open.csv", "later.json"].map((name) => join(folder, name));
  writeFileSync(out[0], "old");
  const printing = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  const { message } = await printResult(result, { out, json: true }).catch((error) => error);
  printing.mockRestore();
  const [, spare] = /open\.csv: operation not permitted.* saved as (.*)\.$/.exec(message);
  const contents = [...out, spare].map((path) => readFileSync(path, "utf8"));
  expect(contents).toEqual(["old", serialize(result, "json"), serialize(result, "csv")]);
  expect(readdirSync(folder)).toHaveLength(3);
});

test("a write clears the old drafts of killed runs, and nothing else", async () => {
  const folder = scratch();
  const [young, ...old] = [draftIn(folder), draftIn(folder), join(folder, ".weightspace-notes.tmp")];
  for (const path of [young, ...old]) writeFileSync(path, "");
  for (const path of old) utimesSync(path, 1, 1);
  const written = await writeResult(result, join(folder, "a.json"));
  expect(new Set(readdirSync(folder).map((name) => join(folder, name)))).toEqual(
    new Set([young, old[1], ...written]),
  );
});
