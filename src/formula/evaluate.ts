/** The plain evaluation of a graph: slow, and the reference for all else. */
import { broadcast, constant } from "./build.ts";
import type { Expr, Loop, Shape } from "./graph.ts";
import { sizeOf } from "./graph.ts";
import { compute } from "./operations.ts";
import { dependents } from "./rewrite.ts";

/** Variable's name → its elements. */
export type Bindings = ReadonlyMap<string, Float64Array>;

/** Sees each operation as it is carried out. */
export type Watcher = (node: Expr, values: Float64Array, args: Float64Array[]) => void;

interface Frame {
  readonly bindings: Bindings;
  readonly known: Map<Expr, Float64Array>;
  readonly watch: Watcher | undefined;
}

/** The values of `roots`. They may share memory with the bindings and the graph, so do not write to them. */
export function evaluate(
  roots: readonly Expr[],
  bindings: Bindings = new Map(),
  watch?: Watcher,
): Float64Array[] {
  const frame: Frame = { bindings, known: new Map(), watch };
  return roots.map((root) => valueOf(root, frame));
}

/** An array's values, broadcast to `shape`. */
export function spread(array: { shape: Shape; values: Float64Array }, shape: Shape): Float64Array {
  return evaluate([broadcast(constant(array.values, array.shape), shape)])[0];
}

function valueOf(root: Expr, frame: Frame): Float64Array {
  const { bindings, known, watch } = frame;
  const stack = [root];
  for (let node = stack.pop(); node; node = stack.pop()) {
    if (known.has(node)) continue;
    if (node.op === "variable") known.set(node, bound(node.name, bindings));
    else if (node.op === "loop") known.set(node, loopSum(node, frame));
    else {
      const args = node.args.map((arg) => known.get(arg));
      if (args.every((arg) => arg !== undefined)) {
        const values = compute(node, args);
        watch?.(node, values, args);
        known.set(node, values);
      } else stack.push(node, ...node.args);
    }
  }
  return known.get(root)!;
}

function bound(name: string, bindings: Bindings): Float64Array {
  const values = bindings.get(name);
  if (!values) throw new ReferenceError(`The variable "${name}" has no value.`);
  return values;
}

function loopSum(node: Loop, outside: Frame): Float64Array {
  const varying = dependents(node.args, [node.index]);
  const inside = { ...outside, bindings: new Map(outside.bindings), known: new Map(outside.known) };
  const total = new Float64Array(sizeOf(node.shape));
  for (let i = 0; i < node.count; i++) {
    for (const stale of varying) inside.known.delete(stale);
    inside.bindings.set(node.index.name, Float64Array.of(i));
    valueOf(node.args[0], inside).forEach((term, j) => (total[j] += term));
  }
  return total;
}
