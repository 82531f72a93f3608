import { describe, expect, it } from "vitest";
import { AVERAGE, COIN, DOUBLE_WELL, expectCovers, LMS, normalBelow, settled } from "./support.js";

/** w ← m w + x, where m is 2 with the probability p, and else 1/2. */
const kesten = (p) => ({
  weights: { w: 1 },
  data: { x: "normal(1, 1)", m: `choice([0.5, 2], [${1 - p}, ${p}])` },
  update: { w: "m * w + x - w" },
  rate: 1,
});

describe("exact equilibrium", () => {
  it("has a Gaussian's variance, light tails, and Hermite's modes", async () => {
    const { variance, tailIndex, relaxation, modes, codes } = await settled(AVERAGE);
    expectCovers(variance.w, 0.01 / 0.19, 1e-5);
    expectCovers(relaxation, -1 / Math.log(0.9), 1e-2);
    modes.forEach((mode, k) => expect(mode.relaxation).toBeCloseTo(-1 / ((k + 1) * Math.log(0.9)), 3));
    expect([modes.length, tailIndex.value, codes]).toEqual([3, Infinity, []]);
  });

  it("finds the slow mode of a step that overshoots", async () => {
    expectCovers((await settled({ ...AVERAGE, rate: 1.9 })).relaxation, -1 / Math.log(0.9), 0.1);
  });

  it("finds the well that no simulation reaches, with no range", async () => {
    const { expect: expected, relaxation } = await settled(
      { ...DOUBLE_WELL, rate: 0.02 },
      { expect: "w > 0" },
    );
    expectCovers(expected["w > 0"], 0.5, 1e-3);
    expect(relaxation.value).toBeGreaterThan(1e12);
  });

  it("joins wells that take 1e19 steps to mix, also on grids where iteration is cheaper", async () => {
    const quiet = { ...DOUBLE_WELL, data: { x: "normal(0, 0.35)" } };
    const { mean, expect: expected } = await settled(quiet, { expect: "w > 0", grid: 1600 });
    expectCovers(mean.w, 0, 1e-2);
    expectCovers(expected["w > 0"], 0.5, 1e-2);
  });

  it("has Kesten's tail index", async () => {
    // With the factor 1/2 or 2, 2^α = 3 solves (3/4) 2^−α + (1/4) 2^α = 1.
    const model = {
      ...AVERAGE,
      data: { x: "normal(0, 1)", m: "choice([0.5, 2], [0.75, 0.25])" },
      update: { w: "x + (m - 1) * w" },
      rate: 1,
    };
    const {
      tailIndex,
      variance,
      expect: expected,
      codes,
    } = await settled(model, { expect: ["w^4", "abs(w) < 1"], tolerance: 1e-2 });
    expectCovers(tailIndex, Math.log2(3), 1e-3);
    expect([variance.w.value, expected["w^4"].value, codes]).toEqual([Infinity, Infinity, ["heavy-tails"]]);
    expect(expected["abs(w) < 1"].error).toBeLessThan(1e-2);
  });

  it.each([0.19, 0.3])("has the moments that a tail only just leaves it, at p = %d", async (p) => {
    const { mean, variance, relaxation } = await settled(kesten(p));
    // The indices are 2.09 and 1.22.
    const [first, second] = [0.5 + 1.5 * p, 0.25 + 3.75 * p];
    const truth = 1 / (1 - first);
    expectCovers(mean.w, truth, 0.05 * truth);
    // The least of ⟨m^s⟩ over s.
    expectCovers(relaxation, -1 / Math.log(2 * Math.sqrt(p * (1 - p))), 0.5);
    if (second < 1) expectCovers(variance.w, (2 + 2 * first * truth) / (1 - second) - truth ** 2, 1);
    else expect(variance.w.value).toBe(Infinity);
  });

  it("follows a tail that one rare exemplar makes, and that only just leaves a variance", async () => {
    const [p, size, rate] = [1.42e-6, 49.2, 0.094];
    const data = { x: `choice([1, ${size}], [1 - ${p}, ${p}])`, e: "normal(0, 1)" };
    const { variance, codes } = await settled({ weights: { w: 0.7 }, data, loss: "(e - w * x)^2 / 2", rate });
    const [second, fourth] = [2, 4].map((k) => 1 - p + p * size ** k);
    const truth = (rate * second) / (2 * second - rate * fourth);
    expectCovers(variance.w, truth, 0.01 * truth);
    expect(codes).toEqual([]);
  });

  it("does not claim to know a mean that rests on weights beyond 1e100", async () => {
    expect((await settled(kesten(0.33))).mean.w.error).toBe(Infinity);
  });

  it("inherits the tail of Student noise", async () => {
    const { tailIndex, variance } = await settled(
      { ...AVERAGE, data: { x: "student(4)" }, rate: 0.3 },
      { tolerance: 1e-2 },
    );
    expectCovers(tailIndex, 4, 1e-3);
    expectCovers(variance.w, (2 * 0.09) / 0.51, 1e-2);
  });

  it.each([
    ["LMS at too high a rate", { ...LMS, rate: 3 }],
    ["a random walk", { ...AVERAGE, update: { w: "x" } }],
    ["a quartic that blows up", { ...DOUBLE_WELL, rate: 0.6 }],
  ])("does not exist for %s", async (_, model) => {
    expect(await settled(model, { tolerance: 0.05 })).toMatchObject({ exists: false, codes: ["diverges"] });
  });

  it("is not denied to LMS just under the rate 2.421, at which ⟨ln |1 − μ s²|⟩ is 0", async () => {
    const { exists, tailIndex, quantiles, codes } = await settled(
      { ...LMS, rate: 2.36 },
      { tolerance: 0.1, grid: [100] },
    );
    expect(exists).toBe(true);
    // Kesten's equation, by adaptive quadrature.
    expectCovers(tailIndex, 0.02053, 0.006);
    // Under such a tail a tenth lies beyond about 5^(1/α) = 1e34, which is past the grid. So there must be no bound.
    expect([quantiles.v[0.1].error, quantiles.v[0.9].error]).toEqual([Infinity, Infinity]);
    expect(codes).toEqual(expect.arrayContaining(["heavy-tails", "range-too-small"]));
  });

  it.each(["exact", "sde"])("shares a martingale out between its two ends, by %s", async (method) => {
    const model = {
      weights: { w: 0.3 },
      data: { x: "normal(0, 1)" },
      update: { w: "w * (1 - w) * x" },
      rate: 0.1,
    };
    const { mean, variance, codes } = await settled(model, { method, tolerance: 0.01 });
    expectCovers(mean.w, 0.3, 0.01);
    expectCovers(variance.w, 0.3 * 0.7, 0.01);
    expect(codes).toContain("several-equilibria");
  });

  it("is no point while a few learners end elsewhere", async () => {
    const model = {
      weights: { w: "uniform(-0.04, 0.96)" },
      data: { x: "uniform(0, 1)" },
      loss: "x * (w^2 - 1)^2 / 4",
      rate: 0.2,
    };
    const { isPoint, mean } = await settled(model, { tolerance: 0.1 });
    expect(isPoint).toBe(false);
    expectCovers(mean.w, 0.96 - 0.04, 0.05);
  });

  it("ends on the edge of a dead zone, with no relaxation time", async () => {
    const model = {
      weights: { w: 0 },
      data: { x: "uniform(-0.2, 0.2)" },
      loss: "relu(abs(w - 2 - x) - 0.5)^2",
      rate: 0.1,
    };
    const { mean, relaxation } = await settled(model, { tolerance: 0.01 });
    expectCovers(mean.w, 1.7, 1e-3);
    expect(relaxation).toBeNull();
  });

  it("ends on the edge of a dead zone that it reaches in whole steps", async () => {
    const model = {
      weights: { w: -1 },
      data: { x: "uniform(-0.2, 0.2)" },
      loss: "relu(abs(w - x) - 0.5)",
      rate: 0.1,
    };
    expect((await settled(model)).mean.w.value).toBeCloseTo(-0.3, 9);
  });

  it("of a diffusion stays on its side of a point without noise", async () => {
    const model = {
      weights: { w: 1 },
      data: { x: "normal(0.1, 1)" },
      update: { w: "w * (x - w^2)" },
      rate: 0.1,
    };
    const { mean } = await settled(model, { method: "sde", tolerance: 0.01 });
    // The density is exp(−10 w²) on w > 0.
    expectCovers(mean.w, 1 / Math.sqrt(10 * Math.PI), 0.01);
  });

  it.each([0.053, 0.06])("of a diffusion is no point just past the gain 0.05, at %d", async (gain) => {
    const model = {
      weights: { w: 1 },
      data: { x: "normal(0, 1)" },
      update: { w: `${gain} * w - w^3 + w * x` },
      rate: 0.1,
    };
    const {
      isPoint,
      expect: found,
      codes,
    } = await settled(model, { method: "sde", expect: "w^2", tolerance: 0.01 });
    expect([isPoint, codes]).toEqual([false, []]);
    // The density is w^(20 gain − 2) exp(−10 w²).
    expectCovers(found["w^2"], gain - 0.05, 0.01 * (gain - 0.05));
  });

  it("has the arcsine law under the logistic map, which blows up outside [0, 1]", async () => {
    const model = { weights: { w: "uniform(0.1, 0.2)" }, update: { w: "4 * w * (1 - w) - w" }, rate: 1 };
    const { exists, mean, variance } = await settled(model, { tolerance: 0.05 });
    expect(exists).toBe(true);
    expectCovers(mean.w, 1 / 2, 0.02);
    expectCovers(variance.w, 1 / 8, 0.007);
  });

  it("is a point where no exemplar moves the weight", async () => {
    const { isPoint, quantiles } = await settled({ ...LMS, loss: "((v - 0.3) * s)^2 / 2", rate: 0.1 });
    expect(isPoint).toBe(true);
    expectCovers(quantiles.v[0.1], 0.3, 1e-6);
  });

  it("is a point even where the mean runs away from it", async () => {
    const model = { weights: { w: 1 }, data: { x: "choice([1, -2])" }, loss: "x * w^2 / 2", rate: 0.9 };
    const { isPoint, variance, quantiles, codes } = await settled(model);
    expect([isPoint, codes]).toEqual([true, []]);
    expectCovers(variance.w, 0, 1e-12);
    expectCovers(quantiles.w[0.5], 0, 1e-6);
  });

  it("is uniform for a coin at rate 1/2, and has no density at rate 2/3", async () => {
    const [even, cantor] = await Promise.all(
      [1 / 2, 2 / 3].map((rate) => settled({ ...COIN, rate }, { expect: "w <= -0.2", tolerance: 1e-2 })),
    );
    expectCovers(even.expect["w <= -0.2"], 0.4, 1e-2);
    expectCovers(cantor.expect["w <= -0.2"], 0.5, 1e-2);
    expect([even.codes, cantor.codes]).toEqual([[], ["singular-density"]]);
  });

  // The inputs' correlation matrix has the eigenvalues 1.6 and 0.4.
  it("relaxes as the mean does for two correlated taps, on grids that leave nodes out", async () => {
    const { relaxation } = await settled({
      weights: { a: 1, b: -1 },
      data: { x: "normal(0, 1)", y: "normal(0, 1)", e: "normal(0, 0.3)" },
      loss: "(e - a * x - b * (0.6 * x + 0.8 * y))^2 / 2",
      rate: 0.1,
    });
    expectCovers(relaxation, -1 / Math.log(1 - 0.1 * 0.4), 0.5);
  });

  it("places the edge of a condition that runs along an axis of a plane", async () => {
    const edges = [0.013, 0.052, 0.097, 0.141, 0.188];
    const plane = {
      weights: { a: 0, b: 0 },
      data: { x: "normal(0, 1)", y: "normal(0, 1)" },
      update: { a: "x - a", b: "y - b" },
      rate: 0.05,
    };
    const found = await settled(plane, {
      expect: edges.map((edge) => `a > ${edge} and b > 0.03`),
      tolerance: 1e-4,
    });
    const above = (edge) => normalBelow(-edge / Math.sqrt(0.05 / 1.95));
    for (const edge of edges) {
      const [chance, truth] = [found.expect[`a > ${edge} and b > 0.03`], above(edge) * above(0.03)];
      expectCovers(chance, truth, 1e-3);
      expect(chance.value).toBeCloseTo(truth, 4);
    }
    const density = (x) => Math.exp(-19.5 * x * x) * Math.sqrt(19.5 / Math.PI);
    const [strip, disc] = ["abs(a - 0.1) < 1e-4", "norm([a, b - 0.1]) < 0.002"];
    const small = await settled(plane, { expect: [strip, disc] });
    expectCovers(small.expect[strip], 2e-4 * density(0.1), 4e-4);
    expectCovers(small.expect[disc], 4e-6 * Math.PI * density(0) * density(0.1), 1e-4);
  });

  it("holds under momentum, whose current circulates", async () => {
    const [rate, beta] = [0.2, 0.5];
    const { variance, exists, current } = await settled({ ...AVERAGE, rate, momentum: beta });
    expect(exists).toBe(true);
    expectCovers(variance.w, (rate * (1 + beta)) / ((1 - beta) * (2 * (1 + beta) - rate)), 1e-3);
    const size = (field) => Math.hypot(...field.flatMap((component) => [...component]));
    expect(size(current.components) / size(current.drift)).toBeGreaterThan(0.1);
  });
});
