/**
 * The rare values of each draw that the formulas single out: thin slices of a continuous law that a switch cuts off or a
 * narrow feature occupies, improbable outcomes of a finite one, and a table's gross rows. They are written into the law,
 * so that every quadrature gives them nodes of their own and their exact weight.
 */
import type { Bindings } from "../formula/evaluate.ts";
import { type Expr, sizeOf, topological, type Variable } from "../formula/graph.ts";
import { indices } from "../numerics/arrays.ts";
import { chancesOf, isContinuous } from "../numerics/cubature.ts";
import type { IndexLaw } from "../numerics/law.ts";
import { RARE, slicerOf } from "./slices.ts";
import type { Draw } from "./step.ts";

/** A row is gross if one of its values is so many standard deviations out. Normal data of any size has none. */
const GROSS = 8;
/** Each rare outcome takes points of its own in every sample. */
const MOST_OUTCOMES = 256;

/** `known` has the parameters. A feature whose place depends on any other variable is left out. */
export function withRareValues(draws: readonly Draw[], roots: readonly Expr[], known: Bindings): Draw[] {
  const nodes = topological(roots);
  return (slicerOf(draws, roots, known)?.drawsAt([]) ?? draws).map(({ variable, law }) => {
    if (isContinuous(law)) return { variable, law };
    const rare = rareOutcomesOf(law, columnsReadBy(variable, nodes, known));
    return { variable, law: rare.length > 0 ? { ...law, rare } : law };
  });
}

/** The tables whose row is this draw, or one exemplar's element of it. */
function columnsReadBy({ name }: Variable, nodes: readonly Expr[], known: Bindings): Float64Array[] {
  const isDraw = (node: Expr): boolean =>
    node.op === "variable"
      ? node.name === name
      : ["take", "gather"].includes(node.op) && isDraw(node.args[0]!);
  const tables = nodes.flatMap((node) => {
    if (node.op !== "take" || !isDraw(node.args[1]) || sizeOf(node.shape) === 0) return [];
    const [table] = node.args;
    return (table.op === "variable" ? known.get(table.name) : table.op === "constant" && table.values) || [];
  });
  return [...new Set(tables)];
}

function rareOutcomesOf(law: IndexLaw, tables: readonly Float64Array[]): number[] {
  if (law.probabilities && law.count <= MOST_OUTCOMES)
    return indices(law.count).filter((i) => law.probabilities![i] < RARE.jump / (law.count - 1));
  if (law.count <= GROSS ** 2) return [];
  const chances = chancesOf(law);
  const gross = new Map<number, number>();
  for (const table of tables) {
    if (!grossRows.has(table)) grossRows.set(table, grossRowsOf(table, chances));
    for (const [row, out] of grossRows.get(table)!) gross.set(row, Math.max(out, gross.get(row) ?? 0));
  }
  const worst = [...gross].sort((a, b) => b[1] - a[1]).slice(0, MOST_OUTCOMES);
  return worst.map(([row]) => row).sort((a, b) => a - b);
}

/** A model is lowered many times over the same table. */
const grossRows = new WeakMap<Float64Array, Map<number, number>>();

/** For each gross row, how many deviations out it is. One outlier hides lesser ones, so the search is repeated without it. */
function grossRowsOf(table: Float64Array, chances: Float64Array): Map<number, number> {
  const [weights, width] = [chances.slice(), table.length / chances.length];
  const gross = new Map<number, number>();
  for (let before = -1; before < gross.size && gross.size < MOST_OUTCOMES;) {
    before = gross.size;
    const mass = weights.reduce((sum, weight) => sum + weight);
    const [means, squares] = [new Float64Array(width), new Float64Array(width)];
    for (let row = 0, i = 0; row < weights.length; row++)
      for (let j = 0; j < width; j++) means[j] += (weights[row] / mass) * table[i++];
    for (let row = 0, i = 0; row < weights.length; row++)
      for (let j = 0; j < width; j++) squares[j] += (weights[row] / mass) * (table[i++] - means[j]) ** 2;
    for (let row = 0, i = 0; row < weights.length; row++) {
      let out = 0;
      for (let j = 0; j < width; j++) out = Math.max(out, (table[i++] - means[j]) ** 2 / squares[j] || 0);
      if (weights[row] === 0 || out <= GROSS ** 2) continue;
      gross.set(row, Math.sqrt(out));
      weights[row] = 0;
    }
  }
  return gross;
}
