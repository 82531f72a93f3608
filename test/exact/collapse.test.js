import { describe, expect, it } from "vitest";
import { gridAxis, spaceOf } from "../../src/chain/space.ts";
import { defineModel } from "../../src/index.ts";
import { createKernels } from "../../src/kernel/kernels.ts";
import { Field } from "../../src/methods/grid/diffusion/coefficients.ts";
import { stalled } from "../../src/methods/grid/equilibrium/far-ground.ts";
import { deposit } from "../../src/methods/grid/initial-atoms.ts";
import { GridReader } from "../../src/methods/grid/readout.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { evenly } from "../../src/numerics/arrays.ts";
import { AVERAGE, evolved, expectCovers, passed } from "./support.js";

/** Under `sde`, ln |w − at| is a Brownian motion with the drift −(μ + μ²) and the variance 2 μ² a step. */
const shrinking = (at, size, rate) => ({
  weights: { w: at + size },
  data: { x: "normal(0, 1)" },
  loss: `((w - ${at}) * x)^2 / 2`,
  rate,
});
const kaczmarz = {
  weights: { w: [1, 0] },
  data: { t: "uniform(0, 2 * pi)" },
  loss: "dot(w, [cos(t), sin(t)])^2 / 2",
  rate: 1,
};
const quick = { tolerance: 0.01, budget: 0.3 };

describe("mass that closes in on a point without noise", () => {
  it.each([
    ["sde", 0, 1, 1e-12, 0.3 + 0.09],
    ["sde", 3, -500, 1e-7, 0.3 + 0.09],
    ["fokker-planck", 0, 1e-20, 1e-30, 0.3 + 0.135],
  ])("%s reaches a target about %d from %d away, at %d", async (method, at, size, radius, speed) => {
    const model = { ...shrinking(at, size, 0.3), target: `abs(w - ${at}) < ${radius}` };
    const { mean, codes } = await passed(model, { ...quick, method });
    expectCovers(mean, Math.log(Math.abs(size) / radius) / speed, 1);
    expect(codes).toEqual([]);
  });

  it("has its logarithm, and its share within a tiny distance", async () => {
    const near = `abs(w) < ${Math.exp(-0.39 * 40)}`;
    const options = { ...quick, tolerance: 0.05, method: "sde", at: [40], expect: ["log(abs(w))", near] };
    const [{ expect: found }] = (await evolved(shrinking(0, 1, 0.3), options)).snapshots;
    expectCovers(found["log(abs(w))"], -0.39 * 40, 0.3);
    expectCovers(found[near], 0.5, 0.05);
  });

  it("leaves a logarithm no bound in two variables, and a polynomial its own", async () => {
    const options = { ...quick, grid: [40, 40], at: [20], expect: ["log(norm(w))", "dot(w, w)"] };
    const [{ expect: found }] = (await evolved(kaczmarz, options)).snapshots;
    expect(found["log(norm(w))"].error).toBe(Infinity);
    expect(found["dot(w, w)"].value * 2 ** 20).toBeCloseTo(1, 3);
  });

  it("leaves a passage no bound in two variables, and says why", async () => {
    const model = {
      weights: { w: [1, 1] },
      data: { x: "normal(0, 1)" },
      update: { w: "w * (x - 1)" },
      rate: 0.3,
      target: "norm(w) < 1e-12",
    };
    const { mean, messages } = await passed(model, { ...quick, method: "sde", grid: [24, 24] });
    expect(mean?.error ?? Infinity).toBe(Infinity);
    expect(messages[0]).toMatch(/steps shrink to next to nothing/);
  });
});

it.each(["normal(0, 1)", "uniform(-1, 1)"])(
  "a drift far below the rounding of %s noise keeps its digits",
  (x) => {
    const step = lower(
      defineModel({ weights: { w: 2 }, data: { x }, update: { w: "x - 0.06 / w" }, rate: 0.1 }),
      {},
    );
    const field = new Field({ step, spread: "covariance", refinement: 2, n: 0 }, createKernels());
    expect(field.at([Float64Array.of(1e20)]).drift[0][0] * 1e20).toBeCloseTo(-0.006, 12);
  },
);

it("amplified rounding enters the error of a single chaotic orbit", async () => {
  // The logistic map takes sin² θ to sin² 2θ, so sin²(π / 7) has the period 3.
  const start = Math.sin(Math.PI / 7) ** 2;
  const model = { weights: { w: start }, update: { w: "4 * w * (1 - w) - w" }, rate: 1 };
  const { snapshots, codes } = await evolved(model, { at: [9, 30, 90] });
  [1e-10, 1e-4, 2].forEach((most, k) => expectCovers(snapshots[k].mean.w, start, most));
  expect(codes).toContain("rounding");
});

it.each([
  [
    "a narrow well",
    "x * (u < exp(-12 * (abs(w - 3) < 0.001))) - w * (abs(w - 3) > 0.001)",
    /held in a well at w = 3/,
  ],
  ["a drift without end", "max(w, x) - w", /keeps moving them on/],
])("a place that only rare data leaves is told as %s", (what, w, message) => {
  const data = { x: "normal(0, 1)", u: "uniform(0, 1)" };
  const step = lower(defineModel({ weights: { w: 0 }, data, update: { w }, rate: 1 }), {});
  const problem = { step, scheme: { clock: "steps" }, host: { kernels: createKernels() } };
  const place = what === "a narrow well" ? 3 : 12;
  const space = spaceOf([gridAxis(evenly(place - 1e-3, place + 1e-3, 21))]);
  expect(stalled(problem, space, [[place]]).warning.message).toMatch(message);
});

it("a quantile that has sunk below the cells has an error that reaches it", async () => {
  // After n steps w = 2.8^k 0.1^(n − k), where k is binomial.
  const model = { weights: { w: 1 }, data: { x: "choice([1, -2])" }, loss: "x * w^2 / 2", rate: 0.9 };
  const { snapshots } = await evolved(model, { at: [39, 42, 45], budget: 3 });
  for (const { step: n, quantiles } of snapshots) {
    let [k, chance, below] = [0, 2 ** -n, 2 ** -n];
    for (; below < 0.9; k++) below += chance *= (n - k) / (k + 1);
    expectCovers(quantiles.w["0.9"], 2.8 ** k * 0.1 ** (n - k), 0.01);
  }
});

it("a quantile past a peak that is narrower than a cell lies within the crossings of the rippling sum", () => {
  const space = spaceOf([gridAxis(evenly(-20, 20, 41))]);
  const cloud = { columns: [Float64Array.of(-8, 0.2, 8)], weights: Float64Array.of(0.06, 0.83, 0.11) };
  const reader = new GridReader(lower(defineModel(AVERAGE), {}), space, createKernels());
  const distribution = reader.read(deposit(cloud, space).mass, 0);
  // The true 90 % point is 8, and the overshoot beside the peak passes 0.9 first.
  expect(distribution.quantile(0, 0.9)).toBeLessThan(3);
  expect(Math.max(...distribution.quantileBounds(0, 0.9))).toBeGreaterThan(7);
});
