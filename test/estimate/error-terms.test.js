import { describe, expect, test } from "vitest";
import { crossChecked } from "../../src/estimate/lumps.ts";
import { diagnosis, scaledErrors, sumOfErrors, totalError } from "../../src/estimate/error-terms.ts";
import { estimateOf } from "../../src/estimate/quantity.ts";
import { fewestMoreLevels, Levels, refinements } from "../../src/estimate/refinement.ts";
import { expectationErrors, quantileErrors } from "../../src/estimate/state.ts";

describe("named terms", () => {
  test("add term by term, and the largest names the knob", () => {
    const terms = sumOfErrors({ solver: 1, quadrature: 2 }, { quadrature: 3, rounding: 0.5 });
    expect(terms).toEqual({ solver: 1, quadrature: 5, rounding: 0.5 });
    expect(totalError(terms)).toBe(6.5);
    expect(diagnosis(terms)).toMatch(/mean over the data.*--budget/);
    expect(diagnosis({ ...terms, sampling: 6 })).toMatch(/--walkers/);
  });

  test("an error of 0 stays 0 under an infinite factor", () => {
    expect(scaledErrors({ solver: 0, truncation: 1e-9 }, Infinity)).toEqual({ truncation: Infinity });
  });

  test("a whole step is known to the steps that its interval rounds up to", () => {
    expect(estimateOf({ kind: "step", value: 10.2 }, { solver: 0.1 })).toEqual({ value: 11, error: 0 });
    expect(estimateOf({ kind: "step", value: 10.2 }, { solver: 0.2, rounding: 0.1 })).toEqual({
      value: 11,
      error: 1,
    });
  });
});

describe("misplaced mass", () => {
  test("moves a probability by itself, and a uniform law's quantile by as much", () => {
    expect(expectationErrors(0, 0.5, { truncation: 0.01 }, true).truncation).toBe(0.01);
    const errors = quantileErrors(0.9, { solver: 0.01, truncation: 0.03 }, (mass) => 2 * mass);
    expect(errors.solver).toBeCloseTo(0.02, 15);
    expect(errors.truncation).toBeCloseTo(0.06, 15);
  });

  test("leaves no bound on a quantile whose tail is smaller", () => {
    expect(totalError(quantileErrors(0.9, { solver: 0.11 }, (mass) => mass))).toBe(Infinity);
  });
});

describe("the cross-check of a snapshot", () => {
  const uniform = (shift) => ({ quantile: (_, p) => p + shift });
  const sample = [Float64Array.from({ length: 16_384 }, (_, i) => (i + 0.5) / 16_384)];

  test("passes the sample's own law, and measures a shift", () => {
    expect(crossChecked(uniform(0), sample, [0], 1).discrepancies).toEqual([{ distance: 0, mass: 0 }]);
    expect(crossChecked(uniform(0), sample, [0], 1).lumps(0, 0.5)).toBe(0);
    const [{ distance, mass }] = crossChecked(uniform(0.025), sample, [0], 1).discrepancies;
    expect(distance).toBeCloseTo(0.025, 3);
    expect(mass).toBeCloseTo(0.025, 3);
  });

  test("sees a lump too small for that, and takes no point mass for one", () => {
    const squeezed = (share) => [
      sample[0].map((x) => (Math.abs(x - 0.5) < 0.014 ? 0.5 + share * (x - 0.5) : x)),
    ];
    const lumpy = crossChecked(uniform(0), squeezed(0.1), [0], 1);
    expect(lumpy.discrepancies).toEqual([{ distance: 0, mass: 0 }]);
    expect(lumpy.lumps(0, 0.51)).toBeGreaterThan(0.009);
    expect(lumpy.lumps(0, 0.9)).toBe(0);
    expect(crossChecked(uniform(0), squeezed(0), [0], 1).lumps(0, 0.51)).toBe(0);
  });
});

describe("the refinement loop", () => {
  /** Refines 1 + h^order until its error is within `goal`. */
  function refine(order, goal, more = {}) {
    const levels = new Levels("discretisation", { ratio: 2 });
    const errorRatio = (extras) => levels.errorRatio(extras);
    for (const factor of refinements({
      ratio: 2,
      mostLevels: 30,
      errorRatio,
      canAfford: () => true,
      ...more,
    })) {
      const quantity = { value: 1 + factor ** -order, kind: "real", goal, errors: { rounding: 1e-15 } };
      levels.all.push({ quantities: new Map([["x", quantity]]), isFinal: false, work: 0 });
    }
    return levels;
  }

  test.each([0.5, 1, 2, 4])("stops with an error that covers the limit, at order %d", (order) => {
    const levels = refine(order, 1e-3);
    const { value, error } = levels.estimates("x");
    expect(value - 1).toBeLessThanOrEqual(error);
    expect(error).toBeLessThanOrEqual(1e-3);
    expect(Object.keys(levels.errorsOf("x"))).toEqual(["discretisation", "truncation", "rounding"]);
  });

  test("gives up early on a goal that the levels left cannot reach, once they are costly", () => {
    const canAfford = (count) => count <= 2;
    expect(refine(1, 1e-8, { canAfford, isCostly: () => true }).all).toHaveLength(4);
    expect(refine(1, 1e-8, { canAfford, isCostly: () => false }).all.length).toBeGreaterThan(25);
    expect(fewestMoreLevels(4000, 1000, 2)).toBe(3);
  });

  test("gives up on a quantity that no level can tell", () => {
    expect(refine(NaN, 1e-3).all).toHaveLength(6);
  });
});
