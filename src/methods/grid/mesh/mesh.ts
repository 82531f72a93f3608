/** The range and the grid, at any resolution. */
import { TooLarge } from "../../../chain/chain.ts";
import { type Axis, gridAxis, type Space, spaceOf } from "../../../chain/space.ts";
import { type Lattice, latticeNodes } from "../../../dynamics/lattice.ts";
import type { Interval } from "../../../model/step.ts";
import { countUpTo, product, runningTotal } from "../../../numerics/arrays.ts";
import type { Spacing } from "./spacing.ts";

export const MOST_NODES = 2 ** 24;

export interface MeshAxis {
  /** Where the mass is expected. Beyond it, cells grow with distance, so a wide range is cheap. */
  readonly core: Interval;
  readonly range: Interval;
  /** Whether the range's ends are part of the rule. */
  readonly clipped: boolean;
  /** A node at every resolution. */
  readonly anchor: number;
  readonly spacing: Spacing;
  readonly lattice: Lattice | undefined;
  /** A distribution narrower than this counts as a point. */
  readonly finest: number;
  /** How many cells a typical step spans, in the middle of a distribution that is asked for. */
  readonly span: number;
}

export type Mesh = readonly MeshAxis[];

/** For each axis, something about its low end and its high end. */
export type Faces<T> = readonly (readonly [T, T])[];

/** Past this a weight's square overflows. */
const FARTHEST = 1e150;
/** Interpolation has its full order only this far from an end. */
const SPARE_NODES = 2;

/** `resolution` holds for all axes, or is given for each. A lattice has only one. */
export function spaceAt(mesh: Mesh, resolution: number | readonly number[]): Space {
  const resolutions = mesh.map((_, a) => (typeof resolution === "number" ? resolution : resolution[a]));
  if (product(mesh.map((axis, a) => countAt(axis, resolutions[a]))) > MOST_NODES) throw new TooLarge();
  return spaceOf(mesh.map((axis, a) => axisAt(axis, resolutions[a])));
}

/** About how many nodes an axis has. */
export function countAt({ lattice, range, spacing, anchor }: MeshAxis, resolution: number): number {
  if (lattice) return (range[1] - range[0]) * lattice.density + 1;
  return resolution * (spacing.nodes(anchor, range, 4, false).length / 4);
}

function axisAt(axis: MeshAxis, resolution: number): Axis {
  const { lattice, range, spacing, anchor, clipped } = axis;
  if (lattice) return { kind: "lattice", nodes: latticeNodes(lattice, range) };
  const points = spacing.nodes(anchor, range, resolution, clipped);
  return points.length >= 4 ? gridAxis(points) : axisAt(axis, 2 * resolution);
}

/** Moves the chosen ends `factor` times as far from the core. On a lattice every node counts, so they only double. */
export function widened(mesh: Mesh, faces: Faces<boolean>, factor: number): Mesh {
  return mesh.map((axis, a) => {
    const [low, high] = axis.range.map((end, side) => {
      if (!faces[a][side]) return end;
      const least = (axis.core[1] - axis.core[0]) / 8;
      const margin = Math.max(Math.abs(end - axis.core[side]), least);
      const moved = axis.core[side] + (2 * side - 1) * (axis.lattice ? 2.5 : factor) * margin;
      return Math.max(-FARTHEST, Math.min(moved, FARTHEST));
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
