import { describe, expect, it } from "vitest";
import { evolved, expectCovers, passed, settled } from "./support.js";

describe("what no small simulation shows", () => {
  // A bounded martingale ends at the far end with the chance that keeps its mean.
  it.each([1, -50])("a second absorbing point, at %d, takes its share", async (end) => {
    const { isPoint, mean, codes } = await settled({
      weights: { w: 1e-4 * end },
      data: { u: "uniform(0, 1)" },
      update: { w: `${end} * (u < w / ${end}) - w` },
      rate: 0.1,
    });
    expect([isPoint, codes]).toEqual([false, ["several-equilibria"]]);
    expectCovers(mean.w, 1e-4 * end, 1e-5 * Math.abs(end));
  });

  it("a rare switch of regime takes the weight far away over many steps", async () => {
    const { mean, variance } = await settled({
      weights: { w: 0 },
      state: { s: { start: 0, next: "if(s > 0.5, u > 0.001, u < 1e-9)" } },
      data: { u: "uniform(0, 1)", x: "normal(0, 0.1)" },
      loss: "(w - 1000 * s - x)^2 / 2",
      rate: 0.1,
    });
    // w is an AR(1) filter of white noise and of a two-state chain whose correlation is `kept` a step.
    const [share, kept] = [1e-9 / (1e-3 + 1e-9), 1 - 1e-3 - 1e-9];
    const switching = (1e6 * share * (1 - share) * (1 + 0.9 * kept)) / (1 - 0.9 * kept);
    expectCovers(mean.w, 1000 * share, 1e-5);
    expectCovers(variance.w, ((0.01 + switching) * 0.01) / 0.19, 0.02);
  });

  it("a rare setback may strike again on the way back", async () => {
    const { mean } = await passed({
      weights: { w: 0 },
      data: { e: "exponential(1)", r: "bernoulli(1e-9)" },
      update: { w: "e - 5e8 * r" },
      rate: 0.01,
      target: "w > 1",
    });
    // Wald's identity, with an exponential overshoot.
    expectCovers(mean, 1.01 / 0.005, 0.3);
  });
});

it("a held peak of Gumbel draws is a Gumbel law, from the draws beside the logarithm's pole", async () => {
  const { mean, variance } = await settled(
    { weights: { w: 0 }, data: { e: "exponential(1)" }, update: { w: "max(-0.01, -log(e) - w)" }, rate: 1 },
    { tolerance: 0.01 },
  );
  expectCovers(mean.w, 0.5772156649015329 - Math.log(-Math.expm1(-0.01)), 0.02);
  expectCovers(variance.w, Math.PI ** 2 / 6, 0.02);
});

it("the tent map spreads a random start evenly, though every floating-point orbit ends on 0", async () => {
  const { snapshots } = await evolved(
    { weights: { w: { start: "uniform(0.2, 0.3)" } }, update: { w: "1 - abs(2 * w - 1) - w" }, rate: 1 },
    { at: [100], tolerance: 0.05, budget: 1 },
  );
  const [{ mean, variance }] = snapshots;
  expect(Math.abs(mean.w.value - 0.5)).toBeLessThan(Math.min(mean.w.error, 0.05));
  expect(Math.abs(variance.w.value - 1 / 12)).toBeLessThan(Math.min(variance.w.error, 0.015));
});
