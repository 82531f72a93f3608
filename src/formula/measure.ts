/** How costly a graph is, and how far from linear. */
import { literal } from "./build.ts";
import { type Expr, sizeOf, topological, type Variable } from "./graph.ts";
import { dependents } from "./rewrite.ts";

function operationsIn(node: Expr): number {
  switch (node.op) {
    case "constant":
    case "variable":
    case "gather":
    case "take":
      return 0;
    case "scatter":
    case "largest":
    case "argmax":
      return sizeOf(node.args[0].shape);
    default:
      return sizeOf(node.shape);
  }
}

/** The total `cost` of the nodes in one evaluation of `roots`; by default, the scalar operations. */
export function workOf(roots: readonly Expr[], cost: (node: Expr) => number = operationsIn): number {
  const nodes = topological(roots);
  const loops = nodes.filter((node) => node.op === "loop");
  const repeats = new Map<Expr, number>(loops.map((loop) => [loop, loop.count]));
  for (const name of new Set(loops.map((loop) => loop.index.name))) {
    const alike = loops.filter((loop) => loop.index.name === name);
    const bodies = alike.map((loop) => loop.args[0]);
    for (const node of dependents(bodies, [alike[0].index]))
      repeats.set(node, (repeats.get(node) ?? 1) * alike[0].count);
  }
  return nodes.reduce((work, node) => work + cost(node) * (repeats.get(node) ?? 1), 0);
}

/** A bound on the total degree of `root` as a polynomial in `variables`. Infinite if it may be none. */
export function degreeIn(root: Expr, variables: readonly Variable[]): number {
  return degreesIn([root], variables).get(root)!;
}

/** Whether the `roots` are polynomials in `variables` between their jumps and kinks. */
export function isPiecewisePolynomial(roots: readonly Expr[], variables: readonly Variable[]): boolean {
  const degrees = degreesIn(roots, variables, true);
  return roots.every((root) => degrees.get(root)! < Infinity);
}

/** The degree of every node beneath `roots`. If they are taken `inPieces`, every switch is held as it is. */
export function degreesIn(
  roots: readonly Expr[],
  variables: readonly Variable[],
  inPieces = false,
): Map<Expr, number> {
  const names = new Set(variables.map(({ name }) => name));
  const degrees = new Map<Expr, number>();
  const degreeOf = (node: Expr): number => {
    if (node.op === "variable") return names.has(node.name) ? 1 : 0;
    const [a = 0, b = 0, c = 0] = node.args.map((arg) => degrees.get(arg));
    if (a + b + c === 0) return 0;
    if (inPieces && KINKED.has(node.op)) return ["abs", "min", "max"].includes(node.op) ? Math.max(a, b) : 0;
    switch (node.op) {
      case "neg":
      case "add":
      case "sub":
      case "gather":
      case "scatter":
      case "loop":
        return Math.max(a, b);
      case "mul":
        return a + b;
      case "div":
      case "take":
      case "put":
        return b === 0 ? a : Infinity;
      case "select":
        return a === 0 ? Math.max(b, c) : Infinity;
      default:
        return Infinity;
    }
  };
  for (const node of topological(roots)) degrees.set(node, degreeOf(node));
  return degrees;
}

/** Whether `node` is built to be 1 or 0. */
export function isCondition(node: Expr): boolean {
  const conditions = new Set<Expr>();
  const isOne = (part: Expr): boolean => {
    if (part.op === "constant") return [0, 1].includes(literal(part) ?? NaN);
    if (part.op === "select") return conditions.has(part.args[1]) && conditions.has(part.args[2]);
    if (["mul", "min", "max"].includes(part.op)) return part.args.every((arg) => conditions.has(arg));
    if (part.op === "gather" || part.op === "take") return conditions.has(part.args[0]);
    return ["lt", "le", "eq", "ne", "and", "or", "not"].includes(part.op);
  };
  for (const part of topological([node])) if (isOne(part)) conditions.add(part);
  return conditions.has(node);
}

const KINKED: ReadonlySet<Expr["op"]> = new Set([
  "abs",
  "sign",
  "round",
  "floor",
  "min",
  "max",
  "lt",
  "le",
  "argmax",
]);

/** Whether `root` may have a kink or a jump along one of these variables. */
export function hasKinks(root: Expr, variables: readonly Variable[]): boolean {
  return [...dependents([root], variables)].some((node) => KINKED.has(node.op));
}
