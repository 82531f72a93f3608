/** From a quantity's values on successive grids to an estimate of it. */
import type { Known } from "../../result/types.ts";

export interface Quantity {
  /** NaN where this grid cannot tell. */
  readonly value: number;
  /** The error to work towards. */
  readonly goal: number;
  /** What is known to be wrong apart from grid, rule and range: rounding, iteration, strides. */
  readonly error: number;
  /**
   * A `time` and a `probability` are compared by their ratios. A `step` is a time that is shown as the next whole
   * number. A `size` is never negative.
   */
  readonly kind: "real" | "size" | "probability" | "time" | "step";
  /** Whether it was found without the grid. */
  readonly isExact?: boolean;
  /** Whether the answer is worth having without it. Refinement then spends little on it. */
  readonly isOptional?: boolean;
}

export type Quantities = Map<string, Quantity>;

/** Differences that shrink at least as this power of the cell width show a smooth problem. */
const STEADY_ORDER = 2.5;

/**
 * The error of the last of `values`, found on grids that are each `ratio` times finer than the one before.
 *
 * Richardson's estimate covers the truth in under a third of smooth problems, and in almost none that a target or a
 * jump cuts. So nothing is extrapolated, and convergence is taken to be of first order: the estimate is the error
 * that this implies for the grid before the last, judged by each of the last two differences. For a ratio of 2 that
 * is max(2 d₁, d₂). Only where three differences have fallen fast and steadily is second order granted.
 */
export function gridError(values: readonly number[], ratio: number): number {
  const [d1, d2, d3] = [1, 2, 3].map((k) => change(values.at(-k - 1) ?? NaN, values.at(-k) ?? NaN));
  if (!(d1 < Infinity && d2 < Infinity)) return Infinity;
  const fall = ratio ** STEADY_ORDER;
  if (d3 < Infinity && d2 * fall < d3 && d1 * fall < d2) {
    return Math.max(d1, (d2 * d2) / d3) * Math.max(1, 1 / (ratio ** 2 - 1));
  }
  return (ratio / (ratio - 1)) * Math.max(d1, d2 / ratio);
}

export function change(before: number, after: number): number {
  return before === after ? 0 : Math.abs(after - before) || Infinity;
}

/** `gridError`, on the scale that suits the quantity. */
export function refinementError(
  { kind, value, goal }: Quantity,
  values: readonly number[],
  ratio: number,
): number {
  const plain = gridError(values, ratio);
  if (kind === "real" || kind === "size" || !(value > 0 && value < Infinity)) return plain;
  const logarithms = values.map((x) => (x > 0 ? Math.log(x) : NaN));
  const relative = value * Math.expm1(gridError(logarithms, ratio));
  // A tiny probability may be wrong by any factor, and still be within the tolerance.
  return kind === "probability" ? Math.min(relative, Math.max(plain, goal / 10)) : relative;
}

export function estimateOf({ kind, value }: Quantity, error: number): Known {
  if (Number.isNaN(value) || Number.isNaN(error)) return null;
  if (!Number.isFinite(value)) return error < Infinity ? { value, error: 0 } : null;
  switch (kind) {
    case "real":
      return { value, error };
    case "probability":
      return { value: Math.min(Math.max(value, 0), 1), error: Math.min(error, 1) };
    case "size":
      return { value: Math.max(value, 0), error };
    case "time":
      return value < 0 ? null : { value, error };
    case "step": {
      const whole = Math.max(0, Math.ceil(value));
      return {
        value: whole,
        error: Math.max(Math.ceil(value + error) - whole, whole - Math.max(0, Math.ceil(value - error))),
      };
    }
  }
}
