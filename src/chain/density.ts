/**
 * From masses on nodes to a density between them. Node j holds ∫ P Lⱼ, for its interpolation weight Lⱼ. So P at the
 * node is that mass over ∫ Lⱼ, and Σ Pⱼ Lⱼ is a density of the same order of accuracy, and of the same total.
 */
import { product, runningTotal, total } from "../numerics/arrays.ts";
import { cellsOf, STENCIL } from "./interpolation.ts";
import { type Axis, indexAlong, neighbourAlong, pointsOf, type Space } from "./space.ts";

/** In a picture, a negative mass smaller than this is rounding. */
const ROUNDING = 1e-15;
/** A larger one is cancelled against positive masses at most so many nodes away. */
const FARTHEST_DONOR = 3;

/** An axis cut into parts, each with its share of each nearby node's mass. A wall or a lattice node is a part of no width. */
export interface Parts {
  /** Where each part ends. */
  readonly highs: Float64Array;
  readonly first: Int32Array;
  /** `STENCIL` for each part, from its `first` node on. */
  readonly shares: Float64Array;
  /** ∫ Lⱼ for each node; 1 for one that holds a mass of its own. */
  readonly widths: Float64Array;
}

export function partsOf(axis: Axis, perCell: number): Parts {
  const { nodes } = axis;
  if (axis.kind === "lattice") {
    const shares = new Float64Array(STENCIL * nodes.length).map((_, k) => Number(k % STENCIL === 0));
    return { highs: nodes, first: Int32Array.from(nodes.keys()), shares, widths: nodes.map(() => 1) };
  }
  const cells = cellsOf(axis);
  const count = (nodes.length - 3) * perCell + 2;
  const [highs, first] = [new Float64Array(count), new Int32Array(count)];
  const shares = new Float64Array(STENCIL * count);
  const widths = new Float64Array(nodes.length);
  for (let cell = 0, part = 0; cell < nodes.length - 1; cell++) {
    const width = nodes[cell + 1] - nodes[cell];
    const pieces = width === 0 ? 1 : perCell;
    for (let piece = 0; piece < pieces; piece++, part++) {
      const [from, to] = [piece / pieces, (piece + 1) / pieces];
      highs[part] = nodes[cell] + to * width;
      first[part] = cells.first[cell];
      for (let k = 0; k < STENCIL; k++) {
        const offset = cell * STENCIL ** 2 + k;
        const share =
          (width || 1) *
          (integral(cells.coefficients, offset, to) - integral(cells.coefficients, offset, from));
        widths[first[part] + k] += shares[STENCIL * part + k] = share;
      }
    }
  }
  for (let k = 0; k < shares.length; k++) shares[k] /= widths[first[Math.floor(k / STENCIL)] + (k % STENCIL)];
  return { highs, first, shares, widths };
}

/** From 0 to s, of the polynomial whose coefficients start at `offset`. */
function integral(coefficients: Float64Array, offset: number, s: number): number {
  let sum = 0;
  for (let power = STENCIL - 1; power >= 0; power--)
    sum = (sum + coefficients[offset + power * STENCIL] / (power + 1)) * s;
  return sum;
}

/**
 * P(w ≤ x) at the high end of each part, for masses along one axis. Beside a peak that is narrower than a cell, their sum
 * overshoots and falls again. So these are the least rising curve above it, and the greatest below it.
 */
export function cumulativeBounds({ first, shares, highs }: Parts, masses: Float64Array): Float64Array[] {
  const sums = runningTotal(
    highs.map((_, part) => {
      let mass = 0;
      for (let k = 0; k < STENCIL; k++) mass += shares[STENCIL * part + k] * (masses[first[part] + k] ?? 0);
      return mass;
    }),
  );
  const all = total(masses);
  let [highest, lowest] = [0, all];
  const above = sums.map((sum) => (highest = Math.min(Math.max(highest, sum), all)));
  const below = sums
    .toReversed()
    .map((sum) => (lowest = Math.max(Math.min(lowest, sum), 0)))
    .reverse();
  return [above, below].map((bound) => bound.map((sum) => sum / all));
}

/** The middles of an axis's cells, each cut into `perCell` equal parts. A wall or a lattice node stands for itself. */
export function middlesOf({ kind, nodes }: Axis, perCell: number): Float64Array {
  if (kind === "lattice") return nodes;
  const middles = new Float64Array((nodes.length - 3) * perCell + 2);
  for (let cell = 1, part = 1; cell < nodes.length - 2; cell++) {
    const width = (nodes[cell + 1] - nodes[cell]) / perCell;
    for (let piece = 0; piece < perCell; piece++) middles[part++] = nodes[cell] + (piece + 0.5) * width;
  }
  [middles[0], middles[middles.length - 1]] = [nodes[0], nodes[nodes.length - 1]];
  return middles;
}

/** For each node, ∫ f Lⱼ / ∫ Lⱼ: the mean of f over the mass that it stands for, from f on the mesh of `middlesOf`. */
export function averageOverCells(axes: readonly Axis[], perCell: number, values: Float64Array): Float64Array {
  const lengths = axes.map((axis) => middlesOf(axis, perCell).length);
  return axes.reduce((source, axis, a) => {
    if (axis.kind === "lattice") return source;
    const [outer, inner] = [product(lengths.slice(0, a)), product(lengths.slice(a + 1))];
    const count = axis.nodes.length;
    const integrate = integrator(axis, perCell);
    const widths = integrate(new Float64Array(lengths[a]).fill(1), 0, 1);
    const result = new Float64Array(outer * count * inner);
    for (let line = 0; line < outer * inner; line++) {
      const [block, offset] = [Math.floor(line / inner), line % inner];
      const sums = integrate(source, block * lengths[a] * inner + offset, inner);
      for (let j = 0; j < count; j++) result[(block * count + j) * inner + offset] = sums[j] / widths[j];
    }
    lengths[a] = count;
    return result;
  }, values);
}

/** ∫ f Lⱼ for each node, along one line of values: by the moments of f over each cell. */
function integrator(axis: Axis, perCell: number) {
  const { nodes } = axis;
  const { first, coefficients } = cellsOf(axis);
  const powers = new Float64Array(STENCIL * perCell).map((_, k) => {
    const [power, piece] = [Math.floor(k / perCell) + 1, k % perCell];
    return (((piece + 1) / perCell) ** power - (piece / perCell) ** power) / power;
  });
  return (values: Float64Array, start: number, stride: number): Float64Array => {
    const sums = new Float64Array(nodes.length);
    let at = start + stride;
    for (let cell = 1; cell < nodes.length - 2; cell++, at += perCell * stride) {
      for (let power = 0; power < STENCIL; power++) {
        let moment = 0;
        for (let piece = 0; piece < perCell; piece++)
          moment += powers[power * perCell + piece] * values[at + piece * stride];
        moment *= nodes[cell + 1] - nodes[cell];
        const row = (cell * STENCIL + power) * STENCIL;
        for (let k = 0; k < STENCIL && moment !== 0; k++)
          sums[first[cell] + k] += coefficients[row + k] * moment;
      }
    }
    [sums[0], sums[nodes.length - 1]] = [values[start], values[at]];
    return sums;
  };
}

/** For each node, how much of its mass a smooth density would not have: all of an atom's, and else of the order of h³. */
export function roughnessOf(space: Space, parts: readonly Parts[], masses: Float64Array): Float64Array {
  const roughness = new Float64Array(space.size);
  space.axes.forEach(({ kind, nodes }, axis) => {
    if (kind === "lattice") return;
    const { widths } = parts[axis];
    for (let node = 0; node < space.size; node++) {
      const j = indexAlong(space, axis, node);
      if (j < 2 || j > nodes.length - 3) continue;
      const share = (nodes[j] - nodes[j - 1]) / (nodes[j + 1] - nodes[j - 1]);
      const smooth =
        ((1 - share) * masses[neighbourAlong(space, axis, node, -1)]) / widths[j - 1] +
        (share * masses[neighbourAlong(space, axis, node, 1)]) / widths[j + 1];
      roughness[node] = Math.max(roughness[node], Math.abs(masses[node] - smooth * widths[j]));
    }
  });
  return roughness;
}

/** A density over the distinct nodes of two axes, for a picture. Negative masses are cancelled against their neighbours. */
export function pictureOf(axes: readonly [Axis, Axis], masses: Float64Array): Float64Array {
  const [xs, ys] = axes.map(pointsOf);
  const values = new Float64Array(xs.length * ys.length);
  const [rowOf, columnOf] = axes.map(({ kind, nodes }) =>
    Int32Array.from(nodes, (_, j) => (kind === "grid" ? Math.max(0, Math.min(j - 1, nodes.length - 3)) : j)),
  );
  masses.forEach((mass, node) => {
    values[rowOf[Math.floor(node / columnOf.length)] * ys.length + columnOf[node % columnOf.length]] += mass;
  });
  for (let reach = 1; reach <= FARTHEST_DONOR; reach++) cancelNegatives(values, xs.length, ys.length, reach);
  const positive = values.map((mass) => Math.max(mass, 0));
  const all = total(positive);
  const [heights, widths] = [xs, ys].map((points) =>
    points.map((_, j) => (points[Math.min(j + 1, points.length - 1)] - points[Math.max(j - 1, 0)]) / 2),
  );
  return positive.map((mass, k) => mass / (all * heights[Math.floor(k / ys.length)] * widths[k % ys.length]));
}

function cancelNegatives(masses: Float64Array, rows: number, columns: number, reach: number): void {
  for (let node = 0; node < masses.length; node++) {
    if (!(masses[node] < -ROUNDING)) continue;
    const [row, column] = [Math.floor(node / columns), node % columns];
    const donors: number[] = [];
    for (let i = Math.max(0, row - reach); i <= Math.min(rows - 1, row + reach); i++) {
      for (let j = Math.max(0, column - reach); j <= Math.min(columns - 1, column + reach); j++) {
        if (masses[i * columns + j] > 0) donors.push(i * columns + j);
      }
    }
    const available = donors.reduce((sum, donor) => sum + masses[donor], 0);
    const taken = Math.min(available, -masses[node]);
    for (const donor of donors) masses[donor] *= 1 - taken / available;
    masses[node] += taken;
  }
}
