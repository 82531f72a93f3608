/**
 * Constructors of the graph. They broadcast as NumPy does, fold constants and simplify, but keep every NaN:
 * `0 * x` and `x - x` stay as they are. Minus signs move outwards, where they cancel.
 */
import {
  type BinaryOp,
  type Constant,
  type Expr,
  type Loop,
  type Shape,
  sizeOf,
  type Strides,
  stridesOf,
  type UnaryOp,
  type Variable,
} from "./graph.ts";
import { compute, isRow } from "./operations.ts";

/** Up to this exponent, a chain of products loses less than `pow` costs. */
const LONGEST_PRODUCT = 64;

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
function spreadScalar(a: Expr): Expr | undefined {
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
  const known = args.map((arg) => knownValues(arg)!);
  return numbers(compute(node, known), node.shape);
}

/** The layout of a whole array, read in order. */
export function rowMajor(shape: Shape, offset = 0): Strides {
  return { offset, strides: stridesOf(shape) };
}

function isIdentity(from: Shape, to: Shape, { offset, strides }: Strides): boolean {
  const whole = stridesOf(to);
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
  const own = stridesOf(a.shape);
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

/** A vector cut into arrays, one after another, with the shapes of `parts`. */
export function splitLike(flat: Expr, parts: readonly Expr[]): Expr[] {
  let end = 0;
  return parts.map(({ shape }) => reshape(slice(flat, end, (end += sizeOf(shape))), shape));
}

/** Each variable's name → its part of a vector that holds them all. */
export const partsByName = (flat: Expr, variables: readonly Variable[]): Map<string, Expr> =>
  new Map(splitLike(flat, variables).map((part, k) => [variables[k].name, part]));

/** With the axes in reverse order. */
export function transpose(a: Expr): Expr {
  return gather(a, a.shape.toReversed(), { offset: 0, strides: stridesOf(a.shape).toReversed() });
}

/** Over all elements. */
export const sum = (a: Expr): Expr => scatter(a, [], { offset: 0, strides: a.shape.map(() => 0) });

/** Along one axis, which goes. */
function sumAlong(a: Expr, axis: number): Expr {
  const shape = a.shape.toSpliced(axis, 1);
  return scatter(a, shape, { offset: 0, strides: stridesOf(shape).toSpliced(axis, 0, 0) });
}

/** `array[index]`, along the first axis. */
export function take(array: Expr, index: Expr): Expr {
  const [rows, ...shape] = array.shape;
  const row = literal(index);
  if (row === undefined) return { op: "take", shape, args: [array, index] };
  return isRow(row, rows) ? gather(array, shape, rowMajor(shape, row * sizeOf(shape))) : filled(shape, NaN);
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

/** Applies `make` to arguments of one shape; to scalars, if every one is a broadcast scalar. */
function elementwise(args: Expr[], make: (...args: Expr[]) => Expr): Expr {
  const shape = commonShape(...args.map((arg) => arg.shape));
  if (!shape)
    throw new RangeError(`Shapes ${args.map((arg) => `[${arg.shape.join()}]`).join(", ")} do not fit.`);
  const scalars = args.map(spreadScalar);
  if (scalars.every((arg) => arg !== undefined)) return broadcast(make(...scalars), shape);
  return make(...args.map((arg) => broadcast(arg, shape)));
}

export function unary(op: UnaryOp, operand: Expr): Expr {
  return elementwise([operand], (a) => {
    if (op === "neg" && a.op === "neg") return a.args[0];
    return fold({ op, shape: a.shape, args: [a] });
  });
}

export function binary(op: BinaryOp, left: Expr, right: Expr): Expr {
  return elementwise([left, right], (a, b) => {
    const node = fold({ op, shape: a.shape, args: [a, b] });
    return (node.op === op && SIMPLER[op]?.(a, b)) || node;
  });
}

export const neg = (a: Expr): Expr => unary("neg", a);
export const add = (a: Expr, b: Expr): Expr => binary("add", a, b);
export const sub = (a: Expr, b: Expr): Expr => binary("sub", a, b);
export const mul = (a: Expr, b: Expr): Expr => binary("mul", a, b);
export const div = (a: Expr, b: Expr): Expr => binary("div", a, b);

export function select(condition: Expr, then: Expr, otherwise: Expr): Expr {
  return elementwise([condition, then, otherwise], (c, a, b) => {
    const known = literal(c);
    if (known !== undefined) return known === 0 ? b : a;
    return a === b ? a : fold({ op: "select", shape: c.shape, args: [c, a, b] });
  });
}

/** Joins arrays along their first axis. */
export function concat(parts: readonly Expr[]): Expr {
  const shape = [parts.reduce((rows, part) => rows + part.shape[0], 0), ...parts[0].shape.slice(1)];
  if (parts.length > 2) {
    // By halves, so that k parts cost k log k operations and not k².
    const half = parts.length >> 1;
    return concat([concat(parts.slice(0, half)), concat(parts.slice(half))]);
  }
  const offsets = [0, sizeOf(parts[0].shape)];
  return parts.map((part, i) => scatter(part, shape, rowMajor(part.shape, offsets[i]))).reduce(add);
}

/** Arrays of one shape, as the rows of a new one. */
export const stack = (rows: readonly Expr[]): Expr =>
  concat(rows.map((row) => reshape(row, [1, ...row.shape])));

/** `a` without its minus sign, if it has one. */
function negated(a: Expr): Expr | undefined {
  const source = spreadScalar(a) ?? a;
  return source.op === "neg" ? broadcast(source.args[0], a.shape) : undefined;
}

/** Scaling by such a number is exact. */
const isPowerOfTwo = (x: number) =>
  Number.isFinite(1 / x + x) && 2 ** Math.round(Math.log2(Math.abs(x))) === Math.abs(x);

function signOutside(operation: typeof mul, a: Expr, b: Expr): Expr | undefined {
  const [p, q] = [negated(a), negated(b)];
  if (p && q) return operation(p, q);
  return (p ?? q) && neg(operation(p ?? a, q ?? b));
}

/** c + sign · c · erf x as c · erfc(−sign · x), so that a normal tail keeps its digits however it is written. */
function normalTail(number: Expr, term: Expr, sign: 1 | -1): Expr | undefined {
  const [factor, inner] = term.op === "mul" ? [literal(term.args[0]), term.args[1]] : [1, term];
  if (inner.op !== "erf" || factor === undefined || literal(number) !== factor) return undefined;
  return mul(number, unary("erfc", mul(scalar(-sign), inner.args[0])));
}

function simplerSum(a: Expr, b: Expr): Expr | undefined {
  if (literal(a) === 0) return b;
  if (literal(b) === 0) return a;
  const [p, q] = [negated(a), negated(b)];
  if (p ?? q) return q ? sub(a, q) : sub(b, p!);
  return normalTail(a, b, 1) ?? normalTail(b, a, 1);
}

function simplerDifference(a: Expr, b: Expr): Expr | undefined {
  if (literal(a) === 0) return neg(b);
  if (literal(b) === 0) return a;
  const [p, q] = [negated(a), negated(b)];
  if (p ?? q) return q ? add(a, q) : neg(add(p!, b));
  return normalTail(a, b, -1);
}

/** A literal factor goes first. */
function simplerProduct(a: Expr, b: Expr): Expr | undefined {
  if (literal(b) !== undefined) return mul(b, a);
  const factor = literal(a);
  if (factor === undefined) return signOutside(mul, a, b);
  if (factor === 1) return b;
  if (factor < 0) return neg(mul(scalar(-factor), b));
  const inner = b.op === "mul" ? literal(b.args[0]) : undefined;
  if (b.op === "mul" && inner !== undefined && (isPowerOfTwo(factor) || isPowerOfTwo(inner))) {
    const both = factor * inner;
    if (Number.isFinite(1 / both + both)) return mul(scalar(both), b.args[1]);
  }
  return signOutside(mul, a, b);
}

function simplerQuotient(a: Expr, b: Expr): Expr | undefined {
  const divisor = literal(b);
  return divisor !== undefined && isPowerOfTwo(divisor)
    ? mul(scalar(1 / divisor), a)
    : signOutside(div, a, b);
}

function simplerPower(base: Expr, power: Expr): Expr | undefined {
  const exponent = literal(power);
  if (exponent === 0.5) return unary("sqrt", base);
  if (exponent === undefined || !Number.isInteger(exponent) || Math.abs(exponent) > LONGEST_PRODUCT)
    return undefined;
  if (exponent === 0) return filled(base.shape, 1);
  if (exponent < 0) return div(scalar(1), binary("pow", base, scalar(-exponent)));
  const half = binary("pow", base, scalar(exponent >> 1));
  return exponent % 2 === 0 ? mul(half, half) : mul(mul(half, half), base);
}

const SIMPLER: Partial<Record<BinaryOp, (a: Expr, b: Expr) => Expr | undefined>> = {
  add: simplerSum,
  sub: simplerDifference,
  mul: simplerProduct,
  div: simplerQuotient,
  pow: simplerPower,
};

// Products and other functions of vectors and matrices, with NumPy's meanings. Shapes are taken to fit.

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
  const strides = stridesOf(a.shape);
  const layout = { offset: from * strides[axis], strides: strides.with(axis, by * strides[axis]) };
  return gather(a, a.shape.with(axis, count), layout);
}

/** With this axis first. */
export function axisFirst(a: Expr, axis: number): Expr {
  const moved = (list: readonly number[]) => [list[axis], ...list.toSpliced(axis, 1)];
  return gather(a, moved(a.shape), { offset: 0, strides: moved(stridesOf(a.shape)) });
}
