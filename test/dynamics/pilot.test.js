import { expect, test } from "vitest";
import { beforeRunaway, firstRunaway, settledSummary, summaryOf } from "../../src/dynamics/pilot.ts";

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
