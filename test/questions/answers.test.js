import { describe, expect, onTestFinished, test, vi } from "vitest";
import { defineModel, evolve, passage, report } from "../../src/index.ts";
import { BeyondLimit } from "../../src/methods/grid/scheme.ts";
import { exact } from "../../src/methods/grid/exact/index.ts";
import { figures } from "../../src/plot/index.ts";
import { compare } from "../../src/questions/comparison.ts";
import { average, lottery, ruin } from "../simulation/models.js";
import { expectNear, hasNaN } from "../simulation/support.js";

const QUICK = { method: "simulation", walkers: 2000, threads: 1 };
const taps = (size) =>
  defineModel({
    weights: { w: { size, start: 1 } },
    data: { x: `normal(zeros(${size}), 1)` },
    update: { w: "x - w" },
    rate: 0.1,
  });
const batched = (w) =>
  defineModel({
    weights: { w: { size: 3, start: 0 } },
    table: { columns: { x: Array.from({ length: 100 }, (_, k) => [1, Math.sin(k), Math.cos(k)]) } },
    update: { w },
    rate: 0.5,
    batch: 8,
  });

describe("a grid beyond the limit on work", () => {
  const refusing = (kind) => {
    const spy = vi.spyOn(exact[kind], "solve").mockImplementation(() => {
      throw new BeyondLimit();
    });
    onTestFinished(() => spy.mockRestore());
  };

  test("gives way to a simulation, unless it was asked for", async () => {
    refusing("evolve");
    const { results, settings } = await evolve(ruin(), { at: 2, walkers: 100 });
    expect([Object.keys(results), settings.method]).toEqual([["simulation"], ["simulation"]]);
    await expect(evolve(ruin(), { at: 2, method: "exact" })).rejects.toThrow("coarsest grid");
  });

  test.each([undefined, () => {}])("is left out of a report", async (onResult) => {
    refusing("passage");
    const parts = await report(ruin(), { method: "exact", at: 2, threads: 1, onResult });
    expect([parts.passage, Object.keys(parts.evolve.results)]).toEqual([null, ["exact"]]);
  });

  test("is not begun by default for three weights and a large batch of rows", async () => {
    const { results } = await evolve(batched("x - tanh(w)"), { at: 1 });
    expect(Object.keys(results)).toEqual(["simulation"]);
  });

  test("is not begun by default where a long schedule foretells it", async () => {
    const set = { rate: "1 / (n + 2)" };
    const { results } = await evolve(taps(1), { set, at: 5000, walkers: 100 });
    expect(Object.keys(results)).toEqual(["simulation"]);
  });
});

test("the default method is exact where it fits, and else simulation; paths bring a simulation along", async () => {
  const methods = async (model, options) =>
    Object.keys((await evolve(model, { at: 2, walkers: 100, ...options })).results);
  expect(await methods(ruin())).toEqual(["exact"]);
  expect(await methods(taps(9))).toEqual(["simulation"]);
  expect(await methods(ruin(), { paths: 2 })).toEqual(["exact", "simulation"]);
  await expect(methods(taps(9), { method: "exact" })).rejects.toThrow(/simulation/);
});

describe("where a simulation or a grid would be slow", () => {
  const methodOf = async (model, options) => {
    const stop = new AbortController();
    const onProgress = ({ method }) => stop.abort(method);
    return evolve(model, { at: 1e5, ...options, signal: stop.signal, onProgress }).catch((reason) => reason);
  };
  const nineWith = (w) =>
    defineModel({
      weights: { w: { size: 9, start: 1 } },
      data: { x: "normal(zeros(9), 1)" },
      update: { w },
      rate: 0.1,
    });

  test("the default is moments, and its settings choose it again", async () => {
    const { results, settings } = await evolve(taps(9), { at: 1e5 });
    expect(results.moments.snapshots[0].variance["w[8]"].value).toBeCloseTo(0.1 / 1.9, 9);
    expect(await methodOf(taps(9), { ...settings, method: undefined })).toBe("moments");
  });

  test("so it is in place of a grid of three variables, unless that is asked for", async () => {
    const chosen = [methodOf(taps(2)), methodOf(taps(3)), methodOf(taps(3), { grid: 8 })];
    expect(await Promise.all(chosen)).toEqual(["exact", "moments", "exact"]);
  });

  test.each([
    ["it is quick after all", "x - w", { at: 10 }],
    ["walkers are given", "x - w", { walkers: 1e6 }],
    ["paths are wanted", "x - w", { paths: 1 }],
    ["a probability is wanted", "x - w", { expect: "w[0] > 0" }],
    ["the rule is curved", "x - tanh(w)", {}],
    ["its means would be sampled", "-dot(w, x) * x / dot(x, x)", {}],
  ])("but not if %s", async (_, update, options) => {
    expect(await methodOf(nineWith(update), options)).toBe("simulation");
  });
});

test.each([0.3, 0.003])("without at, the steps span the transient of a rate of %d", async (rate) => {
  const { settings } = await evolve(average("normal(0, 0.1)", rate), { ...QUICK, walkers: 10 });
  expect(settings.at[0] * rate).toBeLessThan(0.5);
  expect(settings.at.at(-1) * rate).toBeGreaterThan(3);
  expect(settings.at.at(-1) * rate).toBeLessThan(20);
});

test("a mean over the data that is only approximate counts in the error", async () => {
  const model = defineModel({
    weights: { w: 0.3 },
    data: { a: "uniform(0, 1)", b: "uniform(0, 1)" },
    update: { w: "0" },
    rate: 1,
  });
  const { results } = await evolve(model, { ...QUICK, walkers: 32, at: 0, expect: "mean(a + b < w)" });
  const estimate = results.simulation.snapshots[0].expect["mean(a + b < w)"];
  expectNear(estimate, 0.3 ** 2 / 2, 0.02);
});

describe("the landscape", () => {
  test("is the cost and the target where the answers are", async () => {
    const model = defineModel({
      weights: { a: 5, b: -3 },
      data: { x: "normal(0, 1)" },
      loss: "(a - x)^2 + 2 * b^2 + b * x",
      rate: 0.1,
      target: "a < 1",
    });
    const { axes, cost, target } = (await evolve(model, { ...QUICK, at: [0, 30] })).landscape;
    expect([axes[0][0] < -0.5, axes[0].at(-1) > 5, axes[1][0] < -3, axes[1].at(-1) > 0]).toEqual([
      true,
      true,
      true,
      true,
    ]);
    for (const [i, j] of [
      [3, 70],
      [90, 11],
    ]) {
      const [a, b, k] = [axes[0][i], axes[1][j], i * axes[1].length + j];
      expect(cost[k]).toBeCloseTo(a * a + 1 + 2 * b * b, 9);
      expect(target[k]).toBe(Number(a < 1));
    }
  });

  test("has no NaN where the cost is undefined", async () => {
    const model = defineModel({ weights: { w: "uniform(0.01, 1)" }, loss: "w - log(w)", rate: 1e-5 });
    const { landscape } = await evolve(model, { ...QUICK, at: 1 });
    expect(landscape.axes[0][0]).toBeLessThan(0);
    expect(landscape.cost.every(Number.isFinite)).toBe(true);
  });
});

describe("the comparison", () => {
  const state = (kind, x, cumulative) => ({
    diverged: 0,
    marginals: { w: { kind, x: Float64Array.from(x), cumulative: Float64Array.from(cumulative) } },
  });
  const curve = (steps, arrived, mean = { value: 1, error: 0 }) => ({
    arrives: null,
    mean,
    curve: { steps, arrived },
  });
  const between = (truth, other) => compare({ simulation: truth, descent: other })?.descent;

  test("of densities and atoms", () => {
    const uniform = state("density", [0, 1], [0, 1]);
    expect(between(uniform, state("density", [0.1, 1.1], [0, 1]))).toEqual({
      against: "simulation",
      distance: expect.closeTo(0.1),
      verdict: "fair",
    });
    expect(between(uniform, state("masses", [0.7], [1])).distance).toBeCloseTo(0.7);
    expect(between(state("masses", [0.3], [1]), state("masses", [0.1 + 0.2], [1])).distance).toBe(0);
  });

  test("of two points goes by their errors", () => {
    const point = (value) => ({
      ...state("masses", [value], [1]),
      exists: true,
      isPoint: true,
      mean: { w: { value, error: 1e-6 } },
    });
    expect([1e-7, 1e-3].map((value) => between(point(0), point(value)).verdict)).toEqual(["good", "poor"]);
  });

  test("of passage times gives no verdict that a censored run cannot back", () => {
    const rare = curve([0, 1e6], [0, 1]);
    expect(between(curve([0, 1e6], [0, 0.98]), rare).verdict).toBe("good");
    expect(between(curve([0, 100], [0, 0], null), rare)).toBeUndefined();
    expect(between(curve([0, 100], [0, 0.5], null), rare).verdict).toBe("poor");
  });

  test("of descent with a symmetric density about it is one half", async () => {
    const { comparison } = await evolve(average("normal(0, 1)", 0.2), {
      ...QUICK,
      method: ["simulation", "descent"],
      at: 5,
    });
    expect(comparison.descent.distance).toBeCloseTo(0.5, 1);
  });
});

describe("a report", () => {
  test("asks each question that fits, and repeats the warnings", async () => {
    const provisional = [];
    const result = await report(ruin(), {
      ...QUICK,
      steps: 1000,
      onResult: (partial) => provisional.push(partial),
    });
    expectNear(result.passage.results.simulation.mean, 21, 1);
    expect(result.evolve.settings.at.at(-1)).toBeGreaterThan(21);
    expect(result.warnings).toEqual(result.equilibrium.warnings);
    expect(result.warnings).toMatchObject([{ code: "not-converged", method: "simulation" }]);
    expect(provisional[0]).toMatchObject({ command: "report", passage: null });
    expect(hasNaN(result)).toBe(false);
  });

  test("tells of progress that never falls back, though its grids are solved ahead", async () => {
    const [last, falls] = [{}, []];
    function onProgress({ question, method, done }) {
      if (done < last[question + method]) falls.push(done);
      last[question + method] = done;
    }
    await report(ruin(), { method: "exact", at: 2, threads: 1, onProgress });
    expect([falls, Object.values(last)]).toEqual([[], [1, 1, 1]]);
  });

  test("can spare its inspection's arrays, which changes no number", async () => {
    const options = { method: "exact", at: 2, threads: 1 };
    const [whole, spared] = [
      await report(ruin(), options),
      await report(ruin(), { ...options, sections: false }),
    ];
    expect(whole.inspect.sections).toHaveLength(1);
    expect(spared.inspect).toMatchObject({
      sections: [],
      optima: whole.inspect.optima,
      point: whole.inspect.point,
    });
    expect(figures(spared).length).toBeLessThan(figures(whole).length);
  });

  test("gives both learning curves by every method", async () => {
    const x = Array.from({ length: 20 }, (_, k) => Math.sin(k));
    const table = { columns: { x }, holdout: 0.25 };
    const model = defineModel({ weights: { w: 2 }, table, loss: "(x - w)^2 / 2", rate: 0.1 });
    const { results } = (await report(model, { method: ["exact", "simulation"], at: 5 })).evolve;
    const [grid, walkers] = [results.exact, results.simulation].map(({ snapshots }) => snapshots[0].cost);
    for (const cost of ["mean", "test"])
      expect(Math.abs(grid[cost].value - walkers[cost].value)).toBeLessThan(2 * walkers[cost].error);
  });

  test("leaves out the questions and the methods that do not fit", async () => {
    const result = await report(taps(9), { set: { rate: "1 / (n + 2)" }, walkers: 100 });
    expect(result).toMatchObject({
      equilibrium: null,
      passage: null,
      evolve: { settings: { method: ["moments", "simulation"] } },
    });
  });

  test("spares the grids at a rate that blows up, and shows the steps before the overflow", async () => {
    const { evolve: early, equilibrium } = await report(taps(2), { set: { rate: 3 }, walkers: 100 });
    const { step, mean } = early.results.moments.snapshots.at(-1);
    expect([step, mean["w[0]"].value]).toEqual([step, expect.closeTo((-2) ** step, 3)]);
    expect(step).toBeLessThanOrEqual(20);
    expect(equilibrium.settings.method).toEqual(["moments", "simulation"]);
    expect([equilibrium.results.moments.exists, equilibrium.comparison]).toEqual([false, undefined]);
  });

  test("has moments where a grid would run into its limit, as for three weights and a batch of rows", async () => {
    const { equilibrium } = await report(batched("x - w"), { at: 1, walkers: 100, steps: 100 });
    expect(equilibrium.settings.method).toEqual(["moments", "simulation"]);
  });

  test("lets the equilibrium of a costly step settle", async () => {
    const set = { batch: 40, rate: 0.01 };
    const { equilibrium } = await report(taps(1), { method: "simulation", set });
    expectNear(equilibrium.results.simulation.variance["w[0]"], 0.01 / 1.99 / 40, 2e-5);
  });

  test("gives a rare passage fewer walkers, and says that it is censored", async () => {
    const { passage: rare } = await report(lottery(1e-9), {
      method: "simulation",
      set: { rate: "1 + 0 * n" },
    });
    const { walkers, steps } = rare.results.simulation.effort;
    expect(walkers * steps).toBeLessThan(2e9 / 3);
    expect(walkers).toBeLessThan(1e4);
    expect(rare.warnings[0].code).toBe("censored");
  });
});

test("progress rises to 1, and provisional answers improve", async () => {
  const [progress, errors] = [[], []];
  const { results } = await passage(lottery(0.01), {
    method: "simulation",
    onProgress: ({ done }) => progress.push(done),
    onResult: (partial) => errors.push(partial.results.simulation.mean.error),
  });
  expect(progress).toEqual(progress.toSorted((a, b) => a - b));
  expect([progress[0], progress.at(-1)]).toEqual([0, 1]);
  expect(errors[0]).toBeGreaterThan(4 * errors.at(-1));
  expect(errors.at(-1)).toBe(results.simulation.mean.error);
});

test.each(["evolve", "passage"])("%s shows progress within a long block", async (question) => {
  const model = defineModel({
    weights: { w: { size: 500, start: 0 } },
    data: { x: "normal(zeros(500), 1)" },
    update: { w: "x" },
    rate: 1,
    target: "w[0] > 1e9",
  });
  const stop = new AbortController();
  const asked = { evolve, passage }[question](model, {
    method: "simulation",
    walkers: 1,
    ...(question === "evolve" ? { at: 1e9 } : { steps: 1e9 }),
    signal: stop.signal,
    onProgress: ({ done }) => done > 0 && stop.abort(new RangeError("seen")),
  });
  await expect(asked).rejects.toThrow("seen");
});

test("weights may have the names of an object's own machinery", async () => {
  const model = defineModel({
    weights: { constructor: 1, ["__proto__"]: 2 },
    loss: "constructor^2 + __proto__^2",
    rate: 0.25,
  });
  const { results, comparison } = await evolve(model, {
    ...QUICK,
    method: ["simulation", "descent"],
    at: 1,
    paths: 1,
  });
  const means = Object.entries(results.simulation.snapshots[0].mean).map(([name, { value }]) => [
    name,
    value,
  ]);
  expect(means).toEqual([
    ["constructor", 0.5],
    ["__proto__", 1],
  ]);
  expect(comparison.descent.distance).toBe(0);
});

test("a result has a landscape unless that is declined", async () => {
  const ask = (more) => passage(ruin(), { ...QUICK, paths: 2, ...more });
  expect(await ask()).toHaveProperty("landscape.target");
  expect(await ask({ landscape: false })).not.toHaveProperty("landscape");
});
