import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { atRest, average, expectWithin, INFINITE, lms, overTime } from "./support.js";

describe("closed forms", () => {
  it("gives the misadjustment of white LMS with a batch", async () => {
    const rest = await atRest(lms(64, undefined, { batch: 4, rate: 0.05 }));
    expectWithin(rest.variance["v[9]"], 0.05 / 4 / (2 - 0.05 * (1 + 65 / 4)));
    expectWithin(rest.relaxation, -1 / Math.log(0.95), 1e-6);
    expect(rest).toMatchObject({ exists: true, codes: [] });
  });

  it("gives the misadjustment of correlated inputs (Feuer and Weinstein)", async () => {
    const taps = 48;
    const powers = Array.from(
      { length: taps },
      (_, k) => 1 + 0.98 * Math.cos(((k + 1) * Math.PI) / (taps + 1)),
    );
    const load = powers.reduce((sum, power) => sum + (0.02 * power) / (2 - 0.04 * power), 0);
    const model = lms(taps, "mvnormal(0, toeplitz(concat([1, 0.49], zeros(taps - 2))))");
    const rest = await atRest(model, { expect: "cost" });
    expectWithin(rest.expect.cost, 1 / 2 / (1 - load), 1e-8);
    expectWithin(rest.relaxation, -1 / Math.log1p(-0.02 * powers.at(-1)), 1e-6);
  });

  it("gives the covariance's relaxation near the limit", async () => {
    const rest = await atRest(lms(1, undefined, { rate: 0.6 }));
    expectWithin(rest.relaxation, -1 / Math.log(1 - 1.2 + 3 * 0.36), 1e-6);
  });

  it("gives the heavy ball's variance", async () => {
    const [rate, momentum] = [0.1, 0.9];
    const rest = await atRest(average(undefined, { rate, momentum }));
    expectWithin(rest.variance.w, (rate * (1 + momentum)) / ((1 - momentum) * (2 * (1 + momentum) - rate)));
  });

  it("gives least squares and its noise on Engel's data", async () => {
    const [header, ...lines] = readFileSync("examples/engel.csv", "utf8").trim().split(/\r?\n/);
    const places = ["income", "foodexp"].map((name) =>
      header.split(",").findIndex((own) => own.includes(name)),
    );
    const rows = lines.map((line) => places.map((place) => Number(line.split(",")[place])));
    const mean = (f) => rows.reduce((sum, [x, y]) => sum + f(x, y), 0) / rows.length;
    const share = mean((x, y) => x * y) / mean((x) => x * x);
    const variance =
      (1e-7 * mean((x, y) => (x * (y - share * x)) ** 2)) / mean((x) => 2 * x * x - 1e-7 * x ** 4);
    const rest = await atRest({
      weights: { w: 0 },
      table: { columns: ["x", "y"], rows },
      loss: "(y - w * x)^2 / 2",
      rate: 1e-7,
    });
    expectWithin(rest.mean.w, share);
    expectWithin(rest.variance.w, variance);
  });

  it("takes Student inputs by their kurtosis", async () => {
    const [power, kurtosis] = [7 / 5, 5];
    const rest = await atRest(lms(10, "student(7 * ones(taps))"));
    expectWithin(rest.variance["v[0]"], 0.02 / (2 - 0.02 * power * (9 + kurtosis)));
  });

  describe.each(["moments", "gaussian"])("by %s, sees what lies between the nodes of a rule", (method) => {
    const data = { x: "normal(0, 1)", u: "uniform(0, 1)" };
    it.each([
      ["abs(u - 0.3) < 0.001", 0.002, 0.002 * 0.998],
      ["x * (1 + 99 * (u < 1e-4))", 0, 1 + (100 ** 2 - 1) * 1e-4],
      ["abs(x)", Math.sqrt(2 / Math.PI), 1 - 2 / Math.PI],
    ])("%s", async (input, mean, variance) => {
      const rest = await atRest(average(undefined, { data, loss: `(w - (${input}))^2 / 2` }), { method });
      expectWithin(rest.mean.w, mean, 1e-3, Math.sqrt(variance));
      expectWithin(rest.variance.w, (variance * 0.1) / 1.9, 1e-3);
      expect(rest.codes).toEqual([]);
    });
  });

  it("covers the rule's error for normalised LMS", async () => {
    const model = lms(6, undefined, {
      loss: undefined,
      update: { v: "(noise - dot(v, s)) * s / dot(s, s)" },
      rate: 0.5,
    });
    const rest = await atRest(model, { expect: "dot(v, v)", tolerance: 0.1 });
    expectWithin(rest.expect["dot(v, v)"], 0.5, 0.1);
  });
});

describe("past the limits", () => {
  it.each([
    [0.8, true, ["heavy-tails"]],
    [2.2, true, ["heavy-tails"]],
    [3, false, ["heavy-tails", "diverges"]],
  ])("one tap at rate %d has no variance", async (rate, exists, codes) => {
    const rest = await atRest(lms(1, undefined, { rate }), { expect: "cost" });
    expect(rest).toMatchObject({ exists, codes, variance: { "v[0]": INFINITE }, expect: { cost: INFINITE } });
    expect(rest.mean["v[0]"] === null).toBe(rate > 1.052);
  });

  it("keeps the variance of a weight that the unstable one does not reach", async () => {
    const model = {
      weights: { a: 1, b: 1 },
      data: { s: "normal(0, 1)", x: "normal(0, 1)" },
      update: { a: "(x - a * s) * s", b: "x - b" },
      rate: 0.8,
    };
    const { variance } = await atRest(model);
    expect(variance.a).toEqual(INFINITE);
    expectWithin(variance.b, 0.8 / 1.2);
  });

  it("ends on a point where there is no noise, as long as single runs settle", async () => {
    const model = (rate) => ({
      weights: { w: 0 },
      data: { s: "normal(0, 1)" },
      loss: "((w - 3) * s)^2 / 2",
      rate,
    });
    expectWithin((await atRest(model(0.9))).variance.w, 0, 1e-9, 1);
    expect(await atRest(model(3))).toMatchObject({ exists: false, mean: { w: null } });
  });

  it("finds none for a random walk", async () => {
    const rest = await atRest(average(undefined, { loss: "w * x" }));
    expect(rest).toMatchObject({ exists: false, variance: { w: INFINITE } });
  });

  it("exists, with no variance, under heavy noise", async () => {
    const rest = await atRest(average("student(1.5)"));
    expect(rest).toMatchObject({ exists: true, variance: { w: INFINITE }, codes: ["heavy-tails"] });
  });
});

it("keeps the start in a direction that no input has", async () => {
  const model = {
    weights: { a: "normal(1, 2)", b: 0 },
    data: { s: "normal(0, 1)", x: "normal(0, 1)" },
    loss: "(x - (a + b) * s)^2 / 2",
    rate: 0.1,
  };
  const rest = await atRest(model, { expect: ["(a + b)^2", "(a - b)^2"] });
  expectWithin(rest.expect["(a - b)^2"], 5);
  expectWithin(rest.expect["(a + b)^2"], 0.2 / (2 - 0.6));
  expect(rest.codes).toEqual(["several-equilibria"]);
});

it("agrees with a simulation, and with its own late steps", async () => {
  const model = lms(5, "exponential(1 + arange(taps))", { momentum: 0.6, rate: 0.02, batch: 2 });
  const rest = await atRest(model);
  const [early, late] = (await overTime(model, { at: [30, 1e7] })).snapshots;
  const [simulated] = (await overTime(model, { at: 30, method: "simulation", walkers: 40_000 })).snapshots;
  for (const weight of ["v[0]", "v[4]"]) {
    expectWithin(late.variance[weight], rest.variance[weight].value, 1e-6);
    const { value, error } = simulated.variance[weight];
    expect(Math.abs(early.variance[weight].value - value)).toBeLessThan(2 * error);
  }
});

it("voters end on the opinion of one of them, each as likely", async () => {
  const { exists, mean, variance, codes } = await atRest({
    weights: { w: [0, 1, 2, 7] },
    data: { i: "choice(arange(4))", j: "choice(arange(4))" },
    update: { w: "(arange(4) == i) * (dot(w, arange(4) == j) - w)" },
    rate: 1,
  });
  expect([exists, codes]).toEqual([true, ["several-equilibria"]]);
  expectWithin(mean["w[1]"], 2.5);
  expectWithin(variance["w[1]"], 7.25);
});

it("a point that only the mean comes to is not given the variance 0", async () => {
  // Each step turns the sign of one weight, so the mean dies out and the variances stay 1.
  const { exists, variance } = await atRest({
    weights: { w: [1, 1, 1] },
    data: { i: "choice(arange(3))" },
    update: { w: "-(arange(3) == i) * w" },
    rate: 2,
  });
  expect([exists, variance["w[0]"]]).toEqual([null, null]);
});
