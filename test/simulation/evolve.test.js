import { expect, test } from "vitest";
import { defineModel, ModelError } from "../../src/index.ts";
import { average, averageAt, lms, ruin } from "./models.js";
import { expectCover, expectNear, hasNaN, simulate } from "./support.js";

/** The standard normal's 90 % point. */
const Z_90 = 1.2815515655446004;
const last = async (model, options) => {
  const { snapshots, codes } = await simulate("evolve", model, options);
  return { ...snapshots.at(-1), codes };
};
const rule = (update, more) =>
  defineModel({ weights: { w: 1 }, data: { x: "normal(0, 1)" }, update: { w: update }, rate: 1, ...more });

test.each([50, 3000])("errors cover a Gaussian transient, with %d walkers", async (walkers) => {
  const model = average("normal(0, 1)", 0.2);
  const { mean, variance } = averageAt(5, 0.2);
  const point = mean + Z_90 * Math.sqrt(variance);
  await expectCover(100, async (seed) => {
    const state = await last(model, { at: 5, walkers, seed, expect: [`w > ${point}`, "w^2"] });
    return {
      mean: [state.mean.w, mean],
      variance: [state.variance.w, variance],
      quantile: [state.quantiles.w["0.9"], point],
      chance: [state.expect[`w > ${point}`], 0.1],
      square: [state.expect["w^2"], mean ** 2 + variance],
    };
  });
});

test("a marginal has mass 1 and the right shape, and so has the joint density", async () => {
  const model = defineModel({
    weights: { a: "uniform(0, 2)", b: "exponential(1)" },
    update: { a: "0", b: "0" },
    rate: 1,
  });
  const { marginals, joint } = await last(model, { at: 0 });
  const { kind, x, y, cumulative } = marginals.b;
  expect(kind).toBe("density");
  expect(
    x.reduce((mass, _, i) => (i ? mass + ((y[i] + y[i - 1]) / 2) * (x[i] - x[i - 1]) : 0), 0),
  ).toBeCloseTo(1, 10);
  x.forEach((b, i) => {
    expect(cumulative[i]).toBeCloseTo(1 - Math.exp(-b), 2);
    expect(Math.abs(y[i] - Math.exp(-b))).toBeLessThan(0.1);
  });
  const [i, j] = [joint.x.findIndex((a) => a > 1), joint.y.findIndex((b) => b > 0.5)];
  expect(joint.values[i * joint.y.length + j]).toBeCloseTo(Math.exp(-joint.y[j]) / 2, 1);
});

test.each(["f64", "f32"])("a lattice keeps its atoms despite rounding, in %s", async (precision) => {
  const { marginals, quantiles } = await last(ruin(), { at: 4, precision });
  expect(marginals.w.kind).toBe("masses");
  expect([...marginals.w.y].map((p) => Math.round(16 * p))).toEqual([1, 4, 6, 4, 1]);
  expectNear(quantiles.w["0.5"], 0.3, 1e-6);
});

test("a small spread survives a large mean", async () => {
  const { mean, variance } = await last(average("normal(1e9, 1e-3)", 1, 0), { at: 2 });
  expectNear(mean.w, 1e9, 1e-5);
  expectNear(variance.w, 1e-6, 2e-8);
});

test("in f32, an update that is lost to rounding is counted in the error", async () => {
  const { mean } = await last(rule("1e-8"), { at: 10_000, precision: "f32", walkers: 64 });
  expectNear(mean.w, 1.0001, 0.01);
});

test("a chance too small to be seen is not said to be 0", async () => {
  const state = await last(rule("x"), { at: 1, walkers: 1000, expect: "w > 4.719" });
  expectNear(state.expect["w > 4.719"], 1e-4, 0.01);
});

test("a mean that rests on walkers never drawn gets no bound", async () => {
  const { mean, quantiles, codes } = await last(rule("w * (exp(x) - 1)"), { at: 50, walkers: 5000 });
  expect(mean.w.error).toBe(Infinity);
  expectNear(quantiles.w["0.5"], 1, 0.5);
  expect(codes).toEqual(["heavy-tails"]);
});

test("a rule that diverges is an answer, with no NaN on the way to overflow", async () => {
  const answer = await simulate("evolve", lms(50), { at: "0:400:41", walkers: 300, expect: "v^2", paths: 2 });
  expect(hasNaN(answer)).toBe(false);
  expect(answer.snapshots.at(-1)).toMatchObject({ diverged: 1, mean: { v: null }, expect: { "v^2": null } });
  expect(answer.codes).toContain("diverges");
});

test("NaN at ordinary weights is a mistake, but not when an overflow caused it", async () => {
  await expect(last(rule("log(w) + x"), { at: 20, walkers: 100 })).rejects.toThrow(ModelError);
  const { diverged } = await last(rule("w * exp(w) / (1 + exp(w))"), { at: 20, walkers: 100 });
  expect(diverged).toBe(1);
});

test("a formula with no value for some learners is null, and is named", async () => {
  const state = await last(rule("x"), { at: 5, walkers: 100, expect: "sqrt(w)" });
  expect(state).toMatchObject({ expect: { "sqrt(w)": null }, codes: ["not-a-number"] });
});

test("many weights all have moments and quantiles, and a few have marginals", async () => {
  const model = defineModel({
    weights: { w: { size: 40, start: 0 } },
    data: { x: "normal(arange(40), 1)" },
    update: { w: "x" },
    rate: 1,
  });
  const { mean, quantiles, marginals } = await last(model, { at: 4, walkers: 4000 });
  expectNear(mean["w[39]"], 156, 0.07);
  expectNear(quantiles["w[39]"]["0.1"], 156 - 2 * Z_90, 0.15);
  expect(Object.keys(marginals)).toHaveLength(8);
});

test("paths are those of the first walkers", async () => {
  const { paths, snapshots } = await simulate("evolve", rule("x"), { at: 30, walkers: 2, paths: 2 });
  expect([...paths.steps]).toEqual(Array.from({ length: 31 }, (_, n) => n));
  expect((paths.learners[0].w[30] + paths.learners[1].w[30]) / 2).toBeCloseTo(snapshots[0].mean.w.value, 12);
});
