import { describe, expect, it } from "vitest";
import { AVERAGE, COIN, DOUBLE_WELL, expectCovers, normalBelow, passed } from "./support.js";

const FRESH = { ...AVERAGE, weights: { w: 0 }, rate: 1 };

describe("exact passage", () => {
  it.each([1, 4, 8])("is geometric when each step is a fresh draw, %i deviations out", async (edge) => {
    const p = normalBelow(-edge);
    const { mean, quantiles, within, codes } = await passed({ ...FRESH, target: `w > ${edge}` }, { at: 3 });
    expect(codes).toEqual([]);
    expectCovers(mean, 1 / p, 1e-3 / p);
    expectCovers(quantiles[0.5], Math.ceil(Math.log(0.5) / Math.log1p(-p)), 1 + 1e-3 / p);
    expectCovers(within[3], -Math.expm1(3 * Math.log1p(-p)), 0.03 * p);
  });

  it("finds a target far narrower than a cell", async () => {
    const { mean } = await passed({ ...FRESH, target: "(w - 0.7)^2 < 1e-6" });
    const truth = 1 / (normalBelow(0.701) - normalBelow(0.699));
    expectCovers(mean, truth, 1e-3 * truth);
  });

  it("counts the overshoot of a boundary, as Wald's identity has it for exponential steps", async () => {
    const climb = {
      ...FRESH,
      data: { x: "exponential(1)" },
      update: { w: "x" },
      rate: 0.1,
      target: "w >= 2",
    };
    expectCovers((await passed(climb)).mean, 21, 0.021);
  });

  // The references are from the calibration's Nyström solution.
  it("does not count on grids to go on converging faster than they can", async () => {
    const runaway = {
      weights: { w: -1.05 },
      data: { x: "uniform(-2, 2)" },
      update: { w: "0.753 * tanh(w + 1) + 0.544 * x" },
      rate: 0.283,
      target: "w > 0.698",
    };
    const { mean, within } = await passed(runaway, { at: [3, 15], tolerance: 0.01 });
    expectCovers(mean, 15.917183, 0.16);
    expectCovers(within[15], 0.240634, 0.01);
  });

  it("loses nothing to the roulette of a rule with three normal draws", async () => {
    const data = { x: "normal(0, 1)", y: "normal(0, 1)", e: "normal(0, 0.3)" };
    const alone = { weights: { p: 1 }, data, update: { p: "(e - p * x) * x" }, rate: 0.1, target: "p < 0.1" };
    const turned = {
      ...alone,
      weights: { a: 0.2, b: 1.1 },
      let: { p: "0.6 * a + 0.8 * b", q: "0.8 * a - 0.6 * b", u: "(e - p * x) * x", v: "(e - q * y) * y" },
      update: { a: "0.6 * u + 0.8 * v", b: "0.8 * u - 0.6 * v" },
    };
    const [truth, { mean, codes }] = [(await passed(alone, { tolerance: 1e-4 })).mean, await passed(turned)];
    expectCovers(mean, truth.value, 0.01 * truth.value);
    expect(codes).toEqual([]);
  });

  // The reference is from a separate program: a Nyström solution of the backward equation.
  it("reaches an escape of 1e16 steps", async () => {
    const { mean, within, survivors } = await passed({ ...DOUBLE_WELL, rate: 0.016 }, { at: 1e16 });
    expectCovers(mean, 1.04364363e16, 1e13);
    expectCovers(within["10000000000000000"], -Math.expm1(-1 / 1.04364363), 1e-3);
    const { x, cumulative } = survivors.marginals.w;
    expect(cumulative[x.findIndex((w) => w > -0.3)]).toBeGreaterThan(0.9999);
  });

  it("tells which of two targets comes first, where each cuts another variable of the data", async () => {
    const target = { west: "w[0] < -0.87", north: "w[1] > 0.71" };
    const model = {
      weights: { w: [0, 0] },
      data: { x: "uniform([-1, -1], 1)" },
      update: { w: "x - w" },
      rate: 1,
      target,
    };
    const [west, north] = [0.065, 0.935 * 0.145];
    const { mean, targets } = await passed(model);
    expectCovers(mean, 1 / (west + north), 1e-4);
    expectCovers(targets.west, west / (west + north), 1e-4);
  });

  it("proves that bounded noise never gets out", async () => {
    const { arrives, mean, codes } = await passed({ ...COIN, target: "w >= 1.1" });
    expect([arrives, mean.value, codes]).toEqual([{ value: 0, error: 0 }, Infinity, ["never-arrives"]]);
  });

  it("claims no such proof for unbounded noise", async () => {
    const { arrives, codes } = await passed({ ...FRESH, target: "w > 45" });
    expect([arrives, codes]).toEqual([null, expect.arrayContaining(["not-converged"])]);
  });

  it("loses those that drift away", async () => {
    // An exponential overshoot makes the probability of ruin exact: (1 − γ) exp(−γ b), where exp(−γ c) = 1 − γ.
    const gamma = 0.5;
    const c = -Math.log1p(-gamma) / gamma;
    const { arrives, codes } = await passed(
      { ...FRESH, data: { x: "exponential(1)" }, update: { w: `x - ${c}` }, target: "w > 2" },
      { tolerance: 1e-2 },
    );
    expectCovers(arrives, (1 - gamma) * Math.exp(-2 * gamma), 1e-2);
    expect(codes).toEqual(["never-arrives"]);
  });

  it("gives no bound to a mean that is infinite", async () => {
    const { mean, codes } = await passed(
      { ...FRESH, update: { w: "x" }, target: "w > 1" },
      { tolerance: 0.05 },
    );
    expect(mean.error).toBe(Infinity);
    expect(codes).toContain("range-too-small");
  });

  it("follows a schedule", async () => {
    const { mean } = await passed({ ...FRESH, target: "w > if(n < 4, 1, 0)" });
    const stay = normalBelow(1);
    expectCovers(mean, 1 + stay + stay ** 2 + 2 * stay ** 3, 3e-3);
  });

  it("refuses maps that no method can draw", async () => {
    await expect(passed(DOUBLE_WELL, { maps: true, method: "simulation" })).rejects.toThrow(
      /maps come from a grid method/,
    );
  });

  it("gives a map no certainty that no path exists, where that is not proved", async () => {
    const model = {
      weights: { w: 0 },
      data: { x: "normal(0, 1)" },
      update: { w: "x - w" },
      rate: 0.01,
      target: "w > 50",
    };
    const { maps, codes } = await passed(model, { maps: true, grid: [16], tolerance: 0.5 });
    const [{ values, errors }] = Object.values(maps.targets);
    expect(codes).toContain("not-converged");
    expect(values[0] + errors[0]).toBeGreaterThanOrEqual(1);
  });

  it("does not take few exemplars' chance agreement between grids for convergence", async () => {
    const model = {
      weights: { w: -0.496 },
      data: { x: "choice([-1.13, -0.475, -0.074, 0.303, 1.16], [0.1875, 0.25, 0.1875, 0.1875, 0.1875])" },
      update: { w: "2 * (x + 0.0702) - w - 0.147 * sin(w)" },
      rate: 0.464,
      target: "w > 0.295 and w < 0.498",
    };
    // From the calibration's reference, which follows the atoms, to 0.003.
    expectCovers((await passed(model)).mean, 13.9146, 0.03);
  });

  it("maps every start", async () => {
    const model = {
      ...FRESH,
      weights: { w: { start: 0, range: [-1, 3] } },
      data: { x: "exponential(1)" },
      update: { w: "x" },
      rate: 0.1,
      target: { near: "w >= 2 and w < 2.1", far: "w >= 2.1" },
    };
    const { axes, mean, targets } = (await passed(model, { maps: true })).maps;
    axes[0].forEach((w, i) => {
      if (w > 1.99) return;
      expect(mean.values[i] / (1 + (2 - w) / 0.1)).toBeCloseTo(1, 2);
      expect(targets.far.values[i]).toBeCloseTo(Math.exp(-1), 2);
    });
    expect([mean.values.at(-1), targets.far.values.at(-1)]).toEqual([0, 1]);
  });
});

// a + b gains exponential steps of mean 0.1, so its overshoot of 3 has that mean too, and Wald's identity gives the time.
it.each([0, 1e-4, 1e-3])(
  "a brief passage of two weights counts setbacks of probability %s",
  async (chance) => {
    const { mean, quantiles, arrives } = await passed({
      weights: { a: 0, b: 0 },
      data: { x: "exponential(1)", y: "choice([-1, 1])", back: `bernoulli(${chance})` },
      let: { along: "x - 50 * back", across: "y - (a - b)" },
      update: { a: "(along + across) / 2", b: "(along - across) / 2" },
      rate: 0.1,
      target: "a + b > 3",
    });
    expectCovers(mean, 3.1 / (0.1 - 5 * chance), 0.35);
    expectCovers(arrives, 1, 1e-3);
    // T − 1 is then Poisson, with the median 30.
    if (chance === 0) expectCovers(quantiles["0.5"], 31, 1);
  },
);

describe("descent", () => {
  it("arrives at one whole step", async () => {
    const { mean, within } = await passed(
      { ...AVERAGE, target: "w < 0.2" },
      { method: "descent", at: [15, 16] },
    );
    expect([mean, within[15].value, within[16].value]).toEqual([{ value: 16, error: 0 }, 0, 1]);
  });

  it("stays in a well that noise leaves", async () => {
    const { mean, codes } = await passed(DOUBLE_WELL, { method: "descent" });
    expect([mean.value, codes]).toEqual([Infinity, ["never-arrives"]]);
  });
});

it("a well on a wall that clips is one that learners reach", async () => {
  const { mean, codes } = await passed({
    weights: { a: { start: 0.5, range: [0, 1], clip: true }, b: 0 },
    data: { x: "uniform(-2, 2)", y: "laplace(0, 1)" },
    update: { a: "x - a", b: "a - b + 0.3 * y" },
    rate: 0.15,
    target: "b > 0.6",
  });
  expect(codes).toEqual([]);
  // A million simulated learners give 193.99 ± 0.38.
  expectCovers(mean, 193.99, 2);
});
