import { expect, test } from "vitest";
import { ask, average, expectCovers, lms, walk } from "./support.js";

test("the equilibrium of LMS is eq. 19, point by point", async () => {
  const [r, rate] = [4, 0.005];
  const model = {
    weights: { v: 0.1 },
    data: { s: "choice([-2, 2])", noise: "normal(0, 1)" },
    loss: "(noise - v * s)^2 / 2",
    rate,
  };
  const { marginals, tailIndex } = await ask("equilibrium", model);
  // S = ⟨s⁴⟩ = r², so p = 1 / (μ r) + 1 = 51, and Γ(p − ½) / Γ(p) = √π ∏ (k − ½) / k over k < p.
  const p = 1 / (rate * r) + 1;
  let normaliser = Math.PI / Math.sqrt(r);
  for (let k = 1; k < p; k++) normaliser *= (k - 0.5) / k;
  const { x, y } = marginals.v;
  const ratios = [...x.keys()]
    .filter((k) => Math.abs(x[k]) < 0.2)
    .map((k) => y[k] * normaliser * (1 + r * x[k] ** 2) ** p);
  expect(ratios.length).toBeGreaterThan(100);
  for (const ratio of ratios) expect(Math.abs(ratio - 1)).toBeLessThan(3e-3);
  expectCovers(tailIndex, 2 * p - 1, 1e-4);
});

test("an Ornstein–Uhlenbeck process spreads as its closed form says", async () => {
  const { snapshots } = await ask("evolve", average(0.1), { method: "sde", at: [1, 7, 1e9] });
  for (const { step, mean, variance, quantiles } of snapshots) {
    const [centre, spread] = [Math.exp(-0.1 * step), -0.05 * Math.expm1(-0.2 * step)];
    expect(Math.abs(mean.w.value - centre)).toBeLessThanOrEqual(mean.w.error);
    expect(mean.w.error).toBeLessThanOrEqual(1e-3 * Math.sqrt(spread));
    expectCovers(variance.w, spread, 1e-3);
    expectCovers(quantiles.w["0.9"], centre + 1.2815515655446 * Math.sqrt(spread), 1e-3);
  }
});

test("Brownian motion leaves an interval as its series says", async () => {
  const target = { low: "w < -0.613", high: "w > 1.234" };
  const { mean, targets, within } = await ask("passage", walk({ target }), { at: [5, 60] });
  const [start, length] = [0.613, 1.847];
  expectCovers(mean, (start * (length - start)) / 0.01, 1e-6);
  expectCovers(targets.high, start / length, 1e-6);
  for (const n of [5, 60]) {
    let left = 0;
    for (let k = Math.PI; k < 200; k += 2 * Math.PI)
      left += (4 / k) * Math.sin((k * start) / length) * Math.exp(-0.005 * (k / length) ** 2 * n);
    expect(Math.abs(within[n].value - (1 - left))).toBeLessThanOrEqual(within[n].error);
    expect(within[n].error).toBeLessThanOrEqual(1e-3);
  }
});

test("the diffusion's equilibrium is resolved where the rule itself blows up", async () => {
  const model = {
    weights: { w: 0 },
    data: { s: "choice([-2, 2])", noise: "normal(0, 1)" },
    loss: "(noise - (w - 3) * s)^2 / 2",
    rate: 2,
  };
  const { mean, quantiles, isPoint } = await ask("equilibrium", model);
  // Eq. 19, which is even about the optimum.
  expect(isPoint).toBe(false);
  expectCovers(quantiles.w[0.5], 3, 0.05);
  expectCovers(mean.w, 3, 0.05);
});

test.each([0.02, 0.0445, 0.09, 0.13])("a jump of the drift at %d is where it was written", async (place) => {
  const model = {
    weights: { w: -0.6 },
    data: { x: "normal(0, 1)" },
    update: { w: `x - sign(w - ${place})` },
    rate: 0.2,
  };
  // The density is even about the jump.
  expectCovers((await ask("equilibrium", model, { method: "sde", tolerance: 0.01 })).mean.w, place, 0.2);
});

test("the atoms of few exemplars do not crowd the grid between them", async () => {
  const coin = walk({ data: { x: "choice([-1, 1])" }, rate: 0.5, target: "abs(w) > 0.9" });
  const { mean, effort } = await ask("passage", coin);
  expectCovers(mean, (0.9 / 0.5) ** 2, 1e-3);
  expect(effort.grid[0]).toBeLessThan(2000);
});

test("a target far narrower than a cell absorbs", async () => {
  const { mean } = await ask("passage", walk({ target: "abs(abs(w) - 0.777) < 1e-5" }));
  expectCovers(mean, (0.777 - 1e-5) ** 2 / 0.01, 1e-6);
});

test("a start in a target has arrived", async () => {
  const { mean, arrives } = await ask("passage", walk({ target: "w < 0.5" }));
  expect([mean.value, arrives.value]).toEqual([0, 1]);
});

test.each([[[-0.33, 5]], [[-0.33, Infinity]]])("clip to %s reflects", async (range) => {
  const { mean } = await ask(
    "passage",
    walk({ weights: { w: { start: 0, range, clip: true } }, target: "w > 1" }),
  );
  expectCovers(mean, (1.33 ** 2 - 0.33 ** 2) / 0.01, 1e-3);
});

test("a drift against a wall settles to an exponential density", async () => {
  const model = walk({ weights: { w: { start: 0, range: [0, 9], clip: true } }, update: { w: "x - 0.2" } });
  const { mean, variance } = await ask("equilibrium", model, { method: "sde" });
  expectCovers(mean.w, 0.25, 2e-3);
  expectCovers(variance.w, 0.25 ** 2, 2e-3);
});

test("an escape of 1e40 steps matches its integral", async () => {
  const model = { ...average(0.1), weights: { w: 0 }, target: "abs(w) > 3.1" };
  const { mean } = await ask("passage", model, { method: "sde" });
  // For an Ornstein–Uhlenbeck process, T = Σ (2 z²)ᵏ / (2 k (2k − 1)!!) / rate, with z² = b² / rate.
  let [term, sum] = [1, 0];
  for (let k = 1; k < 400; k++) sum += (term *= (2 * 96.1) / (2 * k - 1)) / (2 * k);
  expect(sum).toBeGreaterThan(1e39);
  expectCovers(mean, sum / 0.1, 1e-3);
});

test("a point without noise traps what does not escape it", async () => {
  const model = {
    weights: { w: 1 },
    data: { s: "normal(0, 1)" },
    loss: "(w * s)^2 / 2",
    rate: 0.1,
    target: "w > 1.4",
  };
  const { arrives, codes } = await ask("passage", model);
  // Geometric Brownian motion, whose scale function is w^κ with κ = 1 + 2 / (3 μ).
  expectCovers(arrives, 1.4 ** -(1 + 2 / 0.3), 1e-3);
  expect(codes).toEqual(["never-arrives"]);
});

test("mass that the drift carries off never arrives", async () => {
  const { arrives, mean } = await ask("passage", walk({ update: { w: "x + 0.1" }, target: "w < -0.4" }), {
    method: "sde",
  });
  expectCovers(arrives, Math.exp(-0.8), 3e-3);
  expectCovers(mean, 40, 1e-3);
});

test("formulas that end where the noise does lose no mass", async () => {
  const model = { ...average(0.02), update: { w: "1 - w + 2 * sqrt(w) * x" } };
  const { snapshots } = await ask("evolve", model, { method: "sde", at: 1000 });
  // Cox, Ingersoll and Ross's process settles to a gamma law.
  expectCovers(snapshots[0].variance.w, 0.04, 1e-3);
  expect(snapshots[0].diverged).toBe(0);
});

test("a schedule holds each rate for one step", async () => {
  const rate = "0.5 / (1 + n)";
  const { snapshots } = await ask("evolve", walk({ rate }), { at: 4 });
  expectCovers(snapshots[0].variance.w, 0.25 * (1 + 1 / 4 + 1 / 9 + 1 / 16), 1e-3);
});

test("under a schedule, the mean time is still that of continuous time", async () => {
  const model = walk({ rate: "if(n < 1e6, 1, 0.5)", target: "abs(w) > 1.1" });
  expectCovers((await ask("passage", model, { tolerance: 0.01 })).mean, 1.21, 0.01);
});

test("a batch divides the covariance, and not the square of the mean", async () => {
  const [r, rate, batch] = [4, 0.02, 8];
  const { variance } = await ask("equilibrium", { ...lms([r], rate), batch });
  expectCovers(variance["v[0]"], rate / (2 * batch - rate * r * (batch + 2)), 1e-3);
});

test("noise of infinite variance is refused", async () => {
  const model = walk({ data: { x: "student(2)" } });
  await expect(ask("evolve", model, { at: 1 })).rejects.toThrow(/infinite variance.*exact/);
});
