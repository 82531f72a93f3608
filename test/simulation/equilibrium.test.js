import { expect, test } from "vitest";
import { defineModel } from "../../src/index.ts";
import { average, lms } from "./models.js";
import { expectCover, expectNear, hasNaN, simulate } from "./support.js";

const settle = (model, options) => simulate("equilibrium", model, { walkers: 4000, ...options });
const rule = (start, x, update, more) =>
  defineModel({ weights: { w: start }, data: { x }, update: { w: update }, rate: 1, ...more });

test("errors cover the equilibrium of LMS", async () => {
  const model = lms(0.1);
  await expectCover(60, async (seed) => {
    const { mean, variance, quantiles } = await settle(model, { walkers: 200, seed });
    return { mean: [mean.v, 0], variance: [variance.v, 0.1 / 1.7], median: [quantiles.v["0.5"], 0] };
  });
});

test.each([4, 2000])("a slow rule is run until it has settled, with %d walkers", async (walkers) => {
  const { variance, exists, effort, codes } = await settle(average("normal(0, 1)", 0.002, 0), { walkers });
  // Four walkers say little of a variance, but the run must be long: the variance relaxes in 250 steps.
  expect(effort.steps).toBeGreaterThan(5 * 250);
  if (walkers > 4) expectNear(variance.w, 0.002 / 1.998, 5e-5);
  // Four walkers enclose no quantile.
  expect([exists, codes]).toEqual([true, walkers > 4 ? [] : ["no-bound"]]);
});

test("a periodic chain gives its average over time", async () => {
  // Ehrenfest's urn with 4 balls is binomial in the long run, but always even at even steps.
  const urn = rule(0, "uniform(0, 4)", "sign(x - w)");
  const { expect: chances, variance, marginals } = await settle(urn, { expect: "w == 2", walkers: 20_000 });
  expectNear(chances["w == 2"], 6 / 16, 0.005);
  expectNear(variance.w, 1, 0.01);
  expect([...marginals.w.y].map((p) => Math.round(16 * p))).toEqual([1, 4, 6, 4, 1]);
});

test("several equilibria are weighted by the chance of ending in each", async () => {
  const { mean } = await settle(rule(3, "choice([-1, 1])", "if(w > 0.5 and w < 9.5, x, 0)"));
  expectNear(mean.w, 3, 0.16);
});

test("a rule with no noise at its optimum comes to rest there", async () => {
  const { mean, variance, quantiles, codes } = await settle(rule(1, "normal(0, 1)", "-0.1 * w * x^2"));
  for (const estimate of [mean.w, variance.w, quantiles.w["0.9"]]) expectNear(estimate, 0, 1e-8);
  expect(codes).toEqual([]);
});

test("a variance that does not exist is not given a value", async () => {
  const { variance, quantiles, codes } = await settle(lms(1), { walkers: 20_000 });
  expect(variance.v.value).toBe(Infinity);
  expectNear(quantiles.v["0.5"], 0, 0.1);
  expect(codes).toEqual(["heavy-tails"]);
  expect((await settle(lms(0.7), { walkers: 20_000 })).variance.v?.value ?? Infinity).toBe(Infinity);
});

test.each([
  ["a random walk", rule(0, "normal(0, 1)", "x")],
  ["a slow random walk from a wide start", rule("normal(0, 1)", "normal(0, 1)", "1e-5 * x")],
  ["a Cauchy flight", rule(0, "student(1)", "x")],
  ["a slow growth", rule(1, "normal(0, 1)", "w * (exp(0.3 * x + 0.01) - 1)")],
  ["a drift too slow to finish", average("normal(0, 1)", 1e-7)],
])("%s has not settled", async (_, model) => {
  const answer = await settle(model, { steps: 2000 });
  expect(answer).toMatchObject({
    exists: null,
    mean: { w: null },
    variance: { w: null },
    codes: ["not-converged"],
  });
});

test("a rule that diverges has no equilibrium", async () => {
  const answer = await settle(lms(5));
  expect(answer).toMatchObject({ exists: false, diverged: 1, variance: { v: null }, codes: ["diverges"] });
  expect(hasNaN(answer)).toBe(false);
});
