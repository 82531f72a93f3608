/**
 * How a mass between nodes is deposited on them: by the Lagrange polynomials of the six nearest, or of fewer
 * near an end. Read backwards, the same weights interpolate. They keep the first five moments of every step, whereas
 * linear interpolation adds a diffusion of h²/6 that makes an escape of 1e16 steps 70 % too fast.
 */
import { type Cells, Deposition } from "../kernel/linear/deposition.ts";
import { type Axis, boxOf, type Space } from "./space.ts";

export const STENCIL = 6;
/** Four nodes keep three moments, in rows that are under half as long in a plane, and a third in three variables. */
export const CUBIC = 4;

export function cellsOf({ kind, nodes }: Axis, stencil = STENCIL): Cells {
  return kind === "grid" ? gridCells(nodes, stencil) : latticeCells(nodes);
}

interface Wanted {
  /** Default: one, for what is NaN. */
  readonly exits?: number;
  /** Whether masses are also deposited linearly, and whether they become a chain's rows. */
  readonly linear?: boolean;
  readonly rows?: boolean;
  readonly stencil?: number | undefined;
}

/** Its masses are numbered by places. */
export function depositionFor(
  space: Space,
  { exits = 1, linear = false, rows, stencil }: Wanted = {},
): Deposition {
  const { axes, strides, size } = boxOf(space);
  const cells = axes.map((axis) => cellsOf(axis, stencil));
  return new Deposition(cells, strides, size, {
    exits,
    linear,
    rows: rows ? { before: space.kept?.before } : undefined,
  });
}

/** Cell c lies between nodes c and c + 1. The first and the last reach to infinity, and give all to the end node. */
function gridCells(nodes: Float64Array, stencil: number): Cells {
  const count = nodes.length - 1;
  const isOuter = (cell: number) => cell === 0 || cell === count - 1;
  const origin = nodes.slice(0, count);
  const scale = origin.map((x, cell) => (isOuter(cell) ? 0 : 1 / (nodes[cell + 1] - x)));
  const first = Int32Array.from(origin, (_, cell) =>
    Math.max(0, Math.min(cell + 1 - stencil / 2, nodes.length - stencil)),
  );
  const lower = Int32Array.from(origin, (_, cell) => (cell === count - 1 ? count : cell));
  const coefficients = new Float64Array(count * stencil ** 2);
  const positions = new Float64Array(stencil);
  for (let cell = 0; cell < count; cell++) {
    const table = coefficients.subarray(cell * stencil ** 2);
    if (isOuter(cell)) table[lower[cell] - first[cell]] = 1;
    else {
      const half = Math.min(stencil / 2, cell, count - 1 - cell);
      for (let k = 0; k < stencil; k++) positions[k] = (nodes[first[cell] + k] - origin[cell]) * scale[cell];
      lagrange(positions, cell + 1 - half - first[cell], 2 * half, table);
    }
  }
  const edges = nodes.slice(1, count);
  // A point exactly on the low end belongs to the outer cell, as one on the high end does.
  edges[0] += Math.abs(edges[0]) * Number.EPSILON + Number.MIN_VALUE;
  return { width: stencil, edges, origin, scale, first, lower, coefficients };
}

/** Writes the coefficients of the Lagrange polynomials of `count` of the `positions`, from `from` on. */
function lagrange(positions: Float64Array, from: number, count: number, table: Float64Array): void {
  const stencil = positions.length;
  for (let j = from; j < from + count; j++) {
    table[j] = 1;
    for (let k = from; k < from + count; k++) {
      if (k === j) continue;
      const factor = 1 / (positions[j] - positions[k]);
      for (let power = count - 1; power >= 0; power--) {
        const raised = power > 0 ? table[(power - 1) * stencil + j] : 0;
        table[power * stencil + j] = (raised - positions[k] * table[power * stencil + j]) * factor;
      }
    }
  }
}

/** A cell is all that is nearest to its node. The two at the ends take what lands past them. */
function latticeCells(nodes: Float64Array): Cells {
  const indices = Int32Array.from(nodes, (_, i) => i);
  return {
    width: 1,
    edges: nodes.slice(1).map((x, i) => (x + nodes[i]) / 2),
    origin: nodes,
    scale: nodes.map(() => 0),
    first: indices,
    lower: indices,
    coefficients: nodes.map(() => 1),
  };
}
