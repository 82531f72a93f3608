import { describe, expect, test } from "vitest";
import { gridError, levelsError } from "../../src/estimate/convergence.ts";
import { average, overTime } from "../moments/support.js";

function errorOf(valueAt, ratio = 2) {
  const levels = Array.from({ length: 6 }, (_, level) => ratio ** level).map(
    (refinement) => new Map([["x", { value: valueAt(refinement), goal: 1e-3, errors: {}, kind: "real" }]]),
  );
  return { value: levels.at(-1).get("x").value, error: levelsError("x", levels, { ratio }) };
}

test.each([2, Math.SQRT2])(
  "on grids that grow by %d, an error covers a fall slower than first order",
  (ratio) => {
    for (const order of [0.02, 0.2, 0.5, 0.9]) {
      const { value, error } = errorOf((refinement) => refinement ** -order, ratio);
      expect(error).toBeGreaterThan(value);
      expect(error).toBeLessThan(3 * value);
    }
  },
);

test("values that grow without end have no finite error, unless it is rounding that grows", () => {
  expect(errorOf(Math.log2).error).toBe(Infinity);
  expect(errorOf((refinement) => 1e-15 * refinement).error).toBeLessThan(1e-12);
});

describe.each([2, Math.SQRT2, 2 ** (1 / 3)])("on grids that grow by %d, where the truth is 0", (ratio) => {
  const falling = (order, count) => Array.from({ length: count }, (_, level) => ratio ** (-order * level));
  const quintic = { ratio, order: 6 };

  test("an error covers a fall of any order that the scheme can have", () => {
    for (const order of [1, 1.5, 2, 3, 4, 6, 9])
      for (const values of [3, 4, 6].map((count) => falling(order, count)))
        expect(gridError(values, quintic)).toBeGreaterThan(values.at(-1));
  });

  test("an error covers a term of second order that lies beneath one of sixth", () => {
    for (const count of [3, 4, 5]) {
      const [fast, slow] = [falling(6, count), falling(2, count)];
      const values = fast.map((x, k) => x + (3 * fast.at(-1) * slow[k]) / slow.at(-1));
      expect(gridError(values, quintic)).toBeGreaterThan(values.at(-1));
    }
  });

  test("a steady fourth order is overstated three times at most", () => {
    const values = falling(4, 4);
    expect(gridError(values, quintic)).toBeLessThan(3.01 * values.at(-1));
  });

  test("values that turn back, or close in faster than the scheme can, are not taken for converged", () => {
    expect(gridError([0.2, 1, 0.99], quintic)).toBeGreaterThanOrEqual(0.8);
    expect(gridError([0.2, 1, 1.001], quintic)).toBeGreaterThanOrEqual(0.8);
  });

  test("one steep fall after none is chance", () => {
    expect(gridError([0.008, 0.015, 0.006, 0.006 - 0.009 * ratio ** -6], quintic)).toBeGreaterThan(0.006);
  });

  test("a quantile gets no credit for two fast falls by chance", () => {
    const levels = [0.44, 0.25, 0.176, 0.186].map(
      (value) => new Map([["q", { value, goal: 1, errors: {}, kind: "real", order: 2 }]]),
    );
    expect(levelsError("q", levels, quintic)).toBeGreaterThan(0.07);
  });
});

async function meanSquareOf(x, noise) {
  const model = average(x, { loss: undefined, update: { w: `${noise} - w` }, rate: 1 });
  const { snapshots, codes } = await overTime(model, { at: 1, expect: "w^2" });
  return { ...snapshots[0].expect["w^2"], codes };
}

// Each is Pareto's law of index 1/p, whose square has the mean 1 / (1 − 2p).
test.each([
  ["x^-0.45", 10, 0.01],
  ["x^-0.48", 25, 1],
  ["(1 - x)^-0.45", 10, 1],
])("beside the pole of %s, the error covers a barely finite mean square", async (noise, truth, widest) => {
  const { value, error } = await meanSquareOf("uniform(0, 1)", noise);
  expect(Math.abs(value - truth)).toBeLessThanOrEqual(error);
  expect(error).toBeLessThan(widest);
});

test.each([
  ["uniform(0, 1)", "x^-0.5"],
  ["exponential(1)", "exp(0.5 * x)"],
  ["exponential(1)", "exp(0.49 * x)"],
])("under %s, the mean square of %s lies mostly past every node, and has no bound", async (x, noise) => {
  const { error, codes } = await meanSquareOf(x, noise);
  expect(error).toBe(Infinity);
  expect(codes).toContain("not-converged");
});

test("three levels that close in slowly are given the rest of their series", () => {
  const levels = [1, 0.8, 0.64].map(
    (value) => new Map([["x", { value, goal: 1, errors: {}, kind: "real" }]]),
  );
  expect(levelsError("x", levels, { ratio: 2, order: 2 })).toBeCloseTo(0.64, 10);
});
