import { expect, test } from "vitest";
import { defineModel, evolve, inspect } from "../../src/index.ts";
import { filter, gap } from "./support.js";

test("a maximum attracts where |1 − μ| (1 + 2μ) < 1, in other units and off the origin", async () => {
  const unit = 1e4;
  const data = { x: `choice([${unit}, ${-2 * unit}])` };
  const model = defineModel({
    weights: { w: { start: 4, range: [0, 5] } },
    data,
    loss: "x * (w - 3)^2 / 2",
    rate: 0.9 / unit,
  });
  const [{ at, lyapunov, attracts }] = (await inspect(model)).noiseFreePoints;
  expect(gap([at[0], lyapunov], [3, Math.log(0.1 * 2.8) / 2])).toBeLessThan(1e-6);
  expect(
    gap(
      attracts.flat().map((rate) => rate * unit),
      [0.5, (1 + Math.sqrt(17)) / 4],
    ),
  ).toBeLessThan(1e-5);
});

test("a minimum attracts again about the rate at which an exemplar lands on it", async () => {
  const model = defineModel({
    weights: { w: 1 },
    data: { x: "choice([1, 10])" },
    loss: "x * w^2 / 2",
    rate: 0.01,
  });
  const [{ attracts }] = (await inspect(model)).noiseFreePoints;
  // (1 − μ)(1 − 10μ) = ±1
  expect(
    gap(attracts, [
      [0, (11 - Math.sqrt(41)) / 20],
      [(11 + Math.sqrt(41)) / 20, 1.1],
    ]),
  ).toBeLessThan(1e-5);
});

test("a saddle of two weights attracts where both of its directions do", async () => {
  const weights = { u: { start: 0.5, range: [-1, 1] }, v: { start: 0.5, range: [-1, 1] } };
  const model = defineModel({
    weights,
    data: { x: "choice([1, -2])" },
    loss: "x * u^2 / 2 + v^2",
    rate: 0.8,
  });
  const [{ attracts }] = (await inspect(model)).noiseFreePoints;
  expect(gap(attracts, [[0.5, 1]])).toBeLessThan(0.03);
});

test("an LMS filter has its minimum cost, its eigenvalue spread and its exact misadjustment", async () => {
  const found = await inspect(filter([1, 4], 0.05, [0.3, 0.3], [-1, 1]));
  const share = 0.05 / (2 * 0.95) + 0.2 / (2 * 0.8);
  expect(found.noiseFreePoints).toEqual([]);
  expect(
    gap([found.minimumCost, found.eigenvalueSpread, found.misadjustment], [0.5, 4, share / (1 - share)]),
  ).toBeLessThan(1e-6);
});

test("three taps of a delay line are called unstable just above their limit of 0.27555, and not below it", async () => {
  const keys = {
    weights: { v: { size: 3, start: 1 } },
    data: { x: "normal(0, 1)" },
    let: { u: "delay(x, 3)" },
  };
  for (const rate of [0.27, 0.28]) {
    const { warnings } = await evolve(defineModel({ ...keys, update: { v: "-dot(v, u) * u" }, rate }), {
      at: 2,
      method: "moments",
    });
    expect(warnings.some(({ code }) => code === "unstable")).toBe(rate > 0.27555);
  }
});
