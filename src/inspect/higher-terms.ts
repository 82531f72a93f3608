/**
 * Where the diffusion approximation fails. On a function that changes by a factor of e over a length 1/κ, the
 * series' term of order k is about (μκ)ᵏ <Hᵏ> / k!. So against the second term, the third is μκ <H³> / 3B and the
 * fourth (μκ)² <H⁴> / 12B. The diffusion approximation itself supplies κ, in two ways:
 *
 * - bulk: learners spread over a variance of μB / 2λ, where λ² = A′² + (√B)′² is how fast H changes, so κ² = 2λ / μB.
 * - climb: eq. 11 falls against the drift with κ = 2|A| / μB. The ratios then do not shrink with the rate.
 */
import { slopesAlong } from "../numerics/mesh-calculus.ts";
import type { HigherTerms, Section } from "../result/inspection.ts";
import type { Higher, Sample } from "./sample.ts";

/** With two weights, each ratio is the larger of the two along them. */
export function higherTermsOf(sample: Sample, rate: number): Section["higherTerms"] {
  const { axes, drift, diffusion, higher } = sample;
  if (!higher) return undefined;
  const bulk = drift.map((A, i) => {
    const B = diffusion[i][i];
    const [ofDrift, ofNoise] = [A, B.map(Math.sqrt)].map((values) => slopesAlong(values, axes, i));
    return B.map((b, k) => Math.sqrt((2 * rate * Math.hypot(ofDrift[k], ofNoise[k])) / b));
  });
  const climb = drift.map((A, i) => A.map((a, k) => (2 * Math.abs(a)) / diffusion[i][i][k]));
  return { bulk: ratiosOf(sample, higher, bulk), climb: ratiosOf(sample, higher, climb) };
}

/** `steepness` is μκ, along each weight. Where a weight does not move, no term is left out. */
function ratiosOf({ diffusion }: Sample, { cubes, fourths }: Higher, steepness: Float64Array[]): HigherTerms {
  const largest = (ratio: (i: number, k: number) => number) =>
    steepness[0].map((_, k) =>
      Math.max(...diffusion.map((row, i) => (row[i][k] === 0 ? 0 : ratio(i, k) / row[i][k]))),
    );
  return {
    third: largest((i, k) => (steepness[i][k] * Math.abs(cubes[i][k])) / 3),
    fourth: largest((i, k) => (steepness[i][k] ** 2 * fourths[i][k]) / 12),
  };
}
