// Files of format 1 must open for good. Add to the fixtures if need be, but never change them. To keep the results
// small, their arrays were rounded to six digits, and those of the inspection thinned.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { equilibrium, evolve, report, serialize, sweep } from "../../src/index.ts";
import { readModel, readResult, sweepInStore } from "../../src/node/index.ts";
import { figures } from "../../src/plot/index.ts";
import { run, scratch } from "../cli/support.js";

const fixture = (name) => join(import.meta.dirname, "../fixtures/format-1", name);

/** The path of every field. The items of a list share theirs. */
function fieldsOf(json, path = "") {
  if (Array.isArray(json)) return [...new Set(json.flatMap((item) => fieldsOf(item, `${path}[]`)))];
  if (typeof json !== "object" || json === null) return [];
  return Object.entries(json).flatMap(([key, value]) => [
    `${path}.${key}`,
    ...fieldsOf(value, `${path}.${key}`),
  ]);
}

test("a model with every key keeps its meaning", async () => {
  const { results } = await evolve(await readModel(fixture("every-key.yaml")), { method: "descent", at: 2 });
  // The rows that are kept have x = ∓1 and t = 0, 1, so <wanted> = offsets + 2 · ½ + ¼ + n.
  const truths = [2.25, 3.25].map((wanted) => {
    const first = 2 * (wanted - 0.5);
    const w = 0.5 + 0.1 * first;
    return w + 0.05 * (0.5 * first + 2 * (wanted + 1 - w));
  });
  const means = Object.values(results.descent.snapshots[0].mean).map(({ value }) => value);
  expect(means).toEqual(truths.map((truth) => expect.closeTo(truth, 12)));
});

describe.each([
  [
    "report.json",
    "well.yaml",
    "passage-maps",
    (model, { passage, evolve: { settings } }) =>
      report(model, { ...settings, ...passage.settings, threads: 1 }),
  ],
  [
    "equilibrium.json",
    "turning.yaml",
    "equilibrium-current",
    (model, { settings }) => equilibrium(model, { ...settings, threads: 1 }),
  ],
  [
    "sweep.json",
    "well.yaml",
    "sweep",
    (model, { question, settings }) => sweep(question, model, { ...settings, threads: 1 }),
  ],
])("%s", (name, modelName, figure, askAgain) => {
  const saved = JSON.parse(readFileSync(fixture(name), "utf8"));

  test("opens with nothing lost, and is drawn", async () => {
    const result = await readResult(fixture(name));
    expect(JSON.parse(serialize(result, "json"))).toMatchObject(saved);
    expect(figures(result).map(({ id }) => id)).toContainEqual(expect.stringContaining(figure));
  });

  test("has no field that the same settings do not give today", async () => {
    const fresh = await askAgain(await readModel(fixture(modelName)), saved);
    const today = new Set(fieldsOf(JSON.parse(serialize(fresh, "json"))));
    expect(fieldsOf(saved).filter((field) => !today.has(field))).toEqual([]);
  });
});

describe("a store of version 0.1.0, of the sweep in sweep.json but for its second point", () => {
  const { question, settings, model, points } = JSON.parse(readFileSync(fixture("sweep.json"), "utf8"));

  test("opens, and is shown in every format", async () => {
    const opened = JSON.parse(serialize(await readResult(fixture("store")), "json"));
    expect(opened).toMatchObject({ product: { version: "0.1.0" }, question, settings });
    expect(opened.model).toMatchObject({ weights: model.weights, targets: model.targets });
    const numbersOf = (point) => [point.settings, point.failure, point.results.exact?.mean];
    expect(opened.points.map(numbersOf)).toEqual(points.toSpliced(1, 1).map(numbersOf));

    const outs = ["json", "csv", "npz", "svg", "html"].map((format) => `--out=a.${format}`);
    const { status, stderr } = await run(["show", fixture("store"), ...outs], { cwd: scratch() });
    expect(status, stderr).toBe(0);
    expect(stderr).toContain(`${points.length - 1} of the sweep's ${points.length} points`);
  });

  test("is not resumed", async () => {
    const store = scratch();
    cpSync(fixture("store"), store, { recursive: true });
    const resumed = sweepInStore(question, await readModel(fixture("well.yaml")), { ...settings, store });
    await expect(resumed).rejects.toThrow(/"0\.1\.0" there.*weightspace show/s);
  });
});
