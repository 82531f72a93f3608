/**
 * Reverse-mode differentiation. The branch that a `select` does not take, and the elements that nothing reads,
 * must have no effect even where their slope is NaN or infinite. Multiplying by 0 would not do that, so each
 * adjoint carries a mask of the elements that count, which is applied as late as possible.
 */
import {
  add,
  binary,
  div,
  filled,
  gather,
  literal,
  mul,
  neg,
  put,
  scalar,
  scatter,
  select,
  sub,
  take,
  unary,
} from "./build.ts";
import { type Expr, type Loop, topological, type Variable } from "./graph.ts";
import { dependents, sumOver } from "./rewrite.ts";

interface Adjoint {
  readonly value: Expr;
  /** Where it is 0, the adjoint is 0. Absent if all elements count. */
  readonly mask?: Expr;
  /** Whether `value` is already 0 there. */
  readonly masked?: boolean;
}

/** The derivative of the scalar `output` by each variable, in that variable's shape. */
export function gradient(output: Expr, variables: readonly Variable[]): Expr[] {
  const active = dependents([output], variables);
  const reached = pullBack(output, { value: scalar(1) }, active, (node) => node.op !== "variable");
  const slopes = new Map(variables.map(({ name, shape }) => [name, filled(shape, 0)]));
  for (const [node, adjoint] of reached) {
    if (node.op === "variable" && active.has(node))
      slopes.set(node.name, add(slopes.get(node.name)!, settled(adjoint)));
  }
  return variables.map(({ name }) => slopes.get(name)!);
}

/** Carries `seed` from `root` through the nodes that are `inside`, and gives the adjoints of those where it stops. */
function pullBack(
  root: Expr,
  seed: Adjoint,
  active: Set<Expr>,
  inside: (node: Expr) => boolean,
): Map<Expr, Adjoint> {
  const adjoints = new Map([[root, seed]]);
  for (const node of topological([root]).reverse()) {
    const adjoint = adjoints.get(node);
    if (!adjoint || !inside(node)) continue;
    adjoints.delete(node);
    const shares =
      node.op === "loop" ? throughLoop(node, adjoint, active) : throughNode(node, adjoint, active);
    for (const [arg, share] of shares) {
      const earlier = adjoints.get(arg);
      adjoints.set(arg, earlier ? joined(earlier, share) : share);
    }
  }
  return adjoints;
}

const settled = ({ value, mask, masked }: Adjoint) =>
  mask && !masked ? select(mask, value, scalar(0)) : value;

const unlessFull = (mask: Expr | undefined) => (mask && literal(mask) ? undefined : mask);

function joined(a: Adjoint, b: Adjoint): Adjoint {
  if (a.mask === b.mask) return { value: add(a.value, b.value), mask: a.mask, masked: a.masked && b.masked };
  const mask = unlessFull(a.mask && b.mask && binary("or", a.mask, b.mask));
  return { value: add(settled(a), settled(b)), mask, masked: true };
}

/** `map(g)` for a linear map, with the sign and literal factor of `g` kept outside, where they fold. */
function linear(g: Expr, map: (g: Expr) => Expr): Expr {
  const factor = literal(g);
  if (factor !== undefined) return mul(scalar(factor), map(filled(g.shape, 1)));
  if (g.op === "neg") return neg(linear(g.args[0], map));
  const scale = g.op === "mul" ? literal(g.args[0]) : undefined;
  return g.op === "mul" && scale !== undefined ? mul(scalar(scale), map(g.args[1])) : map(g);
}

function throughLoop(node: Loop, adjoint: Adjoint, active: Set<Expr>): [Expr, Adjoint][] {
  const varying = dependents(node.args, [node.index]);
  const total = (term: Expr) => sumOver(node.index, node.count, term);
  return Array.from(
    pullBack(node.args[0], adjoint, active, (inner) => varying.has(inner)),
    ([arg, share]) => [
      arg,
      { value: linear(settled(share), total), mask: share.mask && total(share.mask), masked: true },
    ],
  );
}

function throughNode(node: Expr, adjoint: Adjoint, active: Set<Expr>): [Expr, Adjoint][] {
  const args: readonly Expr[] = node.args;
  const isSquare = node.op === "mul" && args[0] === args[1];
  const doubled = isSquare ? { ...adjoint, value: mul(scalar(2), adjoint.value) } : adjoint;
  return (isSquare ? args.slice(1) : args).flatMap((arg, side): [Expr, Adjoint][] => {
    const share = active.has(arg) ? shareOf(node, side, doubled, active) : undefined;
    return share ? [[arg, share]] : [];
  });
}

/** What the argument on this side gets of the node's adjoint. */
function shareOf(node: Expr, side: number, adjoint: Adjoint, active: Set<Expr>): Adjoint | undefined {
  const { value, mask, masked } = adjoint;
  const where = (condition: Expr) => ({ value, mask: mask ? binary("and", mask, condition) : condition });
  const reading = (map: (g: Expr) => Expr) => ({
    value: linear(value, map),
    mask: mask && map(mask),
    masked,
  });
  const writing = (map: (g: Expr) => Expr) => {
    const written = node.args[0]?.op === "variable" ? undefined : map(mask ?? filled(node.shape, 1));
    const all = written && binary("ne", written, scalar(0));
    return { value: linear(settled(adjoint), map), mask: unlessFull(all), masked: true };
  };
  switch (node.op) {
    case "select":
      return side === 0 ? undefined : where(side === 1 ? node.args[0] : unary("not", node.args[0]));
    case "min":
    case "max": {
      // At a tie with a constant the slope is 0, as for relu; otherwise the first side has it.
      const [own, other] = [node.args[side], node.args[1 - side]];
      const op = side === 0 && active.has(other) ? "le" : "lt";
      return where(node.op === "min" ? binary(op, own, other) : binary(op, other, own));
    }
    case "gather":
      return writing((g) => scatter(g, node.args[0].shape, node));
    case "scatter":
      return reading((g) => gather(g, node.args[0].shape, node));
    case "take":
      return side === 0 ? writing((g) => put(g, node.args[1], node.args[0].shape[0])) : undefined;
    case "put":
      return side === 0 ? reading((g) => take(g, node.args[1])) : undefined;
    default: {
      const chain = chainRule(node, side);
      return chain && { value: linear(value, chain), mask };
    }
  }
}

/** g ↦ g · ∂y/∂(argument), for an elementwise node y. Undefined where the slope is 0. */
function chainRule(y: Expr, side: number): ((g: Expr) => Expr) | undefined {
  const [a, b]: readonly Expr[] = y.args;
  const one = scalar(1);
  const times = (slope: Expr) => (g: Expr) => linear(slope, (rest) => mul(g, rest));
  switch (y.op) {
    case "neg":
      return neg;
    case "add":
      return (g) => g;
    case "sub":
      return side === 0 ? (g) => g : neg;
    case "mul":
      return times(side === 0 ? b : a);
    case "div":
      return side === 0 ? (g) => div(g, b) : (g) => neg(mul(div(g, b), y));
    case "pow":
      if (side === 0) return times(mul(b, binary("pow", a, sub(b, one))));
      return times(select(binary("eq", a, scalar(0)), scalar(0), mul(y, unary("log", a))));
    case "abs":
      return times(unary("sign", a));
    case "sqrt":
      return (g) => mul(scalar(0.5), div(g, y));
    case "exp":
      return times(y);
    case "log":
      return (g) => div(g, a);
    case "log1p":
      return (g) => div(g, add(one, a));
    case "sin":
      return times(unary("cos", a));
    case "cos":
      return times(neg(unary("sin", a)));
    case "atan":
      return (g) => div(g, add(one, mul(a, a)));
    case "erf":
    case "erfc":
      return times(mul(scalar((y.op === "erf" ? 2 : -2) / Math.sqrt(Math.PI)), unary("exp", neg(mul(a, a)))));
    case "tanh":
      return times(sub(one, mul(y, y)));
    case "sigmoid":
      return times(mul(y, sub(one, y)));
    case "softplus":
      return times(unary("sigmoid", a));
    default:
      return undefined;
  }
}
