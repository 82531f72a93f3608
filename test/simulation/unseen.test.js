// A simulation must not report what it has not seen. Each truth is a closed form, or follows from a symmetry.
import { describe, expect, test } from "vitest";
import { createEngine, defineModel } from "../../src/index.ts";
import { Effects } from "../../src/methods/simulation/unseen.ts";
import { stableError } from "../../src/numerics/confidence.ts";
import { momentsOf } from "../../src/numerics/moments.ts";
import { tableOf } from "../../src/result/text/table.ts";
import { covers } from "../numerics/samples.js";
import { expectNear, simulate as ask } from "./support.js";

const simulate = (question, definition, options) => ask(question, defineModel(definition), options);
const NORMAL = "normal(0, 1)";
const walkers = 2000;
const rule = (update, data, rest) => ({ weights: { w: 0 }, data, update: { w: update }, rate: 0.1, ...rest });
const doubleWell = (w, rest) => rule("w - w^3 + x", { x: NORMAL }, { weights: { w }, ...rest });
/** The variance after n steps of w ← 0.9 w + 0.1 x, for x of variance 1. */
const averaged = (n) => (0.01 * (1 - 0.81 ** n)) / 0.19;

function expectCovered(estimate, truth, widest) {
  expect(covers(estimate, truth)).toBe(true);
  expect(estimate.error).toBeLessThan(widest);
}

test("a sample misses the largest effects, as far as their chances sum to 3.7 / n", () => {
  const effects = new Effects();
  effects.add(1e6, 1e-9);
  effects.add(1, 1 / 2);
  // The margin is 2.
  expect(effects.missedBy(1000) / 2).toBeCloseTo(1e-3 + 3.69e-3, 6);
});

test("the stable term exceeds what a Pareto sample lacks of its mean", () => {
  const [count, index] = [1000, 1.25];
  const sample = momentsOf(Float64Array.from({ length: count }, (_, i) => ((i + 1) / count) ** (-1 / index)));
  const lack = index / (index - 1) - sample.mean;
  expect(stableError(sample, index, 1)).toBeGreaterThan(lack);
  expect(stableError(sample, index, 1)).toBeLessThan(5 * lack);
  expect([stableError(sample, 2.5, 1), stableError(sample, 2, 2)]).toEqual([0, Infinity]);
});

describe("rare outcomes", () => {
  const impulse = rule("x - w + 1e5 * b", { x: NORMAL, b: "bernoulli(1e-9)" });

  test("are in the error of a variance at a step", async () => {
    const { snapshots, codes } = await simulate("evolve", impulse, { at: [1, 10], walkers });
    for (const { step, variance } of snapshots)
      expectCovered(variance.w, 11 * averaged(step), 40 * averaged(step));
    expect(codes).toEqual(["rare-share"]);
  });

  test("and at equilibrium", async () => {
    const { variance } = await simulate("equilibrium", impulse, { walkers });
    expectCovered(variance.w, 11 * averaged(Infinity), 2);
  });

  test("walkers that are all alike do not show a variance of 0", async () => {
    const jump = rule("1e4 * b", { b: "bernoulli(1e-10)" });
    const { snapshots } = await simulate("evolve", jump, { at: [100], walkers });
    expectCovered(snapshots[0].variance.w, 1e-2, 0.05);
  });

  test("one that sets a passage far back takes the bound off its mean", async () => {
    const setBack = rule("1 - 1e13 * b", { b: "bernoulli(1e-10)" }, { target: "w > 0.95" });
    const { mean, restrictedMean, codes } = await simulate("passage", setBack, { walkers });
    expect([mean, codes]).toEqual([{ value: 10, error: Infinity }, ["rare-share"]]);
    expectNear(restrictedMean, 10, 0.05);
  });
});

describe("heavy tails", () => {
  test("a variance that has no variance keeps its cover", async () => {
    const model = {
      weights: { w: { start: 0, size: 16 } },
      data: { t: "student(2.3 * ones(16))" },
      update: { w: "t - w" },
      rate: 0.1,
    };
    const { snapshots } = await simulate("evolve", model, { at: [10], walkers });
    const truth = (2.3 / 0.3) * averaged(10);
    expect(Object.values(snapshots[0].variance).filter((own) => !covers(own, truth))).toEqual([]);
  });

  test("LMS past the rate 2/3 has no variance at equilibrium", async () => {
    const lms = rule("x * (e - w * x)", { x: NORMAL, e: NORMAL }, { rate: 0.68 });
    expect((await simulate("equilibrium", lms, { walkers })).variance.w).toEqual({
      value: Infinity,
      error: 0,
    });
  });
});

describe("a passage", () => {
  const target = "abs(w - 1) < 0.1";

  test("with a well that no walker met has a mean with no upper bound", async () => {
    const { mean, codes } = await simulate("passage", doubleWell(0.4, { rate: 0.01, target }), { walkers });
    expect([mean.error, codes]).toEqual([Infinity, ["rare-share"]]);
  });

  test("and its table shows a lower bound, the restricted mean, and the steps that arrivals had", async () => {
    const model = defineModel(doubleWell(0.4, { rate: 0.01, target }));
    const result = await createEngine({ threads: 1 }).passage(model, {
      method: "simulation",
      walkers,
      steps: 900,
    });
    const { steps } = result.results.simulation.effort;
    const cells = Object.fromEntries(
      tableOf(result, { steps: 1, weights: 1, detailed: 1 }).rows.map((row) => [row.label, row.cells[0]]),
    );
    expect(cells["mean of T"]).toMatch(/^≥ 1\d\d$/);
    expect(Object.keys(cells)).toEqual(
      expect.arrayContaining([`P(arrives within ${steps} steps)`, `mean of min(T, ${steps})`]),
    );
  });

  test("keeps its bound if no data leads to that well", async () => {
    const model = doubleWell(0.4, { rate: 0.01, target, data: { x: "choice([-0.2, 0.2])" } });
    const { mean, codes } = await simulate("passage", model, { walkers });
    expect(mean.error).toBeLessThan(0.01 * mean.value);
    expect(codes).toEqual([]);
  });

  test("that is cut short has its restricted mean", async () => {
    const coin = rule("10 * b", { b: "bernoulli(0.1)" }, { target: "w > 0.5" });
    const { mean, restrictedMean } = await simulate("passage", coin, { walkers, steps: 12 });
    expect(mean).toBeNull();
    expectNear(restrictedMean, (1 - 0.9 ** 12) / 0.1, 0.25);
  });
});

describe("an equilibrium", () => {
  test("of wells that never mix covers both, and keeps a weight that ignores them", async () => {
    const model = {
      weights: { u: -1, v: 0 },
      data: { x: NORMAL, z: NORMAL },
      update: { u: "u - u^3 + x", v: "10 * (z - v)" },
      rate: 0.01,
    };
    const { mean, variance, codes } = await simulate("equilibrium", model, { walkers });
    expectCovered(mean.u, 0, 5);
    expectNear(variance.v, averaged(Infinity), 0.002);
    expect(codes).toEqual(["not-converged"]);
  });

  test("of closed classes is that from the start", async () => {
    const { mean, codes } = await simulate(
      "equilibrium",
      doubleWell(-1, { data: { x: "choice([-0.05, 0.05])" } }),
      { walkers },
    );
    expect(Math.abs(mean.w.value + 1) + mean.w.error).toBeLessThan(0.001);
    expect(codes).toEqual([]);
  });

  const collinear = (decay) => ({
    weights: { w: [1, -1] },
    data: { x: NORMAL },
    update: { w: `(x - sum(w)) / 2 - ${decay} * w` },
    rate: 0.1,
  });

  test("with a slow direction is withdrawn, but for a formula that ignores it", async () => {
    const {
      exists,
      mean,
      expect: means,
      codes,
    } = await simulate("equilibrium", collinear(1e-8), { walkers, expect: ["sum(w)^2"] });
    expect([exists, mean["w[0]"], codes]).toEqual([null, null, ["not-converged"]]);
    expectNear(means["sum(w)^2"], averaged(Infinity), 0.003);
  });

  test("with a conserved direction keeps its start there", async () => {
    expectNear((await simulate("equilibrium", collinear(0), { walkers })).mean["w[0]"], 1, 0.005);
  });

  test("gives the error of tracking a drift, and no formula that only seems to settle", async () => {
    const model = rule("h - w", { x: NORMAL }, { state: { h: { start: 0, next: "h + 0.1 * x" } } });
    const formulas = ["(h - w)^2", "abs(w) < 1000"];
    const { mean, expect: means } = await simulate("equilibrium", model, {
      walkers,
      steps: 1440,
      expect: formulas,
    });
    expect([mean.w, means[formulas[1]]]).toEqual([null, null]);
    expectNear(means[formulas[0]], averaged(Infinity), 0.003);
  });
});

describe("f32", () => {
  test("keeps a tie on a lattice", async () => {
    const options = { at: [10], walkers, precision: "f32", expect: ["w >= 0.7"] };
    const { snapshots, codes } = await simulate("evolve", rule("b", { b: "bernoulli(0.5)" }), options);
    expectNear(snapshots[0].expect["w >= 0.7"], (120 + 45 + 10 + 1) / 1024, 0.02);
    expect(codes).toEqual([]);
  });

  test("gives way to f64 where it underflows", async () => {
    const tiny = rule("(small * x)^2 / small / small", { x: NORMAL }, { constants: { small: 1e-25 } });
    const { snapshots, effort, codes } = await simulate("evolve", tiny, {
      at: [10],
      walkers,
      precision: "f32",
    });
    expectNear(snapshots[0].mean.w, 1, 0.1);
    expect([effort.precision, codes]).toEqual(["f64", ["rounding"]]);
  });
});

test("a quantile of a sample that spans many decades keeps its own digits", async () => {
  const decades = rule("w * (exp(3 * x) - 1)", { x: NORMAL }, { weights: { w: 1 }, rate: 1 });
  const { snapshots } = await simulate("evolve", decades, { at: [40], walkers: 20_000 });
  expectNear(snapshots[0].quantiles.w["0.5"], 1, 1);
});

test("a rare stair counts, even beside a fine staircase", async () => {
  const stairs = rule("round(1000 * x) / 1000 + 1e6 * floor(abs(x) / 5.5) - w", { x: NORMAL });
  const { snapshots } = await simulate("evolve", stairs, { at: 50, walkers });
  // P(|x| > 5.5) = 3.79791e-8.
  expectCovered(snapshots[0].mean.w, 0.0379791 * (1 - 0.9 ** 50), 0.2);
});
