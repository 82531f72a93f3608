import { expect, test } from "vitest";
import { beforeRunaway, firstRunaway, pilotOf, settledSummary, summaryOf } from "../../src/dynamics/pilot.ts";
import { defineModel } from "../../src/index.ts";
import { createKernels } from "../../src/kernel/kernels.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { resultOf } from "../../src/numerics/work.ts";

/** 1,001 walkers, evenly spread over [low, low + width]. */
const uniform = (n, low, width) => ({
  n,
  columns: [Float64Array.from({ length: 1001 }, (_, i) => low + (width * (1000 - i)) / 1000)],
});
const steps = Array.from({ length: 13 }, (_, k) => 2 ** k);

test("a summary holds the quantiles at its levels", () => {
  expect(summaryOf(uniform(0, 0, 1000))).toEqual([[4, 100, 300, 500, 700, 900, 996]]);
  expect(summaryOf(uniform(0, 0, 1000), [0.25])).toEqual([[250]]);
});

test.each([1e-9, 1, 1e9])("running away does not depend on the unit %d", (unit) => {
  const growing = steps.map((n, k) => uniform(n, 0, unit * 20 ** k));
  // 20^5 is the first power above a million, counted from the third snapshot.
  expect(beforeRunaway(growing)).toHaveLength(7);
  expect(beforeRunaway(growing, 4)).toHaveLength(3);
  expect(firstRunaway(steps.map((n) => summaryOf(uniform(n, 0, unit * n))))).toBe(Infinity);
});

test("only a long pilot that has stopped moving is settled", () => {
  const steady = steps.map((n) => uniform(n, 0, 1000));
  expect(settledSummary(steady)[0][3]).toBe(500);
  expect(settledSummary(steady.slice(0, 8))).toBeUndefined();
  expect(settledSummary(steps.map((n) => uniform(n, n, 1000)))).toBeUndefined();
});

const kernels = createKernels();
const pilotFor = (keys, horizon, allowance) =>
  resultOf(pilotOf(lower(defineModel({ rate: 1, ...keys })), [], horizon, kernels, allowance));
const lottery = { weights: { w: 0 }, data: { x: "bernoulli(0.1)" }, update: { w: "x" }, target: "w > 0.5" };

test.each([undefined, 1e9])("arrival times are geometric, with the allowance %s", (allowance) => {
  const { arrivalTimes, walkers, underWay, complete } = pilotFor(lottery, Infinity, allowance);
  expect([arrivalTimes.length, underWay, complete]).toEqual([walkers, 0, true]);
  expect(arrivalTimes).toEqual(arrivalTimes.toSorted((a, b) => a - b));
  const mean = arrivalTimes.reduce((a, b) => a + b) / walkers;
  expect(Math.abs(mean - 10)).toBeLessThan(3 * Math.sqrt(90 / walkers));
});

test.each([undefined, 1e9])("walkers that overflow are left out, with the allowance %s", (allowance) => {
  // Each step multiplies by 2^16, so step 64 overflows.
  const pilot = pilotFor({ weights: { w: 1 }, update: { w: "65535 * w" } }, 64, allowance);
  expect([pilot.firstOverflow, pilot.underWay, pilot.snapshots.length]).toEqual([64, 0, 1]);
});

test("a short allowance takes walkers away first, and then steps", () => {
  const [ample, short, scant] = [1e12, 1e7, 1e4].map((allowance) => pilotFor(lottery, 1, allowance));
  expect(short.walkers).toBeLessThan(ample.walkers);
  expect(short.reach).toBe(ample.reach);
  expect(scant.reach).toBeLessThan(ample.reach);
});
