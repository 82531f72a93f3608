import { describe, expect, test } from "vitest";
import { defineModel } from "../../src/index.ts";
import { expectNear, simulate } from "./support.js";

const expectWithin = ({ value, error }, truth) => expect(Math.abs(value - truth)).toBeLessThanOrEqual(error);

describe("an equilibrium beside a clock", () => {
  // At the phase k after a reset, the mean is 1 − 0.7ᵏ.
  const meanOver = (period) => 1 - (1 - 0.7 ** period) / (0.3 * period);
  const resetting = (period, next) =>
    defineModel({
      weights: { w: 0 },
      state: { t: { start: 0, next } },
      data: { x: "normal(1, 0.1)" },
      update: { w: `if(t == ${period - 1}, -w / rate, x - w)` },
      rate: 0.3,
    });

  test.each([7, 32, 250])("is the average over a period of %i", async (period) => {
    const model = resetting(period, `mod(t + 1, ${period})`);
    expectNear((await simulate("equilibrium", model, { walkers: 1000 })).mean.w, meanOver(period), 0.003);
  });

  test("is not read off a few phases where the clock hides behind the data", async () => {
    const model = resetting(32, "mod(t + 1 + (x > 100), 32)");
    const { mean, codes } = await simulate("equilibrium", model, { walkers: 1000, steps: 720 });
    expect([mean.w, codes]).toEqual([null, ["not-converged"]]);
  });
});

describe("rare moves that recur", () => {
  test("leave an equilibrium no bound if they last, but for a weight that ignores them", async () => {
    const model = defineModel({
      weights: { w: 0, v: 0 },
      data: { b: "bernoulli(1e-9)", x: "normal(0, 1)" },
      update: { w: "b * (1 - w)", v: "x - v" },
      rate: 0.1,
    });
    const { mean, expect: means } = await simulate("equilibrium", model, {
      walkers: 1000,
      expect: "w > 0.9",
    });
    expectWithin(mean.w, 1);
    expectWithin(means["w > 0.9"], 1);
    expectNear(mean.v, 0, 0.02);
  });

  test("count at a step, where only the second matters", async () => {
    const model = defineModel({
      weights: { w: 0 },
      data: { b: "bernoulli(1e-6)" },
      update: { w: "b" },
      rate: 1,
    });
    const formula = "1e9 * w * (w - 1)";
    const [snapshot] = (await simulate("evolve", model, { at: 50, walkers: 1000, expect: formula }))
      .snapshots;
    expectWithin(snapshot.expect[formula], 1e9 * 50 * 49 * 1e-12);
    expect(snapshot.expect[formula].error).toBeLessThan(20);
  });

  test("leave a passage no upper bound, where the second is a trap", async () => {
    const model = defineModel({
      weights: { w: 0 },
      state: { hits: { start: 0, next: "hits + b" } },
      data: { b: "bernoulli(1e-7)", x: "normal(1, 0.1)" },
      update: { w: "x * 1e-20 ^ (hits * (hits - 1))" },
      rate: 0.1,
      target: "w > 2",
    });
    expect((await simulate("passage", model, { walkers: 500 })).mean.error).toBe(Infinity);
  });
});

test("a weight that dithers about a stair has its equilibrium beside a slow one", async () => {
  const model = defineModel({
    weights: { w: { size: 2, start: 0 } },
    data: { x: "normal([0.3, 0.0001], 0.05)" },
    update: { w: "x - round(w)" },
    rate: 0.1,
  });
  const answer = await simulate("equilibrium", model, { walkers: 1000, steps: 1440, expect: "round(w[0])" });
  expectNear(answer.expect["round(w[0])"], 0.3, 0.01);
  expect(answer.mean["w[1]"]).toBeNull();
});

describe("a chaotic rule without noise", () => {
  const logistic = { weights: { w: 0.3 }, update: { w: "4 * w * (1 - w) - w" }, rate: 1 };
  /** The orbit of 3/10, in 400 binary digits. */
  function orbit(steps) {
    const [one, points] = [1n << 400n, []];
    for (let w = (3n * one) / 10n; points.length <= steps; w = (4n * w * (one - w)) / one)
      points.push(Number(w) / Number(one));
    return points;
  }

  test.each(["simulation", "descent"])("has its amplified rounding in the errors of %s", async (method) => {
    const options = { method, at: [10, 40, 100], walkers: 32 };
    const { snapshots } = await simulate("evolve", defineModel(logistic), options);
    for (const { step, mean } of snapshots) expectWithin(mean.w, orbit(100)[step]);
    expect(snapshots[0].mean.w.error).toBeLessThan(1e-10);
  });

  test.each(["simulation", "descent"])(
    "has no bound by %s on a passage that rounding decides",
    async (method) => {
      const passage = (target) =>
        simulate("passage", defineModel({ ...logistic, target }), { method, walkers: 32 });
      const [early, late] = [await passage("w < 0.1"), await passage("w < 1e-5")];
      expectNear(
        early.mean,
        orbit(50).findIndex((w) => w < 0.1),
        0.5,
      );
      expect([late.mean.error, late.codes]).toEqual([Infinity, ["rounding"]]);
    },
  );
});
