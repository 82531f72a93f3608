/** The discretisation error of a quantity, from its values on successive levels of refinement. */
import { totalError } from "./error-terms.ts";
import type { Quantities, Quantity } from "./quantity.ts";

/** How successive grids close in on the answer. */
export interface Convergence {
  /** Each grid is this many times finer than the one before. */
  readonly ratio: number;
  /** The order that the scheme can reach on this problem. Left out, it is the first. */
  readonly order?: number;
  /** Whether the scheme is known to be of second order where the problem is smooth. */
  readonly isSecondOrder?: boolean;
  /** Whether the error depends on where in a cell something falls, so that only a fall that goes one way is believed. */
  readonly isErratic?: boolean;
  /** Whether the solution is known to have jumps, so that a fast fall can only be chance. */
  readonly isRough?: boolean;
  /** Where several differences in a row can be small by chance: the share of the goal below which no error is claimed. */
  readonly leastShare?: number;
  /** A scheme's own estimate from the last two differences, the latest first. Undefined where they do not bear it out. */
  readonly ownError?: (d1: number, d2: number) => number | undefined;
}

/** Differences that shrink at least as this power of the cell width show a smooth problem. */
const FAST_ORDER = 2.5;
/** No faster fall is counted on to continue, since a term of lower order may lie just beneath it. */
const MOST_ORDER = 4;
/** A steeper fall only shows that the grid before it was far too coarse, and says nothing of the next. */
const STEEPEST_ORDER = 6;
/** The factor on Richardson's estimate, where two falls in a row show the same order. */
const RICHARDSON_MARGIN = 3;
/** Orders that are taken for the second. */
const NEAR_SECOND = [1.6, 2.5];
/** Falls that are within this factor of each other are the same. */
const STEADY = 1.1;
/** Against the goal. Rounding can grow as steadily as anything, so differences under this are no sign of a creep. */
const NOISE = 1e-3;
/** A single fall may be slow by chance, so it is never taken to be slower than this. */
const SLOWEST_FALL = 0.95;
/** A value this many times its neighbours comes from a point beside a pole. */
const LEAP = 1e3;

/**
 * The error of the last of `values`, from their differences d₁, d₂, …, the latest first. docs/calibration.md measures it.
 *
 * Richardson's estimate covers the truth in under a third of smooth problems, and in almost none that a target or a
 * jump cuts. So nothing is extrapolated. There is one bound for any values, and tighter ones for those that show an order.
 */
export function gridError(values: readonly number[], convergence: Convergence): number {
  const differences = [1, 2, 3, 4].map((k) => change(values.at(-k - 1) ?? NaN, values.at(-k) ?? NaN));
  const [d1, d2] = differences;
  if (!(d1 < Infinity && d2 < Infinity)) return Infinity;
  const own = convergence.ownError?.(d1, d2);
  if (own !== undefined) return own;
  const any = scatterError(values, differences, convergence);
  return convergence.isRough ? any : Math.min(any, ...orderedErrors(values, differences, convergence));
}

/**
 * The factor from the last difference to the error of the grid before the last, 1 / (1 − s) if each difference is the
 * share s of the one before. The share that is seen counts, between those of the first order and the second.
 */
function marginOf(values: readonly number[], { ratio, order = 1 }: Convergence): number {
  const [seen] = sharesOf(values, 1);
  const share = Math.max(Math.min(seen || 0, 1 / ratio), ratio ** -Math.min(order, 2));
  return Math.max(2, 1 / (1 - share));
}

/**
 * The error of the grid before the last, judged by each of the last differences, since two in a row can be small by
 * chance. For a ratio of 2 that is max(2 d₁, d₂, d₃ / 4).
 */
function scatterError(values: readonly number[], [d1, d2, d3]: number[], convergence: Convergence): number {
  const { ratio } = convergence;
  const margin = marginOf(values, convergence);
  // After a steep fall, the difference before is itself a wide bound.
  const earlier = d1 * ratio ** 4 < d2 ? d2 : (margin * d2) / ratio;
  return Math.max(margin * d1, earlier, d3 < Infinity ? (margin * d3) / ratio ** 3 : 0);
}

/** The bounds that follow from the order that the values show. */
function* orderedErrors(
  values: readonly number[],
  [d1, d2, d3, d4]: number[],
  convergence: Convergence,
): Generator<number> {
  const { ratio, order = 1, isSecondOrder, isErratic } = convergence;
  const orders = ordersOf(values.slice(-4), ratio);
  const fall = ratio ** FAST_ORDER;
  // Two fast falls are believed whichever way they go, unless they follow an erratic one. The next is no faster than the scheme.
  const steepest = ratio ** -(convergence.order ?? STEEPEST_ORDER);
  if (!isErratic && d3 < Infinity && d1 * fall < d2 && d2 * fall < d3 && d3 * ratio < d4)
    yield Math.max(d1, d2 * Math.max(d2 / d3, steepest)) * Math.max(1, 1 / (ratio ** 2 - 1));
  // Twice Richardson's estimate, where the order that is seen is the one that was expected.
  if (isSecondOrder && orders.every((p) => p > NEAR_SECOND[0] && p < NEAR_SECOND[1]))
    yield (2 * d1) / (ratio ** 2 - 1);

  // Values agree by chance if they turn back, close in faster than the scheme can, or were not closing in before.
  const isPlausible = (p: number) => order > 1 && p > 1 && p < order + 1;
  const [latest, before = NaN] = orders.toReversed();
  if (!isPlausible(latest) || d2 * ratio > d3) return;
  const fastest = ratio ** -Math.min(order, MOST_ORDER);
  yield marginOf(values, convergence) * Math.max(d1, d2 * fastest, d3 < Infinity ? d3 * fastest ** 2 : 0);
  if (order > FAST_ORDER && isPlausible(before) && Math.abs(latest - before) < 1) {
    const share = Math.max(ratio ** -Math.min(latest, before), fastest);
    yield (RICHARDSON_MARGIN * d1 * share) / (1 - share);
  }
}

/** The order of convergence that each three successive values show: NaN where they turn back. */
function ordersOf(values: readonly number[], ratio: number): number[] {
  return values
    .slice(2)
    .map((value, k) => Math.log((values[k + 1] - values[k]) / (value - values[k + 1])) / Math.log(ratio));
}

/** Each of the last `count` differences over the one before it: negative where they turn back, NaN where there is none. */
function sharesOf(values: readonly number[], count: number): number[] {
  const difference = (k: number) => (values.at(-k) ?? NaN) - (values.at(-k - 1) ?? NaN);
  return Array.from({ length: count }, (_, k) => difference(k + 1) / difference(k + 2));
}

/** The last difference and all that would follow, if each were this share of the one before. */
function seriesFrom(values: readonly number[], share: number): number {
  return share < 1 ? change(values.at(-2)!, values.at(-1)!) / (1 - share) : Infinity;
}

/**
 * Beside a singularity, or under a power tail, values creep one way, more slowly than at the first order that
 * `gridError` takes for the worst, and perhaps without end. If the last difference d is the share r of the one before,
 * and none has turned back, the rest of the series is d r / (1 − r). Three falls by the same share are believed however
 * slow they are. Differences up to `noise` tell nothing.
 */
function creepError(values: readonly number[], { ratio }: Convergence, noise: number): number {
  const shares = sharesOf(values, 3);
  const [least, most] = [Math.min(...shares), Math.max(...shares)];
  if (!(seriesFrom(values, 0) > noise)) return 0;
  if (least > 1 / ratio && most < STEADY * least) return seriesFrom(values, most);
  const [last, before] = shares;
  const share = Math.min(last, SLOWEST_FALL);
  return last > 1 / ratio && last < 1 && !(before < 0) ? share * seriesFrom(values, share) : 0;
}

/** The same from the last fall alone, for values that have not settled and will be refined no further. */
export function lastResortError(values: readonly number[]): number {
  const [share] = sharesOf(values, 1);
  return share > 0 && share < Infinity ? seriesFrom(values, Math.min(share, SLOWEST_FALL)) : 0;
}

/**
 * Whether means under finer and finer quadratures behave as those of an infinite integral do: they leap whenever a point
 * falls beside a pole, or they move away from 0 by three steps of which the last is no smaller than the first.
 */
export function keepsGrowing(values: readonly number[]): boolean {
  const sizes = values.map(Math.abs);
  const [least, most] = [Math.min(...sizes.slice(-3)), Math.max(...sizes.slice(-3))];
  const leaps = sizes[0] > 0 && most > LEAP * Math.max(sizes[0], least);
  const [last, before] = sharesOf(values, 2);
  return leaps || (last > 0 && last * before >= 1 && sizes.at(-1) === most && sizes.at(-4)! < least);
}

export function change(before: number, after: number): number {
  return before === after ? 0 : Math.abs(after - before) || Infinity;
}

/** `gridError`, on the scale that suits the quantity. */
function refinementError(
  { kind, value, goal, order }: Quantity,
  values: readonly number[],
  scheme: Convergence,
): number {
  const convergence = order
    ? { ...scheme, order: Math.min(scheme.order ?? 1, order), isErratic: true }
    : scheme;
  const plain = gridError(values, convergence);
  if (kind === "real" || kind === "size" || !(value > 0 && value < Infinity)) return plain;
  const logarithms = values.map((x) => (x > 0 ? Math.log(x) : NaN));
  const relative = value * Math.expm1(gridError(logarithms, convergence));
  // A tiny probability may be wrong by any factor, and still be within the tolerance.
  return kind === "probability" ? Math.min(relative, Math.max(plain, goal / 10)) : relative;
}

function leastError({ kind, value, goal }: Quantity, { leastShare = 0 }: Convergence): number {
  return goal * leastShare * (kind === "probability" ? Math.min(1, 10 * Math.abs(value * (1 - value))) : 1);
}

/**
 * The error from the grid of one quantity on the last of `levels`. A quantile's error depends on where in a cell it
 * falls, so its own differences are often small by chance; those of its whole error group seldom are.
 */
export function levelsError(key: string, levels: readonly Quantities[], convergence: Convergence): number {
  const last = levels[levels.length - 1];
  const errorOf = (name: string) => {
    const values = levels.map((level) => level.get(name)?.value ?? NaN);
    const quantity = last.get(name)!;
    const noise = totalError(quantity.errors) + NOISE * quantity.goal;
    const least =
      convergence.leastShare && seriesFrom(values, 0) > noise ? leastError(quantity, convergence) : 0;
    return Math.max(
      refinementError(quantity, values, convergence),
      creepError(values, convergence, noise),
      least,
    );
  };
  const { goal, group = [] } = last.get(key)!;
  const borrowed = group.map((name) => (goal * errorOf(name)) / last.get(name)!.goal);
  return Math.max(errorOf(key), ...borrowed.filter(Number.isFinite));
}
