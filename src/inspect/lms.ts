/** The LMS filter in closed form: Leen and Moody's eqs. 15 to 19. */
import gamma from "gamma";
import { ModelError } from "../model/error.ts";
import { total } from "../numerics/arrays.ts";

/** From this exponent on, for each weight, two log-gammas would cancel worse than their expansion errs (1e-10). */
const LARGE_EXPONENT = 2e4;

/** The weights less the true weights. One weight may be a number. */
export type WeightError = number | readonly number[];

/** The formulas of one filter. Those of the equilibrium are the diffusion approximation's. */
export interface Lms {
  /** A = −R v, eq. 15. */
  readonly drift: (v: WeightError) => number[];
  /** B = (σ² + vᵀR v) R + 2 R v vᵀR, eq. 17; for one weight, σ²r + S v², eq. 16. */
  readonly diffusion: (v: WeightError) => number[][];
  /** The effective potential F of eq. 11, 0 at v = 0. It needs R = r I, and noise. */
  readonly potential: (v: WeightError) => number;
  /** The equilibrium density exp(−2F/μ) / K, eqs. 18 and 19. It needs R = r I, and noise. */
  readonly density: (v: WeightError) => number;
  /** Its limit for small μR, whatever R is: Gaussian, with the variance μσ²/2 for each weight. */
  readonly gaussianDensity: (v: WeightError) => number;
}

export interface Filter {
  readonly rate: number;
  readonly noiseVariance: number;
  readonly R: readonly (readonly number[])[];
  /** S = <s⁴>, for one weight whose inputs are not Gaussian. */
  readonly fourthMoment: number | undefined;
}

const inner = (a: readonly number[], b: readonly number[]) => total(a.map((x, i) => x * b[i]));

/** `read` checks a point and gives its coordinates. */
export function closedForms(filter: Filter, read: (v: WeightError) => number[]): Lms {
  const { rate, noiseVariance, R, fourthMoment } = filter;
  const timesR = (v: number[]) => R.map((row) => inner(row, v));
  const squared = (v: WeightError) => total(read(v).map((x) => x * x));
  return {
    drift: (v) => timesR(read(v)).map((x) => 0 - x),
    diffusion(v) {
      if (fourthMoment !== undefined) return [[noiseVariance * R[0][0] + fourthMoment * squared(v)]];
      const Rv = timesR(read(v));
      const squaredError = noiseVariance + inner(read(v), Rv);
      return R.map((row, i) => row.map((r, j) => squaredError * r + 2 * Rv[i] * Rv[j]));
    },
    potential(v) {
      const { c, p } = shapeOf(filter);
      return (rate / 2) * p * Math.log1p(c * squared(v));
    },
    density(v) {
      const { c, p } = shapeOf(filter);
      return Math.exp(-p * Math.log1p(c * squared(v)) - logNorm(c, p, R.length));
    },
    gaussianDensity(v) {
      checkNoise(filter);
      const variance = (rate * noiseVariance) / 2;
      return Math.exp(-squared(v) / (2 * variance) - (R.length / 2) * Math.log(2 * Math.PI * variance));
    },
  };
}

function checkNoise({ noiseVariance }: Filter): void {
  if (noiseVariance > 0) return;
  throw new ModelError(
    "With noiseVariance 0 the equilibrium is a point at v = 0, which has no potential and no density.",
  );
}

/** P ∝ (1 + c|v|²)^−p. For Gaussian inputs S = 3r², and eq. 19 is eq. 18. */
function shapeOf(filter: Filter): { c: number; p: number } {
  const { rate, noiseVariance, R, fourthMoment } = filter;
  const [[r]] = R;
  checkNoise(filter);
  if (R.some((row, i) => row.some((entry, j) => entry !== (i === j ? r : 0)))) {
    throw new ModelError(
      "The potential conditions hold only if the correlation is a multiple of the identity, so this filter has no closed form. Use gaussianDensity for a small rate, or equilibrium on a model.",
    );
  }
  const S = fourthMoment ?? 3 * r * r;
  return { c: S / (noiseVariance * r), p: r / (rate * S) + (R.length + 2) / 3 };
}

/** ln K, where K = (π/c)^(m/2) Γ(p − m/2) / Γ(p). */
function logNorm(c: number, p: number, m: number): number {
  const half = m / 2;
  if (p <= half) {
    throw new ModelError(
      `Eq. 18 cannot be normalised: with ${m} weights it needs rate · correlation below 2/${m - 4}. Lower the rate.`,
    );
  }
  const ratio =
    p > LARGE_EXPONENT * m ? -half * Math.log(p - (half + 1) / 2) : gamma.log(p - half) - gamma.log(p);
  return half * Math.log(Math.PI / c) + ratio;
}
