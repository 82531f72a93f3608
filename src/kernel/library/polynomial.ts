/** Polynomials that stand for power series. */
import type { Value } from "../program/builder.ts";

/** Every series here has converged to the last bit by then. */
const TERMS = 20;

/** c[0] + c[1]·x + …. */
export function horner(x: Value, coefficients: readonly number[]): Value {
  const [last, ...others] = coefficients.toReversed();
  return others.reduce((sum, coefficient) => sum.mul(x).add(coefficient), x.builder.value(last));
}

/** The coefficients of T₀ … T_(count − 1) at 2x/high − 1. */
function chebyshev(count: number, high: number): number[][] {
  const basis = [[1], [-1, 2 / high]];
  for (let k = 2; k < count; k++) {
    const [before, last] = basis.slice(-2);
    basis.push([...last, 0].map((c, i) => (4 / high) * (last[i - 1] ?? 0) - 2 * c - (before[i] ?? 0)));
  }
  return basis;
}

/**
 * Lanczos's economisation of Σ term(k)·xᵏ on [0, high]: the leading term is traded for lower ones, at the cost of a
 * multiple of a Chebyshev polynomial, for as long as those costs add up to less than `tolerance`.
 */
export function economized(term: (k: number) => number, high: number, tolerance: number): number[] {
  const basis = chebyshev(TERMS, high);
  let series = basis.map((_, k) => term(k));
  for (let degree = TERMS - 1; degree > 0; degree--) {
    const multiple = series[degree] / basis[degree][degree];
    tolerance -= Math.abs(multiple);
    if (tolerance < 0) break;
    series = series.slice(0, degree).map((c, i) => c - multiple * basis[degree][i]);
  }
  return series;
}

export const factorial = (k: number): number => (k < 2 ? 1 : k * factorial(k - 1));
