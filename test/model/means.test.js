import { expect, test } from "vitest";
import { expectationsOf, nextOf, startOf, stepOf, valuesOf } from "./support.js";

function meanOver(data, formula, { coarseMeans, keys } = {}) {
  const step = stepOf({ data, update: { w: 0 }, ...keys }, { expect: [`mean(${formula})`], coarseMeans });
  return { value: expectationsOf(step)[0], isExact: !step.approximateMeans };
}

test.each([
  ["normal(1, 2)", "x^2", 5],
  ["normal(0, 2)", "x^4", 48],
  ["normal(3, 0)", "exp(x - 3)", 1],
  ["normal([1, 2], [3, 4])", "(x[0] + x[1])^2", 34],
  ["normal(zeros(100), 2)", "dot(x, x) + sum(x)^2", 800],
  ["uniform(1, 3)", "x^3", 10],
  ["uniform([0, 1, 2], 4)", "sum(x)^2", 7.5 ** 2 + 29 / 12],
  ["laplace(1, 2)", "x^2", 9],
  ["laplace(0, 1)", "x^3 + x^4", 24],
  ["exponential(2)", "x^3", 6 / 8],
  ["exponential([1, 2, 4])", "sum(x)^2", 1.75 ** 2 + 21 / 16],
  ["student(5)", "(x + 1)^2", 8 / 3],
  ["student([3, 4])", "dot(x, x)", 5],
  ["bernoulli(0.3)", "exp(x)", 0.7 + 0.3 * Math.E],
  ["bernoulli([0.5, 0.2, 1, 0])", "dot(x, [1, 10, 100, 1000])", 102.5],
  ["choice([1, 2, 6])", "x > 1", 2 / 3],
  ["choice([1, 0, 4], [0.25, 0, 0.75])", "1 / x", 7 / 16],
  ["choice([[1, 2], [3, 4]], [0.1, 0.9])", "x[0] * x[1]", 11],
  ["mvnormal([1, 0], [[2, -1], [-1, 3]])", "x[0]^2 + 10 * x[0] * x[1] + 100 * x[1]^2", 293],
  ["mvnormal(0, [[1, 2], [2, 4]])", "(x[1] - 2 * x[0])^2 + x[1]^2", 4],
  ["mvnormal(0, [[0, 0], [0, 1e-30]])", "x[0]^2 + 1e30 * x[1]^2", 1],
  ["mvnormal(zeros(8), toeplitz(0.9^arange(8)))", "x[2] * x[5]", 0.729],
])("over %s, the mean of %s is exact", (x, formula, mean) => {
  expect(meanOver({ x }, formula)).toEqual({ value: expect.closeTo(mean, 10), isExact: true });
});

test.each([
  ["normal(0, 1)", "x > 1", 0.15865525393145707, 5e-4],
  ["normal(0, 1)", "cos(3 * x)", Math.exp(-4.5), 1e-12],
  ["normal(zeros(6), 1)", "abs(sum(x))", Math.sqrt(12 / Math.PI), 1e-2],
])("over %s, the mean of %s is close, and a coarse rule gives another", (x, formula, mean, tolerance) => {
  const [fine, coarse] = [false, true].map((coarseMeans) => meanOver({ x }, formula, { coarseMeans }));
  expect(fine.isExact).toBe(false);
  expect(Math.abs(fine.value - mean)).toBeLessThan(tolerance);
  expect(coarse.value).not.toBe(fine.value);
});

test("a mean that heavy tails leave undefined is refused, not approximated", () => {
  expect(() => meanOver({ x: "student(2)" }, "x^2")).toThrow("student(2) has no moments of degree 2");
  expect(meanOver({ x: "student(1)", y: "normal(0, 1)" }, "y^2 * (x > 0)").value).toBeCloseTo(0.5, 2);
});

const table = {
  columns: ["x", "t"],
  rows: [
    [1, 0],
    [2, 1],
    [6, 1],
  ],
};

test("the cost, grad and a let's mean are over all the data in a target, whatever the batch", () => {
  const keys = {
    table,
    data: { e: "normal(0, 1)" },
    let: { m: "mean(x)" },
    loss: "(x + e - w)^2 / 2",
    batch: 2,
  };
  const step = stepOf(keys, { expect: ["cost", "grad(w)", "mean((x - m)^2)"] });
  expect(expectationsOf(step, { state: { w: 1 } })).toEqual(
    [26 / 6 + 0.5, -2, 14 / 3].map((x) => expect.closeTo(x, 12)),
  );
});

test("a condition that holds in every row has a mean of exactly 1", () => {
  const rows = Array.from({ length: 49 }, (_, i) => [i, 1]);
  const keys = {
    table: { ...table, rows },
    let: { all: "mean(x >= w) == 1" },
    update: { w: 0 },
    target: "all",
  };
  const step = stepOf(keys);
  expect([0, 1].flatMap((w) => valuesOf(step, [step.targets[0].value], { state: { w } }))).toEqual([1, 0]);
});

test("a let that only a target uses may hold the cost", () => {
  const step = stepOf({ table, let: { gap: "cost - 1" }, loss: "x * w" }, { expect: ["gap"] });
  expect(expectationsOf(step, { state: { w: 1 } })).toEqual([2]);
});

test("a drawn index picks a row of a weight", () => {
  const keys = { weights: { V: [1, 2, 3] }, data: { s: "choice(arange(3))" }, loss: "V[s]^2" };
  expect(nextOf(stepOf(keys), { draws: [2] })).toEqual([1, 2, -3]);
});

test("a distribution as a start is drawn for each element", () => {
  const started = (start, startDraws) =>
    startOf(stepOf({ weights: { w: { size: [2, 2], start } }, update: { w: 0 } }), { startDraws });
  expect(started("normal([0, 10], 2)", [[1, 2, 3, 4]])).toEqual([2, 14, 6, 18]);
  expect(started("choice([5, 7])", [[0, 1, 1, 0]])).toEqual([5, 7, 7, 5]);
  expect(started("mvnormal(1, [[4, 0], [0, 9]])", [[1, 2, 3, 4]])).toEqual([3, 7, 7, 13]);
});
