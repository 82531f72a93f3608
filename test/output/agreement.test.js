import { expect, test } from "vitest";
import { crossCheckOf } from "../../src/result/text/summary.ts";
import { estimate, evolution, passage, resultOf, snapshot } from "./support.js";

const verdictOn = (exact, simulation, more) =>
  crossCheckOf(resultOf("passage", { exact, simulation }, more))[0];

/** `count` expectations, of which the first is simulated z standard errors from its exact value. */
function withOutlier(count, z) {
  const answer = (make) => {
    const expected = Object.fromEntries(Array.from({ length: count }, (_, k) => [`f${k}`, make(k)]));
    return evolution([snapshot(1, [], { expect: expected })]);
  };
  const results = {
    exact: answer(() => estimate(0)),
    simulation: answer((k) => estimate(k === 0 ? z : 0, 1.96)),
  };
  return crossCheckOf(resultOf("evolve", results))[0];
}

test("overlapping error bars agree, and distant ones do not", () => {
  expect(verdictOn(passage(100, { error: 1 }), passage(102.5, { error: 2 })).grade).toBe("good");
  expect(verdictOn(passage(100, { error: 1 }), passage(110, { error: 2 }))).toEqual({
    grade: "poor",
    text: "exact and simulation disagree on mean of T: 100 ± 1 against 110 ± 2.",
  });
});

// The normal's two-sided points for 1 %, 1 % / 100 and 1 % / 1000, from tables.
test.each([
  [1, 2.576],
  [100, 3.891],
  [1000, 4.417],
])("among %d numbers the limit is %d standard errors", (count, limit) => {
  expect(withOutlier(count, limit - 0.05)).toMatchObject({
    grade: "good",
    text: expect.stringContaining("1 just outside"),
  });
  expect(withOutlier(count, limit + 0.07).grade).toBe("poor");
});

test("an infinite answer agrees only with an infinite one", () => {
  const never = { ...passage(100), mean: estimate(Infinity) };
  expect(verdictOn(never, never).grade).toBe("good");
  expect(verdictOn(never, passage(100)).grade).toBe("poor");
});

test("there is no verdict without a number in common", () => {
  const cutShort = { ...passage(100, { arrives: 0.01 }), mean: null };
  expect(
    verdictOn(passage(100), cutShort, { warnings: [{ code: "censored", message: "" }] }),
  ).toBeUndefined();
  expect(crossCheckOf(resultOf("passage", { exact: passage(100), descent: passage(100) }))).toEqual([]);
});
