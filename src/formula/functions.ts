/** The functions that every formula may call. */
import {
  binary,
  concat,
  constant,
  div,
  dot,
  extreme,
  filled,
  logSumExp,
  neg,
  norm,
  outer,
  reshape,
  sameShape,
  scalar,
  select,
  sum,
  toeplitz,
  transpose,
  unary,
} from "./build.ts";
import { type Expr, sizeOf, type UnaryOp } from "./graph.ts";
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
  "tanh",
  "sigmoid",
  "softplus",
];

export const FUNCTIONS: ReadonlyMap<string, Builtin> = new Map([
  ...PRIMITIVES.map((op): [string, Builtin] => [op, ofOne((x) => unary(op, x))]),
  ["log10", ofOne((x) => div(unary("log", x), scalar(Math.LN10)))],
  ["relu", ofOne((x) => binary("max", x, scalar(0)))],
  ["if", elementwise(["condition", "a", "b"], select)],
  ["min", elementwise(["a", "b"], (a, b) => binary("min", a, b))],
  ["max", elementwise(["a", "b"], (a, b) => binary("max", a, b))],
  ["clip", elementwise(["x", "low", "high"], clip)],
  ["dot", { parameters: ["a", "b"], apply: checkedDot }],
  ["outer", { parameters: ["a", "b"], apply: checkedOuter }],
  ["transpose", ofOne(transpose)],
  ["concat", { parameters: ["a", "b", "…"], apply: checkedConcat }],
  ["toeplitz", { parameters: ["c"], apply: checkedToeplitz }],
  ["zeros", filledWith(0)],
  ["ones", filledWith(1)],
  ["arange", { parameters: ["k"], apply: arange }],
  ["sum", ofOne(sum)],
  ["norm", ofOne(norm)],
  ["logsumexp", ofOne(logSumExp)],
  ["argmin", ofOne((x) => extreme("argmax", neg(x)))],
  ["argmax", ofOne((x) => extreme("argmax", x))],
]);
