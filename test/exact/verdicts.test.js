import { describe, expect, it } from "vitest";
import { expectCovers, settled } from "./support.js";

const NORMAL = { x: "normal(0, 1)" };

describe("the reachable region", () => {
  // ln |w − edge| moves by rate · (0.3 − |w − edge| + x), whose mean is 0 in equilibrium.
  it.each([
    [0, 1],
    [700, -1],
  ])("ends at an edge at %d that a weight approaches from the side %d", async (edge, side) => {
    const model = {
      weights: { w: edge + side },
      data: NORMAL,
      update: { w: `(w - ${edge}) * (exp(rate * (0.3 - ${side} * (w - ${edge}) + x)) - 1) / rate` },
      rate: 0.3,
    };
    const { exists, isPoint, mean, effort, codes } = await settled(model, { tolerance: 0.01 });
    expect([exists, isPoint, codes]).toEqual([true, false, []]);
    expectCovers(mean.w, edge + 0.3 * side, 0.003);
    expect(Math.min(...effort.range[0].map((end) => side * (end - edge)))).toBeGreaterThan(0);
  });

  it("says so if only an exceptional draw would cross the edge", async () => {
    const model = { weights: { w: 1 }, data: NORMAL, update: { w: "w * (1 - w^2 + 5 * x)" }, rate: 0.01 };
    expect((await settled(model, { tolerance: 0.05 })).codes).toEqual(["one-sided"]);
  });
});

describe("a point", () => {
  it("holds all the mass however weakly it attracts", async () => {
    // ⟨ln |M|⟩ = ln(0.48 · 2.04) / 2 = −0.01
    const model = {
      weights: { w: 6 },
      data: { x: "choice([1, -2])" },
      loss: "x * (w - 5)^2 / 2",
      rate: 0.52,
    };
    const { isPoint, mean, diverged, codes } = await settled(model);
    expect([isPoint, diverged, codes]).toEqual([true, 0, []]);
    expectCovers(mean.w, 5, 1e-12);
  });

  it("is not very little noise", async () => {
    const data = { ...NORMAL, e: "normal(0, 1e-6)" };
    const model = { weights: { w: 0 }, data, loss: "(x + e - w * x)^2 / 2", rate: 0.2 };
    const { isPoint, variance } = await settled(model, { tolerance: 0.05 });
    expect(isPoint).toBe(false);
    expectCovers(variance.w, (0.2 * 1e-12) / (2 - 3 * 0.2), 1e-14);
  });

  it("is not where the steps of separable data drop below rounding", async () => {
    const model = {
      weights: { w: 0 },
      data: { x: "choice([0.5, 1, 2])" },
      loss: "softplus(-w * x)",
      rate: 0.5,
    };
    expect(await settled(model)).toMatchObject({ exists: false, codes: ["diverges"] });
  });
});

describe("far ground", () => {
  const wells = (noise) => ({
    weights: { w: -1 },
    data: { x: noise },
    loss: "(w^2 - 1)^2 / 4 - 0.1 * w + x * w",
    rate: 0.02,
  });

  it("leaves no bound where a deeper well is beyond the grid", async () => {
    const { mean, codes } = await settled(wells("normal(0, 0.05)"), { tolerance: 0.1 });
    expect([mean.w.error, codes]).toEqual([Infinity, ["range-too-small"]]);
  });

  it("does not count where bounded noise cannot get there", async () => {
    const { mean, codes } = await settled(wells("uniform(-0.1, 0.1)"), { tolerance: 0.1 });
    // The root of w³ − w = 0.1.
    expect(mean.w.value).toBeCloseTo(-0.9456, 3);
    expect([mean.w.error < 1e-3, codes]).toEqual([true, []]);
  });
});

describe("moments", () => {
  it("of a batch are given, though its tail index is not known", async () => {
    const data = { ...NORMAL, y: "normal(0, 1)" };
    const model = { weights: { w: 0 }, data, loss: "(x * w - y)^2 / 2", batch: 16, rate: 0.8 };
    expectCovers((await settled(model, { tolerance: 0.1 })).variance.w, 1 / 22, 1e-3);
  });

  it("of two weights are infinite only for the one with the heavy tail", async () => {
    const model = {
      weights: { a: 0, b: 0 },
      data: { x: "uniform(-1, 1)", y: "uniform(-1, 1)", m: "choice([0.2, 3], [0.85, 0.15])" },
      update: { a: "(m - 1) * a + x", b: "y - b / 2" },
      rate: 1,
    };
    const { exists, variance, codes } = await settled(model, { tolerance: 0.1, grid: [40, 16] });
    expect([exists, variance.a.value]).toEqual([true, Infinity]);
    expectCovers(variance.b, 1 / 3 / 0.75, 0.1);
    expect(codes).toContain("heavy-tails");
  });
});

describe("an equilibrium that nothing holds", () => {
  const rippled = (tilt) => ({
    weights: { w: 5 },
    data: NORMAL,
    update: { w: `2 * cos(3 * w) - ${tilt} * tanh(w - 5) + 1.5 * x` },
    rate: 0.2,
  });

  it.each(["exact", "sde"])("is not claimed by %s among endless wells", async (method) => {
    const { exists, mean, tailIndex, codes } = await settled(rippled(0), { method });
    expect([exists, mean.w, tailIndex, codes]).toEqual([null, null, null, ["range-too-small"]]);
  });

  it("is found where the wells lie on a slope", async () => {
    // The diffusion's density is exp(−2 U / (rate · 1.5²)).
    const places = Array.from({ length: 4001 }, (_, k) => k / 100 - 15);
    const density = places.map((w) =>
      Math.exp(((2 / 3) * Math.sin(3 * w) - Math.log(Math.cosh(w - 5))) / 0.225),
    );
    const truth = density.reduce((sum, p, k) => sum + p * places[k], 0) / density.reduce((a, b) => a + b);
    const { exists, mean } = await settled(rippled(1), { method: "sde", tolerance: 0.02 });
    expect(exists).toBe(true);
    expectCovers(mean.w, truth, 0.05);
  });

  it.each([
    ["a running minimum", "min(x - w, 0)", 1],
    ["steps of one size", "-(x < w)", 0.37],
  ])("is not the end of the quadrature's reach, under %s", async (_, w, rate) => {
    const model = { weights: { w: 100 }, data: { x: "normal(100, 3)" }, update: { w }, rate };
    const { exists, mean, codes } = await settled(model, { tolerance: 0.05 });
    expect([exists, mean.w, codes]).toEqual([null, null, ["range-too-small"]]);
  });
});

describe("Student noise that is added", () => {
  it("gives the weight its tail, however heavy", async () => {
    const model = {
      weights: { w: 2 },
      data: { x: "student(1.5)" },
      update: { w: "2 - w + 3 * x" },
      rate: 0.5,
    };
    const { variance, tailIndex, codes } = await settled(model, { tolerance: 0.05 });
    expect([variance.w.value, tailIndex.value]).toEqual([Infinity, 1.5]);
    expect(codes).toContain("heavy-tails");
  });
});

describe("an underdamped rule", () => {
  it("relaxes as slowly as its oscillation dies", async () => {
    // Both eigenvalues of the mean step have the size √momentum.
    const data = { x: "choice([-1, 0, 1])" };
    const model = { weights: { w: 0 }, data, loss: "(w - x)^2", rate: 0.05, momentum: 0.94 };
    expectCovers((await settled(model, { tolerance: 0.1 })).relaxation, -2 / Math.log(0.94), 0.5);
  });
});
