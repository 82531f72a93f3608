/** A power, such as a squared error, on the scale that filter designers use. */
import { labelOf, type Quantity } from "../quantities.ts";
import type { Known, Settings } from "../types.ts";

export const isPower = ({ kind }: Quantity) => kind === "cost" || kind === "expect";

/** NaN for a negative power. */
export const decibelsOf = (power: number) => 10 * Math.log10(power);

/** The error is the longer side of the interval, which is the lower. */
function inDecibels(estimate: Known): Known {
  if (!estimate || estimate.value < 0) return null;
  const { value, error } = estimate;
  const below = error === 0 ? 0 : error < value ? -decibelsOf(1 - error / value) : Infinity;
  return { value: decibelsOf(value), error: below };
}

/** A quantity's label, and its estimates in the units that the label names. */
export function unitsOf(
  quantity: Quantity,
  { decibels }: Pick<Settings, "decibels">,
): { label: string; convert: (estimate: Known) => Known } {
  return decibels && isPower(quantity)
    ? { label: `${labelOf(quantity)}, dB`, convert: inDecibels }
    : { label: labelOf(quantity), convert: (estimate) => estimate };
}
