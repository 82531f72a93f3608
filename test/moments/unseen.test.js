import { expect, it } from "vitest";
import { keepsGrowing } from "../../src/estimate/convergence.ts";
import { defineModel, passage } from "../../src/index.ts";
import { noMean } from "../../src/methods/splitting/answer.ts";
import { atRest, expectWithin, overTime } from "./support.js";

/** After one step the six weights are independent and normal, with mean 3 and deviation 2. */
const cloud = {
  weights: { w: { size: 6, start: 0 } },
  data: { x: "normal(3 * ones(6), 2)" },
  update: { w: "x - w" },
  rate: 1,
};
const meanOf = async (formula) =>
  (await overTime(cloud, { method: "gaussian", at: 1, expect: formula, budget: 0.5 })).snapshots[0].expect[
    formula
  ];
/** That a standard normal variable exceeds 6. */
const SIX_SIGMA = 9.865876450377e-10;

it.each([
  ["w[0] - w[1] + w[2] - w[5] > 24", SIX_SIGMA],
  ["exp(sum(w) - 18)", Math.exp(12)],
])("gaussian finds the mean of %s along its one direction", async (formula, truth) => {
  expectWithin(await meanOf(formula), truth, 0.05);
});

// A sum of six squares of standard normals exceeds 2t with probability e^−t (1 + t + t²/2).
const FAR = Math.exp(-25) * (1 + 25 + 25 ** 2 / 2);
it.each([
  ["norm(w - 3) > sqrt(200)", FAR],
  ["w[0] + 1e9 * (norm(w - 3) > sqrt(200))", 3 + 1e9 * FAR],
  ["w[0] > 21", 1.128588e-19],
  ["w[0] > 27", 1.776e-33],
  ["exp(0.11 * dot(w - 3, w - 3))", (1 - 0.88) ** -3],
])("the error of %s covers what a sample cannot see", async (formula, truth) => {
  const { value, error } = await meanOf(formula);
  expect(Math.abs(value - truth)).toBeLessThanOrEqual(error);
});

/** The mean update is the probability of six sigma times 1e8, about 0.1. */
const rarelyMoved = {
  weights: { w: 0 },
  data: { x: "normal(zeros(9), 1)" },
  update: { w: "1e8 * (sum(x) > 18)" },
  rate: 1,
  target: "w > 1",
};
async function descentTo(definition) {
  const { results, warnings } = await passage(defineModel(definition), { method: "descent", budget: 0.1 });
  return { ...results.descent, codes: warnings.map(({ code }) => code) };
}

it("descent takes no sampled mean of 0 for rest", async () => {
  const { arrives, codes } = await descentTo(rarelyMoved);
  expect(arrives).toBeNull();
  expect(codes).toContain("censored");
  expect(codes).not.toContain("never-arrives");
  const { snapshots } = await overTime(rarelyMoved, { method: "descent", at: 10, budget: 0.1 });
  expect(Math.abs(snapshots[0].mean.w.value - 1e9 * SIX_SIGMA)).toBeLessThanOrEqual(
    snapshots[0].mean.w.error,
  );
});

it("descent is trapped where no data can throw the switch", async () => {
  const { arrives, codes } = await descentTo({ ...rarelyMoved, data: { x: "uniform(zeros(9), 1)" } });
  expect(arrives).toEqual({ value: 0, error: 0 });
  expect(codes).toEqual(["never-arrives"]);
});

it("moments gives no bound for a variance that a pole makes infinite", async () => {
  const { variance, codes } = await atRest(
    {
      weights: { w: 0 },
      data: { x: "normal(zeros(2), 3)", e: "uniform(-1, 1)" },
      update: { w: "e / norm(x) - w" },
      rate: 0.2,
    },
    { budget: 0.5 },
  );
  expect(variance.w.error).toBe(Infinity);
  expect(codes).toEqual(["not-converged"]);
});

it("tells values that grow from values that settle", () => {
  expect(keepsGrowing([1, 2.1, 2.9, 4.2])).toBe(true);
  expect(keepsGrowing([1, 2, 1e18, 3])).toBe(true);
  expect(keepsGrowing([1, 2, 2.5, 2.75])).toBe(false);
  expect(keepsGrowing([1e18, 2, 2.1, 2.05])).toBe(false);
  expect(keepsGrowing([4.2, 3.2, 2.1, 1])).toBe(false);
});

it("splitting advises exact only for a state that a grid takes", () => {
  const advice = (variables) => noMean({ kind: "unreached" }, 100, variables).message;
  expect(advice(3)).toContain("method exact");
  expect(advice(4)).not.toContain("exact");
});
