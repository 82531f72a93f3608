/**
 * Constructors of the graph. They broadcast as NumPy does, fold constants and simplify, but keep every NaN:
 * `0 * x` and `x - x` stay as they are. Minus signs move outwards, where they cancel.
 */
import type { BinaryOp, Expr, UnaryOp } from "./graph.ts";
import { sizeOf } from "./graph.ts";
import {
  broadcast,
  commonShape,
  filled,
  fold,
  literal,
  reshape,
  rowMajor,
  scalar,
  scatter,
  spreadScalar,
} from "./nodes.ts";

export * from "./nodes.ts";

/** Up to this exponent, a chain of products loses less than `pow` costs. */
const LONGEST_PRODUCT = 64;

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

function simplerSum(a: Expr, b: Expr): Expr | undefined {
  if (literal(a) === 0) return b;
  if (literal(b) === 0) return a;
  const [p, q] = [negated(a), negated(b)];
  return q ? sub(a, q) : p && sub(b, p);
}

function simplerDifference(a: Expr, b: Expr): Expr | undefined {
  if (literal(a) === 0) return neg(b);
  if (literal(b) === 0) return a;
  const [p, q] = [negated(a), negated(b)];
  return q ? add(a, q) : p && neg(add(p, b));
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
