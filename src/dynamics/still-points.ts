/**
 * Still points, which no exemplar moves. They are among the zeros of the mean step (`fixed-points.ts`), but a search for
 * them needs no slopes, and covers momentum and `state` too. Dips in the size of a step show where they may be. One is
 * then located to the last digits: very little noise is still noise, so the steps from it must be no larger than those
 * from a neighbour that differs from it by rounding. Its growth rate tells whether it attracts, or else walkers do.
 */
import type { Ensemble } from "../kernel/ensemble.ts";
import type { Kernels } from "../kernel/kernels.ts";
import { stateSize, type Step } from "../model/step.ts";
import {
  addScaled,
  concatenated,
  dot,
  evenly,
  largestMagnitude,
  lengthOf,
  product,
} from "../numerics/arrays.ts";
import { ALLOWANCE, COST } from "../numerics/costs.ts";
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

/** The root mean square of one step from each point. */
export type Sizes = (points: readonly Point[]) => Float64Array;

/** One axis of a mesh, whose last axis varies fastest. Only the nodes from `first` to `last` are looked at. */
interface SearchedAxis {
  readonly length: number;
  readonly first: number;
  readonly last: number;
}

/** A mean square step below this share of its usual size is 0. */
export const NOISE_FREE = 1e-10;
/** Against the size of a coordinate, or of its way from the start. */
const ROUNDING = 32 * Number.EPSILON;
/** A double zero takes about this many of Newton's steps. One that does not lower the residual to this share is the last. */
const [MOST_ITERATIONS, PROGRESS] = [80, 0.8];
const [SCAN, MOST_GUESSES] = [97, 8];
/** Beyond that scan, each of so many guesses on a side is this many times as far as the last. */
const FAR_GUESSES = { count: 26, factor: 3 };
/** The order at which Λ's curvature is measured. */
const LOW_ORDER = 1 / 8;
/** Beside a simple zero of the step, the farther neighbour of the nearest node has at least three times its step. */
const CONTRAST = 2;
/** A dip is followed if its parabola falls to the first share of its neighbours, and is a zero if it reaches the second. */
const [PROMISING, VANISHING] = [0.1, 1e-14];
/** The spacing of each further parabola's points, against the cell. */
const ZOOMS = [1e-1, 1e-2, 1e-4, 1e-6];
/** A walker has come to rest, or has left, once its step has changed by these factors. */
const [RESTING, LEAVING] = [1e-6, 100];
/** So many walkers set out from each point, at first for so many steps. */
const [WALKERS, FIRST_STEPS] = [8, 64];

/** The nodes at which `sizes`, the root mean square of a step, has a deep minimum along some axis. */
export function dipsOf(sizes: Float64Array, axes: readonly SearchedAxis[]): number[] {
  const strides = axes.map((_, axis) => product(axes.slice(axis + 1).map(({ length }) => length)));
  return [...sizes.keys()].filter((node) =>
    axes.some(({ length, first, last }, axis) => {
      const index = Math.floor(node / strides[axis]) % length;
      if (index < first || index > last) return false;
      const [before, after] = [sizes[node - strides[axis]], sizes[node + strides[axis]]];
      return sizes[node] <= Math.min(before, after) && CONTRAST * sizes[node] < Math.max(before, after);
    }),
  );
}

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
  const { fitted } = landings;
  return isStill(point, start, landings) && (!fitted || isStill(point, start, fitted)) ? point : undefined;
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

/** The nearest isolated one of a single variable on one `side` of the start, over twelve decades of the box's width. */
export function stillPointBeyond(
  [[low, high]]: Box,
  start: Point,
  side: 1 | -1,
  landings: Landings,
): Point | undefined {
  const isMoved = (x: number) => landings([x])[0].some((landed) => landed !== x);
  const width = high - low || Math.abs(high) || 1;
  for (let k = 0, distance = width; k < FAR_GUESSES.count; k++, distance *= FAR_GUESSES.factor) {
    const point = stillPointNear([start[0] + side * distance], start, [distance], landings);
    const way = point ? point[0] - start[0] : 0;
    if (side * way > 0 && [0.99, 1.01].every((share) => isMoved(start[0] + share * way))) return point;
  }
  return undefined;
}

/**
 * The isolated ones of a diffusion on a line, each with its nearest node. `squares` is the mean square of a step at
 * `nodes`, or any positive quadratic form in its moments, and `squaresAt` gives it elsewhere. Near a zero it is a parabola.
 */
export function zerosOfSquares(
  nodes: Float64Array,
  squares: Float64Array,
  squaresAt: (points: Float64Array) => Float64Array,
): { node: number; at: number }[] {
  const axis = { length: nodes.length, first: 1, last: nodes.length - 2 };
  return dipsOf(squares.map(Math.sqrt), [axis]).flatMap((node) => {
    const [xs, ys] = [nodes, squares].map((values) => values.subarray(node - 1, node + 2));
    // Of two nodes that tie, the first stands for the point. The edge of a still region is not isolated.
    if (!(ys[1] < ys[0] && ys[2] > 0)) return [];
    const dip = vertexOf(xs, ys);
    if (!(dip.value < PROMISING * Math.max(ys[0], ys[2]))) return [];
    const at = ZOOMS.reduce((centre, zoom) => {
      const around = Float64Array.of(-1, 0, 1).map((side) => centre + side * zoom * (xs[2] - xs[0]));
      return vertexOf(around, squaresAt(around)).at;
    }, dip.at);
    const isZero = at > xs[0] && at < xs[2] && squaresAt(Float64Array.of(at))[0] < VANISHING * ys[2];
    return isZero ? [{ node, at }] : [];
  });
}

/** The vertex of the parabola through three points. */
function vertexOf(xs: Float64Array, ys: ArrayLike<number>): { at: number; value: number } {
  const [left, right] = [0, 1].map((k) => (ys[k + 1] - ys[k]) / (xs[k + 1] - xs[k]));
  const curvature = (right - left) / (xs[2] - xs[0]);
  const shift = -(left + curvature * (xs[1] - xs[0])) / (2 * curvature);
  return { at: xs[1] + shift, value: ys[1] - curvature * shift ** 2 };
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

/** For each start, the still points on which walkers from there came to rest. None if it lies near no attractor. */
export function* restingPlaces(
  starts: readonly Point[],
  ensemble: Ensemble,
  sizesAt: Sizes,
): Work<number[][][]> {
  const block = ensemble.start(0, WALKERS * starts.length);
  const startOf = (walker: number) => Math.floor(walker / WALKERS);
  block.state.forEach((column, axis) => {
    for (let walker = 0; walker < block.count; walker++) column[walker] = starts[startOf(walker)][axis];
  });
  const first = sizesAt(starts);
  for (let steps = FIRST_STEPS; ; steps *= 2) {
    ensemble.advance(block, steps);
    const work = steps * block.count * ensemble.work;
    yield work + COST.point.stepSize * block.count;
    const points = Array.from({ length: block.count }, (_, walker) =>
      block.state.map((column) => column[walker]),
    );
    const shares = sizesAt(points).map((size, walker) => size && size / first[startOf(walker)]);
    const isOpen = shares.some((share) => share > RESTING && share < LEAVING);
    if (isOpen && 4 * work < ALLOWANCE.attraction) continue;
    return starts.map((_, k) =>
      points.slice(k * WALKERS, (k + 1) * WALKERS).filter((_point, i) => shares[k * WALKERS + i] <= RESTING),
    );
  }
}
