import { describe, expect, it } from "vitest";
import { average, expectWithin, INFINITE, lms, overTime } from "./support.js";

/** E|v|² of LMS on white inputs of variance 1 and this kurtosis. */
function learningCurve({ taps, rate, kurtosis = 3, batch = 1 }, n) {
  const loss = 2 * rate - rate ** 2 * (1 + (taps - 2 + kurtosis) / batch);
  const floor = (rate ** 2 * taps) / batch / loss;
  return floor + (taps / 4 - floor) * Math.exp(n * Math.log1p(-loss));
}

/** The mean and variance of each variable, over every sequence of `outcomes`. */
function enumerated(starts, outcomes, next, steps) {
  let atoms = starts.map((state) => ({ state, p: 1 / starts.length }));
  for (let n = 0; n < steps; n++)
    atoms = atoms.flatMap(({ state, p }) =>
      outcomes.map(([x, q]) => ({ state: next(state, x, n), p: p * q })),
    );
  const meanOf = (f) => atoms.reduce((sum, { state, p }) => sum + p * f(state), 0);
  return { meanOf, variance: (i, mean = meanOf((z) => z[i])) => meanOf((z) => (z[i] - mean) ** 2) };
}

describe("learning curves", () => {
  it.each([
    ["normal(zeros(taps), 1)", 3, 1],
    ["normal(zeros(taps), 1)", 3, 5],
    ["uniform(-sqrt(3) * ones(taps), sqrt(3))", 1.8, 1],
    ["laplace(zeros(taps), sqrt(0.5))", 6, 3],
  ])("follow the closed form for inputs %s, kurtosis %d, batch %d", async (inputs, kurtosis, batch) => {
    const at = [0, 7, 60, 5000, 1e15];
    const { snapshots } = await overTime(lms(20, inputs, { batch }), { at, expect: "dot(v, v)" });
    snapshots.forEach((snapshot, k) => {
      const squares = learningCurve({ taps: 20, rate: 0.02, kurtosis, batch }, at[k]);
      expectWithin(snapshot.expect["dot(v, v)"], squares, 1e-8);
      expectWithin(snapshot.mean["v[3]"], 0.5 * 0.98 ** at[k], 1e-9, 1);
      expect(snapshot.quantiles["v[3]"]["0.5"]).toBeNull();
    });
  });

  it("give the cost", async () => {
    const { snapshots } = await overTime(lms(20), { at: 60, expect: "cost" });
    expectWithin(snapshots[0].expect.cost, (1 + learningCurve({ taps: 20, rate: 0.02 }, 60)) / 2);
  });

  it("reach far steps at a tiny rate", async () => {
    const { snapshots } = await overTime(lms(6, undefined, { rate: 1e-10 }), {
      at: 7e9,
      expect: "dot(v, v)",
    });
    expectWithin(snapshots[0].expect["dot(v, v)"], learningCurve({ taps: 6, rate: 1e-10 }, 7e9));
  });

  it("follow the modes' recursion for inputs of unequal variance", async () => {
    const powers = Array.from({ length: 24 }, (_, i) => 1.2 ** -i);
    let squares = powers.map(() => 1 / 4);
    for (let n = 0; n < 20_000; n++) {
      const error = 1 + squares.reduce((sum, x, i) => sum + x * powers[i], 0);
      squares = squares.map(
        (x, i) => x * (1 - 0.04 * powers[i] + 8e-4 * powers[i] ** 2) + 4e-4 * powers[i] * error,
      );
    }
    const model = lms(24, "normal(0, 1.2^(-arange(taps) / 2))");
    const { snapshots } = await overTime(model, { at: 20_000, expect: "v[23]^2" });
    expectWithin(snapshots[0].expect["v[23]^2"], squares[23], 1e-7);
  });

  it("give a running mean the variance 1/n", async () => {
    const { snapshots } = await overTime(average(undefined, { rate: "1 / (n + 1)" }), { at: [1, 100] });
    expectWithin(snapshots[0].variance.w, 1);
    expectWithin(snapshots[1].variance.w, 0.01);
  });

  it("keep the variance of weights that are far from 0", async () => {
    const rows = [-1, 0, 1].map((noise, k) => [k + 1, 1e6 * (k + 1) + noise]);
    const model = {
      weights: { w: 1e6 },
      table: { columns: ["x", "y"], rows },
      loss: "(y - w * x)^2 / 2",
      rate: 0.1,
    };
    const truth = enumerated(
      [[0]],
      [-1, 0, 1].map((noise, k) => [[k + 1, noise], 1 / 3]),
      ([v], [x, e]) => [v + 0.1 * (e - v * x) * x],
      6,
    );
    const { snapshots } = await overTime(model, { at: 6 });
    expectWithin(snapshots[0].variance.w, truth.variance(0), 1e-7);
  });
});

describe("against every sequence of the data", () => {
  const rows = [
    [1, 0.5, 2],
    [-0.3, 2, -1],
    [0.7, -1, 0.2],
  ];
  const table = { columns: ["p", "q", "y"], rows };
  const pairs = rows.flatMap((first) => rows.map((second) => [[first, second], 1 / 9]));

  it("holds with a batch, momentum, a schedule, a random start and a normalised step", async () => {
    const model = {
      weights: { a: "choice([-1, 2])", b: 0.3 },
      table,
      let: { e: "(y - a * p - b * q) / (p^2 + q^2)" },
      update: { a: "e * p - a / (n + 5)", b: "e * tanh(q)" },
      batch: 2,
      momentum: 0.5,
      rate: "0.4 / sqrt(n + 1)",
    };
    const next = ([a, b, u, v], batch, n) => {
      const over = (f) =>
        batch.reduce((sum, [p, q, y]) => sum + (f(p, q) * (y - a * p - b * q)) / (p * p + q * q), 0) / 2;
      const [du, dv] = [0.5 * u + over((p) => p) - a / (n + 5), 0.5 * v + over((_, q) => Math.tanh(q))];
      return [a + (0.4 * du) / Math.sqrt(n + 1), b + (0.4 * dv) / Math.sqrt(n + 1), du, dv];
    };
    const truth = enumerated(
      [
        [-1, 0.3, 0, 0],
        [2, 0.3, 0, 0],
      ],
      pairs,
      next,
      4,
    );
    const [snapshot] = (await overTime(model, { at: 4, expect: "a * b + n * a" })).snapshots;
    expectWithin(snapshot.variance.a, truth.variance(0));
    expectWithin(snapshot.variance.b, truth.variance(1));
    expectWithin(
      snapshot.expect["a * b + n * a"],
      truth.meanOf(([a, b]) => a * b + 4 * a),
    );
  });

  it("holds where the batch is not a plain average, and with state", async () => {
    const model = {
      weights: { w: 1 },
      state: { z: { start: 0.5, next: "q * z / 2 + w * p" } },
      table,
      update: { w: "mean((y - w * p + z) * p) / mean(p^2)" },
      batch: 2,
      rate: 0.3,
    };
    const next = ([w, z], batch) => {
      const over = (f) => batch.reduce((sum, row) => sum + f(row), 0);
      const H = over(([p, , y]) => (y - w * p + z) * p) / over(([p]) => p * p);
      return [w + 0.3 * H, (batch[0][1] * z) / 2 + w * batch[0][0]];
    };
    const truth = enumerated([[1, 0.5]], pairs, next, 4);
    const [snapshot] = (await overTime(model, { at: 4, expect: "w * z" })).snapshots;
    expectWithin(snapshot.variance.w, truth.variance(0));
    expectWithin(
      snapshot.expect["w * z"],
      truth.meanOf(([w, z]) => w * z),
    );
  });

  it("holds for skewed inputs with a mean, and a matrix of weights", async () => {
    const model = {
      weights: {
        W: {
          start: [
            [1, 0],
            [0.5, -1],
          ],
        },
      },
      data: { s: "bernoulli([0.2, 0.7])", t: "bernoulli([0.1, 0.5])" },
      let: { e: "t + s[0] - dot(W, s + 0.5)" },
      update: { W: "outer(e + e[0], s)" },
      rate: 0.2,
    };
    const chances = [0.2, 0.7, 0.1, 0.5];
    const outcomes = Array.from({ length: 16 }, (_, k) => {
      const bits = chances.map((__, j) => (k >> j) & 1);
      return [bits, bits.reduce((p, bit, j) => p * (bit ? chances[j] : 1 - chances[j]), 1)];
    });
    const next = (W, [s0, s1, ...t]) => {
      const e = [0, 1].map((i) => t[i] + s0 - W[2 * i] * (s0 + 0.5) - W[2 * i + 1] * (s1 + 0.5));
      return W.map((w, k) => w + 0.2 * (e[k >> 1] + e[0]) * [s0, s1][k & 1]);
    };
    const truth = enumerated([[1, 0, 0.5, -1]], outcomes, next, 3);
    const [snapshot] = (await overTime(model, { at: 3, expect: "W[0][1] * W[1][0]" })).snapshots;
    expectWithin(snapshot.variance["W[1][1]"], truth.variance(3));
    expectWithin(
      snapshot.expect["W[0][1] * W[1][0]"],
      truth.meanOf((W) => W[1] * W[2]),
    );
  });

  it("holds for a table of many weights", async () => {
    const x = Array.from({ length: 5 }, (_, row) =>
      Array.from({ length: 16 }, (__, j) => Math.sin(row * 17 + j * j)),
    );
    const model = {
      weights: { w: { size: 16, start: 0.1 } },
      table: { columns: ["x", "y"], rows: x.map((own, row) => [own, row]) },
      loss: "(y - dot(w, x))^2 / 2",
      rate: 0.05,
    };
    const next = (w, row) => {
      const e = row - w.reduce((sum, own, j) => sum + own * x[row][j], 0);
      return w.map((own, j) => own + 0.05 * e * x[row][j]);
    };
    const truth = enumerated(
      [Array(16).fill(0.1)],
      x.map((_, row) => [row, 1 / 5]),
      next,
      4,
    );
    expectWithin((await overTime(model, { at: 4 })).snapshots[0].variance["w[9]"], truth.variance(9));
  });

  it("holds for weights that the data picks", async () => {
    const model = {
      weights: { V: { start: [0, 1, 2] } },
      data: { s: "choice([0, 1])", r: "choice([0, 3])" },
      update: { V: "(r + 0.9 * V[s + 1] - V[s]) * (arange(3) == s)" },
      rate: 0.5,
    };
    const outcomes = [0, 1].flatMap((s) => [0, 3].map((r) => [[s, r], 1 / 4]));
    const next = (V, [s, r]) => V.with(s, V[s] + 0.5 * (r + 0.9 * V[s + 1] - V[s]));
    const truth = enumerated([[0, 1, 2]], outcomes, next, 5);
    expectWithin((await overTime(model, { at: 5 })).snapshots[0].variance["V[0]"], truth.variance(0));
  });
});

describe("moments that do not exist", () => {
  it("are infinite only where the heavy data has reached", async () => {
    const model = {
      weights: { a: 0, b: 0, c: 0 },
      data: { x: "student(2)", y: "student(2.5)" },
      update: { a: "x - a", b: "y - b", c: "a - c" },
      rate: 0.5,
    };
    const { snapshots, codes } = await overTime(model, { at: [1, 2], expect: ["a^2 + b^2", "b^2"] });
    expect(snapshots[0].variance.a).toEqual(INFINITE);
    expect(snapshots[0].expect["a^2 + b^2"]).toEqual(INFINITE);
    expectWithin(snapshots[0].expect["b^2"], 5 / 4);
    expectWithin(snapshots[0].mean.a, 0, 1e-9, 1);
    expect(snapshots.map(({ variance }) => variance.c.value)).toEqual([0, Infinity]);
    expect(codes).toEqual(["heavy-tails"]);
  });

  it("include the mean of Cauchy noise", async () => {
    expect((await overTime(average("student(1)"), { at: 3 })).snapshots[0].mean.w).toBeNull();
  });

  it("include a variance that overflows, while the mean goes on", async () => {
    const [late] = (await overTime(lms(1, undefined, { rate: 1.5 }), { at: 1e9 })).snapshots;
    expect(late.variance["v[0]"]).toEqual(INFINITE);
    expectWithin(late.mean["v[0]"], 0, 1e-9, 1);
  });
});

describe("refusals", () => {
  it.each([
    [{ loss: "w^4 + x * w" }, {}, /affine.*the derivative of the loss by "w" is not.*gaussian/],
    [{ rule: "sign" }, {}, /the sign rule is not\. Use --method exact/],
    [{ weights: { w: { start: 0, range: [-1, 1], clip: true } } }, {}, /clipping is not/],
    [{}, { expect: "w^3" }, /second degree.*"w\^3"/],
    [{ rate: "1 / (n + 1)" }, { at: 1e12 }, /schedule.*earlier steps/],
  ])("name the cause for %j and %j", async (rest, options, message) => {
    await expect(overTime(average(undefined, rest), { at: 3, ...options })).rejects.toThrow(message);
  });
});
