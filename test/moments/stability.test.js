import { expect, it } from "vitest";
import { defineModel } from "../../src/index.ts";
import { createKernels } from "../../src/kernel/kernels.ts";
import { stabilityOf } from "../../src/inspect/stability/index.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { DEFAULT_BUDGET } from "../../src/numerics/costs.ts";
import { atRest, average, lms } from "./support.js";

function limitsOf(definition) {
  const work = stabilityOf(lower(defineModel(definition)), createKernels(), DEFAULT_BUDGET);
  for (;;) {
    const { done, value } = work.next();
    if (done) return value;
  }
}

it("gives one tap's three limits", () => {
  const { mean, meanSquare, almostSure } = limitsOf(lms(1));
  expect(mean).toBeCloseTo(2, 10);
  expect(meanSquare).toBeCloseTo(2 / 3, 8);
  expect(almostSure).toBeCloseTo(2.42125, 4);
});

it("finds the limit of single runs beside a pole of the exponent", () => {
  const data = { h: "choice([1, 1000], [0.7, 0.3])", x: "normal(0, 1)" };
  const { almostSure } = limitsOf({ weights: { w: 1 }, data, loss: "h * w^2 / 2 + x * w", rate: 0.001 });
  expect(0.7 * Math.log(1 - almostSure) + 0.3 * Math.log(1000 * almostSure - 1)).toBeCloseTo(0, 5);
});

it("counts taps and the batch", () => {
  const { meanSquare, almostSure } = limitsOf(lms(32, undefined, { batch: 4, rate: "1 / (n + 9)" }));
  expect(meanSquare).toBeCloseTo(2 / (1 + 33 / 4), 8);
  expect(almostSure / meanSquare).toBeGreaterThanOrEqual(1);
  expect(almostSure / meanSquare).toBeLessThan(1.2);
});

it("solves Σ μλ / (1 − μλ) = 2 for unequal inputs", () => {
  const { mean, meanSquare } = limitsOf(lms(3, "normal(0, [1, 2, 3])"));
  expect(mean).toBeCloseTo(2 / 9, 10);
  expect(
    [1, 4, 9].reduce((sum, power) => sum + (meanSquare * power) / (1 - meanSquare * power), 0),
  ).toBeCloseTo(2, 7);
});

it("with momentum, is where the equilibrium loses its variance", async () => {
  const model = (rate) => lms(3, undefined, { momentum: 0.8, rate });
  const { mean, meanSquare } = limitsOf(model(0.01));
  expect(mean).toBeCloseTo(3.6, 10);
  const [below, above] = await Promise.all([0.999, 1.001].map((share) => atRest(model(share * meanSquare))));
  expect(below.variance["v[0]"].value).toBeLessThan(Infinity);
  expect(above.variance["v[0]"].value).toBe(Infinity);
});

it("finds the limit of a rule that turns, and of one that repels", () => {
  const turning = { weights: { a: 1, b: 0 }, update: { a: "-a - 2 * b", b: "2 * a - b" }, rate: 0.1 };
  expect(limitsOf(turning).mean).toBeCloseTo(2 / 5, 10);
  expect(limitsOf(average(undefined, { loss: "-(w - x)^2" }))).toEqual({
    mean: 0,
    meanSquare: 0,
    almostSure: 0,
  });
});

it("finds no rate stable in the mean square for inputs without a fourth moment", () => {
  expect(limitsOf(lms(2, "student([3, 3])"))).toMatchObject({ meanSquare: 0 });
});

it("is null where H is not affine, and takes no notice of state that H does not read", () => {
  expect(limitsOf(average(undefined, { loss: "w^4 + w * x" }))).toBeNull();
  expect(limitsOf(average(undefined, { state: { z: { start: 0, next: "x" } } })).meanSquare).toBeCloseTo(
    2,
    9,
  );
});
