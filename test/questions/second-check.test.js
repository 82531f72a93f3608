import { describe, expect, onTestFinished, test, vi } from "vitest";
import { decisiveEvidence, excessEvidence, meanEvidence } from "../../src/estimate/cross-check.ts";
import { defineModel, equilibrium, evolve, passage } from "../../src/index.ts";
import { gaussian, moments } from "../../src/methods/covariance/index.ts";
import { exact } from "../../src/methods/grid/exact/index.ts";
import { gridAxis, spaceOf } from "../../src/chain/space.ts";
import { createKernels } from "../../src/kernel/kernels.ts";
import { lossOverflows, withoutStrays } from "../../src/methods/grid/strays.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { finish } from "../exact/support.js";
import { snapshot } from "../output/support.js";
import { randomWords } from "../../src/numerics/random.ts";
import { lottery } from "../simulation/models.js";

const QUIET = { threads: 1, landscape: false };
const averageOf = (x, more) =>
  defineModel({ weights: { w: 1 }, data: { x }, update: { w: "x - w" }, rate: 0.2, ...more });
const average = averageOf("normal(0, 1)");
const [MEAN, VARIANCE] = [0.8 ** 10, (1 - 0.8 ** 20) / 9];
const codesOf = ({ warnings }) => warnings.map(({ code }) => code);
const covers = ({ value, error }, truth) => Math.abs(value - truth) <= error;

/** Makes a method give an answer that `spoil` has changed. */
function spoiling(method, spoil) {
  const { solve } = method;
  const spy = vi.spyOn(method, "solve").mockImplementation(async function* (...args) {
    for await (const update of solve(...args)) {
      if (update.answer) spoil(update.answer.result, update.answer.warnings);
      yield update;
    }
  });
  onTestFinished(() => spy.mockRestore());
}

test("an early snapshot is widened to what the learners show then, and not later", async () => {
  spoiling(exact.evolve, ({ snapshots }) => Object.assign(snapshots[0].mean.w, { value: 0, error: 1e-6 }));
  const { results } = await evolve(average, { ...QUIET, at: [2, 100], method: "exact" });
  expect(covers(results.exact.snapshots[0].mean.w, 0.8 ** 2)).toBe(true);
});

describe("an answer that is wrong on purpose is widened until it holds the truth:", () => {
  const options = { ...QUIET, at: 10, expect: ["w^2"] };
  const [mean, variance, square] = [(s) => s.mean.w, (s) => s.variance.w, (s) => s.expect["w^2"]];
  test.each([
    ["exact", "mean", exact, mean, MEAN, 0.06],
    ["exact", "variance", exact, variance, VARIANCE, -0.03],
    ["exact", "median", exact, (s) => s.quantiles.w[0.5], MEAN, -0.06],
    ["moments", "mean", moments, mean, MEAN, -0.06],
    ["moments", "expectation", moments, square, VARIANCE + MEAN ** 2, 0.05],
    ["gaussian", "mean", gaussian, mean, MEAN, 0.06],
  ])("%s, its %s", async (method, _, solvers, read, truth, shift) => {
    expect(codesOf(await evolve(average, { ...options, method }))).toEqual([]);
    spoiling(solvers.evolve, ({ snapshots }) => (read(snapshots[0]).value += shift));
    const result = await evolve(average, { ...options, method });
    expect(result.warnings).toMatchObject([{ code: "contradicted", method }]);
    const estimate = read(result.results[method].snapshots[0]);
    expect([covers(estimate, truth), estimate.error < 2 * Math.abs(shift)]).toEqual([true, true]);
  });

  test.each([
    ["exact", exact],
    ["moments", moments],
  ])("an equilibrium by %s", async (method, solvers) => {
    spoiling(solvers.equilibrium, (state) => (state.mean.w.value += 0.1));
    const result = await equilibrium(average, { ...QUIET, method });
    expect([codesOf(result), covers(result.results[method].mean.w, 0)]).toEqual([["contradicted"], true]);
  });

  test("a passage that is said to be rare", async () => {
    spoiling(exact.passage, (answer) => {
      for (const estimate of [answer.mean, ...Object.values(answer.quantiles)]) estimate.value *= 1e6;
      answer.curve.steps = answer.curve.steps.map((n) => 1e6 * n);
    });
    const result = await passage(lottery(1e-4), { ...QUIET, method: "exact" });
    expect([codesOf(result), covers(result.results.exact.mean, 1e4)]).toEqual([["contradicted"], true]);
  });

  test("a share that is said to diverge", async () => {
    spoiling(exact.evolve, ({ snapshots }, warnings) => {
      snapshots[0].diverged = 0.05;
      warnings.push({ code: "diverges", message: "" });
    });
    const result = await evolve(average, { ...options, method: "exact" });
    expect([codesOf(result), result.results.exact.snapshots[0].diverged]).toEqual([["contradicted"], 0]);
  });

  test("and by default it gives way to another method", async () => {
    spoiling(exact.evolve, ({ snapshots }) => (snapshots[0].mean.w.value += 0.1));
    const { results } = await evolve(average, options);
    expect(results.moments.snapshots[0].mean.w.value).toBeCloseTo(MEAN, 9);
  });
});

test.each([
  ["has no fourth moment", { x: "student(2.1)" }, "x - w"],
  ["has an impulse that no walker meets", { x: "normal(0, 1)", hit: "bernoulli(1e-7)" }, "x - 1e9 * hit - w"],
  ["multiplies the weight", { x: "normal(0, 1)" }, "5 * x * w"],
  ["is absent", { x: "normal(0, 1)" }, "0.3 - w"],
])("a right answer stands where the noise %s", async (_, data, w) => {
  const model = defineModel({ weights: { w: 1 }, data, update: { w }, rate: 0.2 });
  const result = await evolve(model, { ...QUIET, method: "moments", at: [1, 10, 60], expect: ["w", "w^2"] });
  expect(codesOf(result)).not.toContain("contradicted");
});

test("the evidence against a true claim keeps to its bound under a Pareto tail", () => {
  // P(X > x) = x^−2.2 from 1 on: the mean is 11/6, and the mean square 11.
  const random = randomWords(5);
  const evidence = Array.from({ length: 2000 }, () => {
    const values = Float64Array.from({ length: 120 }, () => ((random() + 0.5) / 2 ** 32) ** (-1 / 2.2));
    return Math.max(meanEvidence(values, 11 / 6, 11 / 6, 11 - (11 / 6) ** 2), excessEvidence(values, 11 / 6));
  });
  expect(Math.max(...evidence)).toBeLessThan(decisiveEvidence(1));
  expect(evidence.filter((own) => own > Math.log(100)).length).toBeLessThan(0.03 * evidence.length);
});

test("a grid whose range ends far short of the weights is caught", async () => {
  // w / 2^n tends to a uniform distribution on (1, 3).
  const doubling = averageOf("choice([-1, 1])", { weights: { w: 2 }, update: { w: "x + w" }, rate: 1 });
  const { results } = await evolve(doubling, { ...QUIET, method: "exact", at: 600, tolerance: 0.05 });
  const median = results.exact.snapshots[0].quantiles.w[0.5];
  expect(median === null || covers(median, 2 ** 601)).toBe(true);
});

describe("mass that leaves a grid's range", () => {
  const space = spaceOf([gridAxis([-9, 0, 9])]);
  const overflows = (w) =>
    finish(
      lossOverflows(
        { whole: lower(averageOf("normal(0, 1)", { update: { w } })), columns: [0] },
        space,
        Float64Array.of(1, 0, 9, 0, 1),
        100,
        createKernels(),
      ),
    );

  test("has diverged only if walkers overflow from there", () => {
    expect(["x - w + 0.05 * w^3", "x - w", "x + w"].map(overflows)).toEqual([true, false, false]);
  });

  test("else takes the bound off the moments, and widens the quantiles by its share", () => {
    const uniform = { quantile: (_, p) => p };
    const reading = { weights: ["w"], expectations: [] };
    const { mean, quantiles } = withoutStrays(uniform, reading, 0.2)(snapshot(0));
    expect([mean.w.error, quantiles.w[0.1].error]).toEqual([Infinity, Infinity]);
    expect(quantiles.w[0.5].error).toBeCloseTo(0.02 + 0.4, 9);
  });
});
