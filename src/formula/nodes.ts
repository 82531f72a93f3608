/** The leaves of the graph, and the nodes that move elements about. `build.ts` exports them all. */
import {
  type Constant,
  type Expr,
  type Loop,
  type Shape,
  sizeOf,
  type Strides,
  type Variable,
} from "./graph.ts";
import { compute } from "./operations.ts";

export function constant(values: ArrayLike<number>, shape: Shape = [values.length]): Constant {
  return { op: "constant", shape, args: [], values: Float64Array.from(values) };
}

export const scalar = (value: number): Constant => constant([value], []);

export function variable(name: string, shape: Shape = []): Variable {
  return { op: "variable", shape, args: [], name };
}

export const filled = (shape: Shape, value: number): Expr => broadcast(scalar(value), shape);

/** Like `constant`, but one number repeated is a broadcast, which simplifies further. */
export function numbers(values: Float64Array, shape: Shape = [values.length]): Expr {
  const isRepeated = values.length > 0 && values.every((x) => x === values[0]);
  return isRepeated ? filled(shape, values[0]) : constant(values, shape);
}

export const sameShape = (a: Shape, b: Shape) => a.length === b.length && a.every((n, i) => n === b[i]);

/** The scalar of which every element of `a` is a copy, if it is built so. */
export function spreadScalar(a: Expr): Expr | undefined {
  if (a.shape.length === 0) return a;
  return a.op === "gather" && a.args[0].shape.length === 0 ? a.args[0] : undefined;
}

/** The number that every element of `a` is, if it is built so. */
export function literal(a: Expr): number | undefined {
  const source = spreadScalar(a);
  return source?.op === "constant" ? source.values[0] : undefined;
}

/** The values of `a`, if no variable is in it. */
export function knownValues(a: Expr): Float64Array | undefined {
  if (a.op === "constant") return a.values;
  return a.op === "gather" && a.args[0].op === "constant" ? compute(a, [a.args[0].values]) : undefined;
}

const isKnown = (a: Expr) => a.op === "constant" || (a.op === "gather" && a.args[0].op === "constant");

/** The node, or its value if its arguments are known. */
export function fold(node: Exclude<Expr, Variable | Loop>): Expr {
  const args: readonly Expr[] = node.args;
  if (!args.every(isKnown)) return node;
  const values = compute(
    node,
    args.map((arg) => knownValues(arg)!),
  );
  return numbers(values, node.shape);
}

/** The layout of a whole array, read in order. */
export function rowMajor(shape: Shape, offset = 0): Strides {
  return { offset, strides: shape.map((_, axis) => sizeOf(shape.slice(axis + 1))) };
}

function isIdentity(from: Shape, to: Shape, { offset, strides }: Strides): boolean {
  const whole = rowMajor(to).strides;
  return offset === 0 && sameShape(from, to) && to.every((n, i) => n === 1 || strides[i] === whole[i]);
}

export function gather(a: Expr, shape: Shape, layout: Strides): Expr {
  const source = spreadScalar(a) ?? a;
  if (source.shape.length === 0) {
    if (shape.length === 0) return source;
    return { op: "gather", shape, args: [source], offset: 0, strides: shape.map(() => 0) };
  }
  if (isIdentity(a.shape, shape, layout)) return a;
  const node = { op: "gather", shape, args: [a], offset: layout.offset, strides: layout.strides } as const;
  // A broadcast constant stays small.
  return a.op === "constant" && sizeOf(shape) > sizeOf(a.shape) ? node : fold(node);
}

export function scatter(a: Expr, shape: Shape, layout: Strides): Expr {
  if (isIdentity(a.shape, shape, layout)) return a;
  return fold({ op: "scatter", shape, args: [a], offset: layout.offset, strides: layout.strides });
}

/** The shape that NumPy's broadcasting gives, or undefined if the shapes do not fit. */
export function commonShape(...shapes: Shape[]): Shape | undefined {
  if (shapes.every((shape) => sameShape(shape, shapes[0]))) return shapes[0];
  const rank = Math.max(...shapes.map((shape) => shape.length));
  const lengths = Array.from({ length: rank }, (_, axis) =>
    shapes.map((shape) => shape.at(axis - rank) ?? 1),
  );
  const common = lengths.map((along) => Math.max(...along));
  return lengths.every((along, axis) => along.every((n) => n === 1 || n === common[axis]))
    ? common
    : undefined;
}

export function broadcast(a: Expr, shape: Shape): Expr {
  if (sameShape(a.shape, shape)) return a;
  const own = rowMajor(a.shape).strides;
  const strides = shape.map((_, axis) => {
    const fromEnd = axis - shape.length;
    return (a.shape.at(fromEnd) ?? 1) === 1 ? 0 : own.at(fromEnd)!;
  });
  return gather(a, shape, { offset: 0, strides });
}

export const reshape = (a: Expr, shape: Shape): Expr => gather(a, shape, rowMajor(shape));

/** One element, by its flat index. */
export const element = (a: Expr, index: number): Expr => gather(a, [], rowMajor([], index));

/** Every element, in order. */
export const elements = (a: Expr): Expr[] => Array.from({ length: sizeOf(a.shape) }, (_, i) => element(a, i));

/** `a[from:to]`, along the first axis. */
export function slice(a: Expr, from: number, to: number): Expr {
  const rest = a.shape.slice(1);
  const shape = [to - from, ...rest];
  return gather(a, shape, rowMajor(shape, from * sizeOf(rest)));
}

/** With the axes in reverse order. */
export function transpose(a: Expr): Expr {
  return gather(a, a.shape.toReversed(), { offset: 0, strides: rowMajor(a.shape).strides.toReversed() });
}

/** Over all elements. */
export const sum = (a: Expr): Expr => scatter(a, [], { offset: 0, strides: a.shape.map(() => 0) });

/** Along one axis, which goes. */
export function sumAlong(a: Expr, axis: number): Expr {
  const shape = a.shape.toSpliced(axis, 1);
  return scatter(a, shape, { offset: 0, strides: rowMajor(shape).strides.toSpliced(axis, 0, 0) });
}

/** `array[index]`, along the first axis. */
export function take(array: Expr, index: Expr): Expr {
  const [rows, ...shape] = array.shape;
  const row = literal(index);
  if (row === undefined) return { op: "take", shape, args: [array, index] };
  const exists = Number.isInteger(row) && row >= 0 && row < rows;
  return exists ? gather(array, shape, rowMajor(shape, row * sizeOf(shape))) : filled(shape, NaN);
}

/** `rows` rows of zeros, but for `row` at `index`. */
export function put(row: Expr, index: Expr, rows: number): Expr {
  return fold({ op: "put", shape: [rows, ...row.shape], args: [row, index] });
}

export function extreme(op: "largest" | "argmax", a: Expr): Expr {
  return fold({ op, shape: [], args: [a] });
}

/** The sum of `body` for `index` = 0 … count − 1. */
export function loop(index: Variable, count: number, body: Expr): Expr {
  return { op: "loop", shape: body.shape, args: [body], index, count };
}
