/**
 * The mean over a table of a polynomial of the second degree in its columns, such as a squared error, depends only on their
 * means m and their covariance. With the centred columns factored as QR, the 2d rows m ± √(d / N) Rⱼ have those of the N rows,
 * so they give the same mean. A sum of squares stays one, which keeps the digits of a cost near 0.
 */
import { loop, mul, scalar, take, variable } from "../../formula/build.ts";
import { type Expr, type Loop, type Shape, sizeOf, topological } from "../../formula/graph.ts";
import { degreeIn } from "../../formula/measure.ts";
import { dependsOn, replaced } from "../../formula/rewrite.ts";
import { addScaled, dot, total } from "../../numerics/arrays.ts";
import type { MeanRule, Parameter } from "../step.ts";
import type { Constants } from "./constants.ts";

/** A smaller table is summed as it is, and so is one that would not shrink by this factor. */
const LEAST = { rows: 512, gain: 4 };
/** Factoring takes N d² operations, at most so many. */
const MOST_OPERATIONS = 1e9;
const TIES: readonly Expr["op"][] = ["eq", "ne", "le"];

/** `root`, with each sum over many rows that allows it taken over few. Those of the `approximate` rules stay, to be checked. */
export function withRowsCondensed(root: Expr, constants: Constants, approximate: readonly MeanRule[]): Expr {
  const isLong = (node: Expr): node is Loop =>
    node.op === "loop" &&
    node.count >= LEAST.rows &&
    !approximate.some(({ index }) => index.name === node.index.name);
  const nodes = topological([root]);
  // Other rows round otherwise, which would decide a condition such as cost == 0.
  if (!nodes.some(isLong) || nodes.some(({ op }) => TIES.includes(op))) return root;
  const hold: Hold = (shape, values) => constants.derived(shape, values);
  return replaced([root], (node, body) => {
    const few = isLong(node) && overFewRows(body, node, constants.parameters.all, hold);
    return few ? mul(scalar(node.count / few.count), loop(few.index, few.count, few.terms[0])) : undefined;
  })[0];
}

/** Makes a parameter of these values. */
type Hold = (shape: Shape, values: Float64Array) => Expr;

/** A variable that runs from 0 to `count` − 1. */
type Rows = Pick<Loop, "index" | "count">;

/** Terms with the same means over fewer rows. Undefined if they are of a higher degree in the cells, or little is gained. */
export function overFewRows(
  terms: readonly Expr[],
  { index, count }: Rows,
  parameters: readonly Parameter[],
  hold: Hold,
): (Rows & { terms: Expr[] }) | undefined {
  if (count < LEAST.rows) return undefined;
  const known = new Map(parameters.map((own) => [own.variable.name, own.values]));
  /** The name of the table whose row a node reads. */
  function tableIn({ op, args }: Expr): string | undefined {
    const [table, row] = args as readonly Expr[];
    const isRead = op === "take" && row.op === "variable" && row.name === index.name;
    return isRead && table.op === "variable" && known.has(table.name) && table.shape[0] === count
      ? table.name
      : undefined;
  }
  const cells = new Map(
    topological(terms).flatMap((node) => {
      const name = tableIn(node);
      return name === undefined ? [] : [[name, variable(`cell:${name}`, node.shape)] as const];
    }),
  );
  const width = total(Array.from(cells.values(), ({ shape }) => sizeOf(shape)));
  if (width === 0 || 2 * width * LEAST.gain > count || count * width ** 2 > MOST_OPERATIONS) return undefined;
  const open = replaced(terms, (node) => cells.get(tableIn(node)!));
  if (dependsOn(open, [index]) || open.some((term) => degreeIn(term, [...cells.values()]) > 2))
    return undefined;
  const tables = Array.from(cells.keys(), (name) => known.get(name)!);
  const condensed = condensedOnce(tables, count);
  if (!condensed.every((table) => table.every(Number.isFinite))) return undefined;
  // The same index must not count to two ends.
  const few = variable(`${index.name}:condensed`);
  const rows = new Map<Expr, Expr>(
    Array.from(cells.values(), (cell, k) => [
      cell,
      take(hold([2 * width, ...cell.shape], condensed[k]), few),
    ]),
  );
  return { index: few, count: 2 * width, terms: replaced(open, (node) => rows.get(node)) };
}

/** A model is lowered many times over the same tables. They are filed under the first. */
const remembered = new WeakMap<Float64Array, { tables: Float64Array[]; condensed: Float64Array[] }[]>();

function condensedOnce(tables: Float64Array[], count: number): Float64Array[] {
  const earlier = remembered.get(tables[0]) ?? [];
  const same = earlier.find(
    (each) => each.tables.length === tables.length && each.tables.every((table, k) => table === tables[k]),
  );
  if (same) return same.condensed;
  const condensed = condensedRows(tables, count);
  remembered.set(tables[0], [...earlier, { tables, condensed }]);
  return condensed;
}

/** The 2d rows, as tables of the same widths. R is from modified Gram–Schmidt, which gives it as stably as Householder does. */
function condensedRows(tables: readonly Float64Array[], count: number): Float64Array[] {
  const widths = tables.map(({ length }) => length / count);
  const columns = tables.flatMap((table, k) =>
    Array.from({ length: widths[k] }, (_, j) => {
      const column = new Float64Array(count);
      for (let row = 0; row < count; row++) column[row] = table[row * widths[k] + j];
      return column;
    }),
  );
  const ones = new Float64Array(count).fill(1);
  const centre = (column: Float64Array) => {
    const mean = dot(ones, column) / count;
    addScaled(column, -mean, ones);
    return mean;
  };
  // The second pass removes what rounding left of the mean.
  const means = columns.map((column) => centre(column) + centre(column));
  const rows = columns.flatMap((pivot, i) => {
    const square = dot(pivot, pivot);
    const shares = columns.map((column, j) => {
      if (j <= i || square === 0) return Number(j === i);
      const share = dot(pivot, column) / square;
      addScaled(column, -share, pivot);
      return share;
    });
    const reach = Math.sqrt((square * columns.length) / count);
    return [reach, -reach].map((signed) => means.map((mean, j) => mean + signed * shares[j]));
  });
  return widths.map((width, k) => {
    const first = total(widths.slice(0, k));
    return Float64Array.from(rows.flatMap((row) => row.slice(first, first + width)));
  });
}
