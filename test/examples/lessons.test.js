/** Each example shows what its description says. */
import { expect, test } from "vitest";
import { createEngine } from "../../src/index.ts";
import { listExamples } from "../../src/node/examples.ts";
import { readModel } from "../../src/node/index.ts";
import { circulationOf } from "../../src/result/equilibrium.ts";

const engine = createEngine({ threads: 1 });

async function ask(question, example, method, options) {
  const { results } = await engine[question](await readModel(example), { method, walkers: 200, ...options });
  return question === "evolve" ? results[method].snapshots.at(-1) : results[method];
}

const valuesOf = (estimates) => Object.values(estimates).map(({ value }) => value);
const near = (values, digits = 9) => values.map((value) => expect.closeTo(value, digits));

test("every example has a description", () => {
  expect(listExamples().filter(({ description }) => description === "")).toEqual([]);
});

test("probability circulates in lms-2d only if its inputs differ, and in heavy-ball", async () => {
  const circulation = async (example, method, set) =>
    circulationOf((await ask("equilibrium", example, method, { set, grid: 48 })).current);
  expect(await circulation("lms-2d", "fokker-planck", { r2: 1 })).toBe(0);
  expect(await circulation("lms-2d", "fokker-planck", { r2: 4 })).toBeGreaterThan(0);
  expect(await circulation("heavy-ball", "exact")).toBeGreaterThan(0.5);
});

test("leaky-lms settles at r / (r + leak) of the true taps", async () => {
  const { mean } = await ask("equilibrium", "leaky-lms", "moments");
  expect(valuesOf(mean)).toEqual(near([1 / 1.1, 0.01 / 0.11]));
});

test("sign-sign-lms takes twice as long for twice the distance", async () => {
  const times = [];
  for (const v of [1, 2]) times.push((await ask("passage", "sign-sign-lms", "simulation", { start: { v } })).mean.value);
  expect(times[0]).toBeGreaterThanOrEqual((1 - 0.02) / 0.01);
  expect(times[1] / times[0]).toBeCloseTo(2, 1);
});

test("tracking is best near the rate wander / sigma", async () => {
  const errors = [];
  for (const rate of [0.01, 0.02, 0.04]) {
    const { cost } = await ask("equilibrium", "tracking", "moments", { set: { rate } });
    // E|v|² = m (μ²σ² + q) / (2μ − μ²(m + 2)) for m taps of white normal input.
    const square = (4 * (rate ** 2 * 0.25 + 1e-4)) / (2 * rate - 6 * rate ** 2);
    expect(cost.mean.value).toBeCloseTo((0.25 + square) / 2, 9);
    errors.push(cost.mean.value);
  }
  expect(errors[1]).toBe(Math.min(...errors));
});

test("oja leaves its saddle only by noise, for the principal component of either sign", async () => {
  const late = await ask("evolve", "oja", "simulation", { at: 500, expect: ["abs(w[0])", "w[0] > 0"] });
  const [length, positive] = Object.values(late.expect);
  expect(length.value).toBeCloseTo(1, 1);
  expect(Math.abs(positive.value - 0.5)).toBeLessThan(2 * positive.error);
  expect(positive.error).toBeLessThan(0.1);
  expect(valuesOf((await ask("evolve", "oja", "descent", { at: 100 })).mean)).toEqual(near([0, 1], 6));
});

test("k-means finds the better split online, and not in batch", async () => {
  expect(valuesOf((await ask("evolve", "k-means", "descent", { at: 300 })).mean)).toEqual(near([-1.2, 2], 1));
  const online = await ask("evolve", "k-means", "simulation", { at: 3000, walkers: 1000 });
  expect(valuesOf(online.mean)).toEqual(near([-2.4, 1], 1));
});

test("td-zero learns the probability of leaving on the right", async () => {
  const { mean } = await ask("equilibrium", "td-zero", "moments");
  expect(valuesOf(mean)).toEqual(near([1, 2, 3, 4, 5].map((state) => state / 6)));
});

test("the perceptron stops, after a time that does not depend on its rate", async () => {
  const at = (rate) => ask("passage", "perceptron", "simulation", { set: { rate }, walkers: 64, steps: 1e5 });
  const [fast, slow] = [await at(4), await at(1 / 64)];
  expect(fast.arrives.value).toBe(1);
  expect(slow.mean).toEqual(fast.mean);
});

test("sharp-and-flat ends in the flat minimum, which is the worse", async () => {
  const costAt = async (w) =>
    (await ask("evolve", "sharp-and-flat", "descent", { at: 0, start: { w }, expect: "cost" })).expect.cost.value;
  expect(await costAt(-1)).toBeLessThan(await costAt(1));
  const late = await ask("evolve", "sharp-and-flat", "simulation", { at: 8000, expect: "w > 0" });
  expect(late.expect["w > 0"].value).toBeGreaterThan(0.95);
});

test("lms-delay-line converges on independent inputs, and blows up on the line", async () => {
  const options = { at: 2000, walkers: 64, expect: ["dot(v, v) < 0.64", "dot(v, v) > 1e6"] };
  const model = await readModel("lms-delay-line");
  for (const [delayed, least] of [0.95, 0.5].entries()) {
    const { results, warnings } = await engine.evolve(model, { ...options, set: { delayed } });
    expect(valuesOf(results.simulation.snapshots[0].expect)[delayed]).toBeGreaterThan(least);
    expect(warnings.some(({ code }) => code === "unstable")).toBe(delayed === 1);
  }
});

test("echo-recording has no noise, so nothing is said to need more learners", async () => {
  const options = { method: "simulation", at: [0, 20], walkers: 100 };
  expect((await engine.evolve(await readModel("echo-recording"), options)).warnings).toEqual([]);
});

test("lms-identification has the misadjustment μm / (2 − μ(m + 2)) of m taps of white input", async () => {
  const { cost } = await ask("equilibrium", "lms-identification", "moments");
  expect(cost.mean.value / 0.01 - 1).toBeCloseTo((0.005 * 64) / (2 - 0.005 * 66), 9);
});

test("in regression, four times the batch leaves about a quarter of the variance", async () => {
  const varianceAt = async (batch) =>
    (await ask("equilibrium", "regression", "moments", { set: { batch } })).variance.bias.value;
  expect((await varianceAt(32)) / (await varianceAt(128))).toBeCloseTo(4, 1);
});

test("xor-epochs stays where it is, and with replacement it leaves", async () => {
  const gone = async (order) =>
    (await ask("evolve", "xor-epochs", "simulation", { order, at: 1000, expect: "v < 0.5" })).expect["v < 0.5"].value;
  expect(await gone(undefined)).toBe(0);
  expect(await gone("random")).toBeGreaterThan(0.9);
});

test("the equaliser ends a little above Wiener's minimum, and is slower on the wider channel", async () => {
  // The minima are from the normal equations, solved by NumPy.
  const excess = async (W, least, at) =>
    (await ask("evolve", "equaliser", "simulation", { at, set: { W }, expect: "cost" })).expect.cost.value / least - 1;
  // To first order the misadjustment is μ tr(R) / 2.
  expect(await excess(2.9, 0.0013756, 700)).toBeCloseTo((0.025 * 11 * 1.097) / 2, 1);
  expect(await excess(3.5, 0.0041555, 700)).toBeGreaterThan(2);
});

test("echo-recording finds the echo path, loses it in double talk, and finds it again", async () => {
  const options = { at: [1000, 1200, 2000], expect: "misalignment" };
  const { results } = await engine.evolve(await readModel("echo-recording"), options);
  const [found, lost, again] = results.moments.snapshots.map((state) => state.expect.misalignment.value);
  expect(Math.max(found, again)).toBeLessThan(1e-3);
  expect(lost).toBeGreaterThan(0.1);
});

test("fixed-point stalls on the last bit inside its dead zone, and with dither its mean is that of LMS", async () => {
  const meanAt = async (set) => (await ask("evolve", "fixed-point", "exact", { at: 400, set })).mean.v.value;
  // No step is taken once rate · (v + 0.01) is under half a bit.
  expect(await meanAt({})).toBeCloseTo(Math.floor((0.125 - 0.01) * 128) / 128, 9);
  expect(await meanAt({ dither: 1 })).toBeCloseTo(0.5 * (1 - 1 / 32) ** 400, 7);
});

test.each([4, 64])("langevin samples Gibbs's law, at the temperature that a batch of %d gives", async (batch) => {
  const temperature = 0.25 + (0.05 * 4 ** 2) / (2 * batch);
  const massOn = (side) =>
    Array.from({ length: 400 }, (_, k) => (side * (k + 0.5)) / 100).reduce(
      (mass, w) => mass + Math.exp(-((w * w - 1) ** 2 / 4 + 0.2 * w) / temperature),
      0,
    );
  const state = await ask("equilibrium", "langevin", "exact", { set: { batch }, expect: "w > 0" });
  expect(state.expect["w > 0"].value).toBeCloseTo(massOn(1) / (massOn(1) + massOn(-1)), 2);
});

test("polyak's average has the variance 1 / n, but for the noise that the jitter adds", async () => {
  const { variance } = await ask("evolve", "polyak", "moments", { at: 10_000 });
  const jitter = 0.05 / (2 - 0.05 * 4);
  expect(variance["v[0]"].value).toBeCloseTo(jitter, 9);
  expect(10_000 * variance["average[0]"].value).toBeCloseTo(1 + 3 * jitter, 2);
});

test("in overfitting, the test cost turns up while the cost goes on falling", async () => {
  const options = { method: "moments", at: [5, 50, 2000], expect: ["cost", "test(cost)"] };
  const { results } = await engine.evolve(await readModel("overfitting"), options);
  const [early, best, late] = results.moments.snapshots.map((state) => valuesOf(state.expect));
  expect(late[0]).toBeLessThan(best[0] / 2);
  expect(Math.min(early[1], late[1])).toBeGreaterThan(1.3 * best[1]);
});
