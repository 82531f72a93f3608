// What a walker's 53 digits cannot hold. The maps here keep the uniform law on their interval, and tend to it.
import { describe, expect, test } from "vitest";
import { defineModel } from "../../src/index.ts";
import { expectNear, simulate as ask } from "./support.js";

const simulate = (question, definition, options) =>
  ask(question, defineModel({ rate: 1, ...definition }), { walkers: 2000, ...options });

const after = async (n, definition, options) => {
  const { snapshots, codes } = await simulate("evolve", definition, { at: [n], ...options });
  return { ...snapshots[0], codes };
};

describe("a rule that stretches a continuous start", () => {
  const tent = { weights: { w: "uniform(0.2, 0.3)" }, update: { w: "1 - abs(2 * w - 1) - w" } };
  const shift = { ...tent, data: { b: "bernoulli(0.5)" }, update: { w: "mod(2 * w + b / 4, 1) - w" } };

  test("keeps its law for long, also near 0, where a step drops many digits", async () => {
    const {
      mean,
      variance,
      expect: means,
    } = await after(1000, tent, { walkers: 20_000, expect: "w < 0.01" });
    expectNear(mean.w, 1 / 2, 0.005);
    expectNear(variance.w, 1 / 12, 0.002);
    expectNear(means["w < 0.01"], 0.01, 0.002);
  });

  test("does so with an offset, beside a weight that has noise of its own", async () => {
    const { variance } = await after(200, {
      weights: { w: "uniform(4096, 4097)", v: 0 },
      data: { x: "normal(0, 1)" },
      update: { w: "4096 + mod(8 * w + (x > 0), 4) - w", v: "x - v" },
    });
    expectNear(variance.w, 16 / 12, 0.1);
  });

  test("settles, and arrives, under finite data", async () => {
    expectNear((await simulate("equilibrium", shift)).variance.w, 1 / 12, 0.002);
    // The first binary digits of successive steps are fair coins.
    expectNear((await simulate("passage", { ...shift, target: "n >= 80 and w > 0.5" })).mean, 81, 0.5);
  });

  test("stretches a narrow start faithfully, and meets a wall exactly", async () => {
    const narrow = await after(6, { ...tent, weights: { w: "uniform(0.21, 0.21 + 1e-11)" } });
    expectNear(narrow.variance.w, (2 ** 6 * 1e-11) ** 2 / 12, 3e-21);
    const walled = { ...tent, update: { w: "if(n == 99, min(w, 0.3), 1 - abs(2 * w - 1)) - w" } };
    const { expect: means } = await after(100, walled, { expect: "abs(w - 0.3) < 1e-15" });
    expectNear(means["abs(w - 0.3) < 1e-15"], 0.7, 0.03);
  });
});

test("the last walker of a noisy rule to overflow is no orbit that amplifies rounding", async () => {
  const growing = { weights: { w: 1 }, data: { x: "normal(0, 1)" }, update: { w: "10 * x * w + 0.3" } };
  const at = Array.from({ length: 50 }, (_, k) => 380 + 2 * k);
  const { snapshots, codes } = await simulate("evolve", growing, { at, walkers: 4 });
  expect(snapshots.map(({ diverged }) => diverged)).toContain(0.75);
  expect(codes).not.toContain("rounding");
});

describe("a formula that is not finite", () => {
  const factors = (w, b, start = 1) => ({ weights: { w: start }, data: { b }, update: { w } });

  test.each([
    ["log(w)", 2000, factors("-b * w", "uniform(0.6, 0.9)")],
    ["log(1 - w)", 100, factors("b * (1 - w)", "uniform(0.6, 0.9)", 0)],
  ])("is put down to rounding in %s", async (formula, n, definition) => {
    const { expect: means, codes } = await after(n, definition, { walkers: 200, expect: formula });
    expect(means[formula]).toBeNull();
    expect(codes.filter((code) => ["rounding", "not-a-number"].includes(code))).toEqual(["rounding"]);
  });

  test("is put down to the rule where that makes the 0", async () => {
    const { codes } = await after(3, factors("-b * w", "bernoulli(0.5)"), { expect: "log(w)" });
    expect(codes).toEqual(["not-a-number"]);
  });
});
