/** A power, such as a squared error, on the scale that filter designers use. */
import type { Known } from "./types.ts";

/** NaN for a negative power. */
export const decibelsOf = (power: number) => 10 * Math.log10(power);

/** The error is the longer side of the interval, which is the lower. */
export function inDecibels(estimate: Known): Known {
  if (!estimate || estimate.value < 0) return null;
  const { value, error } = estimate;
  const below = error === 0 ? 0 : error < value ? -decibelsOf(1 - error / value) : Infinity;
  return { value: decibelsOf(value), error: below };
}
