/**
 * The expression graph: immutable, shaped, and plain data, so that it can be sent to a worker.
 * Every value is a row-major array of reals; a condition is 1 or 0. Make nodes with `build.ts`.
 */

/** `[]` is a scalar, `[3]` a vector, `[3, 2]` a matrix. */
export type Shape = readonly number[];

export type UnaryOp =
  | "neg"
  | "abs"
  | "sign"
  | "sqrt"
  | "exp"
  | "log"
  | "log1p"
  | "sin"
  | "cos"
  | "atan"
  | "erf"
  | "erfc"
  | "tanh"
  | "sigmoid"
  | "softplus"
  /** To the nearest whole number, ties to even. */
  | "round"
  | "floor"
  | "not";

/**
 * `min` and `max` are NaN if either side is. `pow` is NaN for a negative base unless the exponent is whole.
 * `and`, `or`, `not` and `select` take any value but 0 as true.
 */
export type BinaryOp =
  | "add"
  | "sub"
  | "mul"
  | "div"
  | "pow"
  | "min"
  | "max"
  | "lt"
  | "le"
  | "eq"
  | "ne"
  | "and"
  | "or";

/** Element (i, j, …) of one array is element `offset + i·strides[0] + j·strides[1] + …` of another, read flat. */
export interface Strides {
  readonly offset: number;
  readonly strides: readonly number[];
}

interface Node<Op extends string, Args extends readonly unknown[]> {
  readonly op: Op;
  readonly shape: Shape;
  readonly args: Args;
}

export interface Constant extends Node<"constant", readonly []> {
  readonly values: Float64Array;
}

/** Two variables are the same if their names are. Names that the product makes up contain ":". */
export interface Variable extends Node<"variable", readonly []> {
  readonly name: string;
}

export interface Unary extends Node<UnaryOp, readonly [Expr]> {}

/** Both sides have the node's shape: broadcasting is a `Gather`. */
export interface Binary extends Node<BinaryOp, readonly [Expr, Expr]> {}

/** Condition, then, else, all of the node's shape. The branch not taken has no effect, even when it is NaN. */
export interface Select extends Node<"select", readonly [Expr, Expr, Expr]> {}

/** A strided read, with one stride for each axis of the node: broadcast, slice, index, transpose, reshape. */
export interface Gather extends Node<"gather", readonly [Expr]>, Strides {}

/** The adjoint of `Gather`, with one stride for each axis of the argument: adds into zeros. Sum, pad. */
export interface Scatter extends Node<"scatter", readonly [Expr]>, Strides {}

/** `array[index]` along the first axis, for a scalar index known only at run time. NaN if there is no such row. */
export interface Take extends Node<"take", readonly [array: Expr, index: Expr]> {}

/** The adjoint of `Take`: zeros, but for `row` at `index`. */
export interface Put extends Node<"put", readonly [row: Expr, index: Expr]> {}

/**
 * Over all elements, to a scalar: the largest, or the flat index of the first largest. Both have slope 0:
 * `largest` is only the shift that keeps `logsumexp` from overflowing, and cancels there.
 */
export interface Extreme extends Node<"largest" | "argmax", readonly [Expr]> {}

/** The sum of its argument for `index` = 0 … count − 1. A mean over a batch, or over all the data, is one. */
export interface Loop extends Node<"loop", readonly [body: Expr]> {
  readonly index: Variable;
  readonly count: number;
}

export type Expr =
  | Constant
  | Variable
  | Unary
  | Binary
  | Select
  | Gather
  | Scatter
  | Take
  | Put
  | Extreme
  | Loop;

export function sizeOf(shape: Shape): number {
  return shape.reduce((size, length) => size * length, 1);
}

/** The strides of a row-major array. */
export const stridesOf = (shape: Shape): number[] => shape.map((_, axis) => sizeOf(shape.slice(axis + 1)));

/** How many elements they have together. */
export function totalSize(values: readonly Expr[]): number {
  return values.reduce((sum, { shape }) => sum + sizeOf(shape), 0);
}

/** Every node under `roots`, once, arguments before their users. */
export function topological(roots: readonly Expr[]): Expr[] {
  const order: Expr[] = [];
  const seen = new Set<Expr>();
  // A chain of `let`s can be deeper than the call stack.
  const stack = roots.toReversed().map((node) => ({ node, opened: false }));
  for (let top = stack.pop(); top; top = stack.pop()) {
    if (top.opened) order.push(top.node);
    else if (!seen.has(top.node)) {
      seen.add(top.node);
      stack.push({ node: top.node, opened: true });
      for (const node of top.node.args.toReversed()) stack.push({ node, opened: false });
    }
  }
  return order;
}
