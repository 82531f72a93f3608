import { describe, expect, test } from "vitest";
import { defineModel, evolve, passage } from "../../src/index.ts";

const ROOT = Math.sqrt(2 * Math.PI);
const density = (x, sd = 1) => Math.exp(-((x / sd) ** 2) / 2) / (ROOT * sd);
const X = { x: "normal(0, 1)" };
const XY = { ...X, y: "normal(0, 1)" };
const SIX = { z: "normal(zeros(6), 1)" };
/** The weight is 0.7 after one step, and stays there. */
const modelOf = (data, more) =>
  defineModel({ weights: { w: 0 }, data, update: { w: "0.7 - w" }, rate: 1, ...more });
const SIMULATION = { method: "simulation", walkers: 64, threads: 1 };
const messagesOf = ({ warnings }) => warnings.map(({ message }) => message).join();

async function ask(formula, data, more) {
  const answer = await evolve(modelOf(data, more), {
    method: "exact",
    threads: 1,
    at: [2],
    expect: [formula],
  });
  return { ...answer.results.exact.snapshots[0].expect[formula], messages: messagesOf(answer) };
}

describe("the error of a mean in a formula holds", () => {
  const bump = "1e5 * exp(-(x - w)^2 / 2e-10)";
  test.each([
    ["a bump that moves", `mean(${bump})`, X, ROOT * density(0.7)],
    ["a function of it", `exp(mean(x^2 + ${bump}))`, X, Math.exp(1 + ROOT * density(0.7))],
    ["it within another mean", `mean(tanh(y) + mean(${bump}))`, XY, ROOT * density(0.7)],
    ["its slope", "grad(w)", X, -0.7 * ROOT * density(0.7), { loss: bump }],
    ["a window that moves", "mean(abs(x - w) < 1e-7)", X, 2e-7 * density(0.7)],
    ["a ridge", "mean(1e5 * exp(-(y - w * x)^2 / 2e-10))", XY, ROOT * density(0, Math.hypot(1, 0.7))],
  ])("%s", async (_, formula, data, truth, more) => {
    const { value, error, messages } = await ask(formula, data, more);
    expect(Math.abs(value - truth)).toBeLessThanOrEqual(error);
    expect(error).toBeLessThan(5 * Math.abs(truth));
    expect(messages).toMatch(/misses a rare or narrow feature/);
  });

  test.each(["abs(sum(z) - w) < 1e-8", "sum(z) > 13"])("%s, which is only sampled", async (event) => {
    expect((await ask(`mean(${event})`, SIX)).error).toBe(Infinity);
  });
});

test.each([
  ["mean(cos(w * x))", X, Math.exp(-0.245)],
  ["mean(exp(w * x))", X, Math.exp(0.245)],
  ["mean(abs(y - w * x))", XY, Math.sqrt((2 * 1.49) / Math.PI)],
  ["mean(w * x > y)", XY, 0.5],
  ["mean(relu(w * sum(z)))", SIX, (0.7 * Math.sqrt(6)) / ROOT],
])("%s raises no alarm", async (formula, data, truth) => {
  const { value, error, messages } = await ask(formula, data);
  expect(Math.abs(value - truth)).toBeLessThan(0.01 * truth);
  expect(error).toBeLessThan(0.02 * truth);
  expect(messages).not.toMatch(/narrow feature/);
});

test("a passage has no bound if the mean in its target misses a feature", async () => {
  const timeTo = (target) => passage(modelOf(X, { rate: 0.1, target }), { ...SIMULATION, steps: 100 });
  const missed = await timeTo("w - mean(1e5 * exp(-(x - w)^2 / 2e-10)) / 10 > 0.5");
  expect(missed.results.simulation.mean.error).toBe(Infinity);
  expect(messagesOf(missed)).toMatch(/in a target misses/);
  for (const target of ["mean(x < w) > 0.7", "mean(x > 6 * w) < 0.01"])
    expect(messagesOf(await timeTo(target))).not.toMatch(/narrow feature/);
});

test("the cost that comes with many weights is checked too", async () => {
  const model = defineModel({
    weights: { w: { start: 0.7, size: 4 } },
    data: X,
    loss: "1e5 * exp(-(x - w[0])^2 / 2e-10)",
    update: { w: "0 * w" },
    rate: 1,
  });
  const { value, error } = (await evolve(model, { ...SIMULATION, at: [1] })).results.simulation.snapshots[0]
    .cost.mean;
  expect(Math.abs(value - ROOT * density(0.7))).toBeLessThanOrEqual(error);
});
