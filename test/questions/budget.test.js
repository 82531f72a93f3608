import { describe, expect, test } from "vitest";
import { defineModel, equilibrium, evolve, inspect, passage, report, sweep } from "../../src/index.ts";
import { inspectionOf } from "../../src/inspect/index.ts";
import { createKernels } from "../../src/kernel/kernels.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { readResult, sweepInStore, writeResult } from "../../src/node/index.ts";
import { run, scratch } from "../cli/support.js";
import { AVERAGE, DOUBLE_WELL, expectCovers, finish } from "../exact/support.js";
import { lottery } from "../simulation/models.js";
import { expectNear } from "../simulation/support.js";

const well = defineModel(DOUBLE_WELL);
const NAMES_IT = expect.stringContaining("--budget");

/** One method's answer under each of two budgets. */
async function under(budgets, question, model, options) {
  const answers = [];
  for (const budget of budgets) {
    const { results, warnings } = await question(model, { threads: 1, landscape: false, ...options, budget });
    answers.push({ ...results[options.method], warnings });
  }
  return answers;
}

describe("a method that runs out names the budget, and a larger one buys more:", () => {
  test.each([
    ["exact", 0.05],
    ["fokker-planck", 0.1],
  ])("%s", async (method, budget) => {
    const [poor, rich] = await under([budget, 4 * budget], passage, well, { method, tolerance: 1e-13 });
    expect(poor.warnings.at(-1)).toMatchObject({ code: "not-converged", message: NAMES_IT });
    expect(rich.effort.grid[0]).toBeGreaterThan(poor.effort.grid[0]);
    expect(rich.mean.error).toBeLessThan(poor.mean.error / 2);
  });

  test("a simulated passage", async () => {
    const [poor, rich] = await under([0.01, 1], passage, lottery(1e-3), {
      method: "simulation",
      walkers: 1000,
    });
    expect(poor).toMatchObject({ mean: null, warnings: [{ code: "censored", message: NAMES_IT }] });
    expectNear(rich.mean, 1000, 100);
  });

  test("a simulated equilibrium", async () => {
    const slow = defineModel({ ...AVERAGE, rate: 0.005 });
    const [poor, rich] = await under([0.01, 2], equilibrium, slow, { method: "simulation", walkers: 1000 });
    expect(poor).toMatchObject({ exists: null, warnings: [{ code: "not-converged", message: NAMES_IT }] });
    expectNear(rich.variance.w, 0.005 / 1.995, 2e-4);
  });

  test("splitting", async () => {
    const options = { method: "splitting", tolerance: 1e-4, walkers: 4096 };
    const [poor, rich] = await under([0.1, 0.6], passage, lottery(0.02), options);
    expect(poor.warnings).toMatchObject([{ code: "not-converged", message: NAMES_IT }]);
    expect([poor.mean, rich.warnings]).toMatchObject([null, [{ message: NAMES_IT }]]);
    expectNear(rich.mean, 50, 2);
  });

  test("descent", async () => {
    const slow = defineModel({ ...AVERAGE, rate: 1e-4, target: "w < 0.1" });
    const [poor, rich] = await under([0.02, 60], passage, slow, { method: "descent" });
    expect(poor).toMatchObject({ mean: null, warnings: [{ code: "censored", message: NAMES_IT }] });
    expect(rich.mean.value).toBe(Math.ceil(Math.log(0.1) / Math.log1p(-1e-4)));
  });

  test.each(["moments", "gaussian"])("%s", async (method) => {
    const mean = defineModel({ ...AVERAGE, rate: "1 / (n + 1)" });
    const options = { method, at: 400_000 };
    await expect(under([0.01], evolve, mean, options)).rejects.toThrow("--budget");
    const [rich] = await under([5], evolve, mean, options);
    expectCovers(rich.snapshots[0].variance.w, 1 / 400_000, 1e-9);
  });

  test("the simulation of a report, beyond the default", async () => {
    const options = { method: "simulation", threads: 1, at: 1 };
    const steps = async (budget) =>
      (await report(lottery(1e-12), { ...options, budget })).passage.results.simulation.effort.steps;
    expect((await steps(120)) / (await steps(undefined))).toBeCloseTo(2, 1);
  });

  test("inspect, beyond the default", () => {
    const model = defineModel({
      ...AVERAGE,
      data: { x: "normal(zeros(6), 1)" },
      update: { w: "sin(sum(x^3))^2 - w" },
    });
    // On a small share of its usual work, to be quick.
    const [usual, rich] = [60e9, 6000e9].map((budget) =>
      finish(inspectionOf(lower(model, {}), createKernels(), 1e-3, budget)),
    );
    expect(usual.warnings).toMatchObject([{ code: "not-converged", message: NAMES_IT }]);
    // The sum of six cubes spreads over many periods of sin², whose mean is then near 1/2.
    expect(rich.point.drift[0]).toBeCloseTo(-0.5, 1);
    expect(rich.point.drift[0]).not.toBe(usual.point.drift[0]);
  });
});

test("the default budget is 60 seconds", async () => {
  const options = { method: ["exact", "descent"], threads: 1 };
  expect((await passage(well, { ...options, budget: 60 })).results).toEqual(
    (await passage(well, options)).results,
  );
});

test.each([0, -1, 1e8, NaN, "60"])("a budget of %s is refused", async (budget) => {
  await expect(passage(well, { budget })).rejects.toThrow(/^budget must be a number of seconds/);
});

test("the command passes it on, and a saved result keeps it", async () => {
  const { stdout } = await run([
    "passage",
    "double-well",
    "--method",
    "simulation",
    "--budget",
    "0.02",
    "--json",
  ]);
  expect(JSON.parse(stdout)).toMatchObject({ settings: { budget: 0.02 }, warnings: [{ code: "censored" }] });
  const path = `${scratch()}/result.json`;
  for (const question of [passage, inspect]) {
    await writeResult(await question(well, { budget: 5 }), path);
    expect((await readResult(path)).settings.budget).toBe(5);
  }
});

test("each point of a sweep has the whole budget, and a store takes no points of another", async () => {
  const options = { method: "simulation", walkers: 1000, budget: 0.01, threads: 1 };
  const swept = { ...options, over: { rate: [0.05, 0.06] } };
  const { settings, points } = await sweep("passage", well, swept);
  const single = await passage(well, { ...options, set: { rate: 0.06 } });
  expect([settings.budget, points[1].results.simulation.effort]).toEqual([
    0.01,
    single.results.simulation.effort,
  ]);
  const store = scratch();
  expect((await sweepInStore("passage", well, { ...swept, store })).settings.budget).toBe(0.01);
  await expect(sweepInStore("passage", well, { ...swept, store, budget: 0.02 })).rejects.toThrow(
    "budget: 0.01 there, 0.02 here",
  );
});
