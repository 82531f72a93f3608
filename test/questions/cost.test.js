import { expect, test } from "vitest";
import { createEngine, defineModel } from "../../src/index.ts";
import { expectCover, expectNear } from "../simulation/support.js";

const engine = createEngine({ threads: 1 });

/** Each weight is normal, with the variance (1 − 4⁻ⁿ) / 3, so the cost |w|²/2 has a gamma distribution. */
const bowl = (more) =>
  defineModel({
    weights: { w: { size: 4, start: 0 } },
    data: { x: "normal(zeros(4), 1)" },
    loss: "dot(w, w) / 2 + dot(x, w)",
    rate: 0.5,
    ...more,
  });
const varianceAt = (n) => (1 - 4 ** -n) / 3;
/** Of the gamma distribution of shape 2: 1 − (1 + x) e⁻ˣ = q. */
const GAMMA = { 0.1: 0.531812, 0.5: 1.678347, 0.9: 3.88972 };

const pairsOf = ({ mean, quantiles }, variance) => ({
  mean: [mean, 2 * variance],
  ...Object.fromEntries(Object.entries(GAMMA).map(([q, x]) => [q, [quantiles[q], x * variance]])),
});

test("a simulation's cost and its spread have errors that hold", () =>
  expectCover(40, async (seed) => {
    const { results } = await engine.evolve(bowl(), { method: "simulation", at: [1, 2], walkers: 500, seed });
    return pairsOf(results.simulation.snapshots[1].cost, varianceAt(2));
  }));

test("so do they at equilibrium", async () => {
  const { results } = await engine.equilibrium(bowl(), { method: "simulation", walkers: 2000 });
  for (const [estimate, truth] of Object.values(pairsOf(results.simulation.cost, 1 / 3)))
    expectNear(estimate, truth, 0.3 * truth);
});

test("methods that do not sample give its mean, and leave `expect` as it was asked", async () => {
  const method = ["moments", "gaussian", "descent"];
  const { results } = await engine.evolve(bowl(), { method, at: 2, expect: "w[0]" });
  const states = method.map((name) => results[name].snapshots[0]);
  const means = [2 * varianceAt(2), 2 * varianceAt(2), 0];
  expect(states.map(({ cost }) => cost.mean.value)).toEqual(means.map((mean) => expect.closeTo(mean, 9)));
  for (const state of states) expect(Object.keys(state.expect)).toEqual(["w[0]"]);
});

test("a cost that a method cannot tell does not lose the answer", async () => {
  const quartic = bowl({ loss: "dot(w, w)^2", update: { w: "-w - x" } });
  const { results } = await engine.evolve(quartic, { method: ["moments", "gaussian"], at: 2 });
  for (const [state] of [results.moments.snapshots, results.gaussian.snapshots]) {
    expect(state.variance["w[0]"].value).toBeCloseTo(varianceAt(2), 9);
    expect(state).not.toHaveProperty("cost");
  }
});

test("the error covers a mean over the data that is only approximate", async () => {
  const kinked = bowl({ weights: { w: { size: 4, start: 1 } }, loss: "abs(dot(x, w))" });
  const { results } = await engine.evolve(kinked, { method: "simulation", at: 0, walkers: 32 });
  expectNear(results.simulation.snapshots[0].cost.mean, 2 * Math.sqrt(2 / Math.PI), 0.05);
});

test("a cost over much data is taken of only some of the walkers", async () => {
  const y = Float64Array.from({ length: 100_000 }, (_, i) => (i % 2) * 2 - 1);
  const model = bowl({
    table: { columns: { y } },
    loss: "dot(w, w) / 2 + abs(y) - 2 * y * w[0]",
    update: { w: "-w - x" },
  });
  const { results } = await engine.evolve(model, { method: "simulation", at: 2, walkers: 5000 });
  expect(results.simulation.effort.costWalkers).toBeLessThan(2500);
  expectNear(results.simulation.snapshots[0].cost.mean, 1 + 2 * varianceAt(2), 0.3);
});

// At this rate each weight is the mean of the last batch, which was drawn without replacement.
test.each([6, 12, 40])("a simulated equilibrium has the cost under a shuffle of %i rows", async (rows) => {
  const x = Array.from({ length: rows }, (_, k) => (k % 2 ? 1 : -1));
  const table = { columns: { x }, order: "shuffle" };
  const model = defineModel({
    weights: { w: { size: 4, start: 0 } },
    table,
    loss: "sum((x - w)^2) / 2",
    rate: 1,
    batch: 2,
  });
  const { results } = await engine.equilibrium(model, { method: "simulation", walkers: 20_000 });
  const { value, error } = results.simulation.cost.mean;
  const variance = (rows - 2) / (rows - 1) / 2;
  expect(Math.abs(value - 2 * (1 + variance))).toBeLessThan(2 * error);
  expect(error).toBeLessThan(0.05);
});
