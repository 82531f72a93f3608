// States that move off, and what settles all the same.
import { describe, expect, it } from "vitest";
import { atRest, average, expectWithin, INFINITE, overTime } from "./support.js";

const tracking = (next, rest) => ({
  weights: { w: 0 },
  state: { d: { start: 0, next } },
  data: { q: "normal(0, 1)", e: "normal(0, 1)" },
  loss: "(w - d - e)^2 / 2",
  rate: 0.1,
  ...rest,
});

describe.each(["moments", "gaussian"])("by %s", (method) => {
  it.each([1e-12, 1, 1e6])(
    "a weight that follows a walk of steps %d has no equilibrium, and its error has",
    async (size) => {
      const rest = await atRest(tracking(`d + ${size} * q`), {
        method,
        expect: ["(w - d)^2", "cost", "w - 2 * d"],
      });
      const square = (0.01 + size ** 2) / 0.19;
      expect(rest).toMatchObject({ exists: false, mean: { w: null }, expect: { "w - 2 * d": null } });
      expectWithin(rest.expect["(w - d)^2"], square);
      expectWithin(rest.expect.cost, (1 + square) / 2);
    },
  );

  it("a ramp is followed at a lag, also with momentum", async () => {
    const rest = await atRest(tracking("d + 1e-3", { momentum: 0.5 }), { method, expect: "d - w" });
    expect(rest.exists).toBe(false);
    expectWithin(rest.expect["d - w"], (1e-3 * 0.5) / 0.1);
  });

  it("a filter with a velocity follows a velocity that walks", async () => {
    const model = {
      weights: { w: 0, u: 0 },
      state: { d: { start: 0, next: "d + v" }, v: { start: 0, next: "v + q" } },
      data: { q: "normal(0, 1)" },
      update: { w: "u + 2 * (d - w)", u: "d - w" },
      rate: 1,
    };
    // Both modes of the error are 0, and d − w is the last but one q.
    const rest = await atRest(model, { method, expect: "(d - w)^2" });
    expect(rest.exists).toBe(false);
    expectWithin(rest.expect["(d - w)^2"], 1);
  });

  it("a running total takes no equilibrium from the weights", async () => {
    const rest = await atRest(average(undefined, { state: { t: { start: 0, next: "t + w + 1" } } }), {
      method,
    });
    expect(rest).toMatchObject({ exists: true, codes: [] });
    expectWithin(rest.variance.w, 0.1 / 1.9);
  });

  it("a weight settles beside one that grows", async () => {
    const model = {
      weights: { a: 1, b: 0 },
      data: { x: "normal(0, 1)" },
      update: { a: "a + b", b: "x - b" },
      rate: 0.1,
    };
    const rest = await atRest(model, { method, expect: "b^2" });
    expect(rest.exists).toBe(false);
    expectWithin(rest.expect["b^2"], 0.1 / 1.9);
  });
});

it("gives the misadjustment of LMS on taps that drift", async () => {
  const model = {
    weights: { w: { size: 6, start: 0 } },
    state: { h: { size: 6, start: 0, next: "h + q" } },
    data: { x: "normal(zeros(6), 1)", e: "normal(0, 0.1)", q: "normal(zeros(6), 0.001)" },
    loss: "(dot(h - w, x) + e)^2 / 2",
    rate: 0.02,
  };
  const rest = await atRest(model, { expect: "cost" });
  expectWithin(rest.expect.cost, (0.01 + (6 * (4e-6 + 1e-6)) / (0.04 - 8 * 4e-4)) / 2);
  expect(rest.variance["w[0]"]).toEqual(INFINITE);
});

it("takes any formula of the error under the normal law", async () => {
  const expectations = ["abs(w - d)", "w > d", "w > 0"];
  const rest = await atRest(tracking("d + 0.3 * q"), { method: "gaussian", expect: expectations });
  expectWithin(rest.expect["abs(w - d)"], Math.sqrt(((2 / Math.PI) * 0.1) / 0.19), 1e-2);
  expect(rest.expect["w > d"].value).toBeCloseTo(0.5, 2);
  expect(rest.expect["w > 0"]).toBeNull();
});

it.each([
  ["x * w", 0.1, 0],
  ["(3 - w) * x^2", 2.2, 3],
])("runs of %s end on a point, whatever their moments do", async (w, rate, point) => {
  const rest = await atRest({ weights: { w: 1 }, data: { x: "normal(0, 1)" }, update: { w }, rate });
  expect(rest).toMatchObject({ exists: true, codes: [], variance: { w: { value: 0 } } });
  expectWithin(rest.mean.w, point, 1e-9, 1);
});

describe("an infinite variance", () => {
  const heavyStart = (rest) => average(undefined, { weights: { w: "student(2)" }, ...rest });

  it("stays with a start for as long as any of it is left", async () => {
    const { snapshots } = await overTime(heavyStart(), { at: [0, 1000, 1e9] });
    for (const { variance } of snapshots) expect(variance.w).toEqual(INFINITE);
    expectWithin((await atRest(heavyStart())).variance.w, 0.1 / 1.9);
  });

  it("leaves a running mean with its start", async () => {
    expectWithin(
      (await overTime(heavyStart({ rate: "1 / (n + 1)" }), { at: 10 })).snapshots[0].variance.w,
      0.1,
    );
  });

  it("counts however small its scale", async () => {
    const data = { x: "normal(0, 1)", y: "student(2)" };
    expect((await atRest(average(undefined, { data, loss: "(w - x - 1e-12 * y)^2" }))).variance.w).toEqual(
      INFINITE,
    );
  });
});

it("gaussian tells of a second well that would hold learners, and of none that would not", async () => {
  const codesAt = async (start) => {
    const model = average(undefined, {
      weights: { w: start },
      loss: "(w^2 - 1)^2 / 4 + (x + 0.2) * w",
      rate: 0.01,
    });
    return (await atRest(model, { method: "gaussian" })).codes;
  };
  expect([await codesAt(1), await codesAt(-1)]).toEqual([["several-equilibria"], []]);
});

it.each(["mean(grad(w)^2)", "mean(g * g)", "mean(abs(mean(x) - w))"])(
  "refuses %s, a mean of means",
  async (next) => {
    const model = {
      weights: { w: { size: 3, start: 0 } },
      state: { s: { size: 3, start: 0, next } },
      data: { x: "normal(zeros(3), 1)" },
      let: { g: "grad(w)" },
      loss: "dot(w - x, w - x)",
      rate: 0.1,
    };
    await expect(overTime(model, { at: 1 })).rejects.toThrow(/already.*write sum\(…\) \/ 3/);
  },
);
