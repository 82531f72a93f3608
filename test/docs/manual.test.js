import { spawnSync } from "node:child_process";
import { afterAll, describe, expect, test } from "vitest";
import { withGpu } from "../conformance/gpu.js";
import { needing } from "../needs.js";
import { blocksOf, commandsOf, PAGES } from "./pages.js";
import { createReader, PYTHON } from "./reader.js";

const withPandas = needing("Python with pandas", spawnSync(PYTHON, ["-c", "import pandas"]).status === 0);

function suiteFor({ language, code }) {
  if (language === "python") return withPandas;
  return code.includes("--backend gpu") ? withGpu : describe;
}

const flat = (text) => text.replace(/\s+/g, " ").trim();

/** The commands in the benchmark's tables are those that it ran. The Python package's tests run its snippets. */
const MANUAL = PAGES.filter((page) => !["docs/benchmark.md", "docs/python.md"].includes(page));
const inBlocks = new Set(MANUAL.flatMap(blocksOf).flatMap(({ code }) => code.split("\n")));

describe.each(MANUAL)("%s", (page) => {
  // test/sweep/slurm.test.js has the queue to itself, and runs what goes to it.
  const blocks = blocksOf(page).filter(
    ({ language, code }) =>
      language !== "text" && !code.includes("--slurm") && !code.includes("import weightspace"),
  );
  const inline = commandsOf(page).filter((command) => !inBlocks.has(command));
  const steps = [...blocks, ...inline.map((code) => ({ language: "sh", code }))];
  let reader;
  afterAll(() => reader?.leave());

  test("names the language of each block", () => {
    reader = createReader();
    expect(Object.keys(reader.runs)).toEqual(expect.arrayContaining(steps.map(({ language }) => language)));
  });

  for (const step of steps) {
    suiteFor(step)(step.language, () => {
      test(flat(step.code).slice(0, 120), async () => {
        const output = flat(await (reader ??= createReader()).runs[step.language](step.code));
        expect(output).not.toMatch(/\bNaN\b|\bundefined\b/);
        for (const line of step.excerpt?.split("\n") ?? []) expect(output).toContain(flat(line));
      });
    });
  }
});
