/** Diagonals, extremes and linear systems, built of the graph's own operations, so that slopes and bounds follow. */
import {
  binary,
  concat,
  div,
  dot,
  element,
  flatten,
  gather,
  outer,
  reshape,
  scatter,
  slice,
  sub,
  transpose,
} from "./build.ts";
import type { Expr } from "./graph.ts";

export function diagonalOf(A: Expr): Expr {
  return gather(A, [Math.min(...A.shape)], { offset: 0, strides: [A.shape[1] + 1] });
}

export function diagonalMatrix(v: Expr): Expr {
  const [k] = v.shape;
  return scatter(v, [k, k], { offset: 0, strides: [k + 1] });
}

/** The least or the greatest element, by comparing halves. They overlap if the length is odd. */
export function overAll(op: "min" | "max", a: Expr): Expr {
  const all = flatten(a);
  const [length] = all.shape;
  if (length === 1) return element(all, 0);
  const half = Math.ceil(length / 2);
  return overAll(op, binary(op, slice(all, 0, half), slice(all, length - half, length)));
}

/**
 * A⁻¹b, by modified Gram–Schmidt on the columns of A, with b carried along. That is backward stable (Björck, 1967) and needs no
 * pivots, so the result is smooth in A and linear in b, as the analyses of a rule can then see.
 */
export function solve(A: Expr, b: Expr): Expr {
  const [k] = A.shape;
  const sides = b.shape.length === 1 ? reshape(b, [k, 1]) : b;
  return reshape(leastSquares(transpose(A), sides), b.shape);
}

/** The X for which `columns`ᵀ X is nearest to `sides`. */
function leastSquares(columns: Expr, sides: Expr): Expr {
  const [count, length] = columns.shape;
  const first = reshape(slice(columns, 0, 1), [length]);
  const dual = div(first, dot(first, first));
  const along = dot(dual, sides);
  const asRow = (row: Expr) => reshape(row, [1, ...row.shape]);
  if (count === 1) return asRow(along);
  const others = slice(columns, 1, count);
  const overlaps = dot(others, dual);
  const rest = leastSquares(sub(others, outer(overlaps, first)), sub(sides, outer(first, along)));
  return concat([asRow(sub(along, dot(overlaps, rest))), rest]);
}
