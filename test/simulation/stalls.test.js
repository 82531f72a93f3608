import { expect, test } from "vitest";
import { defineModel, equilibrium } from "../../src/index.ts";

const options = { method: "simulation", walkers: 1000, threads: 1 };
const settled = async (order, rule) => {
  const table = { columns: { x: [100, 200, 300] }, order };
  return (await equilibrium(defineModel({ weights: { w: 0 }, table, ...rule }), options)).results.simulation;
};

test.each(["cycle", "random"])("walkers that rounding stops under %s are not at rest", async (order) => {
  expect((await settled(order, { loss: "softplus(-w * x)", rate: 0.01 })).exists).toBeNull();
});

test.each(["cycle", "shuffle", "random"])(
  "walkers that fit every row under %s are at rest",
  async (order) => {
    const { exists, mean } = await settled(order, { loss: "(w * x - x / 3)^2", rate: 5e-6 });
    expect(exists).toBe(true);
    expect(mean.w.value).toBeCloseTo(1 / 3, 12);
  },
);
