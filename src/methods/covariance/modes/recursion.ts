/**
 * One step of the moments of modes (`structure.ts`), at a rate μ that the caller gives. With the momentum p, the rule is
 * p ← β p + H, w ← w + μ p, and the mean of Hᵢ is aᵢ wᵢ + cᵢ. So for each pair of modes, with N = ⟨Cov(Hᵢ, Hⱼ)⟩ / batch,
 *
 *   X = β Cov(wᵢ, pⱼ) + aⱼ Cov(wᵢ, wⱼ),   Y = β Cov(pᵢ, wⱼ) + aᵢ Cov(wᵢ, wⱼ),
 *   Cov(pᵢ, pⱼ) ← Q = β (β Cov(pᵢ, pⱼ) + aⱼ Cov(pᵢ, wⱼ)) + aᵢ X + N,
 *   Cov(wᵢ, wⱼ) ← Cov(wᵢ, wⱼ) + μ (X + Y) + μ² Q,   Cov(wᵢ, pⱼ) ← X + μ Q,   Cov(pᵢ, wⱼ) ← Y + μ Q.
 *
 * Each loop reads and writes plain arrays, and makes none.
 */
import type { Modes } from "./structure.ts";

/** Cov(wᵢ, wⱼ), Cov(wᵢ, pⱼ), Cov(pᵢ, wⱼ) and Cov(pᵢ, pⱼ), for some pairs. Without momentum only the first has entries. */
export interface Covariances {
  readonly ww: Float64Array;
  readonly wp: Float64Array;
  readonly pw: Float64Array;
  readonly pp: Float64Array;
}

export interface ModeMoments {
  /** The means. */
  readonly w: Float64Array;
  readonly p: Float64Array;
  /** The size of the terms that each mean was made of. */
  readonly sizes: Float64Array;
  /** For j = i. */
  readonly own: Covariances;
  /** For j < i, by rows, if they are wanted. Nothing else depends on them. */
  readonly pairs?: Covariances;
  /** Σₖ ⟨rₖ²⟩, which is all that a mode sees of the others. */
  residual: number;
}

export interface Recursion extends Modes {
  readonly a: Float64Array;
  readonly c: Float64Array;
}

export function recursionOf(modes: Modes): Recursion {
  const { u, v, t } = modes.inputs;
  return {
    ...modes,
    a: modes.slope.map((f, i) => f + u[i] * v[i]),
    c: modes.offset.map((b, i) => b + u[i] * t[i]),
  };
}

/** The momenta start at 0. `pairs` has Cov(wᵢ, wⱼ) for j < i. */
export function startOf({ start, momentum, inputs: { v, t } }: Modes, pairs?: Float64Array): ModeMoments {
  const from = (ww: Float64Array): Covariances => {
    const none = () => new Float64Array(momentum > 0 ? ww.length : 0);
    return { ww, wp: none(), pw: none(), pp: none() };
  };
  const { mean, variances } = start;
  return {
    w: mean.slice(),
    p: new Float64Array(mean.length),
    sizes: mean.map(Math.abs),
    own: from(variances.slice()),
    pairs: pairs && from(pairs),
    residual: mean.reduce((sum, w, i) => sum + (v[i] * w + t[i]) ** 2 + v[i] ** 2 * variances[i], 0),
  };
}

/** Takes one step in place. Returns the sum of the variances. */
export function advance(recursion: Recursion, moments: ModeMoments, rate: number): number {
  if (moments.pairs) advancePairs(recursion, moments.w, moments.pairs, rate);
  const { a, c, added, momentum: beta } = recursion;
  const { u, v, t, excess, floor } = recursion.inputs;
  const { w, p, sizes } = moments;
  const { ww, wp, pp } = moments.own;
  const shared = moments.residual + floor;
  const share = 1 / recursion.batch;
  const reach = rate / (1 - beta);
  const leastKept = Math.sqrt(beta);
  let residual = 0;
  let spread = 0;
  for (let i = 0; i < w.length; i++) {
    const slope = a[i];
    const push = c[i];
    const gain = v[i];
    const target = t[i];
    const drive = u[i];
    let mean = w[i];
    let variance = ww[i];
    let r = gain * mean + target;
    const noise =
      share * (drive * drive * ((1 + excess[i]) * (gain * gain * variance + r * r) + shared) + added[i]);
    // A mode keeps at most this share of a disturbance, unless it grows, and then its mean shows the size.
    const kept = Math.abs(1 + reach * slope);
    sizes[i] =
      (kept > 1 ? 1 : kept < leastKept ? leastKept : kept) * sizes[i] +
      reach * (Math.abs(slope * mean) + Math.abs(push));
    let move = slope * mean + push;
    let X = slope * variance;
    let Q = slope * X + noise;
    if (beta > 0) {
      X += beta * wp[i];
      Q += beta * (beta * pp[i] + 2 * slope * wp[i]);
      move += beta * p[i];
      p[i] = move;
      pp[i] = Q;
      wp[i] = X + rate * Q;
    }
    w[i] = mean += rate * move;
    ww[i] = variance += rate * (2 * X + rate * Q);
    r = gain * mean + target;
    residual += gain * gain * variance + r * r;
    spread += variance;
  }
  moments.residual = residual;
  return spread;
}

function advancePairs(
  recursion: Recursion,
  w: Float64Array,
  { ww, wp, pw, pp }: Covariances,
  rate: number,
): void {
  const { a, momentum: beta, batch } = recursion;
  const { u, v, t } = recursion.inputs;
  for (let i = 1, k = 0; i < w.length; i++) {
    const slope = a[i];
    const ofSpread = (u[i] * v[i]) / batch;
    const ofMean = (u[i] * (v[i] * w[i] + t[i])) / batch;
    for (let j = 0; j < i; j++, k++) {
      const covariance = ww[k];
      let X = a[j] * covariance;
      let Y = slope * covariance;
      let Q = slope * X + u[j] * (ofSpread * v[j] * covariance + ofMean * (v[j] * w[j] + t[j]));
      if (beta > 0) {
        X += beta * wp[k];
        Y += beta * pw[k];
        Q += beta * (beta * pp[k] + slope * wp[k] + a[j] * pw[k]);
        pp[k] = Q;
        wp[k] = X + rate * Q;
        pw[k] = Y + rate * Q;
      }
      ww[k] = covariance + rate * (X + Y + rate * Q);
    }
  }
}
