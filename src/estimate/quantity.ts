/** A number of an answer, as one level of refinement finds it. */
import type { Known } from "../result/types.ts";
import { type ErrorTerms, totalError } from "./error-terms.ts";

export interface Quantity {
  /** NaN where this level cannot tell. */
  readonly value: number;
  /** The error to work towards. */
  readonly goal: number;
  /** The key of the variance from which that goal is taken, if it is. */
  readonly scaledBy?: string;
  /** What this level alone shows to be wrong. The differences between levels add to it. */
  readonly errors: ErrorTerms;
  /** The same, for errors that a finer level should remove, such as those that a cross-check has found. */
  readonly unresolved?: ErrorTerms;
  /**
   * A `time` and a `probability` are compared by their ratios. A `step` is a time that is shown as the next whole
   * number. A `size` is never negative.
   */
  readonly kind: "real" | "size" | "probability" | "time" | "step";
  /** Whether it was found without the grid. */
  readonly isExact?: boolean;
  /** If it is read through a jump or a kink, the order that this leaves of any scheme's. */
  readonly order?: number;
  /** How many times wider its goal is, once levels are no longer cheap. */
  readonly lenience?: number;
  /** Whether it is the probability of an event that the user has named, which rare data may bring about. */
  readonly isEvent?: boolean;
  /** Its error group: the keys of quantities that are read in the same way, and so are about as wrong against their goals. */
  readonly group?: readonly string[];
  /** Whether the answer is worth having without it. Refinement then spends little on it. */
  readonly isOptional?: boolean;
}

export type Quantities = Map<string, Quantity>;

/** Gives the estimate of the quantity with this key, once all its errors are known. */
export type Estimates = (key: string) => Known;

export function estimateOf({ kind, value }: Quantity, errors: ErrorTerms): Known {
  const error = totalError(errors);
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
