/** A finite data set, in numbers. */
import { type Shape, sizeOf } from "../../formula/graph.ts";
import { quoted } from "../../formula/wording.ts";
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
}

/** Takes over the columns' arrays. `standardize` gives the site of each name that it lists. */
export function tableOf(columns: ReadonlyMap<string, Column>, standardize: ReadonlyMap<string, Site>): Table {
  const all = [...columns.values()];
  const count = all[0].values.length / sizeOf(all[0].shape);
  for (const [name, site] of standardize) {
    const column = columns.get(name)!;
    if (!standardized(column, count) && column.shape.length === 0)
      throw site.mistake(
        `${quoted(name)} cannot be standardized: but for rounding, it has the same value in every row.`,
      );
  }
  const hashes = rowHashes(all, count);
  const pooled = pooledRows(all, hashes);
  const checksum = (hashes.reduce(mixed, count) >>> 0).toString(16).padStart(8, "0");
  return { columns, law: { kind: "index", count, ...(pooled && { pooled }) }, checksum, dropped: 0 };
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

/** Shifts and scales each element's values in place. One that is constant becomes 0. False if all are. */
function standardized({ shape, values }: Column, count: number): boolean {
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
