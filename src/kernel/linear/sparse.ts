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
import { keepingRecentBy } from "../../numerics/work.ts";
import {
  type Code,
  doWhile,
  f64,
  forRange,
  get,
  i32,
  type Local,
  memory,
  op,
  set,
  type WasmFunction,
  when,
} from "../wasm/assembler.ts";
import { ALONE } from "./team.ts";
import { addProductTo, addTo, advance, plus, sumOfLanes, times, Workspace } from "./workspace.ts";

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

/** Smaller masses are not moved: their products would be subnormal numbers, which are a hundred times slower. */
export const NEGLIGIBLE = 1e-220;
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

/** The memory starts with the addresses of these, and then has the table of the bands. */
const ARRAYS = ["firstRun", "firstValue", "runs", "pairs", "diagonal", "input", "output", "values"] as const;
/** A band's line of the table: its fields, and the address at which column 0 of its window would be. */
const FIELDS = ["top", "bottom", "left", "right", "window"] as const;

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
    const bytes = blocks[0].values.BYTES_PER_ELEMENT;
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

const [PART, SHIFT] = [0, 1];

/** Each is read where it is used, since registers are few. */
const array = (name: (typeof ARRAYS)[number]) => memory("i32.load", 4 * ARRAYS.indexOf(name), i32(0));
const field = (name: (typeof FIELDS)[number], band: number) =>
  memory("i32.load", 4 * (ARRAYS.length + FIELDS.indexOf(name)), times(get(band), 4 * FIELDS.length));
const real = (base: Code, index: number) => plus(base, times(get(index), 8));

/** Runs `body` on each pair of values of `row`, with the address of its columns in the vector at `base`, and the pair. */
type EachPair = (row: number, base: number, local: Local, body: (address: Code, pair: Code) => Code) => Code;

const pairAt = (value: number, bytes: number): Code =>
  bytes === 8
    ? memory("v128.load", 0, get(value))
    : op("f64x2.promote_low_f32x4", memory("v128.load64_zero", 0, get(value)));

const byPairs =
  (bytes: number): EachPair =>
  (row, base, local, body) => {
    const [pair, last, value, address] = indices(4).map(() => local("i32"));
    const first = (next: number) =>
      memory("i32.load", 4 * next, plus(array("firstValue"), times(get(row), 4)));
    return [
      set(value, plus(array("values"), times(first(0), bytes))),
      set(last, plus(array("pairs"), times(first(1), 2))),
      forRange(
        pair,
        plus(array("pairs"), times(first(0), 2)),
        get(last),
        4,
        set(address, plus(get(base), memory("i32.load", 0, get(pair)))),
        body(get(address), pairAt(value, bytes)),
        advance(value, i32(2 * bytes)),
      ),
    ];
  };

const byRuns =
  (bytes: number): EachPair =>
  (row, base, local, body) => {
    const [run, last, value, address, end] = indices(5).map(() => local("i32"));
    const entry = (starts: "firstRun" | "firstValue", next: number, items: "runs" | "values") =>
      plus(
        array(items),
        times(
          memory("i32.load", 4 * next, plus(array(starts), times(get(row), 4))),
          items === "runs" ? 8 : bytes,
        ),
      );
    return [
      set(value, entry("firstValue", 0, "values")),
      set(last, entry("firstRun", 1, "runs")),
      forRange(
        run,
        entry("firstRun", 0, "runs"),
        get(last),
        8,
        set(address, plus(get(base), times(memory("i32.load", 0, get(run)), 8))),
        set(end, plus(get(address), times(memory("i32.load", 4, get(run)), 8))),
        doWhile(
          [
            body(get(address), pairAt(value, bytes)),
            advance(value, i32(2 * bytes)),
            advance(address, i32(16)),
          ],
          op("i32.lt_u", get(address), get(end)),
        ),
      ),
    ];
  };

function ownTerm(row: number): Code {
  const factor = op("f64.add", memory("f64.load", 0, real(array("diagonal"), row)), get(SHIFT));
  return op("f64.mul", factor, memory("f64.load", 0, real(array("input"), row)));
}

const eachRow = (row: number, ...body: Code[]) =>
  forRange(row, field("top", PART), field("bottom", PART), 1, ...body);

const push = (eachPair: EachPair): WasmFunction => ({
  name: "push",
  parameters: ["i32", "f64"],
  body(local) {
    const [row, window, mass] = [local("i32"), local("i32"), local("v128")];
    const own = real(array("input"), row);
    return [
      set(window, field("window", PART)),
      forRange(
        row,
        field("left", PART),
        field("right", PART),
        1,
        memory("f64.store", 0, real(get(window), row), f64(0)),
      ),
      eachRow(
        row,
        when(
          op("f64.gt", op("f64.abs", memory("f64.load", 0, own)), f64(NEGLIGIBLE)),
          set(mass, memory("v128.load64_splat", 0, own)),
          eachPair(row, window, local, (address, pair) => addProductTo(0, address, get(mass), pair)),
          addTo(0, real(get(window), row), ownTerm(row)),
        ),
      ),
    ];
  },
});

/** Sums the windows over the columns that are a band's own rows. */
const gather: WasmFunction = {
  name: "gather",
  parameters: ["i32", "i32"],
  body(local) {
    const COUNT = 1;
    const [band, column, from, to, window, output] = indices(6).map(() => local("i32"));
    const narrow = (end: number, order: "i32.lt_s" | "i32.gt_s", other: Code) =>
      when(op(order, get(end), other), set(end, other));
    return [
      set(output, array("output")),
      eachRow(column, memory("f64.store", 0, real(get(output), column), f64(0))),
      forRange(
        band,
        i32(0),
        get(COUNT),
        1,
        [set(from, field("top", PART)), narrow(from, "i32.lt_s", field("left", band))],
        [set(to, field("bottom", PART)), narrow(to, "i32.gt_s", field("right", band))],
        set(window, field("window", band)),
        forRange(
          column,
          get(from),
          get(to),
          1,
          addTo(0, real(get(output), column), memory("f64.load", 0, real(get(window), column))),
        ),
      ),
    ];
  },
};

/** What a routine that sums over each row adds up: from a pair of the input and of the row, after `before`. */
interface Summand {
  readonly before?: Code;
  readonly term: (input: Code, pair: Code) => Code;
  readonly last?: Code;
}

const rowSums = (
  name: string,
  eachPair: EachPair,
  summandOf: (row: number, local: Local) => Summand,
): WasmFunction => ({
  name,
  parameters: ["i32", "f64"],
  body(local) {
    const [row, input, sum] = [local("i32"), local("i32"), local("v128")];
    const { before = [], term, last = f64(0) } = summandOf(row, local);
    return [
      set(input, array("input")),
      eachRow(
        row,
        before,
        set(sum, op("f64x2.splat", f64(0))),
        eachPair(row, input, local, (address, pair) =>
          set(sum, op("f64x2.add", get(sum), term(memory("v128.load", 0, address), pair))),
        ),
        memory("f64.store", 0, real(array("output"), row), op("f64.add", sumOfLanes(get(sum)), last)),
      ),
    ];
  },
});

const byMagnitude = (x: Code, pair: Code) => op("f64x2.mul", x, op("f64x2.abs", pair));

function changes(row: number, local: Local): Summand {
  const [own, scale, change] = indices(3).map(() => local("v128"));
  const value = memory("f64.load", 0, real(array("input"), row));
  const unit = op("f64.max", op("f64.abs", value), f64(1));
  return {
    before: [set(own, op("f64x2.splat", value)), set(scale, op("f64x2.splat", op("f64.div", f64(1), unit)))],
    // The rate comes first, so that the 0 which pads a run is not lost to an overflow.
    term: (x, pair) => [
      set(change, op("f64x2.mul", op("f64x2.sub", x, get(own)), get(scale))),
      op("f64x2.mul", byMagnitude(get(change), pair), get(change)),
    ],
  };
}

const routinesFor = keepingRecentBy(
  JSON.stringify,
  ({ isPaired, bytes }: { isPaired: boolean; bytes: number }) => {
    const eachPair = (isPaired ? byPairs : byRuns)(bytes);
    return [
      push(eachPair),
      gather,
      rowSums("pull", eachPair, (row) => ({
        term: (x, pair) => op("f64x2.mul", x, pair),
        last: ownTerm(row),
      })),
      rowSums("magnitudes", eachPair, () => ({ term: byMagnitude })),
      rowSums("changes", eachPair, changes),
    ];
  },
);
