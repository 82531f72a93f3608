/**
 * Products with a sparse matrix whose rows are runs of adjacent columns. Interpolation makes such runs, and they
 * need one index for many values. They go at the pace of memory, and are no faster in native code. The end of a short run is
 * a branch that no processor predicts, so where runs are short each pair of values gets an index of its own.
 *
 * Threads share a product by bands of rows. Pushed forward, the bands would add to the same columns, so each has a window
 * of its own, and the windows are summed in order.
 */
import { countUpTo, indices, total } from "../../numerics/arrays.ts";
import { COST } from "../../numerics/costs.ts";
import { ARRAYS, FIELDS, routinesFor } from "./sparse-routines.ts";
import { ALONE } from "./team.ts";
import { Workspace } from "./workspace.ts";

/** Values in 32 bits are quicker to read. The arithmetic is in 64 either way. */
export type Values = Float64Array | Float32Array;

export interface Rows {
  /** Row i has the runs from `firstRun[i]` up to `firstRun[i + 1]`, and its values start at `firstValue[i]`. */
  readonly firstRun: Int32Array;
  readonly firstValue: Int32Array;
  /** Pairs: a run's first column, and its length. A length is even, so a run may end in a 0 past the last column. */
  readonly runs: Int32Array;
  readonly values: Values;
}

/** A band has at least so many entries, and there are at most so many bands. */
const BANDS = { entries: 30_000, most: 64 };
/** Runs are short if they have fewer values than this, on average. */
const SHORT_RUN = 10;
/** All windows together are no longer than this share of the entries. */
const WINDOWS = 1 / 20;

/** Its rows, and the columns that they reach, each from the first up to the end. */
interface Band {
  readonly top: number;
  readonly bottom: number;
  readonly left: number;
  readonly right: number;
}

/** A square matrix: its rows off the diagonal, and its diagonal. */
export class SparseMatrix implements Rows {
  readonly size: number;
  readonly firstRun: Int32Array;
  readonly firstValue: Int32Array;
  readonly runs: Int32Array;
  readonly values: Values;
  readonly diagonal: Float64Array;
  /** Whether its pairs have indices of their own. */
  readonly isPaired: boolean;
  readonly #input: Float64Array;
  readonly #output: Float64Array;
  readonly #workspace: Workspace;
  readonly #table: Int32Array;
  readonly #windows: number;
  #bands: readonly Band[] | undefined;

  /** Joins blocks of rows. The diagonal starts at 0. */
  constructor(blocks: readonly Rows[], team = ALONE) {
    const length = (part: keyof Rows) => blocks.reduce((sum, block) => sum + block[part].length, 0);
    const size = (this.size = length("firstRun") - blocks.length);
    const entries = length("values");
    this.isPaired = entries < (SHORT_RUN * length("runs")) / 2;
    const bytes = blocks[0].values instanceof Float32Array ? 4 : 8;
    const workspace = (this.#workspace = new Workspace(entries >= 2 * BANDS.entries ? team : ALONE));
    const tableLength = ARRAYS.length + FIELDS.length * BANDS.most;
    workspace.reserve(4 * tableLength);
    const at = {
      firstRun: workspace.reserve(4 * (size + 1)),
      firstValue: workspace.reserve(4 * (size + 1)),
      runs: workspace.reserve(4 * length("runs")),
      pairs: workspace.reserve(this.isPaired ? 2 * entries : 0),
      diagonal: workspace.reserve(8 * size),
      input: workspace.reserve(8 * (size + 1)),
      output: workspace.reserve(8 * (size + 1)),
      values: workspace.reserve(bytes * entries),
    };
    this.#windows = workspace.reserve(8 * Math.max(WINDOWS * entries, size + 2));
    workspace.open(routinesFor({ isPaired: this.isPaired, bytes }));
    this.#table = workspace.integers(0, tableLength);
    this.#table.set(ARRAYS.map((name) => at[name]));
    this.firstRun = workspace.integers(at.firstRun, size + 1);
    this.firstValue = workspace.integers(at.firstValue, size + 1);
    this.runs = workspace.integers(at.runs, length("runs"));
    this.values =
      bytes === 8 ? workspace.reals(at.values, entries) : workspace.narrowReals(at.values, entries);
    this.diagonal = workspace.reals(at.diagonal, size);
    this.#input = workspace.reals(at.input, size);
    this.#output = workspace.reals(at.output, size);
    blocks.reduce((row, block) => this.#append(row, block), 0);
    if (this.isPaired) listPairs(this.runs, workspace.integers(at.pairs, entries / 2));
  }

  #append(row: number, block: Rows): number {
    const [run, value] = [this.firstRun[row], this.firstValue[row]];
    this.runs.set(block.runs, 2 * run);
    this.values.set(block.values, value);
    for (let i = 1; i < block.firstRun.length; i++) {
      this.firstRun[row + i] = run + block.firstRun[i];
      this.firstValue[row + i] = value + block.firstValue[i];
    }
    return row + block.firstRun.length - 1;
  }

  /** x (A + shift · I), written to `result`, which may be x itself. */
  push(x: Float64Array, shift: number, result: Float64Array = new Float64Array(this.size)): Float64Array {
    const bands = this.#multiply("push", x, shift);
    const work = COST.product.entry * total(bands.map(({ left, right }) => right - left));
    this.#workspace.share("gather", bands.length, work, [bands.length]);
    result.set(this.#output);
    return result;
  }

  /** (A + shift · I) x, likewise. */
  pull(x: Float64Array, shift: number, result: Float64Array = new Float64Array(this.size)): Float64Array {
    this.#multiply("pull", x, shift);
    result.set(this.#output);
    return result;
  }

  /** |A| x, without the diagonal. */
  pullMagnitudes(x: Float64Array): Float64Array {
    this.#multiply("magnitudes", x, 0);
    return this.#output.slice();
  }

  /** For each row i, Σ |aᵢⱼ| ((xⱼ − xᵢ) / max(|xᵢ|, 1))². The unit keeps the squares from overflowing. */
  squaredChanges(x: Float64Array): Float64Array {
    this.#multiply("changes", x, 0);
    return this.#output.slice();
  }

  #multiply(routine: string, x: Float64Array, shift: number): readonly Band[] {
    const bands = (this.#bands ??= this.#layOut());
    this.#input.set(x);
    this.#workspace.share(routine, bands.length, COST.product.entry * this.values.length, [shift]);
    return bands;
  }

  /** The most bands whose windows fit. */
  #layOut(): Band[] {
    const entries = this.values.length;
    const count = Math.min(2 ** Math.floor(Math.log2(Math.max(entries / BANDS.entries, 1))), BANDS.most);
    const edge = (k: number) => (k === 0 ? 0 : countUpTo(this.firstValue, (k * entries) / count) - 1);
    let bands = indices(count).map((k) => this.#band(edge(k), edge(k + 1)));
    while (bands.length > 1 && total(bands.map(({ left, right }) => right - left)) > WINDOWS * entries)
      bands = bands.flatMap((band, k, all) => (k % 2 === 0 ? [joined(band, all[k + 1])] : []));
    let window = this.#windows;
    bands.forEach(({ top, bottom, left, right }, k) => {
      this.#table.set([top, bottom, left, right, window - 8 * left], ARRAYS.length + k * FIELDS.length);
      window += 8 * (right - left);
    });
    return bands;
  }

  #band(top: number, bottom: number): Band {
    const { runs, firstRun } = this;
    let [left, right] = [top, bottom];
    for (let k = 2 * firstRun[top], end = 2 * firstRun[bottom]; k < end; k += 2) {
      if (runs[k] < left) left = runs[k];
      if (runs[k] + runs[k + 1] > right) right = runs[k] + runs[k + 1];
    }
    return { top, bottom, left, right };
  }
}

/** Writes the offset, in bytes, of each pair's first column. */
function listPairs(runs: Int32Array, pairs: Int32Array): void {
  for (let run = 0, pair = 0; run < runs.length; run += 2)
    for (let column = runs[run], end = column + runs[run + 1]; column < end; column += 2)
      pairs[pair++] = 8 * column;
}

function joined(upper: Band, lower: Band): Band {
  const [left, right] = [Math.min(upper.left, lower.left), Math.max(upper.right, lower.right)];
  return { top: upper.top, bottom: lower.bottom, left, right };
}
