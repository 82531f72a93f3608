/** Local minima within the unit box: of a few variables from values alone, and of many from their slopes too. */
import { addScaled, dot, largestMagnitude } from "./arrays.ts";

/** The value is infinite where the function has none. */
export interface Valued {
  readonly value: number;
  readonly error: number;
}

interface SimplexLimits {
  /** Of the first simplex, and of the one at which it stops. */
  readonly size: number;
  readonly least: number;
  /** Ends the search early. */
  readonly suffices?: (found: Valued) => boolean;
}

/** Values that differ by less than this share of their error are level. */
const LEVEL = 0.1;
const MOST_MOVES = 200;

/**
 * Nelder and Mead's method. It moves in v, with u = (1 − cos πv) / 2, so a minimum on a face of the box is a smooth one
 * and no simplex is flattened against it.
 */
export async function simplexMinimum<Found extends Valued>(
  f: (u: number[]) => Promise<Found>,
  start: readonly number[],
  { size, least, suffices }: SimplexLimits,
): Promise<Found> {
  const unfolded = (u: number) => Math.acos(1 - 2 * u) / Math.PI;
  const vertex = async (v: number[]) => {
    const u = v.map((x) => (1 - Math.cos(Math.PI * x)) / 2);
    const found = await f(u);
    return { v, u, found, value: found.value };
  };
  const simplex = [await vertex(start.map(unfolded))];
  for (const [i, u] of start.entries()) {
    if (suffices?.(simplex[i].found)) return simplex[i].found;
    const moved = Math.min(1, Math.max(0, u < 0.5 ? u + size : u - size));
    simplex.push(await vertex(start.with(i, moved).map(unfolded)));
  }
  const n = start.length;
  for (let move = 0; ; move++) {
    simplex.sort((a, b) => a.value - b.value || 0);
    const [best, worst] = [simplex[0], simplex[n]];
    const isSmall = simplex.every(({ u }) => u.every((x, i) => Math.abs(x - best.u[i]) <= least));
    const isLevel = !(worst.value - best.value > LEVEL * best.found.error);
    if (isSmall || isLevel || move >= MOST_MOVES * n || suffices?.(best.found)) return best.found;
    const centre = best.v.map((_, i) => simplex.slice(0, n).reduce((sum, { v }) => sum + v[i] / n, 0));
    const beyond = (factor: number) => vertex(centre.map((x, i) => x + factor * (x - worst.v[i])));
    const reflected = await beyond(1);
    if (reflected.value < best.value) {
      const expanded = await beyond(2);
      simplex[n] = expanded.value < reflected.value ? expanded : reflected;
    } else if (reflected.value < simplex[n - 1].value) simplex[n] = reflected;
    else {
      const contracted = await beyond(reflected.value < worst.value ? 0.5 : -0.5);
      if (contracted.value < Math.min(reflected.value, worst.value)) simplex[n] = contracted;
      else
        for (let k = 1; k <= n; k++)
          simplex[k] = await vertex(simplex[k].v.map((x, i) => (x + best.v[i]) / 2));
    }
  }
}

/** The pairs of changes that stand for the curvature, and the iterations over which progress is judged. */
const [MEMORY, WINDOW] = [12, 20];
/** Armijo's share of the decrease that the slope promises. */
const SUFFICIENT = 1e-4;
const MOST_HALVINGS = 40;
/** Without a curvature, a step moves no variable by more than this. */
const FIRST_STEP = 0.05;

interface Pair {
  readonly s: Float64Array;
  readonly y: Float64Array;
}

/**
 * A projected quasi-Newton method: L-BFGS in the variables that no face holds, and a search along the projected path.
 * `f` writes its slopes. It has converged when `WINDOW` iterations gain less than `gain`, or no step gains anything.
 */
export async function boxMinimum(
  f: (x: Float64Array, slopes: Float64Array) => Promise<number>,
  start: Float64Array,
  { gain, evaluations }: { gain: (value: number) => number; evaluations: number },
): Promise<{ x: Float64Array; value: number; hasConverged: boolean }> {
  let [x, slopes]: Float64Array[] = [start, new Float64Array(start.length)];
  let value = await f(x, slopes);
  let pairs: Pair[] = [];
  const history = [value];
  for (let left = evaluations; left > 0;) {
    const free = x.map((u, i) => Number(!((u <= 0 && slopes[i] > 0) || (u >= 1 && slopes[i] < 0))));
    const direction = newtonStep(slopes, pairs, free);
    let next: { x: Float64Array; slopes: Float64Array; value: number } | undefined;
    for (let k = 0; k < MOST_HALVINGS && !next; k++) {
      const from = x;
      const moved = from.map((u, i) => Math.min(1, Math.max(0, u - direction[i] / 2 ** k)));
      const promised = dot(slopes, difference(moved, from));
      if (!(promised < 0)) continue;
      const own = new Float64Array(x.length);
      const reached = await f(moved, own);
      left--;
      if (reached < value + SUFFICIENT * promised) next = { x: moved, slopes: own, value: reached };
    }
    if (!next) {
      if (pairs.length === 0) return { x, value, hasConverged: true };
      pairs = [];
      continue;
    }
    pairs = [...pairs, { s: difference(next.x, x), y: difference(next.slopes, slopes) }].slice(-MEMORY);
    ({ x, slopes, value } = next);
    history.push(value);
    if (history.length > WINDOW && history.at(-1 - WINDOW)! - value <= gain(value))
      return { x, value, hasConverged: true };
  }
  return { x, value, hasConverged: false };
}

function difference(a: Float64Array, b: Float64Array): Float64Array {
  const result = a.slice();
  addScaled(result, -1, b);
  return result;
}

/** The inverse curvature times the slopes, by the two-loop recursion, where `free` is 1. */
function newtonStep(slopes: Float64Array, all: readonly Pair[], free: Float64Array): Float64Array {
  const masked = (values: Float64Array) => {
    const result = new Float64Array(values.length);
    for (let i = 0; i < result.length; i++) result[i] = values[i] * free[i];
    return result;
  };
  const pairs = all
    .map(({ s, y }) => ({ s: masked(s), y: masked(y) }))
    .map(({ s, y }) => ({ s, y, sy: dot(s, y) }))
    .filter(({ sy }) => sy > 0);
  const step = masked(slopes);
  const shares = pairs.toReversed().map(({ s, y, sy }) => {
    const share = dot(s, step) / sy;
    addScaled(step, -share, y);
    return share;
  });
  const last = pairs.at(-1);
  const scale = last ? last.sy / dot(last.y, last.y) : FIRST_STEP / (largestMagnitude(step) || 1);
  for (let i = 0; i < step.length; i++) step[i] *= scale;
  for (const { s, y, sy } of pairs) addScaled(step, shares.pop()! - dot(y, step) / sy, s);
  return step;
}
