/**
 * The mean of a formula after N steps, as a function of the N rates. With gₙ the mean still to come from the state at
 * step n, the slope in μₙ is that of ⟨gₙ₊₁⟩ over step n alone. So one pass forward and one backward give all N slopes.
 */
import type { Interval, Step } from "../model/step.ts";
import type { SharedWork } from "../numerics/work.ts";
import type { Host, Question } from "./method.ts";

/** The forward pass is kept for the backward one. It may hold so many numbers. */
export const MOST_KEPT = 3e7;

export interface AdjointRequest {
  /** The model under these rates. Nothing else in its rule depends on n, and its one expectation is the objective. */
  readonly stepAt: (rates: Float64Array) => Step;
  /** Its last `at` is N. */
  readonly question: Question;
  readonly range: Interval;
  /** −1 if the objective is to be great. Every value and slope is multiplied by it. */
  readonly sign: 1 | -1;
  readonly refinement: number;
  /** A schedule near which it should be accurate. */
  readonly near?: Float64Array;
}

export interface Adjoint {
  /** Of one pass, in nanoseconds. */
  readonly work: number;
  /** Whether its values are right but for rounding. */
  readonly isExact: boolean;
  /** Not finite where the rule diverges. `curve` gets the mean of the same formula at each of the steps 0 to N. */
  forward(rates: Float64Array, curve?: Float64Array): number;
  /** Writes the slopes at the rates of the last forward pass. */
  backward(rates: Float64Array, slopes: Float64Array): void;
}

/** Undefined if the method has none for this model, or one pass would take more than the question's budget. */
export type AdjointOf = (request: AdjointRequest, host: Host) => SharedWork<Adjoint | undefined>;
