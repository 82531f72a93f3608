/**
 * A point that no exemplar moves, to the last digits, and whether it attracts. Very little noise is still noise: the
 * steps from the point must be no larger than those from a neighbour that differs from it by rounding.
 */
import type { Kernels } from "../kernel/kernels.ts";
import { stateSize, type Step } from "../model/step.ts";
import { addScaled, concatenated, dot, evenly, largestMagnitude, lengthOf } from "../numerics/arrays.ts";
import { ALLOWANCE } from "../numerics/costs.ts";
import type { Work } from "../numerics/work.ts";
import type { Box, Point } from "../quadrature/frozen-step.ts";
import { contracts, growthRate } from "./growth-rates.ts";
import type { Landings } from "./landings.ts";

export interface Attraction {
  /** Null if the growth rate's error includes 0, as on a line of such points or at a flat minimum. */
  readonly attracts: boolean | null;
  /**
   * For one variable, about the κ with Λ(−κ) = 0. If the point repels, the mass within a distance x of it goes as x^κ. If
   * it attracts, κ is negative, and the chance to get away from there goes as x^−κ. Infinite without noise.
   */
  readonly exponent: number;
}

export interface StillPoint extends Attraction {
  readonly at: Point;
}

/** Against the size of a coordinate, or of its way from the start. */
const ROUNDING = 32 * Number.EPSILON;
/** A double zero takes about this many of Newton's steps. One that does not lower the residual to this share is the last. */
const [MOST_ITERATIONS, PROGRESS] = [80, 0.8];
const [SCAN, MOST_GUESSES] = [97, 8];
/** The order at which Λ's curvature is measured. */
const LOW_ORDER = 1 / 8;

/** How far a still point may be from where it was found. */
export function blurOf(at: Point, start: Point): number[] {
  return at.map((x, axis) => ROUNDING * Math.max(Math.abs(x), Math.abs(x - start[axis])));
}

/** By the Gauss–Newton method on the steps of all outcomes. `scales` has a usual length for each axis. */
export function stillPointNear(
  guess: Point,
  start: Point,
  scales: Point,
  landings: Landings,
): Point | undefined {
  const residualAt = (point: Point) =>
    concatenated(landings(point).map((landed, axis) => landed.map((x) => (x - point[axis]) / scales[axis])));
  let [point, residual, stride] = [guess, residualAt(guess), 1e-3];
  for (let k = 0; k < MOST_ITERATIONS && lengthOf(residual) > 0; k++) {
    const here = { point, residual, stride };
    const slopes = point.map((x, axis) => {
      const shift = Math.max(1e-3 * here.stride * scales[axis], 1e-10 * Math.abs(x));
      return residualAt(here.point.with(axis, x + shift)).map((r, i) => (r - here.residual[i]) / shift);
    });
    const move = leastSquares(slopes, residual);
    const next = point.map((x, axis) => x - move[axis]);
    const after = residualAt(next);
    const share = lengthOf(after) / lengthOf(residual);
    if (share < 1) [point, residual] = [next, after];
    if (!(share < PROGRESS)) break;
    stride = Math.max(...move.map((length, axis) => Math.abs(length) / scales[axis]));
    if (stride < ROUNDING ** 2) break;
  }
  // Most such points have few digits, and a double zero is found to half of them only.
  const round = point.map((x, axis) => (Math.abs(x) < 1e-7 * scales[axis] ? 0 : Number(x.toPrecision(6))));
  if (lengthOf(residualAt(round)) <= lengthOf(residual)) point = round;
  return isStill(point, start, landings) ? point : undefined;
}

function isStill(point: Point, start: Point, landings: Landings): boolean {
  const sizesAt = (at: Point) =>
    landings(at).map((landed, a) => largestMagnitude(landed.map((x) => x - at[a])));
  const neighbours = blurOf(point, start).flatMap((blur, axis) =>
    [-1, 1].map((side) => sizesAt(point.with(axis, point[axis] + side * blur))),
  );
  return sizesAt(point).every(
    (size, axis) =>
      size <= Math.max(...neighbours.map((sizes) => sizes[axis] / 2), (ROUNDING / 8) * Math.abs(point[axis])),
  );
}

/** The x that makes Σ xₖ columnₖ nearest to `target`, by Gram and Schmidt. A column that adds nothing gets 0. */
function leastSquares(columns: readonly Float64Array[], target: Float64Array): number[] {
  if (columns.length === 0) return [];
  const [first, ...rest] = columns;
  const along = (vector: Float64Array) => dot(first, vector) / dot(first, first) || 0;
  const across = (vector: Float64Array) => {
    const left = vector.slice();
    addScaled(left, -along(vector), first);
    return lengthOf(left) > 1e-5 * lengthOf(vector) || vector === target ? left : left.fill(0);
  };
  const others = leastSquares(rest.map(across), across(target));
  return [others.reduce((x, factor, k) => x - factor * along(rest[k]), along(target)), ...others];
}

/** The isolated ones of a single variable, in and about a box, or near some `guesses`. */
export function stillPointsOnLine(
  [[low, high]]: Box,
  guesses: readonly Point[],
  start: Point,
  landings: Landings,
): Point[] {
  const width = high - low || Math.abs(high) || 1;
  const sizeAt = (x: number) => largestMagnitude(landings([x])[0].map((landed) => landed - x));
  const places = evenly(low - 2 * width, high + 2 * width, SCAN);
  const sizes = places.map(sizeAt);
  const dips = [...places].filter((_, k) => sizes[k] < sizes[k - 1] && sizes[k] <= sizes[k + 1]);
  const found: Point[] = [];
  for (const guess of [[0], ...guesses, ...dips.slice(0, MOST_GUESSES).map((x) => [x])]) {
    const scale = Math.abs(guess[0] - start[0]) || width;
    const point = stillPointNear(guess, start, [scale], landings);
    if (!point) continue;
    const near = 1e-6 * (Math.abs(point[0] - start[0]) || width);
    const isIsolated = [-1, 1].every((side) => sizeAt(point[0] + 1e4 * side * near) > 0);
    if (isIsolated && found.every(([x]) => Math.abs(x - point[0]) > near)) found.push(point);
  }
  return found;
}

/** Of the rule itself. For one variable, of what comes from this `side`. */
export function* attractionOf(step: Step, point: Point, side: 1 | -1, kernels: Kernels): Work<Attraction> {
  const attracts = yield* contracts(step, { point, side }, 0, kernels);
  if (stateSize(step) > 1) return { attracts, exponent: NaN };
  const effort = { work: ALLOWANCE.growth[0], seed: 0 };
  const slope = (yield* growthRate(step, { point, side }, 0, effort, kernels)).value;
  const curvature = (yield* growthRate(step, { point, side }, LOW_ORDER, effort, kernels)).value - slope;
  return { attracts, exponent: curvature > 1e-14 ? (slope * LOW_ORDER) / curvature : slope * Infinity };
}
