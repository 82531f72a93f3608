import fc from "fast-check";
import { expect, test } from "vitest";
import { formatEstimate, oneLine, wrapped } from "../../src/result/text/format.ts";

test.each([
  [305.93, 0.2, "305.9 ± 0.2"],
  [1.04364e16, 4e12, "1.0436e16 ± 0.0004e16"],
  [305.93, 0.21, "305.9 ± 0.3"],
  [305.934, 0.123, "305.93 ± 0.13"],
  [0.1, 0.1 + 0.2, "0.1 ± 0.3"],
  [9.996, 0.096, "10.0 ± 0.1"],
  [254, 1, "254 ± 1"],
  [12345, 230, "12300 ± 300"],
  [-0.0001, 0.02, "0.00 ± 0.02"],
  [-2.318e-7, 1.6e-9, "-2.318e-7 ± 0.016e-7"],
  [3e-17, 2e-16, "0 ± 2e-16"],
  [1, 1e-15, "1"],
  [1 / 3, 0, "0.333333"],
  [1e100, 0, "1e100"],
  [0.3, Infinity, "0.3 ± ∞"],
  [Infinity, 0, "∞"],
])("%d ± %d is %s", (value, error, text) => {
  expect(formatEstimate({ value, error })).toBe(text);
});

test("an error is never shown smaller, and rounding moves a value by at most half of it", () => {
  const size = fc.double({ min: 1e-300, max: 1e300, noNaN: true });
  fc.assert(
    fc.property(size, fc.double({ min: -1e4, max: 1e4, noNaN: true }), (error, ratio) => {
      const [shownValue, shownError] = formatEstimate({ value: ratio * error, error })
        .split(" ± ")
        .map(Number);
      expect(shownError / error).toBeGreaterThan(1 - 1e-9);
      expect(shownError / error).toBeLessThanOrEqual(1.5);
      expect(Math.abs(shownValue - ratio * error) / shownError).toBeLessThan(0.5 + 1e-9);
    }),
    { numRuns: 500 },
  );
});

test("text is cut between characters, and wrapping loses none", () => {
  expect(oneLine("a\n\tb 😀😀😀", 6)).toBe("a b 😀…");
  expect(wrapped("one two three fourfourfour", 8)).toEqual(["one two", "three", "fourfour", "four"]);
});
