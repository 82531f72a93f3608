/** The slopes of an affine formula as a sparse matrix, by forward mode. The work goes with the entries that are not 0. */
import { type Bindings, evaluate } from "../../../formula/evaluate.ts";
import { type Expr, sizeOf, type Variable } from "../../../formula/graph.ts";
import { places } from "../../../formula/operations.ts";
import { dependents } from "../../../formula/rewrite.ts";
import { concatenated } from "../../../numerics/arrays.ts";
import { type Matrix, zeros } from "../../../numerics/matrix.ts";

/** A matrix is not held if it, or one on the way to it, has more entries than this. */
const MOST_ENTRIES = 2 ** 22;

/** Entries at the same place add up. */
export interface Entries {
  readonly rows: Int32Array;
  readonly columns: Int32Array;
  readonly values: Float64Array;
}

const entriesFor = (count: number): Entries => ({
  rows: new Int32Array(count),
  columns: new Int32Array(count),
  values: new Float64Array(count),
});

/**
 * ∂output/∂variables, with the variables' elements numbered in order. `bindings` has all that is not one of them. Undefined
 * if it is too full, or a variable passes through a loop or a table.
 */
export function slopesOf(
  output: Expr,
  variables: readonly Variable[],
  bindings: Bindings,
): Entries | undefined {
  const moving = dependents([output], variables);
  if ([...moving].some(({ op }) => op === "loop")) return undefined;
  const fixed = [...moving].flatMap((node): readonly Expr[] => {
    const args: readonly Expr[] = node.args;
    return ["mul", "div", "select"].includes(node.op) ? args.filter((arg) => !moving.has(arg)) : [];
  });
  const known = new Map(evaluate(fixed, bindings).map((values, k) => [fixed[k], values]));
  const found = new Map<Expr, Entries>();
  let count = 0;
  const firsts = new Map(
    variables.map(({ name, shape }) => [name, (count += sizeOf(shape)) - sizeOf(shape)]),
  );
  const of = (node: Expr) => found.get(node) ?? entriesFor(0);
  const slopesAt = (node: Expr): Entries | undefined => {
    const [a, b, c]: readonly Expr[] = node.args;
    const [left, right] = [known.get(a), known.get(b)];
    switch (node.op) {
      case "variable":
        return unitRows(sizeOf(node.shape), firsts.get(node.name)!);
      case "neg":
        return mapped(of(a), (x) => -x);
      case "add":
        return sumOf(of(a), of(b));
      case "sub":
        return sumOf(
          of(a),
          mapped(of(b), (x) => -x),
        );
      case "mul":
        return left ? mapped(of(b), (x, i) => x * left[i]) : right && mapped(of(a), (x, i) => x * right[i]);
      case "div":
        return right && mapped(of(a), (x, i) => x / right[i]);
      case "select":
        return (
          left &&
          sumOf(
            mapped(of(b), (x, i) => (left[i] === 0 ? 0 : x)),
            mapped(of(c), (x, i) => (left[i] === 0 ? x : 0)),
          )
        );
      case "gather":
        return gathered(of(a), sizeOf(a.shape), places(node.shape, node));
      case "scatter": {
        const to = places(a.shape, node);
        return { ...of(a), rows: of(a).rows.map((row) => to[row]) };
      }
      default:
        return undefined;
    }
  };
  for (const node of moving) {
    const slopes = slopesAt(node);
    if (!slopes || slopes.values.length > MOST_ENTRIES) return undefined;
    found.set(node, slopes);
  }
  return of(output);
}

function unitRows(size: number, first: number): Entries {
  const rows = new Int32Array(size).map((_, i) => i);
  return { rows, columns: rows.map((i) => first + i), values: new Float64Array(rows.length).fill(1) };
}

/** With new values, and without those that are 0. */
export function mapped(
  { rows, columns, values }: Entries,
  to: (value: number, row: number) => number,
): Entries {
  const all = entriesFor(rows.length);
  let count = 0;
  for (let e = 0; e < rows.length; e++) {
    const value = to(values[e], rows[e]);
    if (value === 0) continue;
    all.rows[count] = rows[e];
    all.columns[count] = columns[e];
    all.values[count++] = value;
  }
  return {
    rows: all.rows.subarray(0, count),
    columns: all.columns.subarray(0, count),
    values: all.values.subarray(0, count),
  };
}

export function sumOf(a: Entries, b: Entries): Entries {
  const both = (key: "rows" | "columns") => new Int32Array(concatenated([a[key], b[key]]));
  return { rows: both("rows"), columns: both("columns"), values: concatenated([a.values, b.values]) };
}

/** Row i is row `from[i]` of the matrix, which has `height` rows. */
function gathered({ rows, columns, values }: Entries, height: number, from: Int32Array): Entries | undefined {
  const [last, before, counts] = [
    new Int32Array(height).fill(-1),
    new Int32Array(rows.length),
    new Int32Array(height),
  ];
  rows.forEach((row, e) => {
    before[e] = last[row];
    last[row] = e;
    counts[row]++;
  });
  const count = from.reduce((sum, row) => sum + counts[row], 0);
  if (count > MOST_ENTRIES) return undefined;
  const all = entriesFor(count);
  for (let i = 0, k = 0; i < from.length; i++)
    for (let e = last[from[i]]; e >= 0; e = before[e]) {
      all.rows[k] = i;
      all.columns[k] = columns[e];
      all.values[k++] = values[e];
    }
  return all;
}

/** The one entry of each row, and its column, which is −1 in an empty row. Undefined if some row has more. */
export function singlesOf({ rows, columns, values }: Entries, height: number) {
  const single = { columns: new Int32Array(height).fill(-1), values: new Float64Array(height) };
  for (let e = 0; e < rows.length; e++) {
    if (single.columns[rows[e]] >= 0 && single.columns[rows[e]] !== columns[e]) return undefined;
    single.columns[rows[e]] = columns[e];
    single.values[rows[e]] += values[e];
  }
  return single;
}

/** Undefined if there is an entry off the diagonal. */
export function diagonalIn(entries: Entries | undefined, height: number): Float64Array | undefined {
  return entries?.rows.every((row, e) => row === entries.columns[e])
    ? singlesOf(entries, height)?.values
    : undefined;
}

export function matrixOf({ rows, columns, values }: Entries, height: number, width: number): Matrix {
  const matrix = zeros(height, width);
  rows.forEach((row, e) => (matrix.values[row * width + columns[e]] += values[e]));
  return matrix;
}
