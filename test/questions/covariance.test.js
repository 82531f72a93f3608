import { expect, test } from "vitest";
import { withCovariance } from "../../src/estimate/covariance.ts";
import { defineModel, equilibrium, evolve, serialize } from "../../src/index.ts";
import { briefJson } from "../../src/result/files/json.ts";
import { resultSchema } from "../../src/result/saved.ts";

/** Two running means of one noise, far from 0: their covariance after n steps is a geometric sum. */
const model = defineModel({
  weights: { a: 1000, b: 0 },
  data: { x: "normal(0, 1)", y: "normal(0, 1)" },
  update: { a: "1000 + x - a", b: "y - x - b / 2" },
  rate: 0.5,
});
const after = (n) => (-0.25 * (1 - 0.375 ** n)) / (1 - 0.375);
const options = { walkers: 4000, threads: 1, landscape: false };

function expectCovariance({ covariance: { value, error }, variance }, wanted) {
  expect(Math.abs(value[0][1] - wanted)).toBeLessThanOrEqual(1.5 * error[0][1]);
  expect(error[0][1]).toBeLessThan(0.1 * Math.abs(wanted));
  expect(value).toEqual([
    [variance.a.value, value[0][1]],
    [value[0][1], variance.b.value],
  ]);
}

test.each(["moments", "gaussian", "exact", "simulation"])("%s gives the covariance", async (method) => {
  const early = await evolve(model, { ...options, method, at: 3 });
  expectCovariance(early.results[method].snapshots[0], after(3));
  const settled = await equilibrium(model, { ...options, method });
  expectCovariance(settled.results[method], after(Infinity));
  const { data } = resultSchema().safeParse(JSON.parse(serialize(settled, "json")));
  expect(data.results[method].covariance).toEqual(settled.results[method].covariance);
});

test("a variance that is widened or infinite takes its row with it", () => {
  const [unit, seen] = [
    { value: 1, error: 0 },
    [
      [1, 0.5],
      [0.5, 1],
    ],
  ];
  const covariance = {
    value: seen,
    error: [
      [0, 0],
      [0, 0],
    ],
  };
  const beside = (b) => withCovariance({ variance: { a: unit, b }, covariance }).covariance;
  expect(beside({ value: 1, error: Infinity }).error[0][1]).toBe(Infinity);
  expect(beside({ value: Infinity, error: 0 }).value[0][1]).toBeNaN();
});

test("--json leaves out a large one", () => {
  const kept = (size) => JSON.parse(briefJson({ covariance: { value: Array(size).fill([]) } })).covariance;
  expect(kept(16)).toBeDefined();
  expect(kept(17)).toBeUndefined();
});
