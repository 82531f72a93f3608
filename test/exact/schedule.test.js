import { describe, expect, it } from "vitest";
import { defineModel } from "../../src/index.ts";
import { stepByRate } from "../../src/methods/grid/ladder.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { AVERAGE, evolved, expectCovers, LMS, normalBelow, passed } from "./support.js";

/** The mean and the variance of w ← w + μ (x − w) from 1, where x has the mean `centre(n)` and the variance 1. */
function averaged(steps, rateAt, centre = () => 0) {
  let [mean, variance] = [1, 0];
  for (let n = 0; n < steps; n++) {
    const rate = rateAt(n);
    [mean, variance] = [mean + rate * (centre(n) - mean), (1 - rate) ** 2 * variance + rate ** 2];
  }
  return { mean, variance };
}

describe("a schedule", () => {
  it.each([
    ["0.06 + 0.04 * cos(n / 5)", (n) => 0.06 + 0.04 * Math.cos(n / 5)],
    ["0.1 * max(0, 1 - n / 300)", (n) => 0.1 * Math.max(0, 1 - n / 300)],
  ])("of the rate %s keeps a normal weight normal", async (rate, rateAt) => {
    const [found] = (await evolved({ ...AVERAGE, rate }, { at: 400, expect: "cos(10 * w)" })).snapshots;
    const { mean, variance } = averaged(400, rateAt);
    expectCovers(found.variance.w, variance, 1e-3 * variance);
    expectCovers(found.expect["cos(10 * w)"], Math.cos(10 * mean) * Math.exp(-50 * variance), 1e-3);
  });

  it("follows data that drift while the rate falls", async () => {
    const model = { ...AVERAGE, update: { w: "x + sin(n / 20) - w" }, rate: "2 / (n + 10)" };
    const [{ mean, variance }] = (await evolved(model, { at: 100 })).snapshots;
    const truth = averaged(
      100,
      (n) => 2 / (n + 10),
      (n) => Math.sin(n / 20),
    );
    expectCovers(mean.w, truth.mean, 1e-4);
    expectCovers(variance.w, truth.variance, 1e-5);
  });

  it("takes 10,000 steps of LMS within a budget that a chain for each would pass many times", async () => {
    const model = { ...LMS, rate: "0.05 / (1 + n / 5000)" };
    const { snapshots, codes } = await evolved(model, { at: 1e4, budget: 4, tolerance: 0.01 });
    let square = LMS.weights.v ** 2;
    for (let n = 0; n < 1e4; n++) {
      const rate = 0.05 / (1 + n / 5000);
      square = (1 - 2 * rate + 3 * rate ** 2) * square + rate ** 2;
    }
    expect(codes).toEqual([]);
    expectCovers(snapshots[0].variance.v, square, 1e-4);
  });

  it("gives the chance of a rare arrival at rates between the rungs", async () => {
    // The weight forgets its past, so it arrives in step n with the chance Φ(−1 / μ(n)).
    const model = { ...AVERAGE, weights: { w: 0 }, update: { w: "x - w / rate" }, target: "w > 1" };
    const { within } = await passed(
      { ...model, rate: "0.2 + n / 4000" },
      { at: 200, tolerance: 0.01, budget: 2 },
    );
    let stays = 1;
    for (let n = 0; n < 200; n++) stays *= 1 - normalBelow(-1 / (0.2 + n / 4000));
    expectCovers(within[200], 1 - stays, 0.01 * (1 - stays));
  });

  it("follows a rule that has a window in the rate", async () => {
    const rateAt = (n) => 0.1 * (1 - n / 2001);
    const update = { w: "x - w + 0.05 * (rate < 0.07 and rate > 0.068)" };
    const { snapshots } = await evolved({ ...AVERAGE, update, rate: "0.1 * (1 - n / 2001)" }, { at: 620 });
    let mean = 1;
    for (let n = 0; n < 620; n++) mean += rateAt(n) * (0.05 * (rateAt(n) < 0.07 && rateAt(n) > 0.068) - mean);
    expectCovers(snapshots[0].mean.w, mean, 1e-3);
  });

  it("has a ladder unless a formula of the rate alone is abrupt", () => {
    const hasLadder = (w) =>
      stepByRate(lower(defineModel({ ...AVERAGE, rate: "1 / (n + 2)", update: { w } }))) !== undefined;
    const smooth = [
      "x / sqrt(rate) - w",
      "(x - w) / (1 + rate * x^2)",
      "min(x - w, 1 / rate)",
      "x / (1 + rate)",
    ];
    const abrupt = ["x * min(1, 0.1 / rate)", "x * exp(-(rate - 0.1)^2)", "x / (1e-6 + (rate - 0.1)^2)"];
    expect(smooth.filter((update) => !hasLadder(update))).toEqual([]);
    expect(abrupt.filter(hasLadder)).toEqual([]);
  });

  it("has no ladder where more than the rate changes", () => {
    const hasLadder = (more) =>
      stepByRate(lower(defineModel({ ...AVERAGE, rate: "1 / (n + 2)", ...more }))) !== undefined;
    const models = [{}, { momentum: 0.5, batch: 3 }, { update: { w: "x + n - w" } }, { target: "w > n" }];
    expect(models.map(hasLadder)).toEqual([true, true, false, false]);
  });
});
