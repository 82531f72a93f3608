/** What `inspect` finds, as plain data. */

/** Leen and Moody's eq. 10 over the range. Both are `null` where the diffusion is singular throughout. */
export interface PotentialConditions {
  hold: boolean | null;
  /** The largest size of the curl of Z; 0 if none can be told from rounding. */
  curl: number | null;
}
