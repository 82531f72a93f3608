/**
 * The generator L of a chain, as algorithms see it: its products with a vector, and its rows. Only this file knows that
 * the rows are stored as runs of adjacent columns.
 */
import type { Deposition } from "../kernel/linear/deposition.ts";
import { type Rows, SparseMatrix } from "../kernel/linear/sparse.ts";
import type { Team } from "../kernel/linear/team.ts";
import { columnsOf, copyInto, product, withRoom } from "../numerics/arrays.ts";
import { COST } from "../numerics/costs.ts";
import { restricted } from "./restriction.ts";
import { placeOf, type Space } from "./space.ts";

/** The first `count` entries of the arrays. They hold until the operator is next asked for a row. */
export interface Row {
  readonly count: number;
  readonly nodes: Int32Array;
  readonly rates: Float64Array;
}

export interface Operator {
  /** How many numbers it stores, and the work of one product. */
  readonly entries: number;
  readonly productWork: number;
  /** For each node, minus the sum of its moves and its absorption. */
  readonly diagonal: Float64Array;
  /** Whether the moves stand for interpolation, so that they may be negative and differ from the support. */
  readonly isInterpolated: boolean;
  /** x (L + shift · I), which moves masses forward. `result` may be x itself. */
  push(x: Float64Array, shift: number, result?: Float64Array): Float64Array;
  /** (L + shift · I) x, which takes expectations backward. */
  pull(x: Float64Array, shift: number, result?: Float64Array): Float64Array;
  /** A node's moves to other nodes, without those of rate 0. */
  row(node: number): Row;
  /** Its moves under linear interpolation. They are positive, so they show where a step can really lead. */
  support(node: number): Row;
  /** Replaces a node's moves by its support. */
  useSupport(node: number): void;
  /** Removes a node's moves. If its absorption changes too, that must be set first. */
  clear(node: number): void;
}

/** Consecutive rows of a chain. */
export interface RowBlock extends Rows {
  readonly absorbed: readonly Float64Array[];
  /** The rates of the support, in the places of `values`. Absent if `values` serve. */
  readonly support?: Float64Array;
  /** That of a `Chain`. */
  readonly withheld?: Float64Array;
}

export class SparseOperator extends SparseMatrix implements Operator {
  readonly entries = this.values.length;
  readonly productWork =
    COST.product.entry * this.entries +
    COST.product.run * (this.runs.length / 2) +
    COST.product.row * this.size +
    COST.product.call;
  readonly isInterpolated: boolean;
  /** For each node: the array that has its support, which is not copied out of its block, and the place of its first rate. */
  readonly #supports: Float64Array[] = [];
  readonly #firstSupport = new Int32Array(this.size);
  readonly #absorbed: readonly Float64Array[];
  readonly #row: { count: number; nodes: Int32Array; rates: Float64Array };

  /** `absorbed` is the chain's, for all the blocks. */
  constructor(blocks: readonly RowBlock[], absorbed: readonly Float64Array[], team: Team) {
    super(blocks, team);
    this.isInterpolated = blocks[0].support !== undefined;
    for (const { support, firstValue } of blocks) {
      for (let row = 0; row < firstValue.length - 1; row++) {
        const node = this.#supports.push(support ?? this.values) - 1;
        this.#firstSupport[node] = support ? firstValue[row] : this.firstValue[node];
      }
    }
    this.#absorbed = absorbed;
    let longest = 0;
    for (let node = 0; node < this.size; node++) {
      longest = Math.max(longest, this.firstValue[node + 1] - this.firstValue[node]);
      this.#setDiagonal(node);
    }
    this.#row = { count: 0, nodes: new Int32Array(longest), rates: new Float64Array(longest) };
  }

  row(node: number): Row {
    return this.#unpack(node, this.values, this.firstValue[node], -Infinity);
  }

  support(node: number): Row {
    return this.#unpack(node, this.#supports[node], this.#firstSupport[node], 0);
  }

  useSupport(node: number): void {
    const [first, end] = [this.firstValue[node], this.firstValue[node + 1]];
    copyInto(this.values, first, this.#supports[node], this.#firstSupport[node], end - first);
    this.#setDiagonal(node);
  }

  clear(node: number): void {
    this.values.fill(0, this.firstValue[node], this.firstValue[node + 1]);
    [this.#supports[node], this.#firstSupport[node]] = [this.values, this.firstValue[node]];
    this.#setDiagonal(node);
  }

  #setDiagonal(node: number): void {
    const { values, firstValue } = this;
    let outflow = 0;
    for (const rates of this.#absorbed) outflow += rates[node];
    for (let k = firstValue[node]; k < firstValue[node + 1]; k++) outflow += values[k];
    this.diagonal[node] = -outflow;
  }

  /** The entries of a row that are neither 0 nor below `least`. */
  #unpack(node: number, values: Float64Array, first: number, least: number): Row {
    const { runs, firstRun } = this;
    const { nodes, rates } = this.#row;
    let count = 0;
    for (let run = firstRun[node], k = first; run < firstRun[node + 1]; run++) {
      const end = runs[2 * run] + runs[2 * run + 1];
      for (let next = runs[2 * run]; next < end; next++, k++) {
        if (values[k] === 0 || values[k] < least) continue;
        nodes[count] = next;
        rates[count++] = values[k];
      }
    }
    this.#row.count = count;
    return this.#row;
  }
}

/** Where a writer gathers its rows. Fresh memory is slow to touch, so the writers of one deposition take turns in it. */
interface Scratch {
  runs: Int32Array;
  values: Float64Array;
  support: Float64Array;
}
const scratches = new WeakMap<Deposition, Scratch>();

/** Turns the points at which a node's mass lands into a row of the chain. */
export class RowWriter {
  readonly #deposition: Deposition;
  readonly #space: Space;
  readonly #first: number;
  readonly #keepsOwn: boolean;
  /** How many lines of adjacent nodes a point is deposited on. */
  readonly #lineCount: number;
  readonly #firstRun: Int32Array;
  readonly #firstValue: Int32Array;
  readonly #absorbed: Float64Array[];
  readonly #scratch: Scratch;
  #runs: Int32Array[] = [new Int32Array(0), new Int32Array(0)];

  /** For `count` rows from node `first` on. With `keepsOwn` they are those of P, with what stays on its node. */
  constructor(space: Space, deposition: Deposition, first: number, count: number, keepsOwn = false) {
    this.#keepsOwn = keepsOwn;
    this.#lineCount = product(deposition.widths.slice(0, -1));
    this.#deposition = deposition;
    this.#scratch = scratches.get(deposition) ?? {
      runs: new Int32Array(0),
      values: new Float64Array(0),
      support: new Float64Array(0),
    };
    scratches.set(deposition, this.#scratch);
    this.#space = space;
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
    const own = placeOf(this.#space, this.#first + row);
    if (!this.#keepsOwn) masses[own] = 0;
    if (linear && !this.#keepsOwn) linear[own] = 0;

    const found = this.#findRuns();
    const scratch = this.#scratch;
    let run = this.#firstRun[row];
    let value = this.#firstValue[row];
    scratch.runs = withRoom(scratch.runs, 2 * run + found.length);
    for (let k = 0; k < found.length; k += 2) {
      const start = found[k];
      const length = (found[k + 1] - start + 1) & ~1;
      scratch.values = move(masses, start, length, scratch.values, value);
      if (linear) scratch.support = move(linear, start, length, scratch.support, value);
      scratch.runs[2 * run] = start;
      scratch.runs[2 * run++ + 1] = length;
      value += length;
    }
    this.#firstRun[row + 1] = run;
    this.#firstValue[row + 1] = value;
  }

  finish(): RowBlock {
    const { runs, values, support } = this.#scratch;
    const [firstRun, firstValue] = [this.#firstRun, this.#firstValue];
    const linear = this.#deposition.linear && support;
    const block = restricted(this.#space, { firstRun, firstValue, runs, values, support: linear });
    const [runCount, entries] = [firstRun.at(-1) ?? 0, firstValue.at(-1) ?? 0];
    return {
      ...block,
      runs: runs.slice(0, 2 * runCount),
      values: values.slice(0, entries),
      support: linear?.slice(0, entries),
      absorbed: this.#absorbed,
    };
  }

  /** The union of the blocks that received mass, as the first and the end of each run in turn. Valid until the next call. */
  #findRuns(): Int32Array {
    const corners = this.#deposition.takeCorners();
    const { widths } = this.#deposition;
    const room = 2 * corners.length * this.#lineCount;
    let [runs, spare] = (this.#runs = this.#runs.map((array) => withRoom(array, room)));
    sortFirst(corners, corners.length);
    let length = 0;
    for (let k = 0; k < corners.length; k++) {
      if (length === 0 || corners[k] > runs[length - 1]) runs[(length += 2) - 2] = corners[k];
      runs[length - 1] = corners[k] + widths[widths.length - 1];
    }
    // Each union with a shifted copy doubles the lines that are covered along an axis.
    for (let a = widths.length - 2; a >= 0; a--) {
      for (let covered = 1; covered < widths[a]; covered *= 2) {
        const shift = Math.min(covered, widths[a] - covered) * this.#space.strides[a];
        length = uniteShifted(runs, length, shift, spare);
        [runs, spare] = [spare, runs];
      }
    }
    return runs.subarray(0, length);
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
export function unite(starts: Int32Array, ends: Int32Array, count: number): number {
  sortFirst(starts, count);
  sortFirst(ends, count);
  let kept = 0;
  for (let k = 0; k < count; k++) {
    if (k === 0 || starts[k] > ends[kept - 1]) starts[kept++] = starts[k];
    ends[kept - 1] = ends[k];
  }
  return kept;
}

/** Writes the union of ascending runs with the same runs further on, and returns how many numbers that takes. */
function uniteShifted(runs: Int32Array, length: number, shift: number, union: Int32Array): number {
  let made = 0;
  for (let own = 0, shifted = 0; shifted < length;) {
    const isOwn = own < length && runs[own] < runs[shifted] + shift;
    const first = isOwn ? runs[own++] : runs[shifted++] + shift;
    const end = isOwn ? runs[own++] : runs[shifted++] + shift;
    if (made === 0 || first > union[made - 1]) {
      union[made++] = first;
      union[made++] = end;
    } else if (end > union[made - 1]) union[made - 1] = end;
  }
  return made;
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
