/**
 * Many steps at once. With R = (I − g L)⁻¹, a mode that decays at the rate −λ is multiplied by 1 − u in R, where
 * λ = −u / (g (1 − u)). So Pᵐ, or exp(m L), is R times a power series in u = I − R. Six terms, with g a fifth of
 * the stride, give a method of order 5 that damps every fast mode (Nørsett's restricted Padé approximation).
 * All m up to the stride share the same six solves.
 */
import { addScaled, dot, scaled } from "../numerics/arrays.ts";
import type { Chain } from "./chain.ts";
import type { Factors } from "./elimination.ts";

export const STRIDE_TERMS = 6;
const RESOLVENT_SHARE = 0.2;

/** The masses on the nodes, and what each exit has absorbed. */
export interface Masses {
  readonly mass: Float64Array;
  readonly absorbed: Float64Array;
}

/** The shift of the factors that a stride of this length needs. */
export function shiftFor(stride: number): number {
  return 1 / (RESOLVENT_SHARE * stride);
}

/** R (I − R)ʲ applied to `mass`, for each j, with nothing absorbed before. */
export function strideTerms(chain: Chain, factors: Factors, stride: number, mass: Float64Array): Masses[] {
  const shift = shiftFor(stride);
  const terms: Masses[] = [];
  const rest = { mass: mass.slice(), absorbed: new Float64Array(chain.absorbed.length) };
  for (let j = 0; j < STRIDE_TERMS; j++) {
    const visits = factors.forward(rest.mass);
    const absorbed = rest.absorbed.map((before, exit) => before + dot(visits, chain.absorbed[exit]));
    terms.push({ mass: scaled(visits, shift), absorbed });
    addScaled(rest.mass, -1, terms[j].mass);
    addScaled(rest.absorbed, -1, absorbed);
  }
  return terms;
}

/** The weights of `strideTerms` that advance by `steps`: the exponential of the series of their logarithm. */
export function strideWeights(clock: Chain["clock"], stride: number, steps: number): number[] {
  const shift = shiftFor(stride);
  const growth = (j: number) => (clock === "steps" ? Math.expm1(j * Math.log1p(shift)) : j * shift);
  const weights = [1];
  for (let j = 1; j < STRIDE_TERMS; j++) {
    weights.push(weights.reduce((sum, weight, i) => sum + weight * (1 - steps * growth(j - i)), 0) / j);
  }
  return weights;
}

export function combine(
  terms: readonly Masses[],
  part: keyof Masses,
  weights: readonly number[],
): Float64Array {
  const sum = new Float64Array(terms[0][part].length);
  terms.forEach((term, j) => addScaled(sum, weights[j], term[part]));
  return sum;
}
