/** The plain evaluation of a graph: slow, and the reference for all else. */
import type { Expr, Loop } from "./graph.ts";
import { sizeOf } from "./graph.ts";
import { compute } from "./operations.ts";
import { dependents } from "./rewrite.ts";

/** Variable's name → its elements. */
export type Bindings = ReadonlyMap<string, Float64Array>;

/** The values of `roots`. They may share memory with the bindings and the graph, so do not write to them. */
export function evaluate(roots: readonly Expr[], bindings: Bindings = new Map()): Float64Array[] {
  const known = new Map<Expr, Float64Array>();
  return roots.map((root) => valueOf(root, bindings, known));
}

/** Adds to `known` every node that it had to compute. */
export function valueOf(root: Expr, bindings: Bindings, known: Map<Expr, Float64Array>): Float64Array {
  const stack = [root];
  for (let node = stack.pop(); node; node = stack.pop()) {
    if (known.has(node)) continue;
    if (node.op === "variable") known.set(node, bound(node.name, bindings));
    else if (node.op === "loop") known.set(node, loopSum(node, bindings, known));
    else {
      const args = node.args.map((arg) => known.get(arg));
      if (args.every((arg) => arg !== undefined)) known.set(node, compute(node, args));
      else stack.push(node, ...node.args);
    }
  }
  return known.get(root)!;
}

function bound(name: string, bindings: Bindings): Float64Array {
  const values = bindings.get(name);
  if (!values) throw new ReferenceError(`The variable "${name}" has no value.`);
  return values;
}

function loopSum(node: Loop, bindings: Bindings, known: Map<Expr, Float64Array>): Float64Array {
  const varying = dependents(node.args, [node.index]);
  const inside = new Map(bindings);
  const knownInside = new Map(known);
  const total = new Float64Array(sizeOf(node.shape));
  for (let i = 0; i < node.count; i++) {
    for (const stale of varying) knownInside.delete(stale);
    inside.set(node.index.name, Float64Array.of(i));
    valueOf(node.args[0], inside, knownInside).forEach((term, j) => (total[j] += term));
  }
  return total;
}
