import { describe, expect, it } from "vitest";
import { DOUBLE_WELL, evolved, expectAgrees, expectCovers, normalBelow, passed, settled } from "./support.js";

/** The mean time of the diffusion dw = −μ U′ dt + μ dB from `start` up to `end`: (2 / μ²) ∫ e^φ ∫ e^−φ, with φ = 2 U / μ. */
function diffusionTime(cost, rate, [low, start, end]) {
  const h = (end - low) / 400_000;
  let [inner, outer] = [0, 0];
  for (let w = low + h / 2; w < end; w += h) {
    const density = Math.exp((-2 * cost(w)) / rate);
    if (w > start) outer += (h * (inner + (h * density) / 2)) / density;
    inner += h * density;
  }
  return (2 * outer) / rate ** 2;
}

describe("a mean that a rare share carries", () => {
  const fall = { ...DOUBLE_WELL, weights: { w: 0.4 }, rate: 0.016 };

  it("counts the learners that fall into the other well, and names them", async () => {
    const { mean, codes } = await passed(fall, { method: "sde" });
    const truth = diffusionTime((w) => (w * w - 1) ** 2 / 4, 0.016, [-2, 0.4, 0.9]);
    expectCovers(mean, truth, 2e-3 * truth);
    expect(codes).toEqual(["rare-share"]);
  });

  it("is the share that falls times its time to go, beside the quantiles of the others", async () => {
    const { mean, quantiles } = await passed(fall);
    const share = (await passed({ ...fall, target: { back: "w < -0.9", on: "w > 0.9" } })).targets.back;
    const toGo = (await passed({ ...fall, weights: { w: -1 } })).mean;
    expectCovers(mean, share.value * toGo.value, 2e-3 * mean.value);
    expect(quantiles["0.9"].value).toBeLessThan(200);
  });

  it("has no bound where the fall is onto a plateau, or into a well too deep to count", async () => {
    const plateau = {
      ...DOUBLE_WELL,
      weights: { w: 0 },
      loss: "x * w - exp(-w^2 / 2)",
      rate: 0.05,
      target: "w > 0.3",
    };
    for (const model of [plateau, { ...DOUBLE_WELL, weights: { w: 0.03 }, rate: 0.0008 }]) {
      const { mean, quantiles, codes } = await passed(model, { tolerance: 0.02 });
      expect(mean.error).toBe(Infinity);
      expect(quantiles["0.5"].error).toBeLessThan(0.05 * quantiles["0.5"].value);
      expect(codes).toEqual(["range-too-small"]);
    }
  });
});

it("an equilibrium lies in a far well that is deeper", async () => {
  const cost = (w) => 0.005 * (w - 8) ** 2 - 0.3 * Math.exp(-(w ** 2) / 0.08);
  const model = {
    ...DOUBLE_WELL,
    weights: { w: 0 },
    loss: "0.005 * (w - 8)^2 - 0.3 * exp(-w^2 / 0.08) + x * w",
    rate: 0.02,
  };
  const points = Array.from({ length: 20_000 }, (_, k) => k / 1000 - 3);
  const sum = (f) => points.reduce((all, w) => all + f(w) * Math.exp(-100 * cost(w)), 0);
  const { mean } = await settled(model, { method: "sde" });
  expectCovers(mean.w, sum((w) => w) / sum(() => 1), 0.01);
});

it("a rare impulse counts in the variance with its whole length", async () => {
  const data = { b: "bernoulli(1e-8)", x: "normal(0, 1)" };
  const { snapshots } = await evolved(
    { weights: { w: 0 }, data, update: { w: "x + 1e5 * b - w" }, rate: 0.1 },
    { at: 10 },
  );
  const noise = 1 + 1e10 * 1e-8 * (1 - 1e-8);
  expectCovers(snapshots[0].variance.w, (0.01 * noise * (1 - 0.81 ** 10)) / 0.19, 0.01);
});

it("an offset of 1e9 changes an answer by no more than its rounding", async () => {
  const around = (offset) => ({
    weights: { w: offset },
    data: { x: `normal(${offset}, 0.01)` },
    update: { w: "x - w" },
    rate: 0.01,
    target: `w > ${offset} + 0.003`,
  });
  const { mean } = await passed(around(0));
  expectCovers((await passed(around(1e9))).mean, mean.value, 0.01 * mean.value);
  expectCovers((await settled(around(1e9))).variance.w, 1e-6 / 1.99, 1e-8);
});

it("a mean that the range decides has no bound, though it is small beside its standard deviation", async () => {
  // Each step multiplies the mean by E exp(20 sin x) > 1e7, so after 30 steps it is past 1e210.
  const model = {
    weights: { w: 1 },
    data: { x: "normal(0, 1)" },
    update: { w: "w * (exp(20 * sin(x)) - 1)" },
    rate: 1,
  };
  const { snapshots, codes } = await evolved(model, { at: 30, budget: 0.5 });
  expect(snapshots[0].mean.w.error).toBe(Infinity);
  expect(codes).toContain("range-too-small");
});

it("joins two wells that differ a little in a second weight", async () => {
  const wells = {
    weights: { a: -1, b: 0 },
    data: { x: "normal(0, 1)", y: "normal(0, 1)" },
    update: { a: "tanh(2.5 * a) - a + x", b: "0.01 * a - b + y" },
    rate: 0.25,
  };
  const { mean, codes } = await settled(wells, { tolerance: 0.03 });
  expect(codes).toEqual([]);
  expectCovers(mean.a, 0, 0.03);
});

it("takes no well that a coarse quadrature finds beside home for another one", async () => {
  const hinge = {
    weights: { a: 0, b: 0 },
    data: { c: "choice([-1, 1])", z: "normal(0, 1)" },
    loss: "max(0, 1 - c * (a * (c + 0.3 + z) + b)) + 0.01 * a^2",
    rate: 0.05,
  };
  const { mean, codes } = await settled(hinge);
  const simulated = (await evolved(hinge, { method: "simulation", at: 2000, walkers: 20_000 })).snapshots[0]
    .mean.a;
  expect(codes).toEqual([]);
  expectCovers({ ...mean.a, error: mean.a.error + 2 * simulated.error }, simulated.value, 0.01);
});

it("gives no bound on the mean time of a ReLU that can die, and keeps its quantiles", async () => {
  const unit = {
    weights: { a: 0.3, b: 0.4 },
    data: { x: "normal(0, 1)", e: "normal(0, 0.2)" },
    loss: "(relu(x - 0.2) + e - relu(a * x + b))^2 / 2",
    rate: 0.05,
    target: "a > 0.6",
  };
  const { mean, quantiles, messages } = await passed(unit, { tolerance: 0.05 });
  const simulated = (await passed(unit, { method: "simulation", walkers: 20_000 })).quantiles[0.5];
  expect(mean.error).toBe(Infinity);
  expect(messages).toEqual([expect.stringContaining("the steps die out")]);
  expect(Math.abs(quantiles[0.5].value - simulated.value)).toBeLessThanOrEqual(1);
});

it("sees two weights run off over a barrier, at a rate below the residual of an iteration", async () => {
  const leaky = {
    weights: { a: 0, b: 0 },
    data: { x: "normal(0, 1)", y: "normal(0, 1)" },
    update: { a: "x - a * exp(-a^2 / 2) + 0.02 * tanh(a)", b: "y - b" },
    rate: 0.11,
  };
  expect((await settled(leaky, { budget: 2 })).exists).toBeNull();
});

it("keeps the bound where the steps die out only behind the start, or ever further out", async () => {
  const data = { x: "normal(0, 1)" };
  const rising = { weights: { w: 0 }, data, update: { w: "x < w" }, rate: 0.1, target: "w > 1.05" };
  const truth = Array.from({ length: 11 }, (_, k) => 1 / normalBelow(k / 10)).reduce((a, b) => a + b);
  expectCovers((await passed(rising)).mean, truth, 0.01);
  const centre = { weights: { a: 0 }, data, loss: "min((x - a)^2, (x + 0.8)^2) / 2", rate: 0.05 };
  const { mean, codes } = await settled(centre);
  expect([mean.a.error < 1e-3, codes]).toEqual([true, []]);
});

it("leaves out the wells of k-means in which the centres are swapped, or one lies beyond all data", async () => {
  const centres = {
    weights: { a: -0.3, b: 0.3 },
    data: { x: "normal(0, 1)" },
    loss: "min((x - a)^2, (x - b)^2) / 2",
    rate: 0.05,
    target: "norm([a + 0.8, b - 0.8]) < 0.2",
  };
  const { mean, codes, effort } = await passed(centres);
  const simulated = (await passed(centres, { method: "simulation", walkers: 20_000 })).mean;
  expect(codes).toEqual([]);
  expectAgrees(mean, simulated);
  expect(effort.range[0][0]).toBeGreaterThan(-3);
  expect(effort.range[0][1]).toBeLessThan(0.8);
});
