/**
 * Points at which no exemplar moves the state: the zeros of the mean square of a step. They are among the zeros of the
 * mean step (`fixed-points.ts`), but a search for them needs no slopes, and covers momentum and `state` too. `dipsOf`
 * shows where on a mesh they may be, `noiseFreePointsOn` locates them on a line, and `restingPlaces` tells which attract.
 */
import type { Ensemble } from "../kernel/ensemble.ts";
import { product } from "../numerics/arrays.ts";
import { ALLOWANCE, COST } from "../numerics/costs.ts";
import type { Work } from "../numerics/work.ts";
import type { Point } from "../quadrature/frozen-step.ts";

/** A mean square step below this share of its usual size is 0. */
export const NOISE_FREE = 1e-10;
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

/** The root mean square of one step from each point. */
export type Sizes = (points: readonly Point[]) => Float64Array;

/** One axis of a mesh, whose last axis varies fastest. Only the nodes from `first` to `last` are looked at. */
interface SearchedAxis {
  readonly length: number;
  readonly first: number;
  readonly last: number;
}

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

/**
 * The isolated noise-free points on a line, each with its nearest node. `squares` is the mean square of a step at
 * `nodes`, or any positive quadratic form in its moments, and `squaresAt` gives it elsewhere. Near a zero it is a parabola.
 */
export function noiseFreePointsOn(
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

/** For each start, the noise-free points on which walkers from there came to rest. None if it lies near no attractor. */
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
