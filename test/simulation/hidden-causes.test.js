// What decides an answer may lie beyond a run: in a counter's future, a start's tail, or a rare combination of draws.
import { describe, expect, test } from "vitest";
import { defineModel } from "../../src/index.ts";
import { covers } from "../numerics/samples.js";
import { expectNear, simulate as ask } from "./support.js";

const walkers = 2000;
const simulate = (question, definition, options) =>
  ask(question, defineModel({ weights: { w: 0 }, data: { x: "normal(0, 1)" }, rate: 0.5, ...definition }), {
    walkers,
    ...options,
  });

describe("an equilibrium with a counter in its state", () => {
  const counted = (w, next = "t + 1") => ({ state: { t: { start: 1, next } }, update: { w } });

  test("waits for the end of a warm-up", async () => {
    const { exists, mean } = await simulate("equilibrium", counted("x + 3 * (t > 1500) - w"));
    expect(exists).toBe(true);
    expectNear(mean.w, 3, 0.02);
  });

  test("is given once a correction of bias has faded", async () => {
    const { variance } = await simulate("equilibrium", counted("(x - w) / (1 - 0.5 * 0.99^t)"));
    expectNear(variance.w, 1 / 3, 0.01);
  });

  test("is the mean over a short cycle", async () => {
    const { mean } = await simulate("equilibrium", counted("x + t - w", "if(t >= 3, 1, t + 1)"));
    expectNear(mean.w, 2, 0.02);
  });

  test("is withdrawn for the weight that a late change will move", async () => {
    const late = counted("x + [0, 1] * (t > 1e7) - w");
    const { exists, mean, codes } = await simulate(
      "equilibrium",
      { ...late, weights: { w: [0, 0] } },
      { steps: 720 },
    );
    expect([exists, mean["w[1]"], codes]).toEqual([null, null, ["not-converged"]]);
    expectNear(mean["w[0]"], 0, 0.02);
  });
});

describe("a passage from a random start", () => {
  const from = (start, w, target) => ({ weights: { w: { start } }, update: { w }, target });

  test("has no bound on its mean if the start's tail saturates", async () => {
    // From w the time is about exp(2 (w − 11)), and w has the tail exp(−w), so the mean diverges.
    const model = from("exponential(1)", "-sigmoid(22 - 2 * w) * (1 + 0.1 * x)", "w < 0");
    const { mean, codes } = await simulate("passage", model);
    expect([mean.error, codes]).toEqual([Infinity, ["rare-share"]]);
  });

  test("nor if the time grows as 1 / distance from one start", async () => {
    const { mean } = await simulate("passage", {
      weights: { w: 0, gain: { start: "uniform(0, 5)" } },
      update: { w: "min(1, 1e6 * abs(gain - 2))", gain: "0" },
      target: "w > 2.2",
    });
    expect(mean).toEqual({ value: 5, error: Infinity });
  });

  test("keeps a tight error if far starts arrive soon", async () => {
    // T is the whole number above an exponential of mean 2.
    const { mean, codes } = await simulate("passage", from("exponential(1)", "-1", "w < 0"));
    expectNear(mean, 1 / (1 - Math.exp(-1 / 2)), 0.15);
    expect(codes).toEqual([]);
  });
});

describe("an impulse that several draws make together", () => {
  /** The chance that a standard normal exceeds 6. */
  const SIX_SIGMA = 9.8659e-10;
  const impulse = (size, condition, rest) => ({
    data: { x: `normal(zeros(${size}), 1)` },
    update: { w: `x[0] - w + 1e6 * (${condition})` },
    rate: 1,
    ...rest,
  });

  test.each([
    ["a difference", impulse(2, "abs(x[0] - x[1]) > 6 * sqrt(2)"), 1 + 2e12 * SIX_SIGMA],
    ["a sum of nine", impulse(9, "sum(x) > 18"), 1 + 1e12 * SIX_SIGMA],
    ["a batch", impulse(4, "sum(x) > 12", { batch: 8 }), (1 + 1e12 * SIX_SIGMA) / 8],
    ["a near tie", impulse(2, "abs(x[0] - x[1]) < 1e-9"), 1 + 1e3 / Math.sqrt(Math.PI)],
  ])("is in the error of a variance: %s", async (_, model, truth) => {
    const { snapshots, codes } = await simulate("evolve", model, { at: [1] });
    expect(covers(snapshots[0].variance.w, truth)).toBe(true);
    expect(snapshots[0].variance.w.error).toBeLessThan(10 * truth);
    expect(codes).toEqual(["rare-share"]);
  });

  test("is not found in a rule that only switches", async () => {
    const hinge = { data: { x: "normal(0, 1)", y: "normal(0, 1)" }, update: { w: "x * y * (w * x < y)" } };
    const { snapshots, codes } = await simulate("evolve", hinge, { at: [1] });
    expectNear(snapshots[0].variance.w, 1 / 8, 0.04);
    expect(codes).toEqual([]);
  });
});

describe("an equilibrium that learners leave for good", () => {
  test("has errors that reach a value at which one weight is absorbed", async () => {
    const { mean } = await simulate("equilibrium", {
      weights: { w: [10, 10, 10, 10] },
      data: { v: "uniform(zeros(4), 1)", u: "uniform(zeros(4), 1)" },
      update: { w: "(w > 0) * if(u < if(w > 10, 0.1, 0.9), 1, -1) * (v < 0.5)" },
      rate: 1,
    });
    for (const estimate of Object.values(mean)) expect(covers(estimate, 0)).toBe(true);
  });

  test("is not claimed beside level ground without end", async () => {
    const { exists, variance } = await simulate("equilibrium", {
      update: { w: "x - w * exp(-w^2 / 2)" },
      rate: 0.05,
    });
    expect([exists, variance.w.error]).toEqual([null, Infinity]);
  });
});

describe("a formula that is no polynomial", () => {
  test("has no bound where it outgrows a power tail, and keeps it where it does not", async () => {
    const formulas = ["exp(0.01 * w)", "abs(w)^4", "abs(w)", "cos(w)"];
    const heavy = { data: { x: "student(3.5)" }, update: { w: "x - w" }, rate: 0.1 };
    const { snapshots } = await simulate("evolve", heavy, { at: 30, expect: formulas });
    const areBounded = formulas.map((name) => snapshots[0].expect[name].error < Infinity);
    expect(areBounded).toEqual([false, false, true, true]);
  });

  test("is not called infinite for a log-normal tail", async () => {
    const options = { expect: ["exp(30 * w)"], walkers: 20_000 };
    const answer = await simulate("equilibrium", { update: { w: "x - w" }, rate: 0.2 }, options);
    expect(answer.expect["exp(30 * w)"]).toBeNull();
  });
});
