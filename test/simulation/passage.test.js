import { expect, test } from "vitest";
import { platform } from "../../src/host/node.ts";
import { Pool } from "../../src/host/pool.ts";
import { defineModel, ModelError } from "../../src/index.ts";
import { simulation } from "../../src/methods/simulation/index.ts";
import { WALKER_STEP } from "../../src/methods/simulation/blocks.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { lottery, ruin } from "./models.js";
import { expectCover, expectNear, hasNaN, simulate } from "./support.js";

async function withBudget(model, walkers, walkerSteps) {
  const question = {
    kind: "passage",
    at: [],
    paths: 0,
    walkers,
    seed: 1,
    backend: "wasm",
    precision: "f64",
    budget: walkerSteps * WALKER_STEP,
  };
  let answer;
  for await (const update of simulation.passage.solve(
    lower(model, {}),
    question,
    new Pool(platform).host({ threads: 1 }),
  )) {
    answer = update.answer ?? answer;
  }
  return answer.result;
}

test.each([60, 2000])("errors cover a geometric time, with %d walkers", async (walkers) => {
  const model = lottery(0.02);
  await expectCover(100, async (seed) => {
    const { mean, quantiles, within } = await simulate("passage", model, { at: 10, walkers, seed });
    return {
      mean: [mean, 50],
      median: [quantiles["0.5"], Math.ceil(Math.log(0.5) / Math.log(0.98))],
      within: [within[10], 1 - 0.98 ** 10],
    };
  });
});

test("the gambler's ruin, with its curve and its paths", async () => {
  const { mean, targets, within, curve, paths, codes } = await simulate("passage", ruin(), {
    at: [3, 1e16],
    paths: 5,
  });
  expectNear(mean, 21, 0.15);
  expectNear(targets.rich, 0.3, 0.003);
  expectNear(within[3], 1 / 8, 0.003);
  expect(within["10000000000000000"].value).toBe(1);
  expect(curve.arrived.slice(0, 4)).toEqual(Float64Array.of(0, 0, 0, within[3].value));
  expect(curve.arrived.at(-1)).toBe(1);
  for (const { w } of paths.learners) expect(w.findIndex((x) => Math.abs(x - 0.5) > 0.45)).toBe(w.length - 1);
  expect(codes).toEqual([]);
});

test.each([
  [100, -1e-5, ["rounding"]],
  [1, -1e-3, []],
])("the errors count what f32 rounds off, from %d in steps of %d", async (start, drift, warned) => {
  const steps = start === 1 ? 1000 : 10_000;
  const model = defineModel({
    weights: { w: start },
    data: { x: "normal(0, 0.1)" },
    update: { w: `${drift} * (1 + x)` },
    rate: 1,
    target: `w < ${start + steps * drift}`,
  });
  const options = { precision: "f32", walkers: 500, at: steps + steps / 10 };
  const { mean, quantiles, within, codes } = await simulate("passage", model, options);
  // Wald's identity, with an overshoot of half a step.
  const widest = warned.length > 0 ? 2 * steps : 2;
  for (const time of [mean, quantiles["0.5"]]) expectNear(time, steps + 0.5, widest);
  expectNear(Object.values(within)[0], 1, warned.length > 0 ? 1 : 0.02);
  expect(codes).toEqual(warned);
});

test.each([
  ["f64", "2 * coin - 1", 0.1],
  ["f32", "2 * coin - 1", 0.1],
  ["f64", "if(coin > 0, 1, -1) / 3", 0.3],
])("a walk in tenths stops on its targets' edges: %s, %s", async (precision, w, rate) => {
  const model = defineModel({
    weights: { w: 0.3 },
    data: { coin: "bernoulli(0.5)" },
    update: { w },
    rate,
    target: { poor: "w <= 0", rich: "w >= 1" },
  });
  const { mean, targets } = await simulate("passage", model, { precision, walkers: 20_000 });
  expectNear(mean, 3 * 7, 0.5);
  expectNear(targets.rich, 0.3, 0.01);
});

test("a walk in tenths keeps its lattice from a drawn start, and a distance is compared exactly", async () => {
  const model = defineModel({
    weights: { w: "choice([0.3, 0.5])" },
    data: { coin: "bernoulli(0.5)" },
    update: { w: "2 * coin - 1" },
    rate: 0.1,
    target: "abs(w - 0.4) >= 0.3",
  });
  expectNear((await simulate("passage", model, { walkers: 20_000 })).mean, 2 * 4, 0.2);
});

test("long times, in cells wider than a step", async () => {
  const { quantiles, within } = await simulate("passage", lottery(1e-4), { at: 12_345, walkers: 4000 });
  expectNear(quantiles["0.9"], 1e4 * Math.log(10), 1300);
  expectNear(within[12_345], 1 - (1 - 1e-4) ** 12_345, 0.02);
});

test("a start inside the target takes no time", async () => {
  const { mean } = await simulate("passage", lottery(0.1), { start: { w: 1 }, walkers: 100 });
  expect(mean).toEqual({ value: 0, error: 0 });
});

test("a run cut short says only what it saw", async () => {
  const answer = await simulate("passage", lottery(0.01), { steps: 100, at: [100, 101], walkers: 5000 });
  expectNear(answer.arrives, 1 - 0.99 ** 100, 0.02);
  expect(answer).toMatchObject({
    mean: null,
    quantiles: { 0.9: null },
    within: { 100: answer.arrives, 101: null },
    codes: ["censored"],
  });
  expect(answer.targets.target.value + answer.targets.target.error).toBeGreaterThanOrEqual(1);
});

test("stragglers get the rest of the budget, and keep to their own paths", async () => {
  // An even share is 130 steps, in which a quarter do not arrive.
  const tight = await withBudget(lottery(0.01), 4000, 4000 * 130);
  const ample = await withBudget(lottery(0.01), 4000, 1e9);
  expect(tight.curve).toEqual(ample.curve);
  expectNear(tight.mean, 100, 3.5);
});

test("a budget that runs out leaves all walkers at one step", async () => {
  const { arrives, mean, effort } = await withBudget(lottery(0.01), 4000, 4000 * 70);
  expect(mean).toBeNull();
  expectNear(arrives, 1 - 0.99 ** effort.steps, 0.02);
  // Each walker spends E min(T, steps) = P(T ≤ steps) / p.
  expect(arrives.value / 0.01 / 70).toBeCloseTo(1, 1);
});

test("learners that overflow never arrive, and are not censored", async () => {
  const model = defineModel({
    weights: { w: "uniform(-3, 1)" },
    update: { w: "w" },
    rate: 1,
    target: "w > 1",
  });
  const answer = await simulate("passage", model, { walkers: 4000 });
  expectNear(answer.arrives, 0.25, 0.02);
  expectNear(answer.mean, 2, 0.12);
  expect(answer).toMatchObject({
    quantiles: { 0.5: { value: Infinity } },
    codes: ["diverges", "never-arrives"],
  });
  const none = await simulate("passage", model, { walkers: 100, start: { w: -1 } });
  expect(none.mean.value).toBe(Infinity);
  expect(hasNaN(none)).toBe(false);
});

test("NaN on the way is a mistake", async () => {
  const model = defineModel({ weights: { w: 2 }, update: { w: "sqrt(w) - 3" }, rate: 1, target: "w > 9" });
  await expect(simulate("passage", model, { walkers: 10 })).rejects.toThrow(ModelError);
});
