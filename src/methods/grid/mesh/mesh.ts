/** A mesh is a range and a width of cells along each axis. It gives the nodes of a grid at any resolution. */
import { TooLarge } from "../../../chain/chain.ts";
import { type Axis, gridAxis, type Space, spaceOf } from "../../../chain/space.ts";
import { type Lattice, LATTICE_SLACK } from "../../../model/lattice.ts";
import type { Interval } from "../../../model/step.ts";
import { brokenLine, countUpTo, product, runningTotal, total } from "../../../numerics/arrays.ts";

export const MOST_NODES = 2 ** 24;
const MOST_ALONG_AXIS = 2 ** 22;

export interface MeshAxis {
  /** Where the mass is expected. Beyond it, cells grow with distance, so a wide range is cheap. */
  readonly core: Interval;
  readonly range: Interval;
  /** Whether the range's ends are part of the rule. */
  readonly clipped: boolean;
  /** The edges of the region that the rule can reach. The range approaches them, and never gets there. */
  readonly bounds: Interval;
  /** A node at every resolution. */
  readonly anchor: number;
  readonly spacing: Spacing;
  readonly lattice: Lattice | undefined;
  /** A distribution narrower than this counts as a point. */
  readonly finest: number;
  /** How many cells a typical step spans, in the middle of a distribution that is asked for. */
  readonly span: number;
  /** The last digit of the start, against the size of a step. It counts where the weights lie far from 0. */
  readonly granularity: number;
  readonly bumps?: readonly Bump[];
}

/** A narrow feature of the rule, from `bumps.ts`. Its `effect` is about the share by which it can change an answer. */
export interface Bump {
  readonly at: number;
  readonly width: number;
  readonly effect: number;
  /** Whether it is a pole among the learners, beside which steps are so long that they may have no variance. */
  readonly isPole: boolean;
  /** If it is to be resolved: those on which the rule is smooth. Each gets cells, and the landings on it points of a quadrature. */
  readonly pieces?: readonly Interval[];
}

/** The effect of the bumps, as far as the nodes of a `space` may miss it. That falls as the fourth power of cells that are narrower. */
export function effectOfBumps(mesh: Mesh, { axes }: Space): number {
  const missedOf = ({ nodes }: Axis, { at, width, effect }: Bump) => {
    const above = countUpTo(nodes, at);
    const cell = (nodes[above] - nodes[above - 1]) / width || 0;
    return effect * Math.min(1, cell ** 4);
  };
  return Math.expm1(total(mesh.flatMap(({ bumps = [] }, a) => bumps.map((bump) => missedOf(axes[a], bump)))));
}

export type Mesh = readonly MeshAxis[];

/** For each axis, something about its low end and its high end. */
export type Faces<T> = readonly (readonly [T, T])[];

/** Of a cell, against its place: some dozens of units in the last digit. */
export const NARROWEST = 2 ** -46;
/** Past this a weight's square overflows. */
const FARTHEST = 1e150;
/** Interpolation has its full order only this far from an end. */
const SPARE_NODES = 2;

/** The least distance at which a grid has nodes beside a point, in a mesh of about this `scale`. */
export function closestTo(place: number, scale: number): number {
  return Math.max(256 * NARROWEST * Math.abs(place), 1e-130 * Math.abs(scale));
}

/** `resolution` holds for all axes, or is given for each. A lattice has only one. */
export function spaceAt(mesh: Mesh, resolution: number | readonly number[]): Space {
  const resolutions = mesh.map((_, a) => (typeof resolution === "number" ? resolution : resolution[a]));
  if (product(mesh.map((axis, a) => countAt(axis, resolutions[a]))) > MOST_NODES) throw new TooLarge();
  return spaceOf(mesh.map((axis, a) => axisAt(axis, resolutions[a])));
}

/** About how many nodes an axis has. */
export function countAt({ lattice, range, spacing, anchor }: MeshAxis, resolution: number): number {
  if (lattice) return (range[1] - range[0]) * lattice.density + 1;
  return resolution * (spacing.nodes(anchor, range, 4, [false, false]).length / 4);
}

function axisAt(axis: MeshAxis, resolution: number): Axis {
  const { lattice, range, spacing, anchor, bounds } = axis;
  if (lattice) return { kind: "lattice", nodes: latticeNodes(lattice, range) };
  const points = spacing
    .nodes(anchor, range, resolution, wallsOf(axis))
    .filter((x) => x > bounds[0] && x < bounds[1]);
  return points.length >= 4 ? { ...gridAxis(points), bounds } : axisAt(axis, 2 * resolution);
}

/** For each end of the range, whether it is a wall that clips, which mass may lie on. */
export function wallsOf({ clipped, bounds }: MeshAxis): [boolean, boolean] {
  return [clipped && bounds[0] === -Infinity, clipped && bounds[1] === Infinity];
}

/** The lattice's points that cover an interval: at least two. */
function latticeNodes({ density, phase }: Lattice, [low, high]: Interval): Float64Array {
  const first = Math.floor(low * density - phase + LATTICE_SLACK);
  const last = Math.ceil(high * density - phase - LATTICE_SLACK);
  return Float64Array.from(
    { length: Math.max(last - first + 1, 2) },
    (_, k) => (first + k + phase) / density,
  );
}

/**
 * Moves the chosen ends `factor` times as far from the core. On a lattice every node counts, so they only double. Towards
 * an edge, an end at least squares the share of the way that is left.
 */
export function widened(mesh: Mesh, faces: Faces<boolean>, factor: number): Mesh {
  return mesh.map((axis, a) => {
    const [low, high] = axis.range.map((end, side) => {
      if (!faces[a][side]) return end;
      const least = (axis.core[1] - axis.core[0]) / 8;
      const margin = Math.max(Math.abs(end - axis.core[side]), least);
      const moved = axis.core[side] + (2 * side - 1) * (axis.lattice ? 2.5 : factor) * margin;
      const edge = axis.bounds[side];
      if (!Number.isFinite(edge)) return Math.max(-FARTHEST, Math.min(moved, FARTHEST));
      const [left, whole] = [Math.abs(end - edge), Math.abs(axis.core[1 - side] - edge)];
      const nearest = Math.min(left, Math.max(left * Math.min(left / whole, 1 / 4), closestTo(edge, whole)));
      return side === 0 ? Math.max(moved, edge + nearest) : Math.min(moved, edge - nearest);
    });
    return { ...axis, range: [low, high] };
  });
}

/** Draws the ends in towards the core, past nodes whose `occupation` sums to a `negligible` amount. */
export function trimmed(
  mesh: Mesh,
  space: Space,
  occupation: readonly Float64Array[],
  negligible: number,
): Mesh {
  return mesh.map((axis, a) => {
    if (axis.clipped) return axis;
    const { nodes } = space.axes[a];
    const idle = (along: Float64Array) =>
      Math.max(0, countUpTo(runningTotal(along), negligible) - SPARE_NODES);
    const low = Math.min(nodes[idle(occupation[a])], axis.core[0]);
    const high = Math.max(nodes[nodes.length - 1 - idle(occupation[a].toReversed())], axis.core[1]);
    return { ...axis, range: [Math.max(low, axis.range[0]), Math.min(high, axis.range[1])] };
  });
}

/** Widths that are wanted at some ascending places, and on the straight line between them. */
export interface Need {
  readonly places: readonly number[];
  readonly widths: readonly number[];
}

/** The widest cells that meet every need, and that grow by no more than `slope` per unit of distance. */
export class Spacing {
  readonly #places: number[];
  readonly #widths: number[];
  readonly #slope: number;

  constructor(needs: readonly Need[], slope: number) {
    const places = [...new Set(needs.flatMap((need) => need.places))].sort((a, b) => a - b);
    const within = (need: Need, x: number) => x >= need.places[0] && x <= need.places[need.places.length - 1];
    const widths = places.map((x) =>
      Math.min(
        ...needs.filter((need) => within(need, x)).map((need) => brokenLine(need.places, need.widths, x)),
      ),
    );
    const limit = (k: number, from: number) =>
      (widths[k] = Math.min(widths[k], widths[from] + slope * Math.abs(places[k] - places[from])));
    for (let k = 1; k < places.length; k++) limit(k, k - 1);
    for (let k = places.length - 2; k >= 0; k--) limit(k, k + 1);
    [this.#places, this.#widths, this.#slope] = [places, widths, slope];
  }

  /** The same, but that it meets these needs too. Past its own places it still widens. */
  with(needs: readonly Need[]): Spacing {
    if (needs.length === 0) return this;
    const places = [...this.#places, ...needs.flatMap((need) => need.places)].sort((a, b) => a - b);
    return new Spacing([{ places, widths: places.map((x) => this.at(x)) }, ...needs], this.#slope);
  }

  at(x: number): number {
    const beyond = Math.max(0, this.#places[0] - x, x - this.#places[this.#places.length - 1]);
    // No cell is so narrow that rounding would blur its ends.
    return Math.max(
      brokenLine(this.#places, this.#widths, x) + this.#slope * beyond,
      NARROWEST * Math.abs(x),
    );
  }

  /** About how many cells cover a range, or `most` if they are more. */
  cellsOver([low, high]: Interval, most: number): number {
    let count = 1;
    for (let x = low; x < high && count < most; count++) x += this.at(x + this.at(x) / 2);
    return count;
  }

  /**
   * Nodes from `anchor` outwards, `resolution` to a width, until they cover `range`. A wider range only adds nodes.
   * Where it has `walls` they end exactly on them.
   */
  nodes(anchor: number, range: Interval, resolution: number, walls: readonly boolean[]): number[] {
    const [below, above] = [-1, 1].map((direction, side) => {
      const nodes = [anchor];
      for (let x = anchor; direction * (range[side] - x) > 0; nodes.push(x)) {
        if (nodes.length > MOST_ALONG_AXIS) throw new TooLarge();
        const stride = direction / resolution;
        x += stride * this.at(x + (stride * this.at(x)) / 2);
      }
      return walls[side] ? endingOn(nodes, range[side]) : nodes;
    });
    return [...below.slice(1).reverse(), ...above];
  }
}

function endingOn(nodes: readonly number[], wall: number): number[] {
  const [first, last] = [nodes[0], nodes[nodes.length - 1]];
  // Counted from the wall, so that narrow cells beside it keep their digits.
  return nodes.map((x, k) =>
    k === nodes.length - 1 ? wall : k === 0 ? first : wall + ((x - last) * (wall - first)) / (last - first),
  );
}
