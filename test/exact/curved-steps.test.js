import { describe, expect, it } from "vitest";
import { evolved, expectAgrees, expectCovers, passed, settled } from "./support.js";

const NORMAL = "normal(0, 1)";

describe("normalised LMS of two taps", () => {
  /** The mean of x² / (ε + x² + y²), where x² + y² is exponential with the mean 2. */
  function meanShare(epsilon) {
    const h = 1e-4;
    let sum = 0;
    for (let s = h / 2; s < 60; s += h) sum += (h * s * Math.exp(-s / 2)) / (4 * (epsilon + s));
    return sum;
  }

  it.each([0.5, 0.02])("has its mean after 20 steps, with %d in the divisor", async (epsilon) => {
    const model = {
      weights: { a: 1, b: -1 },
      data: { x: NORMAL, y: NORMAL, e: "normal(0, 0.3)" },
      let: { r: `(e - a * x - b * y) / (${epsilon} + x^2 + y^2)` },
      update: { a: "r * x", b: "r * y" },
      rate: 0.2,
    };
    const { snapshots, codes } = await evolved(model, { at: 20 });
    expectCovers(snapshots[0].mean.a, (1 - 0.2 * meanShare(epsilon)) ** 20, 1e-3);
    expect(codes).toEqual([]);
  });
});

describe("a tanh unit that learns from another", () => {
  const student = {
    weights: { a: 0.2, b: 0.5 },
    data: { x: NORMAL, e: "normal(0, 0.2)" },
    loss: "(tanh(x - 0.3) + e - tanh(a * x + b))^2 / 2",
    rate: 0.2,
    target: "norm([a - 1, b + 0.3]) < 0.2",
  };

  it("arrives, though far weights can fit a node of a coarse quadrature", async () => {
    const { mean, codes, effort } = await passed(student);
    expectAgrees(mean, (await passed(student, { method: "simulation", walkers: 20_000 })).mean);
    expect(codes).toEqual([]);
    expect(Math.max(...effort.range.flat().map(Math.abs))).toBeLessThan(3);
  });

  it("settles, though a coarse grid leaks a little towards the plateaus", async () => {
    const { exists, mean, variance, codes } = await settled(student);
    const { snapshots } = await evolved(student, { method: "simulation", at: 600, walkers: 20_000 });
    expect([exists, codes]).toEqual([true, []]);
    expectAgrees(mean.a, snapshots[0].mean.a);
    expectAgrees(variance.b, snapshots[0].variance.b);
  });
});

it("logistic regression, whose steps are bounded, is suspected of no power tail", async () => {
  const logistic = {
    weights: { a: 0, b: 0 },
    data: { x: NORMAL, u: "uniform(0, 1)" },
    let: { s: "a * x + b" },
    loss: "softplus(s) - (u < sigmoid(x - 0.7)) * s",
    rate: 0.1,
  };
  expect((await settled(logistic)).codes).toEqual([]);
});

it("a narrow unit is not at rest where it lies between the nodes of a coarse quadrature", async () => {
  const unit = {
    weights: { m: 1 },
    data: { x: "uniform(-3, 3)", e: "normal(0, 0.1)" },
    loss: "(exp(-(x - 1)^2 / 0.045) + e - exp(-(x - m)^2 / 0.045))^2 / 2 + 0.002 * m^2",
    rate: 0.01,
  };
  const { mean, isPoint } = await settled(unit);
  const { snapshots } = await evolved(unit, { method: "simulation", at: 2000, walkers: 20_000 });
  expect(isPoint).toBe(false);
  // A misplaced well withholds the bound, so the value alone must agree.
  expectAgrees({ value: mean.m.value, error: 0 }, snapshots[0].mean.m);
});

it("a flat switch does not turn the quadrature of a step that curves across it", async () => {
  const logistic = {
    weights: { a: 6, b: -6 },
    data: { x: NORMAL, y: NORMAL },
    loss: "softplus(-sign(x + y) * (a * x + b * y))",
    rate: 0.3,
  };
  const { snapshots, codes } = await evolved(logistic, { at: 5 });
  const simulated = await evolved(logistic, { method: "simulation", at: 5, walkers: 200_000 });
  expect(codes).toEqual([]);
  expectAgrees(snapshots[0].variance.a, simulated.snapshots[0].variance.a);
});
