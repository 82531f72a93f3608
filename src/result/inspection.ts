/** What `inspect` and `kramersMoyal` find, as plain data. `<·>` is the mean over the data, and μ the rate. */

/** The rule at one point. */
export interface InspectedPoint {
  /** One number for each weight. */
  at: number[];
  /** `null` if the model has no loss. */
  cost: number | null;
  /** <H> */
  drift: number[];
  /** <H Hᵀ>; `null` above 64 weights. */
  diffusion: number[][] | null;
  /** The diagonal of the diffusion, for any number of weights. */
  meanSquare: number[];
  /** For one weight: <H>, <H²>, … <H⁶>. One that does not settle, as under heavy-tailed data, is `null`. */
  moments?: (number | null)[];
}

/** A stable zero of the drift. */
export interface Optimum {
  at: number[];
  cost: number | null;
  /** Whether no exemplar moves the weights there, as far as its place is known. */
  noiseFree: boolean;
  /** Whether it stands for a whole valley or plateau of zeros, of which it is about the middle. */
  flat: boolean;
}

/** A point that no exemplar moves. It may be a maximum or a saddle of the cost, and still hold learners. */
export interface NoiseFreePoint {
  at: number[];
  /** The mean logarithm of the factor by which a step multiplies a small distance from it, at the model's rate. */
  lyapunov: number | null;
  /** The intervals `[low, high]` of the rate in which that is negative, so that it draws learners in; `null` if unknown. */
  attracts: [number, number][] | null;
}

/** Leen and Moody's eq. 10 over the range. Both are `null` where the diffusion is singular throughout. */
export interface PotentialConditions {
  hold: boolean | null;
  /** The largest size of the curl of Z; 0 if none can be told from rounding. */
  curl: number | null;
}

/** The rates above which the weights diverge: 0 if all do, infinite if none does, `null` if it cannot be told. */
export interface Stability {
  mean: number | null;
  meanSquare: number | null;
  almostSure: number | null;
  /** Whether the data that multiplies the weights has a memory, which the limits then allow for. */
  hasMemory?: boolean;
  /** Whether `meanSquare` is only an upper bound on its limit, as on a long delay line. */
  isUpperBound?: boolean;
  /** Under a schedule, the rate to set beside the limits. */
  largestRate?: number;
}

/** The sizes of the Kramers–Moyal series' third and fourth terms, over that of its second. */
export interface HigherTerms {
  third: Float64Array;
  fourth: Float64Array;
}

/**
 * The rule over one or two weights, with any others at their start. Every array is row-major over `axes`, and
 * holds `Infinity` where its quantity overflows or has no value.
 */
export interface Section {
  weights: string[];
  /** Evenly spaced, one for each of `weights`. */
  axes: Float64Array[];
  /** Absent if the model has no loss. */
  cost?: Float64Array;
  /** The parts of <H> and <H Hᵀ> that belong to `weights`. */
  drift: Float64Array[];
  diffusion: Float64Array[][];
  /**
   * For the bulk of the learners, and for a rare one that climbs against the drift. Absent if <H³> and <H⁴> do not
   * settle, as under heavy-tailed data, or would take too long.
   */
  higherTerms?: { bulk: HigherTerms; climb: HigherTerms };
  /** F of eq. 11, 0 at its lowest. Present for one or two weights, where the potential conditions hold. */
  potential?: Float64Array;
}

/** Two guesses at the equilibrium, each normalised over the range. `axes` cover the part of it that they occupy. */
export interface Densities {
  axes: Float64Array[];
  /** exp(−2F/μ) / K, eq. 11. */
  effective: Float64Array;
  /** exp(−cost / temperature) / K. Both are absent if the model has no loss. */
  gibbs?: Float64Array;
  /** μ/2 times the mean of the diffusion's diagonal where the cost is lowest. */
  temperature?: number;
}

export interface Inspection {
  /** At step 0. */
  rate: number;
  /** At the start. */
  point: InspectedPoint;
  /** For each weight: the model's, or else one that covers the start, the learners and the optima nearby. */
  range: [number, number][];
  /** By ascending first weight; `null` above three weights. */
  optima: Optimum[] | null;
  /** By ascending first weight; `null` where `optima` is. Absent from results that release 0.1 saved. */
  noiseFreePoints?: NoiseFreePoint[] | null;
  /** For an affine rule with one optimum and a loss: the cost there, or where it would be but for a short last batch. */
  minimumCost?: number;
  /** For an affine rule: the largest eigenvalue of −<∂H/∂w> over the smallest, in size. */
  eigenvalueSpread?: number;
  /** The share by which the mean cost in equilibrium exceeds a positive `minimumCost`. */
  misadjustment?: number;
  /** `null` above three weights. */
  potentialConditions: PotentialConditions | null;
  /** `null` unless H is affine in the weights and the model has no `state`. */
  stability: Stability | null;
  /** One for a model of one or two weights; else one along each of the first few. */
  sections: Section[];
  /** Absent where there is no `potential`, or where the noise vanishes at a point that eq. 11 shrinks to. */
  densities?: Densities;
}

/** For powers α: the part of the series that has the derivative ∂^α. */
export interface KramersMoyalTerm {
  /** α, one for each variable. Their sum is the term's order k. */
  powers: number[];
  /** <H₁^α₁ H₂^α₂ …> */
  moment: number;
  /** μᵏ · moment / (α₁! α₂! …) */
  coefficient: number;
  /** Of `moment`: how much the last refinement of the mean changed it; 0 if the mean is exact. */
  error: number;
}

/**
 * The Kramers–Moyal expansion at a point. Backward, `G(n) − G(n−1) = Σ coefficient · ∂^α G`; forward,
 * `P(n+1) − P(n) = Σ (−1)ᵏ ∂^α (coefficient · P)`.
 */
export interface KramersMoyal {
  /** The weights, and then any momentum or state. */
  variables: string[];
  at: number[];
  rate: number;
  /** By ascending order, from 1. */
  terms: KramersMoyalTerm[];
}
