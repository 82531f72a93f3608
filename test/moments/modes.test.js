import { describe, expect, test } from "vitest";
import { defineModel, equilibrium, evolve, inspect, passage, report } from "../../src/index.ts";
import { routeOf } from "../../src/methods/covariance/modes/route.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { atRest, expectWithin, INFINITE, lms, overTime } from "./support.js";

const student = (d, rest = {}) => ({
  constants: { d, best: "3 - arange(d) / d" },
  weights: { w: { size: "d", start: 1 } },
  data: { x: "normal(zeros(d), 1 / sqrt(1 + arange(d)))", e: "normal(0, 0.5)" },
  loss: "(dot(w - best, x) - e)^2 / 2",
  rate: "0.1 / (1 + n / 20)",
  ...rest,
});
const withInputs = (x, e = "normal(0, 0.5)") => ({ data: { x, e } });
const DECAY = "(dot(w - best, x) - e)^2 / 2 + 0.05 * dot(w, w)";
const CORRELATED = withInputs("mvnormal(zeros(d), toeplitz(0.6^arange(d)))");

/** A `state` that does nothing takes the model to the whole covariance, which shares no recursion with the modes. */
const whole = (definition) => ({ ...definition, state: { idle: { start: 0, next: "idle / 2" } } });

const goesByModes = (definition, kind, options) =>
  "modes" in routeOf(lower(defineModel(definition), options), { kind, at: options.at ?? [] });

function expectAlike(found, truth, relative = 1e-9) {
  for (const part of ["mean", "variance", "expect"]) {
    expect(Object.keys(found[part])).toEqual(Object.keys(truth[part]));
    for (const [name, { value, error }] of Object.entries(truth[part])) {
      const own = found[part][name];
      expect(Math.abs(own.value - value), `${part} of ${name}`).toBeLessThanOrEqual(own.error + error);
      expect(own.error).toBeLessThanOrEqual(
        relative * (part === "mean" ? 1 + Math.abs(value) : Math.abs(value)),
      );
    }
  }
}

const KINDS = {
  "a spectrum": {},
  "batches, momentum and weight decay": { batch: 3, momentum: 0.7, loss: DECAY },
  "uniform inputs": withInputs("uniform(-1 - arange(d) / d, 1 + arange(d) / d)"),
  "Student inputs": withInputs("student(9 + zeros(d))", "student(3)"),
  "a bias": {
    weights: { w: { size: "d", start: "normal(1, 0.3)" }, b: 2 },
    ...withInputs("normal(zeros(d), 0.5)", "normal(4, 2)"),
    loss: "(dot(w - best, x) + b - e)^2 / 2",
  },
  "a preconditioner, and noise in the gradient": {
    data: { x: "normal(zeros(d), 0.5)", e: "normal(1, 0.5)", g: "uniform(zeros(d), 1)" },
    loss: undefined,
    update: { w: "(e - dot(w - best, x)) * x / (1 + arange(d) / d) + g - 0.1 * w" },
  },
};

describe("modes agree with the whole covariance", () => {
  const overTimeKinds = {
    ...KINDS,
    "correlated inputs": CORRELATED,
    "correlated inputs, with all the rest": {
      ...CORRELATED,
      ...KINDS["batches, momentum and weight decay"],
      weights: { w: { size: "d", start: "normal(1, 1 + arange(d))" } },
    },
  };
  test.each(Object.entries(overTimeKinds))("over time: %s", async (_, rest) => {
    const definition = student(6, rest);
    for (const formulas of [["dot(w - best, w) + n * w[1]"], ["sum(w)^2", "w[0] * w[2]"]]) {
      const options = { at: [1, 30], expect: formulas };
      expect(goesByModes(definition, "evolve", options)).toBe(true);
      const [found, truth] = [
        await overTime(definition, options),
        await overTime(whole(definition), options),
      ];
      found.snapshots.forEach((snapshot, k) => expectAlike(snapshot, truth.snapshots[k]));
    }
  });

  test.each(Object.entries(KINDS).filter(([name]) => !name.endsWith("inputs")))(
    "in the long run: %s",
    async (_, rest) => {
      const definition = student(65, { ...rest, rate: 0.01 });
      const options = { expect: ["dot(w, w)"] };
      expect(goesByModes(definition, "equilibrium", options)).toBe(true);
      const [found, truth] = [await atRest(definition, options), await atRest(whole(definition), options)];
      expectAlike(found, truth);
      expect(found.relaxation.value / truth.relaxation.value).toBeCloseTo(1, 2);
    },
  );

  test.each([
    ["inputs with a mean", withInputs("normal(1 + zeros(d), 1)")],
    [
      "skewed inputs beside a constant",
      { ...withInputs("exponential(1 + zeros(d))", "normal(1, 1)"), loss: "(dot(w, x - 1) - e)^2" },
    ],
    ["weights that pull on each other", { loss: "(dot(w, x) - e)^2 + 1e-30 * w[0] * w[1]" }],
    [
      "correlated inputs under unequal decay",
      { ...CORRELATED, loss: "(dot(w, x) - e)^2 + dot(best * w, w)" },
    ],
    ["noise without a variance", withInputs("normal(zeros(d), 1)", "student(2)")],
  ])("but not with %s", (_, rest) => {
    expect(goesByModes(student(6, rest), "evolve", { at: [30] })).toBe(false);
  });
});

describe("thousands of weights", () => {
  const taps = 3000;
  const many = (rate) => lms(taps, undefined, { rate });
  /** White normal inputs: E|v|² ← (1 − 2μ + μ² (m + 2)) E|v|² + μ² m. */
  const [rate, factor] = [2e-4, 1 - 4e-4 + 4e-8 * (taps + 2)];
  const limit = (rate ** 2 * taps) / (1 - factor);

  test("the default gives the learning curve, and lists the first weights", async () => {
    const at = Array.from({ length: 101 }, (_, k) => 10 * k);
    const { results, model, warnings } = await evolve(defineModel(many(rate)), { at, threads: 1 });
    for (const { step, cost, mean } of results.moments.snapshots) {
      expectWithin(cost.mean, (1 + limit + factor ** step * (taps / 4 - limit)) / 2);
      expect(Object.keys(mean)).toEqual(model.weights);
    }
    expect(warnings.map(({ code }) => code)).toEqual(["first-weights"]);
  });

  test("the equilibrium has the misadjustment of LMS", async () => {
    const { variance, cost, exists, relaxation } = await atRest(many(rate));
    expect(exists).toBe(true);
    expectWithin(variance[`v[${taps - 1}]`], limit / taps);
    expectWithin(cost.mean, (1 + limit) / 2);
    expectWithin(relaxation, -1 / Math.log1p(-rate), 1e-6);
  });

  test("a batch far too large to simulate only divides the noise", async () => {
    const batch = 10_000;
    const { variance } = await atRest({ ...many(0.5), batch });
    expectWithin(variance["v[0]"], 0.25 / batch / (0.75 - (0.25 * (taps + 1)) / batch));
  });

  test("near its limit the covariance is the slower", async () => {
    const { relaxation } = await atRest(many(6e-4));
    expectWithin(relaxation, -1 / Math.log1p(-12e-4 + 36e-8 * (taps + 2)), 1e-6);
  });

  test("above 2 / (m + 2) the variances are infinite, and the limit is told", async () => {
    const model = defineModel(many(0.01));
    const [late, last] = [await evolve(model, { at: [4000] }), await equilibrium(model)];
    expect(late.results.moments.snapshots[0].variance["v[7]"]).toEqual(INFINITE);
    expectWithin(late.results.moments.snapshots[0].mean["v[7]"], 0.5 * 0.99 ** 4000, 1e-8);
    expect(last.results.moments.cost.mean).toEqual(INFINITE);
    expect(last.warnings.find(({ code }) => code === "unstable").message).toMatch(
      /below (0\.000666|6\.66e-4)/,
    );
  });

  test("all else refuses them, and says why", async () => {
    const model = defineModel({ ...many(rate), target: "dot(v, v) < 1" });
    const tooMany = "takes 1,024 weights at most, and this model has 3,000";
    for (const method of ["simulation", "gaussian", "descent", "exact"])
      await expect(evolve(model, { at: [1], method })).rejects.toThrow(`${method} ${tooMany}`);
    for (const question of [inspect, report, passage, evolve])
      await expect(question(model)).rejects.toThrow(tooMany);
    await expect(evolve(model, { at: [1], expect: ["sum(v)^2"] })).rejects.toThrow("needs their covariances");
    await expect(evolve(model, { at: [1e9] })).rejects.toThrow("it takes every step");
    const offset = defineModel(lms(taps, "normal(1 + zeros(taps), 1)"));
    await expect(equilibrium(offset)).rejects.toThrow("independent inputs of mean 0");
  });
});

test("the mean of a quadratic over many draws is exact", async () => {
  const definition = { ...student(20, withInputs("uniform(zeros(d), 3)", "exponential(1)")), rate: 0.001 };
  const formulas = ["mean((dot(w, x) - e)^2)", "mean(sum((w - x)^2))", "mean(dot(w, x) * (x[0] + e))"];
  const [{ expect: found }] = (await overTime(definition, { at: [0], expect: formulas })).snapshots;
  // Each input has the mean 1.5 and the variance 0.75, and each weight is 1.
  [29 ** 2 + 15 + 1, 20, 30 * 2.5 + 0.75].forEach((truth, k) => expectWithin(found[formulas[k]], truth));
});

test("the cost over very many Laplace inputs has a closed form", async () => {
  const data = { x: "laplace(zeros(d), 1 / (1 + arange(d)))", e: "laplace(0, 0.5)" };
  const model = defineModel(student(1100, { data, loss: "(dot(w, x) - e)^2 / 2" }));
  const { results } = await evolve(model, { at: 0, expect: "cost", threads: 1 });
  const variances = Array.from({ length: 1100 }, (_, i) => 2 / (1 + i) ** 2);
  const cost = variances.reduce((sum, variance) => sum + variance, 0.5) / 2;
  expect(results.moments.snapshots[0].expect.cost.value).toBeCloseTo(cost, 10);
});
