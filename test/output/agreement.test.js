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
    text: expect.stringContaining(
      "exact and simulation disagree on mean of T: 100 ± 1 against 110 ± 2. Believe simulation",
    ),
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

const RARE_SHARE = { warnings: [{ code: "rare-share", method: "exact", message: "" }] };

test("a sample is not believed, nor said to agree, where a rare share carries the mean", () => {
  expect(verdictOn(passage(1e11), passage(96), RARE_SHARE).text).toMatch(
    /disagree.*Believe exact: a rare share/,
  );
  for (const error of [1e11, Infinity]) {
    const { grade, text } = verdictOn(passage(1e11), passage(96, { error }), RARE_SHARE);
    expect([grade, text.includes("agree"), text.includes("Believe exact")]).toEqual(["fair", false, true]);
  }
});

test("a grid that finds a rare share, but not the size of the mean, is not believed either", () => {
  for (const error of [3e18, Infinity])
    expect(verdictOn(passage(2e18, { error }), passage(340), RARE_SHARE).text).toContain("Rely on neither");
});

test("a number that a grid could not bound is not confirmed by a sample", () => {
  const { text } = verdictOn(passage(100, { error: Infinity }), passage(100));
  expect(text).toMatch(/cannot confirm each other on mean of T. Rely on neither/);
});

test("any two methods that claim the truth are compared, and one that gave up is not believed", () => {
  const beliefOf = (results, more) =>
    crossCheckOf(resultOf("passage", results, more))[0].text.match(/Believe (\w+)/)[1];
  const results = { splitting: passage(200), exact: passage(100) };
  expect(beliefOf(results)).toBe("exact");
  expect(beliefOf(results, { warnings: [{ code: "not-converged", method: "exact", message: "" }] })).toBe(
    "splitting",
  );
  const at = (value) => evolution([snapshot(1, ["w"], { mean: { w: estimate(value, 0.01) } })]);
  const verdicts = crossCheckOf(resultOf("evolve", { exact: at(1), moments: at(2), simulation: at(2) }));
  expect(verdicts.map(({ grade }) => grade)).toEqual(["poor", "poor", "good"]);
  expect(verdicts[0].text).toContain("Believe moments");
});
