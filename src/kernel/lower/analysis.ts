/** What lowering must know of a graph beforehand. Equal nodes are merged first, so that each is computed once. */
import { topological, type Expr } from "../../formula/graph.ts";

export interface Facts {
  /** How many nodes and roots read it. */
  uses: number;
  /** The indices of the loops that it must be inside. */
  readonly indices: readonly string[];
  /** The longest chain of loops that ends in it. Loops of one stage do not need each other, and can be fused. */
  readonly stage: number;
}

export interface Analysis {
  readonly roots: readonly Expr[];
  readonly facts: ReadonlyMap<Expr, Facts>;
}

/** Longer constants are told apart by identity alone. */
const LONGEST_COMPARED = 64;

function merge(roots: readonly Expr[]): Expr[] {
  const ids = new Map<unknown, number>();
  const idOf = (thing: unknown) => ids.get(thing) ?? ids.set(thing, ids.size).size - 1;
  const describe = (node: Expr) => {
    if (node.op === "variable") return node.name;
    if (node.op === "loop") return [node.index.name, node.count];
    if (node.op === "gather" || node.op === "scatter") return [node.offset, node.strides];
    if (node.op !== "constant") return undefined;
    if (node.values.length > LONGEST_COMPARED) return idOf(node.values);
    return Array.from(node.values, (value) => (Object.is(value, -0) ? "-0" : String(value)));
  };
  const merged = new Map<Expr, Expr>();
  const known = new Map<string, Expr>();
  for (const node of topological(roots)) {
    const args = node.args.map((arg) => merged.get(arg)!);
    const key = JSON.stringify([node.op, node.shape, args.map(idOf), describe(node)]);
    if (!known.has(key)) known.set(key, Object.assign({}, node, { args }));
    merged.set(node, known.get(key)!);
  }
  return roots.map((root) => merged.get(root)!);
}

export function analyse(originals: readonly Expr[]): Analysis {
  const roots = merge(originals);
  const nodes = topological(roots);
  const indexNames = new Set(nodes.flatMap((node) => (node.op === "loop" ? [node.index.name] : [])));
  const facts = new Map<Expr, Facts>();
  for (const node of nodes) {
    const args = [...new Set<Expr>(node.args)].map((arg) => facts.get(arg)!);
    for (const arg of args) arg.uses++;
    const indices = new Set(args.flatMap((arg) => arg.indices));
    if (node.op === "variable" && indexNames.has(node.name)) indices.add(node.name);
    if (node.op === "loop") indices.delete(node.index.name);
    const stage = Math.max(0, ...args.map((arg) => arg.stage)) + Number(node.op === "loop");
    facts.set(node, { uses: 0, indices: [...indices], stage });
  }
  for (const root of roots) facts.get(root)!.uses++;
  return { roots, facts };
}
