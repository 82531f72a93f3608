import { expect, test } from "vitest";
import { indices, total } from "../../src/numerics/arrays.ts";
import { survivorsOf } from "../../src/quadrature/roulette.ts";

const SIZE = 60;
const LIGHTEST = 1e-4;
const places = Float64Array.from(indices(SIZE));
const rule = { size: SIZE, weights: places.map((k) => 0.25 * 0.75 ** k), columns: [places] };
const survivors = (turn) =>
  survivorsOf(
    rule,
    { lightest: LIGHTEST, turn },
    { weights: new Float64Array(0), columns: [places.slice()] },
  );
const meanOf = (f, { size, weights, columns }) =>
  total(indices(size).map((i) => weights[i] * f(columns[0][i])));

test("a roulette keeps the heavy points as they are, and few of the light ones", () => {
  const heavy = rule.weights.filter((weight) => weight >= LIGHTEST);
  const { size, weights } = survivors(1);
  expect(weights.subarray(0, heavy.length)).toEqual(heavy);
  expect(size - heavy.length).toBeLessThanOrEqual(4);
  expect(Math.min(...weights.subarray(0, size))).toBe(LIGHTEST);
});

test("over many turns it keeps the mean of what lies wholly in the tail", () => {
  const beyond = (k) => (k >= 32 ? k : 0);
  const turns = indices(5000).map((turn) => meanOf(beyond, survivors(turn)));
  expect(total(turns) / turns.length / meanOf(beyond, rule)).toBeCloseTo(1, 2);
});
