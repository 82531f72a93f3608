/** Where on a mesh the drift may vanish: the places from which to search for its zeros. */
import { evenly, mesh } from "../numerics/arrays.ts";
import { type Point, rowOf } from "../quadrature/subject.ts";

/**
 * The centres of the cells in which every component of the drift changes sign or is zero, in groups that touch.
 * A flat valley or a plateau makes one group. The mesh has `side` nodes along each axis of the unit cube, and
 * reaches a little beyond it, so that a zero on a face is found.
 */
export function seedGroups(
  drift: (points: readonly Float64Array[]) => Float64Array[],
  dimensions: number,
  side: number,
): Point[][] {
  const cell = 1 / (side - 2);
  const axes = Array.from({ length: dimensions }, () => evenly(-cell / 3, 1 + (2 * cell) / 3, side));
  const nodes = mesh(axes);
  const values = drift(nodes);
  const offsets = (shifts: number[]) =>
    axes.reduce((sums) => sums.flatMap((sum) => shifts.map((shift) => sum * side + shift)), [0]);
  const corners = offsets([0, 1]);
  const open = new Set<number>();
  for (const node of nodes[0].keys()) {
    const isCell = nodes.every((column) => column[node] < 1);
    if (isCell && values.every((column) => spansZero(column, node, corners))) open.add(node);
  }
  return touching(open, offsets([-1, 0, 1])).map((group) =>
    group.map((node) => rowOf(nodes, node).map((x) => x + cell / 2)),
  );
}

function spansZero(values: Float64Array, node: number, corners: readonly number[]): boolean {
  return (
    corners.some((corner) => values[node + corner] <= 0) &&
    corners.some((corner) => values[node + corner] >= 0)
  );
}

/** Empties `open` into its connected groups. The last node of an axis is no cell, so nothing wraps around. */
function touching(open: Set<number>, neighbours: readonly number[]): number[][] {
  const groups: number[][] = [];
  for (const first of open) {
    const group = [first];
    open.delete(first);
    for (const node of group) {
      for (const shift of neighbours) if (open.delete(node + shift)) group.push(node + shift);
    }
    groups.push(group);
  }
  return groups;
}
