import { describe, expect, test } from "vitest";
import { defineModel, inspect } from "../../src/index.ts";
import { createKernels } from "../../src/kernel/kernels.ts";
import { zerosOfDrift } from "../../src/dynamics/fixed-points.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { readModel } from "../../src/node/index.ts";
import { gap, NOISE, ruleOn } from "./support.js";

const kernels = createKernels();

function zerosOf(names, keys) {
  return zerosOfDrift(
    lower(ruleOn(names, keys)),
    names.map(() => [-3, 3]),
    kernels,
  );
}

const stable = (zeros) => zeros.filter((zero) => zero.stable);
const placesOf = (zeros) => zeros.map(({ at }) => at);

describe("the zeros of the drift", () => {
  test.each([
    ["(a^2 - 1)^2 + x * a", [-1, 1], [0]],
    ["cos(3 * a)", [-Math.PI / 3, Math.PI / 3], [(-2 * Math.PI) / 3, 0, (2 * Math.PI) / 3]],
    ["abs(a - 0.7) + x * a", [0.7], []],
    ["(a - 3)^2", [3], []],
    ["a - log(a)", [1], []],
    ["exp(-10 * a)", [], []],
  ])("of %s", (loss, optima, summits) => {
    const zeros = zerosOf(["a"], { loss });
    expect(gap(placesOf(stable(zeros)), optima)).toBeLessThan(1e-7);
    expect(gap(placesOf(zeros.filter((zero) => !zero.stable)), summits)).toBeLessThan(1e-7);
  });

  test("include a kink that lies askew", () => {
    const zeros = zerosOf(["a", "b"], { loss: "abs(a + b - 1) + 2 * abs(a - 2 * b)" });
    expect(gap(placesOf(stable(zeros)), [[2 / 3, 1 / 3]])).toBeLessThan(1e-6);
  });

  test("are judged by eigenvalues where the drift is no gradient", () => {
    const spiral = (growth) =>
      zerosOf(["a", "b"], { update: { a: `${growth} * a + 9 * b`, b: "-a - 0.2 * b" } });
    expect([0.1, 0.3].map((growth) => spiral(growth).map((zero) => zero.stable))).toEqual([[true], [false]]);
  });

  test("are found among three weights", () => {
    const zeros = zerosOf(["a", "b", "c"], { loss: "(a^2 - 1)^2 + (b - 2)^2 + (c - a)^2" });
    expect(
      gap(placesOf(stable(zeros)), [
        [-1, 2, -1],
        [1, 2, 1],
      ]),
    ).toBeLessThan(1e-9);
  });

  test.each([
    ["(a^2 + b^2 - 1)^2", ([a, b]) => Math.hypot(a, b) - 1],
    ["(a + 2 * b - x)^2", ([a, b]) => a + 2 * b],
    ["abs(a + b - 1)", ([a, b]) => a + b - 1],
    ["max(0, a^2 + b^2 - 1)", ([a, b]) => Math.max(0, Math.hypot(a, b) - 1)],
  ])("count the floor of %s once", (loss, distance) => {
    const optima = stable(zerosOf(["a", "b"], { loss }));
    expect(optima.map(({ flat }) => flat)).toEqual([true]);
    expect(distance(optima[0].at)).toBeCloseTo(0, 6);
  });

  test("do not count a plateau that the drift leads away from", () => {
    expect(gap(placesOf(stable(zerosOf(["a"], { loss: "(max(0, a) - 1 - x)^2" }))), [1])).toBeLessThan(1e-9);
  });
});

describe("the optima of an inspection", () => {
  test("are the centroids of the two ways to halve a rectangle", async () => {
    const { optima } = await inspect(await readModel("competitive"));
    expect(
      gap(placesOf(optima), [
        [-0.275, 0],
        [0, -0.25],
        [0, 0.25],
        [0.275, 0],
      ]),
    ).toBeLessThan(1e-7);
    // Half the variance that is left within a half.
    expect(optima[0].cost).toBeCloseTo((0.55 ** 2 + 1) / 24, 7);
  });

  test("say which is free of noise, and then give no density", async () => {
    const { optima, densities } = await inspect(await readModel("xor-line"));
    expect(optima.map(({ noiseFree }) => noiseFree)).toEqual([true, false, false]);
    expect(densities).toBeUndefined();
  });

  test("are polished: the median of an exponential law", async () => {
    const { optima } = await inspect(ruleOn(["a"], { data: { x: "exponential(1)" }, loss: "abs(a - x)" }));
    expect(gap(placesOf(optima), [Math.LN2])).toBeLessThan(1e-7);
  });

  test.each([
    ["(w^2 - 1)^2 + x * w", 0.001, [-1, 1]],
    ["(w - 500 - x)^2", 1e-9, [500]],
    ["(w - x)^2", 5, [0]],
  ])("of %s at the rate %d are found without a range", async (loss, rate, wanted) => {
    const { optima } = await inspect(defineModel({ weights: { w: 1 }, data: NOISE, loss, rate }));
    expect(gap(placesOf(optima), wanted)).toBeLessThan(1e-7);
  });
});
