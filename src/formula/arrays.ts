/** Products and other functions of vectors and matrices, with NumPy's meanings. Shapes are taken to fit. */
import {
  add,
  binary,
  concat,
  element,
  extreme,
  gather,
  mul,
  reshape,
  rowMajor,
  scalar,
  select,
  sub,
  sum,
  sumAlong,
  unary,
} from "./build.ts";
import type { Expr } from "./graph.ts";
import { sizeOf } from "./graph.ts";

export const flatten = (a: Expr): Expr => reshape(a, [sizeOf(a.shape)]);

/** Sums over the last axis of `a` and the first of `b`, which is a vector or a matrix. */
export function dot(a: Expr, b: Expr): Expr {
  if (a.shape.length === 0 || b.shape.length === 0) return mul(a, b);
  const left = b.shape.length === 1 ? a : reshape(a, [...a.shape, 1]);
  return sumAlong(mul(left, b), a.shape.length - 1);
}

export const outer = (a: Expr, b: Expr): Expr => mul(reshape(a, [sizeOf(a.shape), 1]), flatten(b));

/** T[i][j] = c[|i − j|]. */
export function toeplitz(c: Expr): Expr {
  const k = sizeOf(c.shape);
  if (k === 1) return reshape(element(c, 0), [1, 1]);
  const mirrored = concat([gather(c, [k - 1], { offset: k - 1, strides: [-1] }), c]);
  return gather(mirrored, [k, k], { offset: k - 1, strides: [-1, 1] });
}

/** Like that of `abs`, its derivative at 0 is 0. */
export function norm(a: Expr): Expr {
  const squares = sum(mul(a, a));
  return select(binary("eq", squares, scalar(0)), scalar(0), unary("sqrt", squares));
}

export function logSumExp(a: Expr): Expr {
  const shift = extreme("largest", a);
  return add(shift, unary("log", sum(unary("exp", sub(a, shift)))));
}

/** `count` places along an axis, from `from` in steps of `by`. */
export function strided(a: Expr, axis: number, from: number, count: number, by: number): Expr {
  const { strides } = rowMajor(a.shape);
  const layout = { offset: from * strides[axis], strides: strides.with(axis, by * strides[axis]) };
  return gather(a, a.shape.with(axis, count), layout);
}

/** With this axis first. */
export function axisFirst(a: Expr, axis: number): Expr {
  const moved = (list: readonly number[]) => [list[axis], ...list.toSpliced(axis, 1)];
  return gather(a, moved(a.shape), { offset: 0, strides: moved(rowMajor(a.shape).strides) });
}
