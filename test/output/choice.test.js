/** Which figures a question gets, and on which axes. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { defineModel, evolve, sweep, tune } from "../../src/index.ts";
import { writeResult } from "../../src/node/index.ts";
import { summaryText } from "../../src/node/terminal/summary.ts";
import { runningTotal } from "../../src/numerics/arrays.ts";
import { figures } from "../../src/plot/index.ts";
import { binned } from "../../src/result/binning.ts";
import { run, scratch } from "../cli/support.js";
import { AVERAGE } from "../sweep/support.js";
import { lineOf, linesOf, parsed, textsOf } from "./reading.js";
import { estimate, evolution, passage, resultOf, snapshot } from "./support.js";

const idsOf = (result, options) => figures(result, options).map(({ id }) => id);
const marked = ({ svg }) => textsOf(svg).filter((text) => text.includes("(log"));
const printed = (result) => summaryText(result, { width: 100, paint: (_, text) => text }, true);

/** `f` has these means at the steps 0, 1, 2 and so on. */
function expecting(means) {
  const snapshots = means.map((mean, n) => snapshot(n, ["w"], { expect: { f: estimate(mean) } }));
  return resultOf("evolve", { exact: evolution(snapshots) }, { expect: ["f"] });
}

describe("what was asked for comes first", () => {
  test.each([1, 2, 3, 30])("with %d snapshots", (count) => {
    const [{ id, svg }] = figures(expecting(Array.from({ length: count }, (_, n) => n + 0.125)));
    expect(id).toBe("evolve-expectations");
    if (count === 1) expect(textsOf(svg)).toContain("0.125");
    else expect(lineOf(svg, "exact").at(-1)[1]).toBeCloseTo(count - 0.875, 2);
  });

  test("at equilibrium, and in a report", () => {
    const answer = { ...snapshot(0, ["w"], { expect: { f: estimate(2) } }), exists: true, effort: {} };
    const settled = resultOf("equilibrium", { exact: answer }, { expect: ["f"] });
    expect(idsOf(settled)).toEqual(["equilibrium-expectations", "equilibrium-densities"]);
    const report = {
      ...settled,
      command: "report",
      evolve: expecting([1, 2]),
      equilibrium: settled,
      passage: null,
    };
    expect(idsOf(report).slice(0, 2)).toEqual(["evolve-expectations", "equilibrium-expectations"]);
  });

  test("in the terminal", () => {
    expect(printed(expecting([4, 3, 2, 1]))).toMatch(
      /mean of f against the step \(1 to 4\).*distribution of w/s,
    );
  });
});

test("a network gets its costs, and single weights only on request", () => {
  const weights = Array.from({ length: 40 }, (_, k) => `w[${k}]`);
  const snapshots = [0, 1, 2, 3, 4].map((n) =>
    snapshot(n, weights, { cost: { mean: estimate(5 - n), test: estimate(6), quantiles: {} } }),
  );
  const result = resultOf("evolve", { exact: evolution(snapshots) }, { weights });
  expect(idsOf(result)).toEqual(["evolve-cost", "evolve-profile"]);
  expect(textsOf(figures(result)[0].svg)).toContain("test rows");
  expect(idsOf(result, { only: ["evolve-densities"] })).toEqual(["evolve-densities"]);
  expect(printed(result)).not.toContain("distribution of");
});

test("a sweep of evolve overlays the whole curve of each value", async () => {
  const rates = [0.1, 0.3, 3];
  const at = [0, 1, 2, 4, 8];
  const options = { over: { rate: rates }, at, expect: ["w"], method: "moments", threads: 1 };
  const [{ id, svg }] = figures(await sweep("evolve", defineModel(AVERAGE), options));
  expect(id).toBe("sweep-learning");
  expect(textsOf(svg)).toEqual(expect.arrayContaining(["rate = 0.1", "rate = 0.3", "rate = 3, diverges"]));
  for (const [k, points] of linesOf(svg).slice(0, 2).entries())
    expect(points).toEqual(at.map((n) => [expect.closeTo(n, 2), expect.closeTo((1 - rates[k]) ** n, 2)]));
});

describe("scales", () => {
  const falling = [1, 0.1, 0.01, 1e-3, 1e-4];

  test.each([
    [
      "a curve that falls through decades is on a log axis",
      falling,
      {},
      ["mean over all learners (log scale)"],
    ],
    ["a start near zero forces none", [1e-12, 0.5, 0.8, 0.9, 1], {}, []],
    ["linear can be chosen", falling, { yScale: "linear" }, []],
    [
      "log can be chosen, with zeros",
      [0, 2, 3, 4],
      { yScale: "log" },
      ["mean over all learners (log scale)"],
    ],
    ["and for the steps", [1, 2, 3, 4], { xScale: "log" }, ["step n (log scale)"]],
  ])("%s", (_, means, options, labels) => {
    const [figure] = figures(expecting(means), options);
    expect(marked(figure)).toEqual(labels);
    expect(figure.svg).not.toMatch(/NaN|Infinity/);
  });

  test("passage times follow the choice", () => {
    const result = resultOf("passage", { exact: passage(300) });
    expect(marked(figures(result)[0])).toEqual([]);
    expect(marked(figures(result, { xScale: "log" })[0])).toHaveLength(2);
  });

  test("negative values keep an axis linear, and the reader is told", () => {
    const result = expecting([1, -1, 1, -1]);
    expect(figures(result, { yScale: "log" })[0].caption).toContain("stays linear");
    expect(() => figures(result, { yScale: "log", only: ["evolve-expectations"] })).toThrow(
      /not all positive/,
    );
    expect(() => figures(result, { yScale: "logarithmic" })).toThrow(/"linear" or "log"/);
  });

  test("a start that rounding has made negative allows a log scale", () => {
    expect(marked(figures(expecting([-1e-17, 2, 3, 4]), { yScale: "log" })[0])).toHaveLength(1);
  });

  test.each([1e-7, 1, 1e7])("a bell of the width %d on a coarse grid is on a linear one", (width) => {
    const x = Float64Array.from({ length: 41 }, (_, i) => (i / 5 - 4) * width);
    const y = x.map((w) => Math.exp(-((w / width) ** 2) / 2) / width / Math.sqrt(2 * Math.PI));
    const w = { kind: "density", x, y, cumulative: runningTotal(y.map((each) => (each * width) / 5)) };
    const result = resultOf("evolve", { exact: evolution([snapshot(1, ["w"], { marginals: { w } })]) });
    expect(marked(figures(result)[0])).toEqual([]);
  });

  test("decibels count as a log scale", () => {
    const result = expecting(falling);
    result.settings.decibels = true;
    const [{ svg }] = figures(result, { yScale: "log", only: ["evolve-expectations"] });
    expect(lineOf(svg, "exact").at(-1)[1]).toBeCloseTo(-40, 1);
  });

  test("the flags reach pictures and pages", async () => {
    const cwd = scratch();
    await writeResult(expecting([1, 2, 3, 4]), join(cwd, "a.json"));
    const flags = "--x-scale log --y-scale log --out a.svg --out a.html".split(" ");
    const { status, stderr } = await run(["show", "a.json", ...flags], { cwd });
    expect(status, stderr).toBe(0);
    for (const name of ["a.svg", "a.html"])
      expect(readFileSync(join(cwd, name), "utf8")).toMatch(/step n \(log scale\).*learners \(log scale\)/s);
    const wrong = await run(["show", "a.json", "--y-scale", "ln", "--out", "b.svg"], { cwd });
    expect(wrong.stderr).toContain("linear, log");
    expect(existsSync(join(cwd, "b.svg"))).toBe(false);
  });
});

test.each([undefined, "linear", "log"])("a spike is not cut off, on the scale %s", (yScale) => {
  // Half of the learners lie in a five-hundredth of the range.
  const x = Float64Array.of(0, 0.499, 0.501, 1);
  const spiked = {
    kind: "density",
    x,
    y: Float64Array.of(0.5, 250, 250, 0.5),
    cumulative: Float64Array.of(0, 0.25, 0.75, 1),
  };
  const result = resultOf("evolve", { exact: evolution([snapshot(0, ["w"], { marginals: { w: spiked } })]) });
  const drawing = parsed(figures(result, { yScale })[0].svg);
  const path = drawing.querySelector('[aria-label="line"] path').getAttribute("d");
  const top = Math.min(...[...path.matchAll(/,([-\d.]+)/g)].map((pair) => Number(pair[1])));
  const frame = Number(drawing.querySelector("clipPath rect").getAttribute("y"));
  expect(top).toBeGreaterThan(frame);
  expect(top).toBeLessThan(frame + 40);
});

test("a sampled density with heavy tails has points all over its body", async () => {
  // At rate 1 the weight is the last exemplar, which has Cauchy's density.
  const data = { a: "normal(0, 1)", b: "normal(0, 1)" };
  const model = defineModel({ weights: { w: 0 }, data, update: { w: "a / b - w" }, rate: 1 });
  const { results } = await evolve(model, { at: [1], method: "simulation", walkers: 1e5, threads: 1 });
  const { x, y } = results.simulation.snapshots[0].marginals.w;
  const body = [...x.keys()].filter((i) => Math.abs(x[i]) < 10);
  for (const i of body) {
    expect(x[i + 1] - x[i]).toBeLessThan(0.25 * (1 + Math.abs(x[i])));
    expect(Math.abs(y[i] * Math.PI * (1 + x[i] ** 2) - 1)).toBeLessThan(0.25);
  }
  expect(body.length).toBeGreaterThan(50);
});

test("no sampled mass is spread over the empty stretch between two peaks", async () => {
  const data = { side: "choice([-1, 1])", x: "normal(0, 0.01)" };
  const model = defineModel({ weights: { w: 0 }, data, update: { w: "side + x" }, rate: 1 });
  const { results } = await evolve(model, { at: [1], method: "simulation", walkers: 2000, threads: 1 });
  const masses = binned(results.simulation.snapshots[0].marginals.w, Float64Array.of(-2, -0.9, 0.9, 2));
  expect([...masses]).toEqual([expect.closeTo(0.5, 1), 0, expect.closeTo(0.5, 1)]);
});

describe("ripples on a computed density", () => {
  const normal = (w) => Math.exp(-(w ** 2) / 2) / Math.sqrt(2 * Math.PI);
  function drawn(error) {
    const x = Float64Array.from({ length: 2001 }, (_, i) => i / 200 - 5);
    const y = x.map((w) => normal(w) * (1 + 0.2 * Math.cos(20 * w)));
    const marginals = { w: { kind: "density", x, y, cumulative: runningTotal(y.map((each) => each / 200)) } };
    const state = snapshot(1, ["w"], { marginals, quantiles: { w: { 0.5: estimate(0, error) } } });
    const [{ svg }] = figures(resultOf("evolve", { exact: evolution([state]) }));
    const misses = lineOf(svg, "exact").map(([w, density]) => Math.abs(density - normal(w)));
    return { miss: Math.max(...misses), isSaid: textsOf(svg).includes("smoothed") };
  }

  test("go if they are within its error, and the panel says so", () => {
    expect(drawn(0.02)).toEqual({ miss: expect.closeTo(0, 1.7), isSaid: true });
  });

  test("stay if the method vouches for them", () => {
    expect(drawn(1e-4)).toEqual({ miss: expect.closeTo(0.2 * normal(0), 1.7), isSaid: false });
  });
});

test("a mark that reaches far beyond its panel is cut short, or a renderer would drop the panel", () => {
  const landscape = {
    axes: [Float64Array.of(-2e6, -1e6, 0, 1e6, 2e6)],
    target: Float64Array.of(0, 1, 1, 1, 0),
  };
  const [{ svg }] = figures(resultOf("evolve", { exact: evolution([snapshot(0)]) }, { landscape }));
  expect(Number(parsed(svg).querySelector('[aria-label="rect"] rect').getAttribute("width"))).toBeLessThan(
    2e4,
  );
});

test("learners that all start at one point are seen in the plane", () => {
  const weights = ["a", "b"];
  const joint = { x: Float64Array.of(0, 1), y: Float64Array.of(10, 11), values: Float64Array.of(1, 0, 0, 0) };
  const start = snapshot(0, weights, { joint, variance: { a: estimate(0), b: estimate(0) } });
  const [{ svg }] = figures(resultOf("evolve", { exact: evolution([start]) }, { weights }));
  expect(textsOf(svg)).toContain("all learners");
});

test("a sweep of many weights follows the cost, and no single weight", async () => {
  const model = defineModel({
    weights: { w: { size: 5, start: 1 } },
    data: { x: "normal(0, 1)" },
    loss: "dot(w - x, w - x)",
    rate: 0.1,
  });
  const options = { over: { rate: [0.1, 0.2] }, at: [1, 5], method: "moments", threads: 1 };
  const texts = figures(await sweep("evolve", model, options)).flatMap(({ svg }) => textsOf(svg));
  expect(texts.filter((text) => /cost|w\[/.test(text))).toEqual(["mean of the cost", "mean of the cost"]);
});

test("a tuning's trials lie on the objective, on the chosen scales", async () => {
  const options = { over: { rate: [0.01, 1.5] }, at: 1, minimize: "w^2", method: "moments", threads: 1 };
  const result = await tune("evolve", defineModel(AVERAGE), options);
  expect(marked(figures(result)[0])).toContain("rate (log scale)");
  const points = lineOf(figures(result, { xScale: "linear", yScale: "linear" })[0].svg, "moments");
  expect(points.length).toBeGreaterThan(5);
  for (const [rate, mean] of points) expect(mean).toBeCloseTo((1 - rate) ** 2 + rate ** 2, 1);
});
