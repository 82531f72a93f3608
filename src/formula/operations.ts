/** What each node of the graph means, in numbers. */
import { erf, erfc } from "../numerics/error-function.ts";
import {
  type BinaryOp,
  type Expr,
  type Loop,
  type Shape,
  sizeOf,
  type Strides,
  type UnaryOp,
  type Variable,
} from "./graph.ts";

export function roundToEven(x: number): number {
  const nearest = Math.round(x);
  return nearest - x === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest;
}

export const UNARY: Readonly<Record<UnaryOp, (x: number) => number>> = {
  neg: (x) => -x,
  abs: Math.abs,
  sign: Math.sign,
  sqrt: Math.sqrt,
  exp: Math.exp,
  log: Math.log,
  log1p: Math.log1p,
  sin: Math.sin,
  cos: Math.cos,
  atan: Math.atan,
  erf,
  erfc,
  tanh: Math.tanh,
  sigmoid: (x) => 1 / (1 + Math.exp(-x)),
  softplus: (x) => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x))),
  round: roundToEven,
  floor: Math.floor,
  not: (x) => Number(x === 0),
};

export const BINARY: Readonly<Record<BinaryOp, (a: number, b: number) => number>> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: (a, b) => a / b,
  pow: (a, b) => a ** b,
  min: Math.min,
  max: Math.max,
  lt: (a, b) => Number(a < b),
  le: (a, b) => Number(a <= b),
  eq: (a, b) => Number(a === b),
  ne: (a, b) => Number(a !== b),
  and: (a, b) => Number(a !== 0 && b !== 0),
  or: (a, b) => Number(a !== 0 || b !== 0),
};

/** For each element of an array of this shape, its flat place in the other array. */
export function places(shape: Shape, { offset, strides }: Strides): Int32Array {
  const all = new Int32Array(sizeOf(shape));
  all[0] = offset;
  let filled = 1;
  for (let axis = shape.length - 1; axis >= 0; filled *= shape[axis--]) {
    for (let i = filled; i < filled * shape[axis]; i++) all[i] = all[i - filled] + strides[axis];
  }
  return all;
}

export const isRow = (index: number, rows: number) => Number.isInteger(index) && index >= 0 && index < rows;

/** A node's values from those of its arguments. The result may share memory with them. */
export function compute(node: Exclude<Expr, Variable | Loop>, [a, b, c]: Float64Array[]): Float64Array {
  switch (node.op) {
    case "constant":
      return node.values;
    case "select":
      return a.map((condition, i) => (condition === 0 ? c[i] : b[i]));
    case "gather": {
      const from = places(node.shape, node);
      return new Float64Array(from.length).map((_, i) => a[from[i]]);
    }
    case "scatter": {
      const result = new Float64Array(sizeOf(node.shape));
      places(node.args[0].shape, node).forEach((place, i) => (result[place] += a[i]));
      return result;
    }
    case "take": {
      const size = sizeOf(node.shape);
      if (!isRow(b[0], node.args[0].shape[0])) return new Float64Array(size).fill(NaN);
      return a.subarray(b[0] * size, (b[0] + 1) * size);
    }
    case "put": {
      const result = new Float64Array(sizeOf(node.shape));
      if (!isRow(b[0], node.shape[0])) return result.fill(NaN);
      result.set(a, b[0] * a.length);
      return result;
    }
    case "largest":
      return Float64Array.of(a.reduce((best, x) => Math.max(best, x)));
    case "argmax":
      return Float64Array.of(a.reduce((best, x, i) => (x > a[best] ? i : best), 0));
    default: {
      if (node.args.length === 1) return a.map(UNARY[node.op as UnaryOp]);
      const operation = BINARY[node.op as BinaryOp];
      return a.map((x, i) => operation(x, b[i]));
    }
  }
}
