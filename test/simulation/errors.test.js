// Each part of a sampled error, against a case where it is known.
import { expect, test } from "vitest";
import { expectationOf, meanOf, varianceOf } from "../../src/methods/simulation/estimates.ts";
import {
  evaluationError,
  roundingError,
  stretchOf,
  varianceShift,
} from "../../src/methods/simulation/rounding.ts";
import { transientError } from "../../src/methods/simulation/stationarity.ts";
import { jackknife } from "../../src/methods/splitting/jackknife.ts";
import {
  reciprocalError,
  transientError as splittingTransient,
  unseenError,
} from "../../src/methods/splitting/verdict.ts";
import { momentsOf, standardDeviation } from "../../src/numerics/moments.ts";

const sample = (count, f) => Float64Array.from({ length: count }, (_, i) => f((i + 0.5) / count, i));
const uniform = sample(10_000, (u) => u);

test("sampling: a uniform sample has the errors of the central limit theorem", () => {
  // The variance is 1/12, and that of the squared deviations 1/180.
  expect(meanOf(momentsOf(uniform)).error / (1.96 * Math.sqrt(1 / 12 / 1e4))).toBeCloseTo(1, 2);
  const ratio = varianceOf(momentsOf(uniform)).error / (1.96 * Math.sqrt(1 / 180 / 1e4));
  expect(ratio).toBeGreaterThan(1);
  expect(ratio).toBeLessThan(1.05);
});

test("sampling: a Pareto sample with no mean sets no bound", () => {
  expect(meanOf(momentsOf(sample(10_000, (u) => 1 / u))).error).toBe(Infinity);
});

test("sampling: an event that no walker met keeps the chance of the rule of three", () => {
  const { value, error } = expectationOf(momentsOf(new Float64Array(1000)));
  expect(value).toBe(0);
  expect(error).toBeGreaterThan(3 / 1000);
  expect(error).toBeLessThan(6 / 1000);
});

test("sampling: the jackknife of a square is the delta method's", () => {
  const rows = Array.from(
    sample(1000, (u) => u),
    (u) => [u],
  );
  const { value, spread } = jackknife(rows, ([mean]) => mean ** 2);
  expect(value).toBeCloseTo(1 / 4, 12);
  expect(spread).toBeCloseTo(Math.sqrt(1 / 12), 3);
});

test("sampling: a rate that is 20 % too high hides 25 % of its inverse", () => {
  expect(reciprocalError({ value: 100, error: 20 })).toBeCloseTo(1 / 0.008 - 100, 10);
});

test("transient: splitting's mean is covered when its bias falls to a quarter", () => {
  const [truth, bias] = [1000, 20];
  for (const sign of [1, -1]) {
    const error = splittingTransient(truth + 4 * sign * bias, truth + sign * bias);
    expect(error).toBeGreaterThan(bias);
    expect(error).toBeLessThan(2 * bias);
  }
});

test.each([0.01, 0.5, 1e6])(
  "unseen arrivals: a faster escape is covered when survivors add %d",
  (remainder) => {
    // The mean is the part seen, here 1, and the survivors' part, which goes inversely with their rate.
    const change = 1 - (1 + remainder / 1.1) / (1 + remainder);
    expect(unseenError(0.1, remainder)).toBeGreaterThan(change);
    expect(unseenError(0.1, remainder)).toBeLessThan(2 * change);
  },
);

test("rounding: updates that f32 loses whole are covered", () => {
  const [steps, update] = [10_000, 5e-8];
  let w = 1;
  for (let n = 0; n < steps; n++) w = Math.fround(w + update);
  const [stuck, lost] = [momentsOf(Float64Array.of(w, w)), 1 + steps * update - w];
  expect(roundingError(stuck, steps, "f32")).toBeGreaterThan(lost);
  expect(roundingError(stuck, steps, "f32")).toBeLessThan(3 * lost);
  expect(roundingError(stuck, steps, "f64")).toBeLessThan(1e-11);
});

test("rounding: under noise it grows as the root of the steps", () => {
  const after = (steps) => roundingError(momentsOf(uniform), steps, "f32");
  expect(after(1e6) / after(1e4)).toBeCloseTo(10, 2);
});

test("rounding: pushing every value outwards moves a variance by its bound", () => {
  const variance = (x) => standardDeviation(momentsOf(sample(10_000, (_, i) => (i % 2 ? x : -x)))) ** 2;
  expect(varianceShift(3, 0.1)).toBeCloseTo(variance(3.1) - variance(3), 3);
});

test("rounding: the stretch covers a walk whose steps f32 shortens", () => {
  const move = 2.49 * 2 ** -23;
  let steps = 0;
  for (let w = 1; w < 1.01; steps++) w = Math.fround(w + move);
  const stretch = steps / (0.01 / move) - 1;
  expect(stretchOf(1, move)).toBeGreaterThan(stretch);
  expect(stretchOf(1, move)).toBeLessThan(1.1 * stretch);
  expect([stretchOf(1, 1), stretchOf(1, 1e-9)]).toEqual([0, Infinity]);
});

test("rounding: a formula that cancels in f32 is covered, and one with no value is unbounded", () => {
  const inF32 = uniform.map((x) => Math.fround(x + 1e8) - 1e8);
  expect(evaluationError(inF32, uniform)).toBeCloseTo(1, 10);
  expect(evaluationError(Float64Array.of(NaN), Float64Array.of(1))).toBe(Infinity);
});

test("transient: a bias that falls to a quarter in each half is covered", () => {
  const [first, second] = [0.4, 0.1];
  const error = transientError(momentsOf(uniform.map((noise) => second - first + noise - 0.5)));
  expect(error).toBeGreaterThan(second);
  expect(error).toBeLessThan(2 * second);
});
