import { describe, expect, test } from "vitest";
import { Arrivals } from "../../src/chain/arrivals.ts";
import { nonExistenceOf } from "../../src/methods/grid/equilibrium/existence.ts";
import { visitsUnder } from "../../src/methods/grid/equilibrium/index.ts";
import { continuumShare } from "../../src/methods/grid/equilibrium/relaxation.ts";
import { boundaryError, wideningError } from "../../src/methods/grid/mesh/truncation.ts";
import { arrivalError, roundingOf } from "../../src/methods/grid/passage/quantities.ts";

describe("truncation", () => {
  test("boundary mass costs a probability its own share, and a mean that of its scale", () => {
    const question = { kind: "equilibrium", tolerance: 1e-3 };
    expect(
      boundaryError({ kind: "probability", value: 1e-9, goal: 1e-3 }, 1e-6, question) / 1e-15,
    ).toBeCloseTo(1);
    expect(boundaryError({ kind: "real", value: 0, goal: 5e-3 }, 1e-6, question) / 5e-6).toBeCloseTo(1);
  });

  test("widenings that die out geometrically leave an error that covers the rest of the series", () => {
    for (const share of [0.1, 0.3, 0.5]) {
      const error = wideningError([1, share], 1e-3);
      expect(error).toBeGreaterThanOrEqual(share ** 2 / (1 - share));
      expect(error).toBeLessThanOrEqual(1);
    }
  });

  test("widenings that go on changing the answer, or none at all, leave no bound", () => {
    expect(wideningError([1, 0.9], 1e-3)).toBe(Infinity);
    expect(wideningError([], 1e-3)).toBe(Infinity);
  });

  test("an end weighs more as a moment's order nears the tail index", () => {
    expect(visitsUnder(2.01) - visitsUnder(Infinity)).toBeGreaterThan(2 / 0.01);
    expect(visitsUnder(2.9)).toBeLessThan(2 * visitsUnder(Infinity));
  });

  test("the slowest mode of ln |w| on a length L lies (2π / α L)² above the continuum", () => {
    const nodes = Float64Array.of(0, 0.8 * Math.exp(20));
    expect(continuumShare(2, nodes, { quantile: (_, p) => p })).toBeCloseTo((Math.PI / 20) ** 2, 12);
  });
});

describe("a passage", () => {
  test("its rounding covers that of a product of as many probabilities as the time has digits", () => {
    expect(roundingOf(1e100) / 1e100).toBeGreaterThan(230 * Number.EPSILON);
    expect(roundingOf(1e100) / 1e100).toBeLessThan(1e-9);
  });

  test("the error of a geometric tail counts only past the readings, and covers a wrong rate", () => {
    const arrivals = new Arrivals();
    arrivals.record(0, Float64Array.of(0, 0));
    Object.assign(arrivals, { tail: { mass: 1, rate: 0.0101 }, tailError: 0.01 });
    const solution = { arrivals, flowError: 0, solveError: 0 };
    expect(arrivalError(solution, 0)).toBe(0);
    for (const n of [1, 100, 1000]) {
      expect(arrivalError(solution, n)).toBeGreaterThanOrEqual(
        Math.abs(arrivals.at(n) + Math.expm1(-0.01 * n)),
      );
      expect(arrivalError(solution, n)).toBeLessThanOrEqual(0.02);
    }
  });
});

describe("existence", () => {
  const unknown = { index: NaN, error: 0, isExplosive: false };
  const verdict = (grids, returns = false) =>
    nonExistenceOf(
      grids.map(([refinement, loss]) => ({ refinement, loss, leak: loss / 10, atEnds: 0 })),
      { ...unknown, returns, spreads: false, hasOverflows: false },
    )?.exists;

  test("a loss that neither a wider range nor a finer grid lowers is the rule's", () => {
    expect(
      verdict([
        [1, 0.1],
        [1, 0.1],
        [2, 0.1],
      ]),
    ).toBe(false);
  });

  test("a loss alone is no divergence, and none at all if far weights come back", () => {
    const steady = [1, 1, 2].map((refinement) => [refinement, 0.1]);
    expect([verdict(steady, null), verdict(steady, true)]).toEqual([null, undefined]);
  });

  test("one that either lowers proves nothing, and one that vanishes shows an equilibrium", () => {
    expect(
      verdict([
        [1, 0.1],
        [1, 0.01],
        [2, 0.01],
      ]),
    ).toBe(null);
    expect(
      verdict([
        [1, 0.1],
        [1, 0.1],
        [2, 0.01],
      ]),
    ).toBe(null);
    expect(
      verdict([
        [1, 0.1],
        [1, 1e-13],
      ]),
    ).toBe(undefined);
  });
});
