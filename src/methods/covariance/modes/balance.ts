/**
 * Where the moments of modes (`structure.ts`) end up, in closed form. With g = μ a, noise of variance N in Hᵢ that falls by
 * the factor z = 1 − δ at each step keeps up the variance K N in wᵢ, where
 *
 *   K(δ) = μ² z (z + β) / ((z − β) ((z + β)² − z (1 + β + g)²)).
 *
 * A mode's spread makes noise for itself, and through the residual for all. The mean square is stable while the gain of that
 * loop is below 1 at δ = 0, and the δ at which the gain is 1 is how fast the covariance relaxes.
 */
import { largestMagnitude } from "../../../numerics/arrays.ts";
import { columnMatrix, exactly, ROUNDING } from "../linear.ts";
import type { Steady } from "../steady.ts";
import { type Recursion, recursionOf } from "./recursion.ts";
import type { Modes } from "./structure.ts";

const HALVINGS = 36;
/** Of a relaxation time: at critical damping a root is known only to the square root of the rounding. */
const ACCURACY = 1e-7;

/** Whether no exemplar moves the mode. */
const isStill = ({ a, c, added, inputs: { u } }: Recursion, i: number) =>
  a[i] === 0 && c[i] === 0 && added[i] === 0 && u[i] === 0;

/** 1 − ρ, for the larger root ρ of x² − (1 + β + g) x + β. It is not positive if the mode's mean does not settle. */
function decayOf(g: number, beta: number): number {
  const half = (1 - beta - g) / 2;
  const square = half * half + g;
  if (g >= 0) return -g;
  if (square < 0) return 1 - Math.sqrt(beta);
  return half < 1 ? -g / (half + Math.sqrt(square)) : 2 - half - Math.sqrt(square);
}

/**
 * For each mode, the variance that unit noise in one exemplar's Hᵢ keeps up, with what its own spread adds. And the gain
 * through the residual, and the most by which the terms of a response exceed their sum.
 */
function loopOf(recursion: Recursion, rate: number, delta: number) {
  const {
    a,
    momentum: beta,
    batch,
    inputs: { u, v, excess },
  } = recursion;
  const responses = new Float64Array(a.length);
  const [b, z] = [1 + beta, 1 - delta];
  const factor = (rate * rate * z * (z + beta)) / ((z - beta) * batch);
  let gain = 0;
  let cancelled = 1;
  for (let i = 0; i < a.length; i++) {
    if (isStill(recursion, i)) continue;
    const g = rate * a[i];
    const coupling = (u[i] * v[i]) ** 2;
    const loss = -g * (2 * b + g) + delta * ((b + g) ** 2 - 2 * b + delta);
    const net = loss - factor * coupling * (1 + excess[i]);
    if (!(loss > 0 && net > 0 && factor > 0)) return { responses, gain: Infinity, cancelled };
    responses[i] = factor / net;
    gain += coupling * responses[i];
    cancelled = Math.max(cancelled, (-4 * b * g) / net);
  }
  return { responses, gain, cancelled };
}

/** The last x below `high` at which `holds`, which it does near 0. */
function lastThat(holds: (x: number) => boolean, high: number): number {
  let low = high / 2;
  while (low > 0 && !holds(low)) [low, high] = [low / 2, low];
  for (let k = 0; k < HALVINGS; k++) {
    const middle = (low + high) / 2;
    if (holds(middle)) low = middle;
    else high = middle;
  }
  return low;
}

/** If the mean square grows exponentially at this rate: the rate below which it is stable, or 0 if none is. */
export function exceededLimit(modes: Modes, rate: number): number | undefined {
  const all = recursionOf(modes);
  const { u, v } = modes.inputs;
  if (all.a.some((a, i) => a > 0 || (a === 0 && u[i] * v[i] !== 0))) return 0;
  // A mode that nothing brings back, and that feeds nothing back, only wanders.
  const none = new Float64Array(u.length);
  const inputs = { ...all.inputs, u: u.map((x, i) => (all.a[i] === 0 ? 0 : x)) };
  const isStable = (own: number) => loopOf({ ...all, c: none, added: none, inputs }, own, 0).gain < 1;
  return isStable(rate) ? undefined : lastThat(isStable, rate);
}

/** Where the moments do not settle, a variance is infinite if that is sure, and else unknown. */
export function steadyOfModes(modes: Modes, rate: number): Steady {
  const recursion = recursionOf(modes);
  const { a, c, added, start, slope, offset, momentum: beta } = recursion;
  const { u, v, t, excess, floor } = recursion.inputs;
  const still = a.map((_, i) => Number(isStill(recursion, i)));
  const decays = a.map((own, i) => (still[i] ? 1 : decayOf(rate * own, beta)));
  const slowest = decays.reduce((least, x) => Math.min(least, x));
  const mean = a.map((own, i) => (still[i] ? start.mean[i] : decays[i] > 0 ? -c[i] / own || 0 : NaN));
  // What cancels in a and in c magnifies their rounding.
  const blurs = a.map((own, i) =>
    still[i] ? 1 : (Math.abs(slope[i]) + Math.abs(u[i] * v[i])) / Math.abs(own),
  );
  const sizes = mean.map(
    (m, i) =>
      Math.abs(m) * blurs[i] +
      (still[i] ? 0 : (Math.abs(offset[i]) + Math.abs(u[i] * t[i])) / Math.abs(a[i])),
  );
  // With nothing but the residual to move it, a mode ends where its own part of that is 0.
  const r = mean.map((m, i) => {
    if (v[i] === 0) return t[i];
    return still[i] || Number.isNaN(m) ? v[i] * m + t[i] : (slope[i] * t[i] - v[i] * offset[i]) / a[i];
  });
  const driving = r.reduce((sum, x, i) => sum + x * x + still[i] * v[i] ** 2 * start.variances[i], floor);
  const own = r.map((x, i) => u[i] ** 2 * (1 + excess[i]) * x * x + added[i]);
  const { responses, gain, cancelled } = loopOf(recursion, rate, 0);
  const withVariances = (of: (i: number) => number) => ({
    ...exactly(mean, columnMatrix(start.variances.map((x, i) => (still[i] ? x : of(i))))),
    sizes,
  });
  if (!(slowest > 0 && gain < 1)) {
    const feeds = (i: number) => u[i] * v[i] !== 0;
    const isDriven = driving !== 0 || added.some((x, i) => x > 0 && feeds(i));
    // Where a mode that feeds the residual has no bound, none has that the residual drives.
    const floods = isDriven && (slowest > 0 || decays.some((x, i) => x <= 0 && feeds(i)));
    const wanders = (i: number) => decays[i] <= 0 && added[i] > 0;
    const moments = withVariances((i) => ((floods && u[i] !== 0) || wanders(i) ? Infinity : NaN));
    const escapes = a.some((_, i) => wanders(i) && !feeds(i));
    return { verdict: escapes ? "escapes" : a.some((_, i) => feeds(i)) ? "spreads" : "unknown", moments };
  }
  const shared = own.reduce((sum, x, i) => sum + x * responses[i] * v[i] ** 2, driving) / (1 - gain);
  const unsolved = (ROUNDING.step * (4 * largestMagnitude(blurs) * cancelled + a.length / 4)) / (1 - gain);
  const isFaster = (delta: number) => gain === 0 || loopOf(recursion, rate, delta).gain < 1;
  const value = -1 / Math.log1p(-(isFaster(slowest) ? slowest : lastThat(isFaster, slowest)));
  return {
    verdict: "settles",
    moments: { ...withVariances((i) => responses[i] * (u[i] ** 2 * shared + own[i])), unsolved },
    relaxation: { value, error: (ACCURACY + unsolved) * value },
    remembersStart: still.includes(1),
  };
}
