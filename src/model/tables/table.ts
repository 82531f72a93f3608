/** A finite data set, in numbers. */
import { type Shape, sizeOf } from "../../formula/graph.ts";
import { quoted, withCommas } from "../../formula/wording.ts";
import type { IndexLaw } from "../../numerics/law.ts";
import type { Site } from "../read/site.ts";

export interface Column {
  /** Of one cell. */
  readonly shape: Shape;
  /** Row after row. */
  readonly values: Float64Array;
}

export interface Table {
  readonly columns: ReadonlyMap<string, Column>;
  /** The law of the row that is drawn. */
  readonly law: IndexLaw;
  /** Changes with any value. */
  readonly checksum: string;
  /** The rows of its source that were left out. */
  readonly dropped: number;
  /** Rows with the same columns, which are never trained on. */
  readonly test?: Table;
}

export type Columns = ReadonlyMap<string, Column>;

/** As they come from a file or from arrays. */
export type Rows = Pick<Table, "columns" | "dropped">;

/** A share of a table's rows to set aside: the last ones, or else some from all over it. */
export interface Holdout {
  readonly share: number;
  readonly isLast: boolean;
  readonly site: Site;
}

const rowsIn = ([[, { shape, values }]]: Columns) => values.length / sizeOf(shape);

/** Takes over the columns' arrays. `standardize` gives the site of each name that it lists. */
export function tableOf(
  given: Columns,
  standardize: ReadonlyMap<string, Site>,
  aside?: Columns | Holdout,
): Table {
  const [columns, test] = aside && "share" in aside ? split(given, aside) : [given, aside];
  const count = rowsIn(columns);
  for (const [name, site] of standardize) {
    const column = columns.get(name)!;
    if (!standardized(column, count, test?.get(name)!.values) && column.shape.length === 0)
      throw site.mistake(
        `${quoted(name)} cannot be standardized: but for rounding, it has the same value in every row.`,
      );
  }
  const all = [...columns.values()];
  const hashes = rowHashes(all, count);
  const pooled = pooledRows(all, hashes);
  const checksum = (hashes.reduce(mixed, count) >>> 0).toString(16).padStart(8, "0");
  const law: IndexLaw = { kind: "index", count, ...(pooled && { pooled }) };
  return { columns, law, checksum, dropped: 0, ...(test && { test: tableOf(test, new Map()) }) };
}

/**
 * The training rows and the test rows, each in their order. Stored results rest on the split, so it must never change: it
 * is Knuth's selection sampling, with a hash of the row's number for the uniform draw.
 */
function split(columns: Columns, { share, isLast, site }: Holdout): Columns[] {
  const count = rowsIn(columns);
  let wanted = Math.round(share * count);
  if (wanted === 0 || wanted === count) {
    const [lacking, advice] = wanted === 0 ? ["test", "Raise"] : ["train", "Lower"];
    throw site.mistake(
      `of a table of ${withCommas(count)}, this leaves no row to ${lacking} on. ${advice} it.`,
    );
  }
  const isHeld = new Uint8Array(count).map((_, row) => {
    const uniform = ([1, 2, 3].reduce(mixed, row) >>> 0) / 2 ** 32;
    const held = Number(isLast ? count - row <= wanted : uniform * (count - row) < wanted);
    wanted -= held;
    return held;
  });
  const part = ({ shape, values }: Column, side: number): Column => {
    const width = sizeOf(shape);
    return { shape, values: values.filter((_, i) => isHeld[Math.floor(i / width)] === side) };
  };
  return [0, 1].map((side) => new Map(Array.from(columns, ([name, column]) => [name, part(column, side)])));
}

/** Fifteen digits, which is what a spreadsheet writes, leave values this far apart that were the same. */
const ROUNDING = 2 ** -46;

function varies(values: Float64Array, first: number, width: number): boolean {
  let [low, high] = [Infinity, -Infinity];
  for (let i = first; i < values.length; i += width)
    [low, high] = [Math.min(low, values[i]), Math.max(high, values[i])];
  const isExact = Number.isSafeInteger(low) && Number.isSafeInteger(high);
  return high - low > (isExact ? 0 : ROUNDING * Math.max(-low, high));
}

/** Shifts and scales each element's values in place, and those of `test` by the same amounts. One that is constant becomes 0. False if all are. */
function standardized(
  { shape, values }: Column,
  count: number,
  test: Float64Array = new Float64Array(),
): boolean {
  const width = sizeOf(shape);
  let anyVaries = false;
  for (let first = 0; first < width; first++) {
    const isConstant = !varies(values, first, width);
    // Measured from the first row, values far from 0 lose no digits.
    const origin = values[first];
    let [total, squares] = [0, 0];
    for (let i = first; i < values.length; i += width) total += values[i] -= origin;
    for (let i = first; i < values.length; i += width) squares += (values[i] -= total / count) ** 2;
    const spread = isConstant ? 0 : Math.sqrt(squares / count);
    for (let i = first; i < values.length; i += width) values[i] = spread > 0 ? values[i] / spread : 0;
    for (let i = first; i < test.length; i += width)
      test[i] = spread > 0 ? (test[i] - origin - total / count) / spread : 0;
    anyVaries ||= spread > 0;
  }
  return anyVaries;
}

/** One round of a multiply-and-shift hash, with the golden ratio's multiplier. */
function mixed(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1);
  return product ^ (product >>> 15);
}

function rowHashes(columns: Column[], count: number): Int32Array {
  const hashes = new Int32Array(count).fill(1);
  for (const { values } of columns) {
    const words = new Int32Array(values.buffer, values.byteOffset, 2 * values.length);
    const width = words.length / count;
    for (let row = 0, i = 0; row < count; row++) {
      for (const end = i + width; i < end; i++) hashes[row] = mixed(hashes[row], words[i]);
    }
  }
  return hashes;
}

/** Each row's probability, with that of equal rows moved to the first. Undefined if none of the first many repeats. */
function pooledRows(columns: Column[], hashes: Int32Array): Float64Array | undefined {
  const count = hashes.length;
  const areEqual = (a: number, b: number) =>
    columns.every(({ values }) => {
      const width = values.length / count;
      for (let i = 0; i < width; i++) if (values[a * width + i] !== values[b * width + i]) return false;
      return true;
    });
  const firstWith = new Map<number, number>();
  const repeats = new Float64Array(count);
  for (let row = 0; row < count; row++) {
    if (row === MOST_POOLS && firstWith.size === MOST_POOLS) return undefined;
    const hash = hashes[row];
    const first = firstWith.get(hash);
    if (first === undefined && firstWith.size < MOST_POOLS) firstWith.set(hash, row);
    repeats[first !== undefined && areEqual(first, row) ? first : row]++;
  }
  return repeats.includes(0) ? repeats.map((times) => times / count) : undefined;
}

/** A table with more distinct rows gains too little from pooling the rest. */
const MOST_POOLS = 2 ** 16;
