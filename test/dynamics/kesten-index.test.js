import { expect, test } from "vitest";
import { kestenIndex } from "../../src/dynamics/kesten-index.ts";
import { productGrowth } from "../../src/dynamics/random-products.ts";
import { defineModel, equilibrium } from "../../src/index.ts";
import { createKernels } from "../../src/kernel/kernels.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { rootOf } from "../../src/numerics/crossings.ts";
import { resultOf } from "../../src/numerics/work.ts";

const kernels = createKernels();
const indexOf = (keys) => resultOf(kestenIndex(lower(defineModel({ rate: 1, ...keys })), kernels, 0));

function expectIndex(found, truth, widest) {
  expect(Math.abs(found.value - truth)).toBeLessThanOrEqual(found.error);
  expect(found.error).toBeLessThan(widest * truth);
}

/** A weight whose factor is 1/2, or 3/2 with the chance 0.1, has this index. */
const FACTOR = "choice([0.5, 1.5], [0.9, 0.1])";
const INDEX = rootOf((k) => 0.9 * 0.5 ** k + 0.1 * 1.5 ** k - 1, 1, 20);

test("a batch's index is found although draws with a chance of 1e-5 carry it", () => {
  // The factor is 1 − 0.8 t, where t is χ²₁₆ / 16, of density ∝ t⁷ exp(−8t).
  const ts = Array.from({ length: 4000 }, (_, i) => (i + 0.5) / 200);
  const excess = (k) =>
    ts.reduce((sum, t) => sum + t ** 7 * Math.exp(-8 * t) * (Math.abs(1 - 0.8 * t) ** k - 1), 0);
  const data = { a: "normal(0, 1)", y: "normal(0, 1)" };
  expectIndex(
    indexOf({ weights: { w: 0 }, data, loss: "(a * w - y)^2 / 2", batch: 16, rate: 0.8 }),
    rootOf(excess, 5, 30),
    0.05,
  );
});

test("the heavier of two weights sets the index, in any units, for each method", async () => {
  const data = { m: FACTOR, x: "normal(0, 1)", y: "normal(0, 1)" };
  const update = { u: "(m - 1) * u + 1e-6 * x", v: "1e6 * (y + 3) - v / 5" };
  const model = defineModel({ weights: { u: 0, v: 0 }, data, update, rate: 1 });
  const { results } = await equilibrium(model, { method: ["moments", "simulation"], walkers: 500 });
  expectIndex(results.moments.tailIndex, INDEX, 0.05);
  expect(results.simulation.tailIndex).toEqual(results.moments.tailIndex);
});

test("a rule need only be affine far out", () => {
  const data = { m: FACTOR, x: "normal(0, 1)" };
  expectIndex(indexOf({ weights: { w: 0 }, data, update: { w: "(m - 1) * w + tanh(w) + x" } }), INDEX, 0.05);
});

test("with momentum the clones' Λ(2) is 0 at the mean square's limit", () => {
  // For h = x², that limit is 2 (1 − β²) ⟨h⟩ / ((1 + β) ⟨h²⟩ − 2β ⟨h⟩²), here with ⟨h⟩ = 2 and ⟨h²⟩ = 8.
  const data = { x: "choice([0, 2])", y: "choice([-1, 1])" };
  const keys = { weights: { w: 0 }, data, loss: "(x * w - y)^2 / 2", momentum: 0.5, rate: 3 / 8 };
  const effort = { work: 2e8, seed: 1, aim: { units: Float64Array.of(1, 1), turning: 16 } };
  const { value, error } = resultOf(productGrowth(lower(defineModel(keys)), {}, 2, effort, kernels));
  expect(Math.abs(value)).toBeLessThanOrEqual(error);
  expect(error).toBeLessThan(0.02);
});

test("with momentum the index is 2 at the mean square's limit", () => {
  // For h = x² of a normal x, ⟨h⟩ = 1 and ⟨h²⟩ = 3 in the formula above.
  const data = { x: "normal(0, 1)", y: "normal(1e3, 1)" };
  const keys = { weights: { w: 0 }, data, loss: "(x * w - y)^2 / 2", momentum: 0.5, rate: 3 / 7 };
  expectIndex(indexOf(keys), 2, 0.02);
});

test("a slow direction sets the index if it is the heavier", () => {
  const slow = "choice([0.996, 1.004], [0.502, 0.498])";
  const data = { a: FACTOR, b: slow, x: "normal(0, 1)", y: "normal(0, 1)" };
  expectIndex(
    indexOf({ weights: { u: 0, v: 0 }, data, update: { u: "(a - 1) * u + x", v: "(b - 1) * v + y" } }),
    rootOf((k) => 0.502 * 0.996 ** k + 0.498 * 1.004 ** k - 1, 1, 20),
    0.02,
  );
});

test("a direction that no noise reaches gives no tail", () => {
  const data = { m: FACTOR, x: "normal(0, 1)" };
  const weights = { u: 1, v: 0 };
  expect(indexOf({ weights, data, update: { u: "(m - 1) * u", v: "x - v / 2" } })).toBe(null);
  const [along, across] = ["(m - 1) * (u + v) / 2", "(x - (u - v) / 4)"];
  const update = { u: `${along} + ${across}`, v: `${along} - ${across}` };
  expect(indexOf({ weights, data, update }).cause).toMatch(/noise/);
});

test("noise that is only added hands on its own index", () => {
  const keys = { weights: { u: 0, v: 0 }, update: { u: "x - u / 2", v: "u - v / 2" } };
  expect(indexOf({ ...keys, data: { x: "student(3)" } })).toEqual({ value: 3, error: 0 });
  expect(indexOf({ ...keys, data: { x: "normal(0, 1)" } })).toEqual({ value: Infinity, error: 0 });
});

test("a delay line, whose bias has no bound, gets no index", () => {
  const keys = {
    weights: { v: { size: 2, start: 0 } },
    data: { x: "normal(0, 1)", y: "normal(0, 1)" },
    rate: 0.3,
  };
  expect(indexOf({ ...keys, let: { u: "delay(x, 2)" }, update: { v: "(y - dot(v, u)) * u" } }).cause).toMatch(
    /memory/,
  );
});
