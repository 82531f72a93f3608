// Moments, means and stable rates where the data has a memory.
import { afterAll, expect, test } from "vitest";
import { createEngine, defineModel, refusals } from "../../src/index.ts";

const engine = createEngine({ threads: 1 });
afterAll(() => engine.close());

const ask = async (question, definition, options = {}) => {
  const { results, warnings } = await engine[question](defineModel(definition), {
    method: "moments",
    ...options,
  });
  const [result] = Object.values(results);
  return { ...(result.snapshots?.at(-1) ?? result), codes: warnings.map(({ code }) => code) };
};
function expectExact({ value, error }, truth) {
  expect(Math.abs(value - truth)).toBeLessThan(error + 1e-14 * Math.abs(truth));
  expect(error).toBeLessThan(1e-8 * Math.abs(truth));
}
const meanOf = (values) => values.reduce((a, b) => a + b) / values.length;
const varianceOf = (values) => meanOf(values.map((x) => (x - meanOf(values)) ** 2));
const permutations = (items) =>
  items.length === 0
    ? [[]]
    : items.flatMap((x, i) => permutations(items.toSpliced(i, 1)).map((rest) => [x, ...rest]));

const ROWS = [
  [0.5, 1],
  [1, 0.5],
  [-1.5, 2.5],
  [2, 1],
];
const regression = (order, more) => ({
  weights: { a: 0, b: 1 },
  table: { columns: ["x", "y"], rows: ROWS, order },
  loss: "(y - a * x - b)^2 / 2",
  rate: 0.2,
  ...more,
});
/** The slope after these batches, by the rule as a textbook writes it. */
function slopeAfter(batches, rateAt = () => 0.2, momentum = 0) {
  let [a, b, u, v] = [0, 1, 0, 0];
  batches.forEach((batch, n) => {
    u = momentum * u + meanOf(batch.map(([x, y]) => (y - a * x - b) * x));
    v = momentum * v + meanOf(batch.map(([x, y]) => y - a * x - b));
    [a, b] = [a + rateAt(n) * u, b + rateAt(n) * v];
  });
  return a;
}

test("shuffled epochs with a short batch, momentum and a schedule are the mean over all permutations", async () => {
  const epochs = permutations(ROWS).map((rows) => [rows.slice(0, 3), rows.slice(3)]);
  const ends = epochs.flatMap((first) =>
    epochs.map((second) => slopeAfter([...first, second[0]], (n) => 0.4 / (1 + n), 0.5)),
  );
  const model = regression("shuffle", { batch: 3, momentum: 0.5, rate: "0.4 / (1 + n)" });
  const { mean, variance } = await ask("evolve", model, { at: 3 });
  expectExact(mean.a, meanOf(ends));
  expectExact(variance.a, varianceOf(ends));
});

test.each([
  ["cycle", [ROWS]],
  ["shuffle-once", permutations(ROWS)],
])("the equilibrium under %s is the average over the epoch", async (order, orders) => {
  const ends = orders.flatMap((rows) =>
    [400, 401, 402, 403].map((length) => slopeAfter(Array.from({ length }, (_, n) => [rows[n % 4]]))),
  );
  const { mean, variance, codes } = await ask("equilibrium", regression(order));
  expectExact(mean.a, meanOf(ends));
  expectExact(variance.a, varianceOf(ends));
  expect(codes).toEqual([]);
});

test("a Markov signal far from 0 keeps its digits, and moments is its default", async () => {
  const data = { x: "markov([999, 1001], [[0.9, 0.1], [0.1, 0.9]])" };
  const model = defineModel({ weights: { w: 0 }, data, update: { w: "x - w" }, rate: 0.1 });
  const { results } = await engine.equilibrium(model);
  // A filter with the pole a on a signal with the correlation r.
  const [a, r] = [0.9, 0.8];
  expectExact(results.moments.variance.w, ((1 - a) * (1 + a * r)) / ((1 + a) * (1 - a * r)));
});

test("an expectation may read finite state that the user wrote", async () => {
  const model = {
    weights: { w: 0 },
    state: { s: { start: 1, next: "if(flip, -s, s)" } },
    data: { flip: "bernoulli(0.1)" },
    update: { w: "s^3 - w" },
    rate: 0.1,
  };
  const result = await ask("equilibrium", model, { expect: ["w * s^3"] });
  expectExact(result.expect["w * s^3"], (0.1 * 0.8) / (1 - 0.9 * 0.8));
});

test("noise beside a recording in a long line adds the variance of each of its responses", async () => {
  const [taps, steps] = [14, 20];
  const x = Array.from({ length: 9 }, (_, i) => Math.sin(i * i + 1));
  const lineAt = (n) => Array.from({ length: taps }, (_, k) => (n < k ? 0 : x[(n - k) % 9]));
  let truth = 0;
  for (let first = 0; first < steps; first++) {
    let w = lineAt(first).map((u) => 0.1 * u);
    for (let n = first + 1; n < steps; n++) {
      const u = lineAt(n);
      const y = u.reduce((sum, own, k) => sum + own * w[k], 0);
      w = w.map((own, k) => own - 0.1 * y * u[k]);
    }
    truth += w[3] ** 2;
  }
  const model = {
    weights: { w: { size: taps, start: 1 } },
    table: { columns: { x }, order: "cycle" },
    data: { e: "normal(0, 1)" },
    let: { u: `delay(x, ${taps})` },
    update: { w: "(e - dot(w, u)) * u" },
    rate: 0.1,
  };
  expectExact((await ask("evolve", model, { at: steps })).variance["w[3]"], truth);
});

const filter = (taps, x = "normal(0, 1)", more = {}) => ({
  weights: { v: { size: taps, start: 1 } },
  data: { x, e: "normal(0, 0.1)" },
  let: { u: `delay(x, ${taps})` },
  loss: "(e - dot(v, u))^2 / 2",
  rate: 0.2,
  ...more,
});
const AS_STATE = { state: { past: { start: 0, next: "x" } }, let: { u: "[x, past]" } };

test("the closed moments of a lopsided input are the mean over all its sequences", async () => {
  const ends = Array.from({ length: 2 ** 7 }, (_, bits) => {
    let [v, u] = [
      [1, 1, 1],
      [0, 0, 0],
    ];
    for (let n = 0; n < 7; n++) {
      u = [(bits >> n) & 1 ? 2 : -0.5, u[0], u[1]];
      const error = 1 - u.reduce((sum, own, k) => sum + own * v[k], 0);
      v = v.map((own, k) => own + (0.3 / (1 + n)) * error * u[k]);
    }
    return v[2];
  });
  const model = filter(3, "choice([-0.5, 2])", { loss: "(1 - dot(v, u))^2 / 2", rate: "0.3 / (1 + n)" });
  const { mean, variance } = await ask("evolve", model, { at: 7 });
  expectExact(mean["v[2]"], meanOf(ends));
  expectExact(variance["v[2]"], varianceOf(ends));
});

test("a line that is written as state has the same equilibrium, and past its limit no variance", async () => {
  const [line, state] = await Promise.all(
    [{}, AS_STATE].map((more) => ask("equilibrium", filter(2, "uniform(-1, 2)", more))),
  );
  expectExact(state.variance["v[1]"], line.variance["v[1]"].value);
  const wild = await ask("equilibrium", filter(2, undefined, { rate: 0.45 }));
  expect([wild.variance["v[0]"].value, wild.exists]).toEqual([Infinity, true]);
});

test("a direction that no row moves gets no number", async () => {
  const { mean, exists, codes } = await ask(
    "equilibrium",
    regression("shuffle", { loss: "(y - (a + b) * x)^2" }),
  );
  expect([mean.a, exists, codes]).toEqual([null, null, ["not-converged"]]);
});

test.each([
  [filter(6), /5 taps/],
  [filter(2, "student(6)"), /up to the order 8/],
  [filter(2, undefined, { loss: "(e - dot(v, u))^2 / (1 + dot(u, u))" }), /polynomial/],
  [
    {
      ...regression(),
      table: { columns: { x: [...Array(20).keys()], y: [...Array(20).keys()] }, order: "shuffle" },
    },
    /rows that an epoch has used/,
  ],
])("moments says why it refuses (%#)", (definition, reason) => {
  expect(refusals("equilibrium", defineModel(definition)).moments).toMatch(reason);
});

test("inspect finds the Wiener filter and the mean-square limit of two taps", async () => {
  const model = filter(2, undefined, { ...AS_STATE, loss: "(e + x - 0.5 * past - dot(v, u))^2 / 2" });
  const { optima, stability } = await engine.inspect(defineModel(model));
  expect(optima[0].at[1]).toBeCloseTo(-0.5, 9);
  // The root of the characteristic polynomial of the seven moments, from a separate calculation.
  expect(stability.meanSquare).toBeCloseTo(0.40231994, 7);
  expect(stability.isUpperBound).toBeUndefined();
});

test("in epochs the limit is where the product over the rows reaches 1, and a schedule gives its largest rate", async () => {
  const table = { columns: { x: [1, 2] }, order: "shuffle" };
  const model = { weights: { w: 1 }, table, loss: "(w * x)^2 / 2", rate: "min(n / 100, 0.3)" };
  const { stability } = await engine.inspect(defineModel(model));
  // (1 − μ)(1 − 4μ) = 1
  expect(stability.meanSquare).toBeCloseTo(1.25, 7);
  expect(stability.largestRate).toBe(0.3);
});

test.each(["normal(0, 1)", "uniform(-sqrt(3), sqrt(3))"])(
  "an autoregressive input from %s is in its long-run law in the cost and in descent",
  async (z) => {
    const model = {
      weights: { w: 1 },
      state: { s: { start: 0, next: "0.6 * s + z" } },
      data: { z },
      loss: "(w * s)^2 / 2",
      rate: 0.1,
    };
    const { mean, expect: means } = await ask("evolve", model, {
      method: "descent",
      at: 3,
      expect: ["cost"],
    });
    const power = 1 / (1 - 0.6 ** 2);
    const w = (1 - 0.1 * power) ** 3;
    expect(mean.w.value).toBeCloseTo(w, 9);
    expect(means.cost.value).toBeCloseTo((power * w * w) / 2, 9);
  },
);

test("descent follows an expectation and a target where a chain or a recording feeds the rule", async () => {
  const chain = {
    weights: { w: 0 },
    data: { x: "markov([-1, 2], [[0.9, 0.1], [0.3, 0.7]])" },
    state: { last: { start: 5, next: "x" } },
    loss: "(x - w)^2 / 2",
    rate: 0.1,
  };
  const path = await ask("evolve", chain, { method: "descent", at: 5, expect: ["w", "last"] });
  expectExact(path.expect.w, -0.25 * (1 - 0.9 ** 5));
  expectExact(path.expect.last, -0.25);
  expect(path.codes).toEqual([]);
  expect((await ask("passage", chain, { method: "descent", target: "w < -0.1" })).mean.value).toBe(5);

  const recording = {
    weights: { w: 0 },
    table: { columns: { x: [1, 2, -1] }, order: "cycle" },
    let: { u: "delay(x, 2)" },
    loss: "(u[0] - w * u[1])^2 / 2",
    rate: 0.1,
  };
  // w = −(1 − 0.8ⁿ) / 6.
  expect((await ask("passage", recording, { method: "descent", target: "w < -0.1" })).mean.value).toBe(5);
});

test("the optimum of a predictor on shuffled rows allows for the rows of an epoch being different", async () => {
  const model = {
    weights: { w: 0 },
    table: { columns: { x: [1, -1] }, order: "shuffle" },
    let: { u: "delay(x, 2)" },
    loss: "(u[0] - w * u[1])^2 / 2",
    rate: 0.01,
  };
  const { optima, minimumCost } = await engine.inspect(defineModel(model));
  expect([optima[0].at[0], minimumCost]).toEqual([expect.closeTo(-0.5, 9), expect.closeTo(0.375, 9)]);
  const { expect: means, variance, codes } = await ask("equilibrium", model, { expect: ["cost"] });
  expectExact(means.cost, 0.375 + variance.w.value / 2);
  // Every step multiplies w by 0.99.
  expect(codes).toEqual([]);
});

test("the minimum cost is not that at the optimum to which a short last batch pulls", async () => {
  const x = [1, -0.5, 2, 0.3, 1.4];
  const table = { columns: { x }, order: "cycle" };
  const { optima, minimumCost } = await engine.inspect(
    defineModel({ weights: { w: 0 }, table, loss: "(x - w)^2 / 2", batch: 2, rate: 0.01 }),
  );
  expect(optima[0].at[0]).toBeCloseTo((0.25 + 1.15 + 1.4) / 3, 9);
  expect(minimumCost).toBeCloseTo(varianceOf(x) / 2, 9);
});

test("the cost of a drifting target is that of the present one", async () => {
  const model = {
    weights: { w: 0 },
    state: { h: { start: 3, next: "0.5 * h + z" } },
    data: { x: "normal(0, 1)", z: "normal(0, 1)" },
    loss: "((h - w) * x)^2",
    rate: 0.1,
  };
  expectExact((await ask("evolve", model, { at: 0, expect: ["cost"] })).expect.cost, 9);
});
