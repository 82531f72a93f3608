/**
 * The rare values of each draw that the formulas single out: thin slices of a continuous law that a switch cuts off or a
 * narrow feature occupies, improbable outcomes of a finite one, and a table's gross rows. They are written into the law,
 * so that every quadrature gives them nodes of their own and their exact weight.
 */
import { literal } from "../formula/build.ts";
import type { Bindings } from "../formula/evaluate.ts";
import { KINDS, watchedArguments } from "../formula/features.ts";
import { type Expr, sizeOf, topological, type Variable } from "../formula/graph.ts";
import { Intervals, SOURCE } from "../formula/intervals.ts";
import { dependents } from "../formula/rewrite.ts";
import { indices, total } from "../numerics/arrays.ts";
import { ALLOWANCE, COST } from "../numerics/costs.ts";
import { chancesOf, isContinuous } from "../numerics/cubature.ts";
import type { IndexLaw } from "../numerics/law.ts";
import { RARE, sizeOfPass, slicerOf } from "./slices.ts";
import type { Draw } from "./step.ts";

/** A row is gross if one of its values, or of those that the formulas make of it, is so many standard deviations out. Normal data of any size has none. */
const GROSS = 8;
/** Each rare outcome takes points of its own in every sample. */
const MOST_OUTCOMES = 256;
/** The square of this does not overflow. */
const LARGEST = 1e150;

/**
 * `known` has the parameters. A feature whose place depends on any other variable is left out. `states` gives values to those
 * variables, at which a table's rows are judged by what the formulas make of them.
 */
export function withRareValues(
  draws: readonly Draw[],
  roots: readonly Expr[],
  known: Bindings,
  states: () => Bindings[] = () => [known],
): Draw[] {
  const nodes = topological(roots);
  return (slicerOf(draws, roots, known)?.drawsAt([]) ?? draws).map(({ variable, law }) => {
    if (isContinuous(law)) return { variable, law };
    const rare = rareOutcomesOf(law, () => [
      ...columnsReadBy(variable, nodes, known),
      ...effectsOfRows(variable, law.count, draws, roots, states),
    ]);
    return { variable, law: rare.length > 0 ? { ...law, rare } : law };
  });
}

/** The tables whose row is this draw, or one exemplar's element of it. */
export function columnsReadBy({ name }: Variable, nodes: readonly Expr[], known: Bindings): Float64Array[] {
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

/** Whether an operation can turn an ordinary value into a gross one, as 1 / x can. A square or a sigmoid is too mild. */
function isSteep(node: Expr): boolean {
  if (node.op === "pow") return literal(node.args[1]) !== 2;
  return ["log", "log1p", "eq", "ne"].includes(node.op) || ![undefined, "sigmoid"].includes(KINDS[node.op]);
}

/**
 * For each state, a table of what the formulas give for each row, with all other draws at a usual value. There is none if the
 * rows pass through nothing steep, or are too many; the check of the quadrature then looks at them.
 */
function effectsOfRows(
  row: Variable,
  count: number,
  draws: readonly Draw[],
  roots: readonly Expr[],
  states: () => Bindings[],
): Float64Array[] {
  const seeing = dependents(roots, [row]);
  if (![...seeing].some((node) => isSteep(node) && watchedArguments(node).some((arg) => seeing.has(arg))))
    return [];
  // A batch's first exemplar stands for all.
  const loops = topological(roots).filter((node) => node.op === "loop");
  const outputs = [...roots, ...loops.map(({ args }) => args[0])].filter((output) => seeing.has(output));
  if (count * (COST.bounds.pass + COST.bounds.operation * sizeOfPass(outputs)) > ALLOWANCE.grossRows)
    return [];
  return states().map((state) => {
    const others = draws.filter(({ variable }) => variable.name !== row.name);
    const given = new Map([...state, ...usualValuesOf(others)]);
    for (const { index } of loops) given.set(index.name, Float64Array.of(0));
    const intervals = new Intervals(outputs, given, [], [row]);
    const [first, ...rest] = intervals.slotsOf(row);
    for (const slot of rest) intervals.set(slot, 0, 0);
    const slots = outputs
      .flatMap((output) => intervals.slotsOf(output))
      .filter((slot) => intervals.sources[slot] !== SOURCE.unknown);
    const table = new Float64Array(count * slots.length);
    for (let k = 0, i = 0; k < count; k++) {
      intervals.set(first, k, k);
      intervals.run();
      // What overflows or has no value must not hide the other rows.
      for (const slot of slots) table[i++] = Math.max(-LARGEST, Math.min(LARGEST, intervals.high[slot]));
    }
    return table;
  });
}

/** One value for each draw, within the bulk of every law. */
export const usualValuesOf = (draws: readonly Draw[]): Bindings =>
  new Map(
    draws.map(({ variable, law }) => [
      variable.name,
      new Float64Array(sizeOf(variable.shape)).fill(isContinuous(law) ? 0.5 : 0),
    ]),
  );

function rareOutcomesOf(law: IndexLaw, tables: () => Float64Array[]): number[] {
  if (law.probabilities && law.count <= MOST_OUTCOMES)
    return indices(law.count).filter((i) => law.probabilities![i] < RARE.jump / (law.count - 1));
  if (law.count <= GROSS ** 2) return [];
  const chances = chancesOf(law);
  const gross = new Map<number, number>();
  for (const table of tables()) {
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
    const mass = total(weights);
    const [means, precisions] = [new Float64Array(width), new Float64Array(width)];
    for (let row = 0, i = 0; row < weights.length; row++)
      for (let j = 0, share = weights[row] / mass; j < width; j++) means[j] += share * table[i++];
    for (let row = 0, i = 0; row < weights.length; row++)
      for (let j = 0, share = weights[row] / mass; j < width; j++) {
        const gap = table[i++] - means[j];
        precisions[j] += share * gap * gap;
      }
    precisions.set(precisions.map((variance) => 1 / variance));
    for (let row = 0, i = 0; row < weights.length; row++) {
      let out = 0;
      for (let j = 0; j < width; j++) {
        const gap = table[i++] - means[j];
        if (gap * gap * precisions[j] > out) out = gap * gap * precisions[j];
      }
      if (weights[row] === 0 || out <= GROSS ** 2) continue;
      gross.set(row, Math.sqrt(out));
      weights[row] = 0;
    }
  }
  return gross;
}
