/**
 * The set of a chain's nodes, numbered from 0. Each lies on one node of each axis. Algorithms ask the functions here
 * where a node is, and so do not rely on the set being a whole box. A node's `place` is its number in the box that the
 * axes span. Deposition, which finds the nodes about a point, goes by places.
 */
import { addScaled, concatenated, countUpTo, mesh, product } from "../numerics/arrays.ts";

export interface Axis {
  /**
   * `grid`: the nodes stand for a continuum, and need not be even. The first and the last are repeated: the outer
   * copies hold what lands on or past the ends, so that mass on a wall stays apart from the density beside it.
   * `lattice`: the nodes are evenly spaced, and are the only values that the variable takes.
   */
  readonly kind: "grid" | "lattice";
  readonly nodes: Float64Array;
  /** Where they are finite: edges just past the ends, which no step crosses. Nothing runs away between the two. */
  readonly bounds?: readonly [low: number, high: number];
}

export interface Space {
  readonly axes: readonly Axis[];
  /** Of the box that the axes span, in which the last axis changes fastest. */
  readonly strides: readonly number[];
  readonly size: number;
  /** Absent if it is the whole box. Nodes are in the order of their places. */
  readonly kept?: Kept;
  /** Where the data has a finite state. The nodes are then those of the whole box, for each mode in turn. */
  readonly layers?: Layers;
}

export interface Layers {
  /** For each mode, the probability of starting in it. */
  readonly start: Float64Array;
  /** Of the modes, as of an epoch. */
  readonly period: number;
}

interface Kept {
  /** For each node. */
  readonly places: Int32Array;
  /** For each place, and one past the last, how many nodes come before it. */
  readonly before: Int32Array;
}

/** Every combination of one node from each axis. */
export function spaceOf(axes: readonly Axis[]): Space {
  const lengths = axes.map(({ nodes }) => nodes.length);
  return { axes, strides: lengths.map((_, a) => product(lengths.slice(a + 1))), size: product(lengths) };
}

export const boxOf = (space: Space): Space => (space.kept || space.layers ? spaceOf(space.axes) : space);

export const inLayers = (box: Space, layers: Layers | undefined): Space =>
  layers ? { ...box, size: box.size * layers.start.length, layers } : box;

export const periodOf = ({ layers }: Space): number => layers?.period ?? 1;

/** The nodes of a box at whose places `flags` is not 0. */
export function subsetOf(box: Space, flags: Uint8Array): Space {
  const before = new Int32Array(box.size + 1);
  for (let place = 0; place < box.size; place++) before[place + 1] = before[place] + Number(flags[place] > 0);
  const places = new Int32Array(before[box.size]);
  for (let place = 0; place < box.size; place++) if (flags[place]) places[before[place]] = place;
  return { ...box, size: places.length, kept: { places, before } };
}

export function placeOf({ kept, layers, size }: Space, node: number): number {
  return kept ? kept.places[node] : layers ? node % (size / layers.start.length) : node;
}

/** −1 at a place that is left out. */
export function nodeAt({ kept }: Space, place: number): number {
  return !kept ? place : kept.before[place + 1] > kept.before[place] ? kept.before[place] : -1;
}

/** Values on the nodes as values on all places, with 0 at those that are left out. Layers are summed. */
export function onBox({ kept, layers, size }: Space, values: Float64Array): Float64Array {
  if (layers) {
    const sums = new Float64Array(size / layers.start.length);
    for (let first = 0; first < size; first += sums.length)
      addScaled(sums, 1, values.subarray(first, first + sums.length));
    return sums;
  }
  if (!kept) return values;
  const all = new Float64Array(kept.before.length - 1);
  for (let node = 0; node < values.length; node++) all[kept.places[node]] = values[node];
  return all;
}

/** Values on all places, without those that are left out. Each layer gets them all. */
export function onNodes({ kept, layers }: Space, values: Float64Array): Float64Array {
  if (layers) return concatenated(Array.from(layers.start, () => values));
  return kept ? new Float64Array(kept.places.length).map((_, node) => values[kept.places[node]]) : values;
}

export function isLattice({ axes }: Space): boolean {
  return axes.every(({ kind }) => kind === "lattice");
}

export function gridAxis(points: ArrayLike<number>): Axis {
  return {
    kind: "grid",
    nodes: Float64Array.from([points[0], ...Array.from(points), points[points.length - 1]]),
  };
}

/** An axis's distinct nodes. */
export function pointsOf({ kind, nodes }: Axis): Float64Array {
  return kind === "grid" ? nodes.subarray(1, -1) : nodes;
}

/** The first node of the cell that holds x, or of the nearest cell. */
export function cellOf(nodes: Float64Array, x: number): number {
  return Math.max(0, Math.min(countUpTo(nodes, x) - 1, nodes.length - 2));
}

export function indexAlong(space: Space, axis: number, node: number): number {
  return Math.floor(placeOf(space, node) / space.strides[axis]) % space.axes[axis].nodes.length;
}

/** In a whole box, the node that lies `offset` nodes further along an axis. The axis must reach that far. */
export function neighbourAlong({ strides }: Space, axis: number, node: number, offset: number): number {
  return node + offset * strides[axis];
}

/** One column for each axis. */
export function coordinatesOf(space: Space): Float64Array[] {
  if (!space.kept) return mesh(space.axes.map(({ nodes }) => nodes)).map((own) => onNodes(space, own));
  return space.axes.map(({ nodes }, a) =>
    new Float64Array(space.size).map((_, node) => nodes[indexAlong(space, a, node)]),
  );
}

/** Sums `masses` over every axis but those in `kept`, which are in ascending order. */
export function project(space: Space, masses: Float64Array, kept: readonly number[]): Float64Array {
  const { strides, size } = spaceOf(kept.map((axis) => space.axes[axis]));
  const sums = new Float64Array(size);
  for (let node = 0; node < space.size; node++) {
    let index = 0;
    for (let k = 0; k < kept.length; k++) index += strides[k] * indexAlong(space, kept[k], node);
    sums[index] += masses[node];
  }
  return sums;
}

/** For each axis, the sum of |masses| at each of its nodes. */
export function alongAxes(space: Space, masses: Float64Array): Float64Array[] {
  const magnitudes = masses.map(Math.abs);
  return space.axes.map((_, axis) => project(space, magnitudes, [axis]));
}

/** The values on the nodes, joined linearly, at some points: one column for each axis. What is left out counts as 0. */
export function interpolated(space: Space, own: Float64Array, points: readonly Float64Array[]): Float64Array {
  const [{ axes, strides }, values] = [space, onBox(space, own)];
  const at = (point: number, axis: number, node: number): number => {
    if (axis === axes.length) return values[node];
    const [{ nodes }, x] = [axes[axis], points[axis][point]];
    const below = cellOf(nodes, x);
    const share = Math.max(0, Math.min((x - nodes[below]) / (nodes[below + 1] - nodes[below]), 1)) || 0;
    const [low, high] = [below, below + 1].map((index) => at(point, axis + 1, node + index * strides[axis]));
    return low + share * (high - low);
  };
  return points[0].map((_, point) => at(point, 0, 0));
}

export function nearestIndex({ nodes }: Axis, x: number): number {
  if (x >= nodes[nodes.length - 1]) return nodes.length - 1;
  const first = x > nodes[0] && nodes[1] === nodes[0] ? 1 : 0;
  return nodes.reduce((best, at, k) => (Math.abs(at - x) < Math.abs(nodes[best] - x) ? k : best), first);
}
