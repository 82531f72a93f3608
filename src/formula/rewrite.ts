/** Questions about the variables in a graph, and their replacement. A loop's own index is bound in its body. */
import { binary, extreme, gather, loop, put, scatter, select, take, unary, variable } from "./build.ts";
import { type BinaryOp, type Expr, topological, type UnaryOp, type Variable } from "./graph.ts";

/** The nodes under `roots` whose value changes with one of these variables. */
export function dependents(roots: readonly Expr[], variables: readonly Variable[]): Set<Expr> {
  const names = new Set(variables.map(({ name }) => name));
  const found = new Set<Expr>();
  const depends = (node: Expr): boolean => {
    if (node.op === "variable") return names.has(node.name);
    if (node.op !== "loop" || !names.has(node.index.name)) return node.args.some((arg) => found.has(arg));
    return dependsOn(
      node.args,
      variables.filter(({ name }) => name !== node.index.name),
    );
  };
  if (names.size > 0) for (const node of topological(roots)) if (depends(node)) found.add(node);
  return found;
}

/** Whether any of `roots` changes with any of these variables. */
export function dependsOn(roots: readonly Expr[], variables: readonly Variable[]): boolean {
  const found = dependents(roots, variables);
  return roots.some((root) => found.has(root));
}

/** The names of all variables under `roots`. */
export function variableNames(roots: readonly Expr[]): Set<string> {
  return new Set(topological(roots).flatMap((node) => (node.op === "variable" ? [node.name] : [])));
}

/** Those of `all` whose variable is under `roots`. One pass serves thousands of draws. */
export function usedBy<T extends { readonly variable: Variable }>(
  roots: readonly Expr[],
  all: readonly T[],
): T[] {
  const names = variableNames(roots);
  return all.filter(({ variable }) => names.has(variable.name));
}

/** The same operation on other arguments, simplified. */
function rebuild(node: Expr, args: readonly Expr[]): Expr {
  if (args.every((arg, i) => arg === node.args[i])) return node;
  const [a, b, c] = args;
  switch (node.op) {
    case "select":
      return select(a, b, c);
    case "gather":
      return gather(a, node.shape, node);
    case "scatter":
      return scatter(a, node.shape, node);
    case "take":
      return take(a, b);
    case "put":
      return put(a, b, node.shape[0]);
    case "largest":
    case "argmax":
      return extreme(node.op, a);
    case "loop":
      return loop(node.index, node.count, a);
    default:
      return args.length === 1 ? unary(node.op as UnaryOp, a) : binary(node.op as BinaryOp, a, b);
  }
}

/** Replaces variables, by name, with expressions of the same shape. What `roots` share stays shared. */
export function substitute(roots: readonly Expr[], replacements: ReadonlyMap<string, Expr>): Expr[] {
  return replaced(roots, (node) => {
    if (node.op === "variable") return replacements.get(node.name);
    if (node.op !== "loop" || !replacements.has(node.index.name)) return undefined;
    const others = new Map([...replacements].filter(([name]) => name !== node.index.name));
    return others.size === 0 ? node : rebuild(node, substitute(node.args, others));
  });
}

/** Like `loop`, but with the index renamed if a loop in the body has it, so that no index hides another. */
export function sumOver(index: Variable, count: number, body: Expr): Expr {
  const taken = new Set(topological([body]).flatMap((node) => (node.op === "loop" ? [node.index.name] : [])));
  let name = index.name;
  while (taken.has(name)) name += "'";
  if (name === index.name) return loop(index, count, body);
  const fresh = variable(name);
  return loop(fresh, count, substitute([body], new Map([[index.name, fresh]]))[0]);
}

/** `roots`, with `image(node, its new arguments)` in the place of each node that has one. */
export function replaced(
  roots: readonly Expr[],
  image: (node: Expr, args: Expr[]) => Expr | undefined,
): Expr[] {
  const images = new Map<Expr, Expr>();
  for (const node of topological(roots)) {
    const args = node.args.map((arg) => images.get(arg)!);
    images.set(node, image(node, args) ?? rebuild(node, args));
  }
  return roots.map((root) => images.get(root)!);
}
