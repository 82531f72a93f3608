/**
 * The generator L of a chain, as algorithms see it: its products with a vector, and its rows. Only this file and
 * those that write rows know that the rows are stored as runs of adjacent columns.
 */
import { type Rows, SparseMatrix, type Values } from "../kernel/linear/sparse.ts";
import type { Team } from "../kernel/linear/team.ts";
import { addScaled } from "../numerics/arrays.ts";
import { COST } from "../numerics/costs.ts";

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
  /** The same with the magnitudes of the moves, and without the diagonal. */
  pullMagnitudes(x: Float64Array): Float64Array;
  /** For each node, the sum over its moves of their magnitudes times the squared change in x, in units of max(|x|, 1) there. */
  squaredChanges(x: Float64Array): Float64Array;
  /** A node's moves to other nodes, without those of rate 0. */
  row(node: number): Row;
  /** Its moves under linear interpolation. They are positive, so they show where a step can really lead. */
  support(node: number): Row;
  /** Goes on through a node's support from the place `from`, 0 at first, until it `stops`. Returns the place to go on from, or −1 at the end. */
  followSupport(node: number, from: number, stops: (next: number) => boolean): number;
  /** Replaces a node's moves by its support. */
  useSupport(node: number): void;
  /** Removes a node's moves. If its absorption changes too, that must be set first. */
  clear(node: number): void;
}

/** Consecutive rows of a chain. */
export interface RowBlock extends Rows {
  readonly absorbed: readonly Float64Array[];
  /** The rates of the support, in the places of `values`. Absent if `values` serve. */
  readonly support?: Values;
  /** That of a `Chain`. */
  readonly withheld?: Float64Array;
}

export class SparseOperator extends SparseMatrix implements Operator {
  readonly entries = this.values.length;
  readonly productWork =
    COST.product.entry * this.entries +
    (this.isPaired ? COST.product.pair * (this.entries / 2) : COST.product.run * (this.runs.length / 2)) +
    COST.product.row * this.size +
    COST.product.call;
  readonly isInterpolated: boolean;
  /** For each node: the array that has its support, which is not copied out of its block, and the place of its first rate. */
  readonly #supports: Values[] = [];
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
    addScaled(this.diagonal, -1, this.pull(new Float64Array(this.size).fill(1), 0));
    for (const rates of absorbed) addScaled(this.diagonal, -1, rates);
    let longest = 0;
    for (let node = 0; node < this.size; node++)
      longest = Math.max(longest, this.firstValue[node + 1] - this.firstValue[node]);
    this.#row = { count: 0, nodes: new Int32Array(longest), rates: new Float64Array(longest) };
  }

  row(node: number): Row {
    return this.#unpack(node, this.values, this.firstValue[node], -Infinity);
  }

  support(node: number): Row {
    return this.#unpack(node, this.#supports[node], this.#firstSupport[node], 0);
  }

  followSupport(node: number, from: number, stops: (next: number) => boolean): number {
    const { runs } = this;
    const rates = this.#supports[node];
    const first = this.#firstSupport[node];
    for (
      let run = 2 * this.firstRun[node], last = 2 * this.firstRun[node + 1], place = 0;
      run < last;
      run += 2
    ) {
      const shift = runs[run] - place;
      const end = place + runs[run + 1];
      for (let k = place > from ? place : from; k < end; k++)
        if (rates[first + k] > 0 && stops(k + shift)) return k + 1;
      place = end;
    }
    return -1;
  }

  useSupport(node: number): void {
    const [first, end] = [this.firstValue[node], this.firstValue[node + 1]];
    this.values.set(this.#supports[node].subarray(this.#firstSupport[node]).subarray(0, end - first), first);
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
  #unpack(node: number, values: Values, first: number, least: number): Row {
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
