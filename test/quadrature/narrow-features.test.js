import { describe, expect, test } from "vitest";
import { defineModel, equilibrium, evolve, inspect } from "../../src/index.ts";
import { createKernels } from "../../src/kernel/kernels.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { missedByQuadrature } from "../../src/estimate/step-check.ts";
import { lawsOf, quadratureAt } from "../../src/quadrature/nodes.ts";
import { averager } from "../../src/quadrature/outcomes.ts";
import { inputsOf } from "../../src/quadrature/transition.ts";

const ROOT = Math.sqrt(2 * Math.PI);
const density = (x, sd = 1) => Math.exp(-((x / sd) ** 2) / 2) / (ROOT * sd);
const X = { x: "normal(0, 1)" };
const XY = { ...X, y: "normal(0, 1)" };
const NINE = { z: "normal(zeros(9), 1)" };
const modelOf = (update, data, more = {}) =>
  defineModel({ weights: { w: 0 }, data, update: { w: update }, rate: 0.1, ...more });

const kernels = createKernels();
function meanAt(w, model) {
  const step = lower(model);
  const integrand = {
    inputs: inputsOf(step),
    draws: step.data.draws,
    outputs: step.H,
    parameters: step.parameters,
  };
  return averager(integrand, 2, kernels).means([w, 0], 1)[0][0];
}

describe("the mean of H at w = 0.7 holds", () => {
  const rows = Array.from({ length: 50_000 }, (_, i) => (i === 77 ? 5e4 : 0));
  const window = "sigmoid(1e8 * (u - 0.3)) * sigmoid(1e8 * (0.30001 - u))";
  test.each([
    ["a bump on a slope", "x + exp(-(x - 0.37)^2 / 2e-12)", X, {}, density(0.37) * ROOT * 1e-6],
    ["a bump that moves with the weight", "exp(-(x - w)^2 / 2e-10)", X, {}, density(0.7) * ROOT * 1e-5],
    [
      "a bump in other units",
      "1 / (1 + ((x - 5.0007e6) / 1e-3)^2)",
      { x: "normal(5e6, 1e3)" },
      {},
      density(0.7) * Math.PI * 1e-6,
    ],
    ["a window between two sigmoids", window, { u: "uniform(0, 1)" }, {}, 1e-5],
    [
      "a ridge across two draws",
      "exp(-(y - w * x)^2 / 2e-10)",
      XY,
      {},
      density(0, Math.hypot(1, 0.7)) * ROOT * 1e-5,
    ],
    ["a thin window that moves", "abs(x - w) < 1e-7", X, {}, density(0.7) * 2e-7],
    ["a jump past the usual nodes", "x > 7", X, {}, 1.279812543885835e-12],
    [
      "a bump in a sampled batch",
      "exp(-(x - 0.37)^2 / 2e-10)",
      X,
      { batch: 16 },
      density(0.37) * ROOT * 1e-5,
    ],
    [
      "a moving bump among many draws",
      "exp(-(x - w)^2 / 2e-10) + 0 * sum(z)",
      { ...X, ...NINE },
      {},
      density(0.7) * ROOT * 1e-5,
    ],
    [
      "two rare events at once",
      "(u < 1e-4) * b + 0 * sum(z)",
      { u: "uniform(0, 1)", b: "bernoulli(1e-3)", ...NINE },
      {},
      1e-7,
    ],
    [
      "one gross row of a sampled table",
      "x",
      {},
      { table: { columns: { x: rows.map((x, i) => x + 1e-9 * i) } } },
      1.000025,
    ],
  ])("%s", (_, update, data, more, mean) => {
    // A batch is sampled, and so is the exemplar that meets the bump.
    expect(meanAt(0.7, modelOf(update, data, more)) / mean).toBeCloseTo(1, more.batch ? 2 : 3);
  });
});

describe("a row that only a formula makes gross", () => {
  const x = Array.from({ length: 20_000 }, (_, i) => (i === 77 ? 1e-5 : 1 + i / 20_000));
  const stepFor = (update, more) => lower(modelOf(update, {}, { table: { columns: { x } }, ...more }));

  test.each([
    ["1 / x - w", {}],
    ["w / x", {}],
    ["exp(-20 * x) - w", { batch: 3 }],
  ])("has its exact weight in a sample, for %s", (update, more) => {
    const { weights, columns } = quadratureAt(lawsOf(stepFor(update, more).data.draws), 1);
    const chance = weights.reduce(
      (sum, weight, i) => sum + weight * columns.some((rows) => rows[i] === 77),
      0,
    );
    expect((chance * x.length) / (more.batch ?? 1)).toBeCloseTo(1, 2);
  });

  test("is caught by the check where it is gross only at the answer", () => {
    const step = stepFor("1 / ((w - 7)^2 + x) - w");
    const missedAt = (value) =>
      missedByQuadrature(step, { mean: { w: { value } } }, kernels, { needsDistribution: true });
    expect(missedAt(7).message).toMatch(/between the nodes/);
    expect(missedAt(3)).toBeUndefined();
  });
});

test("the search for a feature that moves is counted as work", () => {
  const fittingFor = (update) => {
    const step = lower(modelOf(update, X));
    const { draws } = step.data;
    const mean = averager(
      { inputs: inputsOf(step), draws, outputs: step.H, parameters: step.parameters },
      2,
      kernels,
    );
    mean.means([0.7, 0], 1);
    return mean.fitting();
  };
  expect(fittingFor("tanh(x - w)")).toBe(0);
  expect(fittingFor("exp(-(x - w)^2 / 2e-10)")).toBeGreaterThan(1e4);
});

describe("answers", () => {
  const spike = "100 * exp(-(x - 0.37)^2 / 2e-6)";
  const expectCovers = ({ value, error }, truth) => {
    expect(Math.abs(value - truth)).toBeLessThanOrEqual(error);
    expect(error).toBeLessThan(0.01 * truth);
  };
  // The bump times the normal density is a normal density again.
  const mean = 100 * ROOT * 1e-3 * density(0.37, Math.hypot(1, 1e-3));

  test.each(["exact", "fokker-planck", "moments", "gaussian"])(
    "%s integrates a narrow bump",
    async (method) => {
      const { results } = await equilibrium(modelOf(`x - w + ${spike}`, X), { method, threads: 1 });
      expectCovers(results[method].mean.w, mean);
    },
  );

  test("so does a mean in a formula", async () => {
    const formula = `mean(${spike})`;
    const { results } = await evolve(modelOf("x - w", X), { method: "descent", at: [1], expect: [formula] });
    expectCovers(results.descent.snapshots[0].expect[formula], mean);
  });

  test("a rare burst among many draws limits the stable rate", async () => {
    const model = defineModel({
      weights: { w: { start: 0, size: 4 } },
      data: { z: "normal(zeros(4), 1)", u: "uniform(0, 1)" },
      let: { x: "z * (1 + 99 * (u < 1e-6))" },
      loss: "dot(w, x)^2 / 2",
      rate: 0.001,
    });
    // For x = s z in m dimensions the limit is 2⟨s²⟩ / ((m + 2)⟨s⁴⟩).
    const limit = (2 * (1 + 9999e-6)) / (6 * (1 + (1e8 - 1) * 1e-6));
    expect((await inspect(model, { budget: 2 })).stability.meanSquare / limit).toBeCloseTo(1, 1);
  });
});

describe("a sample of single steps", () => {
  const ask = (extra) =>
    equilibrium(modelOf(`tanh(z[0]) - w + ${extra}`, NINE), { method: "moments", tolerance: 0.01 });

  test.each([
    ["a far tail of a sum", "1e6 * (sum(z) > 16)"],
    ["a far tail that carries under 1 % of the variance", "1e4 * (sum(z) > 19.6)"],
    ["a narrow peak in two draws", "1e6 * exp(-((z[1] - 0.3)^2 + (z[2] - 0.4)^2) / 2e-6)"],
    ["a thin window of a sum", "1e6 * (abs(sum(z) - 1) < 1e-8)"],
  ])("withdraws the errors where the nodes miss %s", async (_, extra) => {
    const { results, warnings } = await ask(extra);
    expect(results.moments.variance.w.error).toBe(Infinity);
    expect(warnings.map(({ message }) => message).join()).toMatch(/between the nodes/);
  });

  test.each(["0.1 * (sum(z) > 16)", "relu(sum(z) - 1)", "z[1] * z[2] * sigmoid(z[3])"])(
    "passes %s",
    async (extra) => {
      const { results } = await ask(extra);
      expect(results.moments.variance.w.error).toBeLessThan(Infinity);
    },
  );
});

test.each([14, 21])(
  "a sampled cost of %i inputs is covered where its two rules agree by chance",
  async (size) => {
    const model = defineModel({
      weights: { w: { size, start: 1 } },
      data: { x: `normal(zeros(${size}), 1)` },
      loss: "abs(dot(w, x))",
      rate: 0.01,
    });
    const { results } = await evolve(model, {
      at: 0,
      expect: ["cost"],
      method: "simulation",
      walkers: 64,
      threads: 1,
    });
    const { value, error } = results.simulation.snapshots[0].expect.cost;
    expect(Math.abs(value - Math.sqrt((2 * size) / Math.PI))).toBeLessThan(error);
    expect(error).toBeLessThan(0.1 * value);
  },
);
