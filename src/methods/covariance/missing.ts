/** Moments that a Student draw lacks are made up, in two ways. What differs between the two does not exist. */
import type { Step } from "../../model/step.ts";
import { diagonalOf } from "../../numerics/matrix.ts";
import { lacksMoments, randomSources, randomStart } from "../../quadrature/sources.ts";
import type { Moments } from "./linear.ts";
import type { Setting } from "./system.ts";

/** Two results that are further apart than this many times their rounding rest on a moment that was made up. */
const APART = 16;

/** Undefined if nothing has to be made up. */
export function secondGuess(step: Step, setting: Setting): Setting | undefined {
  return [randomSources(step), randomStart(step)].some(lacksMoments) ? { ...setting, guess: 2 } : undefined;
}

export type Outline = { readonly mean: Float64Array; readonly variances: Float64Array };

export const outlineOf = ({ mean, covariance }: Moments): Outline => ({
  mean,
  variances: diagonalOf(covariance),
});

/** With the means that depend on a made-up moment unknown, and such variances infinite. */
export function whereAgreed(moments: Moments, other: Outline | undefined): Moments {
  if (!other) return moments;
  const { rounding, unsolved, floor } = moments;
  const own = outlineOf(moments);
  const differs = (a: number, b: number, slack: number) => !(Math.abs(a - b) <= APART * slack);
  const values = moments.covariance.values.slice();
  own.variances.forEach((variance, i) => {
    const slack = (rounding + unsolved) * variance + floor.covariance;
    if (differs(variance, other.variances[i], slack) && !Number.isNaN(variance))
      values[i * (own.mean.length + 1)] = Infinity;
  });
  const mean = own.mean.map((x, i) => {
    const scale = Math.abs(x) + (own.variances[i] < Infinity ? Math.sqrt(own.variances[i]) : 1);
    return differs(x, other.mean[i], rounding * scale + floor.mean) ? NaN : x;
  });
  return { ...moments, mean, covariance: { ...moments.covariance, values } };
}
