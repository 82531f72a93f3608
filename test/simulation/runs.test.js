// A rare event may be a run of ordinary draws, or a product of them. Each truth here is a closed form.
import { describe, expect, test } from "vitest";
import { defineModel } from "../../src/index.ts";
import { expectNear, simulate as ask } from "./support.js";

const simulate = (question, definition, options) =>
  ask(question, defineModel(definition), { walkers: 2000, ...options });

async function after(n, definition, options) {
  const { snapshots, codes } = await simulate("evolve", definition, { at: [n], ...options });
  return { ...snapshots.at(-1), codes };
}

describe("a product of ordinary factors", () => {
  const doubling = (w, start = 1) => ({
    weights: { w: start },
    data: { b: "bernoulli(0.5)" },
    update: { w },
    rate: 1,
  });

  test("gives the moments that one learner in 2^25 carries", async () => {
    const {
      mean,
      variance,
      expect: formulas,
      codes,
    } = await after(25, doubling("abs(w) * (2*b - 1)"), { expect: ["w^3"] });
    expectNear(mean.w, 1, 0.5);
    expectNear(variance.w, 2 ** 25 - 1, 2 ** 24);
    expectNear(formulas["w^3"], 2 ** 50, 2 ** 49);
    expect(codes).toEqual(["rare-share"]);
  });

  test("is found about any centre, and in any units", async () => {
    const { mean } = await after(30, doubling("(w - 3e-9) * (2*b - 1)", 2e-9));
    expectNear(mean.w, 2e-9, 0.5e-9);
  });

  test("is no cause for doubt once all have come to a point, but for rounding", async () => {
    const converging = { ...doubling("(1 - w) * x", 0), data: { x: "uniform(0.25, 0.5)" } };
    const { mean, codes } = await after(300, converging);
    expectNear(mean.w, 1, 1e-12);
    expect(codes).toEqual([]);
  });

  test("has no bound once its carriers are beyond f64", async () => {
    const { mean, variance } = await after(1200, doubling("w * (2*b - 1)"));
    expect([mean.w.error, variance.w.error]).toEqual([Infinity, Infinity]);
  });
});

describe("a switch that only a run of heads throws", () => {
  const counted = (w, more = {}) => ({
    weights: { w: 0 },
    state: { c: { start: 0, next: "(c + 1) * b" }, ...more },
    data: { x: "normal(0, 1)", b: "bernoulli(0.1)" },
    update: { w },
    rate: 0.1,
  });
  const latch = { stuck: { start: 0, next: "max(stuck, c >= 9)" } };
  // From step 8 on, c ≥ 8 has the chance 1e-8, so the mean of w relaxes to 1.
  const impulse = counted("x - w + 1e8 * (c >= 8)");

  test("gives an ensemble its mean", async () => {
    const { mean, codes } = await after(30, impulse);
    expectNear(mean.w, 1 - 0.9 ** 22, 0.5);
    expect(codes).toEqual(["rare-share"]);
  });

  test("counts in a formula too, and when it is smooth", async () => {
    const formula = "1e8 * (c >= 8)";
    expectNear((await after(12, counted("x - w"), { expect: [formula] })).expect[formula], 1, 10);
    const { mean } = await after(12, counted("x - w + 1e8 * sigmoid(100 * (c - 7.5))"));
    expectNear(mean.w, 1 - 0.9 ** 4, 3);
  });

  test("widens an equilibrium", async () => {
    const { mean, codes } = await simulate("equilibrium", impulse);
    expectNear(mean.w, 1, 10);
    expect(codes).toEqual(["rare-share"]);
  });

  test("catches every learner in the long run, if it stays thrown", async () => {
    const { mean, codes } = await simulate("equilibrium", counted("x - w + 3 * stuck", latch));
    expectNear(mean.w, 3, 4);
    expect(codes).toEqual(["not-converged"]);
  });

  test("leaves a passage no upper bound, if it is a trap", async () => {
    const model = { ...counted("(1 + x) * (1 - stuck) + 1e-12", latch), target: "w > 2" };
    const { mean, codes } = await simulate("passage", model);
    expect([mean.error, codes]).toEqual([Infinity, ["rare-share"]]);
  });

  test("changes nothing if it does little", async () => {
    const [plain, switched] = [
      await after(30, counted("x - w")),
      await after(30, counted("x - w + (c >= 8)")),
    ];
    expect([switched.mean, switched.variance, switched.codes]).toEqual([plain.mean, plain.variance, []]);
    expectNear(switched.variance.w, (1 - 0.81 ** 30) / 19, 0.005);
  });
});

describe("a stable rule whose walkers overflow on the way", () => {
  // log w is a random walk with the drift 0.05 · 100 − 0.95 · 8 < 0, so it comes back from any height.
  const wild = {
    weights: { w: 1 },
    data: { b: "bernoulli(0.05)" },
    update: { w: "w * (1e100 * b + 1e-8 - 1)" },
    rate: 1,
  };

  test("is not said to miss its target for ever", async () => {
    const { arrives, mean, codes } = await simulate("passage", { ...wild, target: "w < 1e-3" });
    expect(arrives.value + arrives.error).toBeGreaterThanOrEqual(1);
    expect([mean.error, codes.includes("diverges"), codes.includes("never-arrives")]).toEqual([
      Infinity,
      true,
      false,
    ]);
  });
});

test("a cost that outgrows a power tail has no bound on its mean", async () => {
  const { cost } = await after(3, {
    weights: { w: [0, 0, 0, 0] },
    data: { x: "student(5)" },
    update: { w: "x - w" },
    loss: "sum(exp(w / 100))",
    rate: 0.5,
  });
  expect(cost.mean.error).toBe(Infinity);
});
