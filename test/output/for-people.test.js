/** What the summary and the pictures give to someone who reads no JSON. */
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { decode } from "fast-png";
import { describe, expect, test } from "vitest";
import { summaryText } from "../../src/node/terminal/summary.ts";
import { summarize } from "../../src/index.ts";
import { readModel, writeResult } from "../../src/node/index.ts";
import { figures } from "../../src/plot/index.ts";
import { comparisonsOf, factsOf } from "../../src/result/text/summary.ts";
import { scratch } from "../cli/support.js";
import { estimate, evolution, passage, resultOf, snapshot } from "./support.js";

const STYLE = { width: 100, paint: (_, text) => text };
const evolved = (steps, weights = ["w"], more = {}) =>
  resultOf("evolve", { exact: evolution(steps.map((n) => snapshot(n, weights))) }, { weights, ...more });

describe("the summary", () => {
  test("has every weight of a regression, but only a few of a long filter or of many steps", () => {
    const meansIn = (count, steps) => {
      const weights = Array.from({ length: count }, (_, k) => `w[${k}]`);
      return new Set(summaryText(evolved(steps, weights), STYLE).match(/mean of w\[\d+\]/g)).size;
    };
    expect([meansIn(12, [5]), meansIn(13, [5]), meansIn(12, [5, 6])]).toEqual([12, 3, 3]);
  });

  test("does not call a rate good whose limit for the mean square is not known", () => {
    const stability = { mean: 9, meanSquare: null, almostSure: null };
    const unknown = { range: [[0, 1]], optima: null, potentialConditions: null };
    const { findings, verdicts } = summarize(resultOf("inspect", {}, { rate: 3, stability, ...unknown }));
    expect(findings).toEqual([
      expect.stringContaining("up to 9 for the mean; not known for the mean square"),
    ]);
    expect(verdicts).toEqual([{ grade: "fair", text: expect.stringContaining("not known") }]);
  });

  test("states the batch and the momentum, once each", () => {
    const result = evolved([1], ["w"], { model: { definition: { rate: 0.1, batch: 32, momentum: 0.9 } } });
    result.settings.set = { batch: 8 };
    expect(factsOf(result)).toEqual(["1 weight", "rate = 0.1", "batch = 8", "momentum = 0.9"]);
  });

  test.each([
    [estimate(88), "Its mean of T is 12 % too short."],
    [estimate(1600), "Its mean of T is 16 times too long."],
    [estimate(88, 20), undefined],
    [estimate(Infinity), undefined],
    [null, undefined],
  ])("says how far an approximation's mean time %j is from 100", (mean, sentence) => {
    const answers = { exact: { ...passage(50), mean: estimate(100) }, sde: { ...passage(50), mean } };
    const comparison = { sde: { against: "exact", distance: 0.1, verdict: "fair" } };
    const [{ text }] = comparisonsOf(resultOf("passage", answers, { comparison }));
    expect(text.match(/Its mean.*/)?.[0]).toBe(sentence);
  });
});

test("a model with no name takes its file's", async () => {
  const path = join(scratch(), "my well.yaml");
  writeFileSync(path, "weights: { w: 0 }\nloss: w^2\nrate: 0.1\n");
  expect((await readModel(path)).name).toBe("my well");
});

describe("pictures", () => {
  const result = evolved([1, 2, 3, 4]);

  test("{figure} gives each figure a file of its own, of the width asked for", async () => {
    const folder = scratch();
    const written = await writeResult(result, join(folder, "a-{figure}.png"), { width: 400 });
    const names = ["a-evolve-densities.png", "a-evolve-spread.png"];
    expect(readdirSync(folder).toSorted()).toEqual(names);
    expect(written).toEqual(names.map((name) => join(folder, name)));
    expect(decode(readFileSync(written[0])).width).toBe(800);
  });

  test("{figure} is refused for any other format, and so is a width that shows nothing", async () => {
    const folder = scratch();
    await expect(writeResult(result, join(folder, "{figure}.csv"))).rejects.toThrow("one of .svg, .png.");
    await expect(writeResult(result, join(folder, "a.svg"), { width: 3 })).rejects.toThrow("width must be");
    expect(readdirSync(folder)).toEqual([]);
  });

  test("four panels that do not fit in a row stand two by two", () => {
    const [{ width, height }] = figures(result, { width: 640 });
    expect(height).toBeLessThanOrEqual(width);
  });
});
