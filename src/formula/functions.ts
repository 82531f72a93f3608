/** The functions that every formula may call. */
import {
  add,
  binary,
  concat,
  constant,
  div,
  dot,
  extreme,
  filled,
  logSumExp,
  mul,
  neg,
  norm,
  outer,
  reshape,
  sameShape,
  scalar,
  select,
  sub,
  sum,
  toeplitz,
  transpose,
  unary,
} from "./build.ts";
import { type Expr, sizeOf, type UnaryOp } from "./graph.ts";
import { diagonalMatrix, diagonalOf, overAll, solve } from "./matrices.ts";
import { shapeInWords } from "./wording.ts";

/** What a function may ask about the place where it is called. */
export interface Caller {
  /** Refuses arrays that do not broadcast together. */
  fit(...args: Expr[]): void;
  /** Counts scalar operations before they are built. */
  spend(operations: number): void;
  /** The lengths that an argument made of constants gives. */
  lengths(size: Expr): number[];
  fail(reason: string): never;
}

export interface Builtin {
  /** For messages. A last "…" stands for any number more. */
  readonly parameters: readonly string[];
  /** Its meaning with one argument, if it has one besides. */
  readonly ofOne?: (x: Expr) => Expr;
  apply(args: Expr[], caller: Caller): Expr;
}

const ofOne = (apply: (x: Expr) => Expr): Builtin => ({ parameters: ["x"], apply: ([x]) => apply(x) });

const elementwise = (parameters: string[], apply: (...args: Expr[]) => Expr): Builtin => ({
  parameters,
  apply(args, caller) {
    caller.fit(...args);
    return apply(...args);
  },
});

const filledWith = (value: number): Builtin => ({
  parameters: ["k"],
  apply: ([size], caller) => filled(caller.lengths(size), value),
});

function checkedDot([a, b]: Expr[], caller: Caller): Expr {
  const isScaling = a.shape.length === 0 || b.shape.length === 0;
  if (!isScaling && (b.shape.length > 2 || a.shape.at(-1) !== b.shape[0])) {
    caller.fail(`the sizes do not fit: dot of ${shapeInWords(a.shape)} and ${shapeInWords(b.shape)}.`);
  }
  caller.spend(sizeOf(a.shape) * sizeOf(b.shape.slice(1)));
  return dot(a, b);
}

function checkedOuter([a, b]: Expr[], caller: Caller): Expr {
  caller.spend(sizeOf(a.shape) * sizeOf(b.shape));
  return outer(a, b);
}

function checkedConcat(args: Expr[], caller: Caller): Expr {
  const parts = args.map((part) => (part.shape.length === 0 ? reshape(part, [1]) : part));
  const odd = parts.find((part) => !sameShape(part.shape.slice(1), parts[0].shape.slice(1)));
  if (odd)
    caller.fail(
      `the sizes do not fit: concat of ${shapeInWords(parts[0].shape)} and ${shapeInWords(odd.shape)}.`,
    );
  const filledParts = parts.filter((part) => sizeOf(part.shape) > 0);
  return filledParts.length === 0 ? parts[0] : concat(filledParts);
}

function checkedToeplitz([c]: Expr[], caller: Caller): Expr {
  if (c.shape.length !== 1) caller.fail(`toeplitz takes a vector, not ${shapeInWords(c.shape)}.`);
  caller.spend(c.shape[0] ** 2);
  return toeplitz(c);
}

function arange([k]: Expr[], caller: Caller): Expr {
  if (k.shape.length > 0) caller.fail(`arange takes a single number, not ${shapeInWords(k.shape)}.`);
  const [length] = caller.lengths(k);
  caller.spend(length);
  return constant(new Float64Array(length).map((_, i) => i));
}

function eye([k]: Expr[], caller: Caller): Expr {
  if (k.shape.length > 0) caller.fail(`eye takes a single number, not ${shapeInWords(k.shape)}.`);
  return checkedDiag([filled(caller.lengths(k), 1)], caller);
}

function checkedDiag([a]: Expr[], caller: Caller): Expr {
  if (a.shape.length === 2) return diagonalOf(a);
  if (a.shape.length !== 1) caller.fail(`diag takes a vector or a matrix, not ${shapeInWords(a.shape)}.`);
  caller.spend(a.shape[0] ** 2);
  return diagonalMatrix(a);
}

function checkedTrace([A]: Expr[], caller: Caller): Expr {
  if (A.shape.length !== 2) caller.fail(`trace takes a matrix, not ${shapeInWords(A.shape)}.`);
  return sum(diagonalOf(A));
}

function checkedSolve([A, b]: Expr[], caller: Caller): Expr {
  const [k] = A.shape;
  if (A.shape.length !== 2 || A.shape[1] !== k)
    caller.fail(`solve takes a square matrix first, not ${shapeInWords(A.shape)}.`);
  if (b.shape.length > 2 || b.shape[0] !== k)
    caller.fail(`the sizes do not fit: solve of ${shapeInWords(A.shape)} and ${shapeInWords(b.shape)}.`);
  caller.spend(2 * k ** 3 + 6 * k * sizeOf(b.shape));
  return solve(A, b);
}

const extremum = (op: "min" | "max"): Builtin => ({
  ...elementwise(["a", "b"], (a, b) => binary(op, a, b)),
  ofOne: (x) => overAll(op, x),
});

/** With the sign of b. The quotient may be rounded up to a whole number, which leaves a rest of the other sign. */
function mod(a: Expr, b: Expr): Expr {
  const rest = sub(a, mul(b, unary("floor", div(a, b))));
  return select(binary("lt", mul(rest, unary("sign", b)), scalar(0)), add(rest, b), rest);
}

/** By the half angle, which keeps its digits near ±1. */
function asin(x: Expr): Expr {
  const cosine = unary("sqrt", mul(sub(scalar(1), x), add(scalar(1), x)));
  return mul(scalar(2), unary("atan", div(x, add(scalar(1), cosine))));
}

export const clip = (x: Expr, low: Expr, high: Expr): Expr => binary("min", binary("max", x, low), high);

const PRIMITIVES: UnaryOp[] = [
  "abs",
  "sign",
  "sqrt",
  "exp",
  "log",
  "log1p",
  "sin",
  "cos",
  "atan",
  "erf",
  "erfc",
  "tanh",
  "sigmoid",
  "softplus",
  "round",
  "floor",
];

export const FUNCTIONS: ReadonlyMap<string, Builtin> = new Map([
  ...PRIMITIVES.map((op): [string, Builtin] => [op, ofOne((x) => unary(op, x))]),
  ["log10", ofOne((x) => div(unary("log", x), scalar(Math.LN10)))],
  ["relu", ofOne((x) => binary("max", x, scalar(0)))],
  ["ceil", ofOne((x) => neg(unary("floor", neg(x))))],
  ["mod", elementwise(["a", "b"], mod)],
  ["asin", ofOne(asin)],
  ["if", elementwise(["condition", "a", "b"], select)],
  ["min", extremum("min")],
  ["max", extremum("max")],
  ["clip", elementwise(["x", "low", "high"], clip)],
  ["dot", { parameters: ["a", "b"], apply: checkedDot }],
  ["outer", { parameters: ["a", "b"], apply: checkedOuter }],
  ["transpose", ofOne(transpose)],
  ["concat", { parameters: ["a", "b", "…"], apply: checkedConcat }],
  ["toeplitz", { parameters: ["c"], apply: checkedToeplitz }],
  ["eye", { parameters: ["k"], apply: eye }],
  ["diag", { parameters: ["a"], apply: checkedDiag }],
  ["trace", { parameters: ["A"], apply: checkedTrace }],
  ["solve", { parameters: ["A", "b"], apply: checkedSolve }],
  ["zeros", filledWith(0)],
  ["ones", filledWith(1)],
  ["arange", { parameters: ["k"], apply: arange }],
  ["sum", ofOne(sum)],
  ["norm", ofOne(norm)],
  ["logsumexp", ofOne(logSumExp)],
  ["argmin", ofOne((x) => extreme("argmax", neg(x)))],
  ["argmax", ofOne((x) => extreme("argmax", x))],
]);
