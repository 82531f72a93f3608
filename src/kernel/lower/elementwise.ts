/** The graph's element-wise operations, on one element. */
import type { BinaryOp, UnaryOp } from "../../formula/graph.ts";
import { erf, erfc, exp, sigmoid, tanh } from "../library/exponential.ts";
import { log, log1p, pow, softplus } from "../library/logarithm.ts";
import { atan, cos, sin } from "../library/trigonometric.ts";
import type { Value } from "../program/builder.ts";

export const holds = (condition: Value) => condition.ne(0);
const indicator = (mask: Value) => mask.select(1, 0);

/** `atMost` and `atLeast` keep a NaN in their first argument only. */
function bound(operation: "atMost" | "atLeast", a: Value, b: Value): Value {
  const [inner, outer] = a.depth < b.depth ? [b, a] : [a, b];
  return outer.ne(outer).select(outer, inner.apply(operation, outer));
}

export const ELEMENTWISE: Record<UnaryOp | BinaryOp | "select", (...args: Value[]) => Value> = {
  neg: (a) => a.neg(),
  abs: (a) => a.abs(),
  sign: (a) => a.gt(0).select(1, a.lt(0).select(-1, a)),
  sqrt: (a) => a.sqrt(),
  exp,
  log,
  log1p,
  sin,
  cos,
  atan,
  erf,
  erfc,
  tanh,
  sigmoid,
  softplus,
  round: (a) => a.nearest(),
  floor: (a) => a.nearest().sub(indicator(a.lt(a.nearest()))),
  not: (a) => indicator(holds(a).not()),
  add: (a, b) => a.add(b),
  sub: (a, b) => a.sub(b),
  mul: (a, b) => a.mul(b),
  div: (a, b) => a.div(b),
  pow,
  min: (a, b) => bound("atMost", a, b),
  max: (a, b) => bound("atLeast", a, b),
  lt: (a, b) => indicator(a.lt(b)),
  le: (a, b) => indicator(a.apply("le", b)),
  eq: (a, b) => indicator(a.eq(b)),
  ne: (a, b) => indicator(a.ne(b)),
  and: (a, b) => indicator(holds(a).and(holds(b))),
  or: (a, b) => indicator(holds(a).or(holds(b))),
  select: (condition, a, b) => holds(condition).select(a, b),
};
