/**
 * Products with a sparse matrix whose rows are runs of adjacent columns. Interpolation makes such runs, and they
 * need one index for many values.
 */
import { indices } from "../../numerics/arrays.ts";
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
import {
  addProductTo,
  addTo,
  advance,
  multiplyAdd,
  plus,
  type Routine,
  sumOfLanes,
  times,
  Workspace,
} from "./workspace.ts";

export interface Rows {
  /** Row i has the runs from `firstRun[i]` up to `firstRun[i + 1]`, and its values start at `firstValue[i]`. */
  readonly firstRun: Int32Array;
  readonly firstValue: Int32Array;
  /** Pairs: a run's first column, and its length. A length is even, so a run may end in a 0 past the last column. */
  readonly runs: Int32Array;
  readonly values: Float64Array;
}

/** Smaller masses are not moved: their products would be subnormal numbers, which are a hundred times slower. */
const NEGLIGIBLE = 1e-220;

type Addresses = Readonly<Record<keyof Rows | "diagonal" | "input" | "output", number>>;

/** A square matrix: its rows off the diagonal, and its diagonal. */
export class SparseMatrix implements Rows {
  readonly size: number;
  readonly firstRun: Int32Array;
  readonly firstValue: Int32Array;
  readonly runs: Int32Array;
  readonly values: Float64Array;
  readonly diagonal: Float64Array;
  readonly #input: Float64Array;
  readonly #output: Float64Array;
  readonly #routines: Record<string, Routine>;

  /** Joins blocks of rows. The diagonal starts at 0. */
  constructor(blocks: readonly Rows[]) {
    const length = (part: keyof Rows) => blocks.reduce((sum, block) => sum + block[part].length, 0);
    const size = (this.size = length("firstRun") - blocks.length);
    const workspace = new Workspace();
    const at: Addresses = {
      firstRun: workspace.reserve(4 * (size + 1)),
      firstValue: workspace.reserve(4 * (size + 1)),
      runs: workspace.reserve(4 * length("runs")),
      diagonal: workspace.reserve(8 * size),
      input: workspace.reserve(8 * (size + 1)),
      output: workspace.reserve(8 * (size + 1)),
      values: workspace.reserve(8 * length("values")),
    };
    this.#routines = workspace.open([pushRoutine(at), pullRoutine(at)]);
    this.firstRun = workspace.integers(at.firstRun, size + 1);
    this.firstValue = workspace.integers(at.firstValue, size + 1);
    this.runs = workspace.integers(at.runs, length("runs"));
    this.values = workspace.reals(at.values, length("values"));
    this.diagonal = workspace.reals(at.diagonal, size);
    this.#input = workspace.reals(at.input, size);
    this.#output = workspace.reals(at.output, size);
    blocks.reduce((row, block) => this.#append(row, block), 0);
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
    this.#output.fill(0);
    return this.#product(this.#routines.push, x, shift, result);
  }

  /** (A + shift · I) x, likewise. */
  pull(x: Float64Array, shift: number, result: Float64Array = new Float64Array(this.size)): Float64Array {
    return this.#product(this.#routines.pull, x, shift, result);
  }

  #product(routine: Routine, x: Float64Array, shift: number, result: Float64Array): Float64Array {
    this.#input.set(x);
    // In slices, since V8 only moves to its optimised code between calls.
    for (let row = 0; row < this.size; row += 4096) routine(row, Math.min(row + 4096, this.size), shift);
    result.set(this.#output);
    return result;
  }
}

const [FROM, TO, SHIFT] = [0, 1, 2];
const PARAMETERS = ["i32", "i32", "f64"] as const;

/** Runs `body` on each pair of values of `row`, with the pair's offset in a vector and the pair itself. */
function eachPair(at: Addresses, row: number, local: Local, body: (offset: Code, pair: Code) => Code): Code {
  const [run, last, value, offset, end] = indices(5).map(() => local("i32"));
  const entry = (array: number) => times(memory("i32.load", array, times(get(row), 4)), 8);
  return [
    set(value, entry(at.firstValue)),
    set(last, entry(at.firstRun + 4)),
    forRange(
      run,
      entry(at.firstRun),
      get(last),
      8,
      set(offset, times(memory("i32.load", at.runs, get(run)), 8)),
      set(end, plus(get(offset), times(memory("i32.load", at.runs + 4, get(run)), 8))),
      doWhile(
        [
          body(get(offset), memory("v128.load", at.values, get(value))),
          advance(value, i32(16)),
          advance(offset, i32(16)),
        ],
        op("i32.lt_u", get(offset), get(end)),
      ),
    ),
  ];
}

function ownTerm(at: Addresses, row: number): Code {
  const here = times(get(row), 8);
  const factor = op("f64.add", memory("f64.load", at.diagonal, here), get(SHIFT));
  return op("f64.mul", factor, memory("f64.load", at.input, here));
}

function pushRoutine(at: Addresses): WasmFunction {
  return {
    name: "push",
    parameters: PARAMETERS,
    body(local) {
      const [row, mass] = [local("i32"), local("v128")];
      const here = times(get(row), 8);
      return forRange(
        row,
        get(FROM),
        get(TO),
        1,
        when(
          op("f64.gt", op("f64.abs", memory("f64.load", at.input, here)), f64(NEGLIGIBLE)),
          set(mass, memory("v128.load64_splat", at.input, here)),
          eachPair(at, row, local, (offset, pair) => addProductTo(at.output, offset, get(mass), pair)),
          addTo(at.output, here, ownTerm(at, row)),
        ),
      );
    },
  };
}

function pullRoutine(at: Addresses): WasmFunction {
  return {
    name: "pull",
    parameters: PARAMETERS,
    body(local) {
      const [row, sum] = [local("i32"), local("v128")];
      return forRange(
        row,
        get(FROM),
        get(TO),
        1,
        set(sum, op("f64x2.splat", f64(0))),
        eachPair(at, row, local, (offset, pair) =>
          set(sum, multiplyAdd(get(sum), memory("v128.load", at.input, offset), pair)),
        ),
        memory(
          "f64.store",
          at.output,
          times(get(row), 8),
          op("f64.add", sumOfLanes(get(sum)), ownTerm(at, row)),
        ),
      );
    },
  };
}
