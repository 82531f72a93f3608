/** The tail of a diffusion in one weight. */
import { dot } from "../../numerics/arrays.ts";
import type { TailExponent } from "../grid/tail.ts";
import type { Spread } from "./coefficients.ts";

/**
 * Where the relative moves r have the drift ⟨r⟩ w and the diffusion ⟨r²⟩ w² / 2, the generator leaves |w|^κ alone for
 * κ = 1 − 2 ⟨r⟩ / ⟨r²⟩. A diffusion cannot jump from one side to the other, so the heavier side decides.
 */
export function tailExponent(spread: Spread): TailExponent {
  return (sides) => {
    const exponents = sides.map(({ ratios, weights }) => {
      const mean = dot(weights, ratios);
      const centre = spread === "raw" ? 0 : mean;
      const second = dot(
        weights,
        ratios.map((r) => (r - centre) ** 2),
      );
      if (mean === 0 && second === 0) return Infinity;
      return second > Number.EPSILON * mean ** 2 ? 1 - (2 * mean) / second : -mean * Infinity;
    });
    return Math.max(0, Math.min(...exponents));
  };
}
