/**
 * A formula that jumps is averaged over cells from its values at the middles of small pieces. That misplaces an edge by up to half
 * a piece, and alike on every line where the edge runs along an axis. So the pieces that an edge may cut get many points of their own.
 */
import { middlesOf, partsOf } from "../../chain/density.ts";
import { depositionFor } from "../../chain/interpolation.ts";
import type { Axis, Space } from "../../chain/space.ts";
import { columnsOf, indices, mesh, product } from "../../numerics/arrays.ts";
import { mayDipToZero } from "../../numerics/crossings.ts";
import { GOLDEN } from "../../numerics/random.ts";

/** The multiples of these spread evenly modulo 1, also together. */
const STRIDES = [GOLDEN, Math.SQRT2, Math.sqrt(3)];
/** The points, against the number of all pieces, and the most in one. */
const [POINTS, MOST_PER_PIECE] = [1 / 2, 1024];
/** One point to a piece leaves about this share of the error of the middles. It falls at least as the root of the points. */
const LEFT = 1 / 8;

interface Formula {
  /** On the mesh of `middlesOf`: its values, and those of the scalars that change sign at its switches, as far as they are known. */
  readonly values: Float64Array;
  readonly margins: readonly Float64Array[];
  at(this: void, points: readonly Float64Array[]): Float64Array;
}

/** For each node of a box, what `averageOverCells` lacks, and the share of that which may be `left`. Undefined if no piece is cut. */
export function edgeCorrection(
  box: Space,
  perCell: number,
  formula: Formula,
): { correction: Float64Array; left: number } | undefined {
  const { axes } = box;
  const middles = axes.map((axis) => middlesOf(axis, perCell));
  const lengths = middles.map(({ length }) => length);
  const strides = lengths.map((_, a) => product(lengths.slice(a + 1)));
  const flags = new Uint8Array(formula.values.length);
  for (const a of indices(axes.length).filter((own) => axes[own].kind === "grid")) {
    flagAlong(flags, formula.values, lengths[a], strides[a], isAbrupt);
    for (const margin of formula.margins) flagAlong(flags, margin, lengths[a], strides[a], mayVanish);
  }
  const pieces: number[] = [];
  for (let piece = 0; piece < flags.length; piece++) if (flags[piece]) pieces.push(piece);
  if (pieces.length === 0) return undefined;

  const each = Math.max(1, Math.min(Math.floor((POINTS * flags.length) / pieces.length), MOST_PER_PIECE));
  const count = each * pieces.length;
  const [points, weights] = [columnsOf(axes.length, count), new Float64Array(count).fill(1 / each)];
  axes.forEach((axis, a) => {
    const [column, widths] = [points[a], widthsOf(axis, perCell, lengths[a])];
    for (let p = 0, i = 0; p < pieces.length; p++) {
      const k = Math.floor(pieces[p] / strides[a]) % lengths[a];
      // Each piece has a shift of its own, which no order of the pieces makes periodic.
      const shift = (STRIDES[a] * p * p) % 1;
      for (let j = 0; j < each; j++, i++) {
        const share = a === 0 ? (j + shift) / each : shift + STRIDES[a - 1] * j;
        column[i] = middles[a][k] + (share - Math.floor(share) - 1 / 2) * widths[k];
        weights[i] *= widths[k] || 1;
      }
    }
  });
  const values = formula.at(points);
  for (let i = 0; i < count; i++) {
    const gap = values[i] - formula.values[pieces[Math.floor(i / each)]];
    weights[i] *= Number.isFinite(gap) ? gap : 0;
  }
  const deposition = depositionFor(box);
  deposition.add([...points, new Float64Array(count).fill(-1), weights], 0, count);
  const sides = mesh(axes.map((axis) => partsOf(axis, 1).widths));
  const correction = deposition
    .take()
    .mass.map((sum, place) => sides.reduce((mean, side) => mean / side[place], sum));
  return { correction, left: LEFT / Math.sqrt(each) };
}

/** Of the `count` pieces along an axis. A wall or a lattice node has none. */
function widthsOf({ kind, nodes }: Axis, perCell: number, count: number): Float64Array {
  return new Float64Array(count).map((_, k) => {
    const cell = Math.ceil(k / perCell);
    return kind === "lattice" || k === 0 || k === count - 1 ? 0 : (nodes[cell + 1] - nodes[cell]) / perCell;
  });
}

/** Of the values in three pieces in a row: whether the middle one may be cut. */
type Test = (before: number, here: number, after: number) => boolean;

const isAbrupt: Test = (before, here, after) =>
  2 * Math.abs(after - 2 * here + before) > Math.max(Math.abs(after - here), Math.abs(here - before));

const mayVanish: Test = (before, here, after) =>
  before > 0 !== here > 0 || after > 0 !== here > 0 || mayDipToZero(before, here, after);

function flagAlong(
  flags: Uint8Array,
  values: Float64Array,
  length: number,
  stride: number,
  test: Test,
): void {
  for (let first = 0; first < values.length; first += length * stride)
    for (let k = first + stride, end = first + (length - 1) * stride; k < end; k++)
      if (test(values[k - stride], values[k], values[k + stride])) flags[k] = 1;
}
