import { expect, it } from "vitest";
import { defineModel, evolve } from "../../src/index.ts";
import { atRest, average, expectWithin, lms, overTime } from "./support.js";

const method = "gaussian";
const well = (start, rest) =>
  average(undefined, { weights: { w: start }, loss: "(w^2 - 1)^2 / 4 + x * w", rate: 0.01, ...rest });

it("refuses a delay line that is written as state, and takes a state that only scales the pull", async () => {
  const model = (w) =>
    defineModel({
      weights: { w: 1 },
      state: { past: { start: 0, next: "x" } },
      data: { x: "normal(0, 1)" },
      update: { w },
      rate: 0.1,
    });
  await expect(evolve(model("-w * past * past"), { method, at: 5 })).rejects.toThrow(
    /state carries an input/,
  );
  const { results } = await evolve(model("-w * (1 + 0.1 * past)"), { method, at: 5 });
  expectWithin(results.gaussian.snapshots[0].mean.w, 0.9 ** 5);
});

it("carries the variance along the path of descent", async () => {
  let [mean, variance] = [0.3, 0.01];
  for (let n = 0; n < 150; n++) {
    variance = (1 + 0.01 * (1 - 3 * mean ** 2)) ** 2 * variance + 1e-4 / 2;
    mean += 0.01 * (mean - mean ** 3);
  }
  const { snapshots } = await overTime(well("normal(0.3, 0.1)", { batch: 2 }), {
    method,
    at: [150, 1e12],
    expect: ["w^4", "exp(w)"],
  });
  expectWithin(snapshots[0].mean.w, mean);
  expectWithin(snapshots[0].variance.w, variance);
  expectWithin(snapshots[0].expect["w^4"], mean ** 4 + 6 * mean ** 2 * variance + 3 * variance ** 2);
  expectWithin(snapshots[0].expect["exp(w)"], Math.exp(mean + variance / 2), 1e-3);
  expectWithin(snapshots[1].variance.w, 1e-4 / 2 / (1 - 0.98 ** 2));
});

it("gives normal quantiles and probabilities at rest", async () => {
  const deviation = Math.sqrt(1e-4 / (1 - 0.98 ** 2));
  const beyond = `w > ${deviation - 1}`;
  const rest = await atRest(well(-0.2), { method, expect: beyond });
  expectWithin(rest.quantiles.w["0.9"], -1 + 1.2815515655446004 * deviation);
  expectWithin(rest.expect[beyond], 0.15865525393145707, 1e-2);
  expectWithin(rest.relaxation, -1 / Math.log(0.98), 1e-6);
});

it("leaves out the noise that the spread makes", async () => {
  expectWithin((await atRest(lms(32), { method })).variance["v[0]"], 0.02 / (2 - 0.02));
});

it("takes momentum and a mean over data that is no polynomial", async () => {
  const model = {
    weights: { w: 0.5 },
    data: { x: "uniform(-1, 1)" },
    update: { w: "sin(x - w)" },
    rate: 0.1,
    momentum: 0.5,
  };
  const [slope, noise] = [Math.sin(1), 1 / 2 - Math.sin(2) / 4];
  const variance = (0.1 * noise * 1.5) / (0.5 * slope * (3 - 0.1 * slope));
  expectWithin((await atRest(model, { method })).variance.w, variance, 1e-3);
});

it("is judged good in a well, and poor on the hilltop", async () => {
  const verdictFrom = async (start) => {
    const options = { method: ["simulation", method], at: 400, walkers: 10_000, threads: 1 };
    return (await evolve(defineModel(well(start)), options)).comparison.gaussian.verdict;
  };
  expect([await verdictFrom(-1), await verdictFrom(0)]).toEqual(["good", "poor"]);
});

it("finds no equilibrium on a hilltop, or where descent overflows", async () => {
  for (const start of [0, 100])
    expect(await atRest(well(start), { method })).toMatchObject({ exists: false, codes: ["diverges"] });
  expect((await overTime(well(100), { method, at: 50 })).codes).toContain("diverges");
});

it.each([
  [average(undefined, { rule: "sign" }), /sign rule/],
  [average(undefined, { loss: "abs(w - x)" }), /may jump/],
  [average("student(2)"), /finite variance/],
])("refuses what has no linear noise", async (model, message) => {
  await expect(overTime(model, { method, at: 3 })).rejects.toThrow(message);
});
