/** Turns the points at which a node's mass lands into a row of the chain. */
import type { Deposition } from "../kernel/linear/deposition.ts";
import { columnsOf, mesh, withRoom } from "../numerics/arrays.ts";
import type { RowBlock } from "./chain.ts";
import { STENCIL } from "./interpolation.ts";
import type { Space } from "./space.ts";

export class RowWriter {
  readonly #deposition: Deposition;
  readonly #first: number;
  /** From a block's first node to the start of each of its lines, and a line's length. */
  readonly #lines: Int32Array;
  readonly #width: number;
  readonly #firstRun: Int32Array;
  readonly #firstValue: Int32Array;
  readonly #absorbed: Float64Array[];
  #runs: Int32Array = new Int32Array(0);
  #values: Float64Array = new Float64Array(0);
  #support: Float64Array = new Float64Array(0);
  #starts: Int32Array = new Int32Array(0);
  #ends: Int32Array = new Int32Array(0);

  /** For `count` rows from node `first` on. */
  constructor(space: Space, deposition: Deposition, first: number, count: number) {
    const widths = space.axes.map(({ kind }) => (kind === "grid" ? STENCIL : 1));
    const offsets = mesh(
      widths.slice(0, -1).map((length, a) => Float64Array.from({ length }, (_, k) => k * space.strides[a])),
    );
    this.#lines = Int32Array.from(offsets[0] ?? [0], (_, i) =>
      offsets.reduce((sum, column) => sum + column[i], 0),
    );
    this.#width = widths[widths.length - 1];
    this.#deposition = deposition;
    this.#first = first;
    this.#firstRun = new Int32Array(count + 1);
    this.#firstValue = new Int32Array(count + 1);
    this.#absorbed = columnsOf(deposition.absorbed.length, count);
  }

  /** Makes what the deposition holds the next row, and empties the deposition. */
  write(row: number): void {
    const { masses, linear, absorbed } = this.#deposition;
    for (let exit = 0; exit < absorbed.length; exit++) this.#absorbed[exit][row] = absorbed[exit];
    absorbed.fill(0);
    masses[this.#first + row] = 0;
    if (linear) linear[this.#first + row] = 0;

    const count = this.#findRuns();
    let [run, value] = [this.#firstRun[row], this.#firstValue[row]];
    this.#runs = withRoom(this.#runs, 2 * (run + count));
    for (let k = 0; k < count; k++) {
      const start = this.#starts[k];
      const length = (this.#ends[k] - start + 1) & ~1;
      this.#values = move(masses, start, length, this.#values, value);
      if (linear) this.#support = move(linear, start, length, this.#support, value);
      this.#runs[2 * run] = start;
      this.#runs[2 * run++ + 1] = length;
      value += length;
    }
    this.#firstRun[row + 1] = run;
    this.#firstValue[row + 1] = value;
  }

  finish(): RowBlock {
    const [runs, values] = [this.#firstRun.at(-1) ?? 0, this.#firstValue.at(-1) ?? 0];
    return {
      firstRun: this.#firstRun,
      firstValue: this.#firstValue,
      runs: this.#runs.slice(0, 2 * runs),
      values: this.#values.slice(0, values),
      support: this.#deposition.linear && this.#support.slice(0, values),
      absorbed: this.#absorbed,
    };
  }

  /** Leaves the union of the blocks that got a share in `#starts` and `#ends`, and returns its number of runs. */
  #findRuns(): number {
    const corners = this.#deposition.takeCorners();
    const lines = this.#lines;
    const starts = (this.#starts = withRoom(this.#starts, corners.length * lines.length));
    const ends = (this.#ends = withRoom(this.#ends, corners.length * lines.length));
    for (let k = 0; k < corners.length; k++) ends[k] = (starts[k] = corners[k]) + this.#width;
    const count = unite(starts, ends, corners.length);
    if (lines.length === 1) return count;
    for (let line = 1, k = count; line < lines.length; line++) {
      for (let j = 0; j < count; j++, k++) {
        starts[k] = starts[j] + lines[line];
        ends[k] = ends[j] + lines[line];
      }
    }
    return unite(starts, ends, count * lines.length);
  }
}

function move(
  source: Float64Array,
  from: number,
  length: number,
  target: Float64Array,
  to: number,
): Float64Array {
  const roomy = withRoom(target, to + length);
  for (let k = 0; k < length; k++) {
    roomy[to + k] = source[from + k];
    source[from + k] = 0;
  }
  return roomy;
}

/** Replaces `count` intervals by their union. That depends only on the sorted starts and the sorted ends. */
function unite(starts: Int32Array, ends: Int32Array, count: number): number {
  sortFirst(starts, count);
  sortFirst(ends, count);
  let kept = 0;
  for (let k = 0; k < count; k++) {
    if (k === 0 || starts[k] > ends[kept - 1]) starts[kept++] = starts[k];
    ends[kept - 1] = ends[k];
  }
  return kept;
}

function sortFirst(values: Int32Array, count: number): void {
  if (count > 32) return void values.subarray(0, count).sort();
  for (let k = 1; k < count; k++) {
    const value = values[k];
    let j = k;
    for (; j > 0 && values[j - 1] > value; j--) values[j] = values[j - 1];
    values[j] = value;
  }
}
