import { expect, test } from "vitest";
import { ask, expectCovers, lms } from "./support.js";

const largest = (columns) => Math.max(...columns.flatMap((column) => [...column].map(Math.abs)));
const circulation = ({ current }) => largest(current.components) / largest(current.drift);

test("with isotropic inputs the equilibrium of LMS is eq. 18, and has no current", async () => {
  const [r, rate] = [2, 0.02];
  const answer = await ask("equilibrium", lms([r, r], rate));
  const p = 1 / (3 * rate * r) + 4 / 3;
  const peak = (3 * r * (p - 1)) / Math.PI;
  const { x, y, values } = answer.joint;
  const gaps = values.map(
    (value, k) =>
      value - peak * (1 + 3 * r * (x[Math.floor(k / y.length)] ** 2 + y[k % y.length] ** 2)) ** -p,
  );
  expect(largest([gaps])).toBeLessThan(0.005 * peak);
  expect(circulation(answer)).toBeLessThan(0.005);
  expect(answer.codes).toEqual([]);
});

test("where the potential conditions fail a current circulates", async () => {
  const model = {
    weights: { a: 0, b: 0 },
    data: { x: "normal([0, 0], 1)" },
    update: { a: "x[0] - a - b / 2", b: "x[1] - b + a / 2" },
    rate: 0.01,
  };
  const answer = await ask("equilibrium", model);
  // The current is the rotating part of the drift, which has 1 / √5 of its length.
  expect(circulation(answer)).toBeCloseTo(1 / Math.sqrt(5), 1);
  expectCovers(answer.variance.a, 0.01 / (2 - 0.01 * 1.25), 0.01);
  expect(answer.codes).toEqual(["no-detailed-balance"]);
});

test.each([
  ["a disc", 0],
  ["a disc, under correlated noise,", 0.7],
])("Brownian motion leaves %s in (R² − |w|²) / trace B", async (_, mix) => {
  const model = {
    weights: { a: 0.2, b: -0.1 },
    data: { x: "normal([0, 0], 1)" },
    update: { a: "x[0]", b: `${mix} * x[0] + x[1]` },
    rate: 0.1,
    target: "a^2 + b^2 > 1",
  };
  expectCovers((await ask("passage", model)).mean, 0.95 / (0.01 * (2 + mix ** 2)), 0.01);
});

test("noise along one oblique direction spreads along it", async () => {
  const model = {
    weights: { a: 0, b: 0 },
    data: { x: "normal(0, 1)" },
    update: { a: "x", b: "0.37 * x" },
    rate: 0.1,
  };
  const { snapshots } = await ask("evolve", model, { at: 20, expect: "a * b", tolerance: 0.1 });
  expectCovers(snapshots[0].variance.b, 0.2 * 0.37 ** 2, 0.1);
  expectCovers(snapshots[0].expect["a * b"], 0.2 * 0.37, 0.1);
});
