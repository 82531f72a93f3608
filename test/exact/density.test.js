import { describe, expect, it } from "vitest";
import { defineModel } from "../../src/index.ts";
import { isNormalMixture } from "../../src/methods/grid/exact/normal-step.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { DOUBLE_WELL, evolved, expectCovers, normalBelow, passed, settled } from "./support.js";

/** Rows from the density need even cells, and interpolation's grow outwards. */
function hasEvenCells({ x }) {
  const widths = Array.from(x.subarray(3, -2), (at, k) => at - x[k + 2]);
  return Math.max(...widths) < 1.001 * Math.min(...widths);
}

/** The mean time for u ← 0.9 u + 0.1 z to get from −1 into (low, high), by iteration on Simpson's rule. */
function slabTime(low, high) {
  const nodes = [
    [-2.4, low],
    [high, 1.6],
  ].flatMap(([from, to]) =>
    Array.from({ length: 161 }, (_, k) => ({
      u: from + (k * (to - from)) / 160,
      weight: ((k % 160 === 0 ? 1 : k % 2 ? 4 : 2) * (to - from)) / 480,
    })),
  );
  const rowOf = (from) =>
    nodes.map(
      ({ u, weight }) => (weight * Math.exp(-50 * (u - 0.9 * from) ** 2)) / Math.sqrt(0.02 * Math.PI),
    );
  const rows = nodes.map(({ u }) => [...rowOf(u), 1]);
  // Gauss–Jordan on (I − K) τ = 1.
  rows.forEach((row, i) => nodes.forEach((_, j) => (row[j] = Number(i === j) - row[j])));
  rows.forEach((pivot, i) => {
    for (const row of rows.filter((other) => other !== pivot)) {
      const factor = row[i] / pivot[i];
      for (let j = i; j < row.length; j++) row[j] -= factor * pivot[j];
    }
  });
  return rowOf(-1).reduce((sum, rate, j) => sum + (rate * rows[j].at(-1)) / rows[j][j], 1);
}

const PAIR = { weights: { a: 0, b: 0 }, data: { x: "normal([0, 0], 1)" }, rate: 0.1 };

describe("a step with a density", () => {
  it.each([
    [true, { update: { a: "x[0] * (1 + a^2)", b: "x[0] + x[1]" }, batch: 3 }],
    [
      true,
      { data: { x: "normal([0, 0], 1)", c: "choice([1, 2])" }, update: { a: "c * x[0]", b: "x[1] - c" } },
    ],
    [false, { update: { a: "x[0] * x[1]", b: "x[1]" } }],
    [false, { update: { a: "x[0] + x[1]", b: "a - b" } }],
    [false, { data: { x: "normal([0, 0], 1)", u: "uniform(0, 1)" }, update: { a: "u * x[0]", b: "x[1]" } }],
  ])("is read off the formulas: %s for %j", (has, rule) => {
    expect(isNormalMixture(lower(defineModel({ ...PAIR, ...rule }), {}))).toBe(has);
  });

  // The reference is from a separate program, on finer cells.
  it("gives a rare escape along a curved valley", async () => {
    const valley = {
      ...PAIR,
      weights: { a: -1, b: 0 },
      loss: "(a^2 - 1)^2 / 4 + (b - (1 - a^2) / 2)^2 / 2 + dot(x, [a, b])",
      rate: 0.03,
      target: "(a - 1)^2 + b^2 < 0.2^2",
    };
    const { mean, quantiles, codes } = await passed(valley, { tolerance: 1e-3 });
    expect(codes).toEqual([]);
    expectCovers(mean, 2.5966446e9, 2.6e6);
    expectCovers(quantiles[0.5], 2.5966446e9 * Math.LN2, 2.6e6);
  });

  it("gives eight digits of an escape of one weight", async () => {
    const { mean, survivors } = await passed({ ...DOUBLE_WELL, rate: 0.016 }, { tolerance: 1e-7 });
    expect(Math.abs(mean.value / 1.04364363e16 - 1)).toBeLessThan(1e-8);
    expect(hasEvenCells(survivors.marginals.w)).toBe(true);
  });

  it.each([
    ["wide and oblique", 0.1, 0.6],
    ["far thinner than a cell", 0.002, 1],
  ])("integrates the cells that a target cuts: %s", async (_, half, cosine) => {
    const sine = Math.sqrt(1 - cosine ** 2);
    const { mean, survivors } = await passed({
      ...PAIR,
      weights: { a: -cosine, b: -sine },
      update: { a: "x[0] - a", b: "x[1] - b" },
      target: `abs(${cosine} * a + ${sine} * b - 0.2) < ${half}`,
    });
    const truth = slabTime(0.2 - half, 0.2 + half);
    expectCovers(mean, truth, 0.01 * truth);
    expect(Math.abs(mean.value / truth - 1)).toBeLessThan(2e-3);
    expect(hasEvenCells(survivors.marginals.a)).toBe(true);
  });

  it("finds a disc far smaller than a cell", async () => {
    // Each step is a fresh draw, so the time is geometric.
    const fresh = { ...PAIR, weights: { a: 1, b: 0 }, update: { a: "x[0] - a", b: "x[1] - b" }, rate: 1 };
    const { mean } = await passed(
      { ...fresh, target: "(a - 0.3)^2 + (b - 0.4)^2 < 0.01^2" },
      { tolerance: 0.05 },
    );
    const truth = 2e4 * Math.exp(0.125);
    expectCovers(mean, truth, 0.05 * truth);
  });

  it("follows correlated noise in other units, into a far tail", async () => {
    const model = {
      ...PAIR,
      weights: { a: 1000.5, b: 0 },
      update: { a: "1000 - a + x[0]", b: "0.01 * (0.8 * x[0] + 0.6 * x[1]) - b" },
    };
    const tail = "a > 1001.3";
    const { snapshots } = await evolved(model, { at: [1, 10], expect: [tail, "(a - 1000) * b"] });
    for (const { step, mean, variance, quantiles, expect: means, marginals } of snapshots) {
      const [offset, spread] = [0.5 * 0.9 ** step, (0.01 * (1 - 0.81 ** step)) / 0.19];
      expectCovers(mean.a, 1000 + offset, 1e-3);
      expectCovers(variance.b, 1e-4 * spread, 1e-6 * spread);
      expectCovers(quantiles.a[0.9], 1000 + offset + 1.2815515655 * Math.sqrt(spread), 0.01);
      expectCovers(means["(a - 1000) * b"], 0.008 * spread, 2e-4 * spread);
      expectCovers(means[tail], normalBelow((offset - 1.3) / Math.sqrt(spread)), 1e-4);
      expect(hasEvenCells(marginals.a)).toBe(true);
    }
  });

  it("settles under a mixture whose noise depends on the state", async () => {
    const { mean, variance, relaxation, marginals } = await settled({
      ...PAIR,
      data: { x: "normal([0, 0], 1)", c: "choice([-1, 0, 4])" },
      update: { a: "c + x[0] - a", b: "x[1] * sqrt(1 + a^2 / 20) - b" },
      rate: 0.3,
    });
    const share = 0.3 / 1.7;
    const spread = share * (1 + 14 / 3);
    expectCovers(mean.a, 1, 0.01);
    expectCovers(variance.a, spread, 0.01 * spread);
    expectCovers(variance.b, share * (1 + (1 + spread) / 20), 0.01 * share);
    expectCovers(relaxation, -1 / Math.log(0.7), 0.03);
    expect(hasEvenCells(marginals.a)).toBe(true);
  });

  it("keeps the empty ground between two wells, which decides their shares", async () => {
    const tilted = "(a^2 - 1)^2 / 4 - 0.02 * a";
    const options = { expect: "a > 0" };
    const line = { weights: { a: -1 }, data: { x: "normal(0, 1)" }, loss: `${tilted} + x * a`, rate: 0.04 };
    const plane = {
      ...PAIR,
      weights: { a: -1, b: 0 },
      loss: `${tilted} + 2 * b^2 + dot(x, [a, b])`,
      rate: 0.04,
    };
    const [one, two] = [await settled(line, options), await settled(plane, options)];
    expectCovers(two.expect["a > 0"], one.expect["a > 0"].value, 0.01);
    expect(Math.abs(two.relaxation.value / one.relaxation.value - 1)).toBeLessThan(0.01);
    expect(hasEvenCells(two.marginals.a)).toBe(true);
  });

  it("is left to interpolation where the mean step jumps", async () => {
    const model = { ...PAIR, update: { a: "x[0] - sign(a - 0.03)", b: "x[1] - b" }, rate: 0.3 };
    const { mean, marginals } = await settled(model, { tolerance: 0.2, budget: 1 });
    expectCovers(mean.a, 0.03, 0.2);
    expect(hasEvenCells(marginals.a)).toBe(false);
  });
});
