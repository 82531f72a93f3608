/** The standard random variables of which every distribution in a model is a formula. */
export type Law = ContinuousLaw | IndexLaw;

export type ContinuousLaw = Family & {
  /** Thin intervals of its profile's parameter, in order, on which the formulas do something of their own. */
  readonly slices?: readonly (readonly [from: number, to: number])[];
  /** Where the formulas curve sharply: the place in its plain profile about which nodes lie closer, and how far. */
  readonly focus?: Focus;
};

export interface Focus {
  readonly at: number;
  readonly width: number;
  /** Beyond the width, the distance from it grows by a factor of e in so many units of the new profile. */
  readonly units: number;
}

type Family =
  /** Mean 0, standard deviation 1. */
  | { readonly kind: "normal" }
  /** On (0, 1). */
  | { readonly kind: "uniform" }
  /** Rate 1. */
  | { readonly kind: "exponential" }
  | { readonly kind: "student"; readonly df: number };

/** A whole number from 0 to count − 1. */
export interface IndexLaw {
  readonly kind: "index";
  readonly count: number;
  /** Absent when all are alike. */
  readonly probabilities?: Float64Array;
  /** Probabilities that give the same data with fewer terms: those of equal rows are pooled on the first. */
  readonly pooled?: Float64Array;
  /** Outcomes that a sample would miss, and that may matter. */
  readonly rare?: readonly number[];
}
