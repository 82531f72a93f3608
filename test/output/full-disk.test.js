import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { writeResult } from "../../src/node/index.ts";
import { scratch } from "../cli/support.js";
import { passage, resultOf } from "./support.js";

vi.mock("node:fs/promises", async (original) => {
  const real = await original();
  const writeFile = async (path, content) => {
    await real.writeFile(path, content.slice(0, 10));
    throw new Error("no space left on device");
  };
  return { ...real, writeFile };
});

test("a disk that fills part-way keeps the old file, and nothing of the new", async () => {
  const folder = scratch();
  const path = join(folder, "a.json");
  writeFileSync(path, "old");
  await expect(writeResult(resultOf("passage", { exact: passage(9) }), path)).rejects.toThrow(
    /a\.json: no space left/,
  );
  expect(readdirSync(folder)).toEqual(["a.json"]);
  expect(readFileSync(path, "utf8")).toBe("old");
});
