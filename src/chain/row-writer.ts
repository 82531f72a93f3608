/** From the masses that a deposition holds to the runs of a chain's row. */
import type { Deposition } from "../kernel/linear/deposition.ts";
import { columnsOf, product, sortFirst, withRoom } from "../numerics/arrays.ts";
import type { RowBlock } from "./operator.ts";
import { restricted } from "./restriction.ts";
import { placeOf, type Space } from "./space.ts";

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
  /** The runs of the latest row, and room to unite them. */
  #runs: Int32Array = new Int32Array(0);
  #spare: Int32Array = new Int32Array(0);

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
    for (let exit = 0; exit < absorbed.length; exit++) {
      this.#absorbed[exit][row] = absorbed[exit];
      absorbed[exit] = 0;
    }
    const own = placeOf(this.#space, this.#first + row);
    if (!this.#keepsOwn) masses[own] = 0;
    if (linear && !this.#keepsOwn) linear[own] = 0;

    const count = this.#findRuns();
    const found = this.#runs;
    let run = this.#firstRun[row];
    let value = this.#firstValue[row];
    let entries = 0;
    for (let k = 0; k < count; k += 2) entries += found[k + 1] - found[k] + 1;
    const { runs, values, support } = this.#withRoom(2 * run + count, value + entries);
    for (let k = 0; k < count; k += 2) {
      const start = found[k];
      const end = start + ((found[k + 1] - start + 1) & ~1);
      runs[2 * run] = start;
      runs[2 * run++ + 1] = end - start;
      for (let place = start; place < end; place++, value++) {
        values[value] = masses[place];
        masses[place] = 0;
        if (!linear) continue;
        support[value] = linear[place];
        linear[place] = 0;
      }
    }
    this.#firstRun[row + 1] = run;
    this.#firstValue[row + 1] = value;
  }

  /** With `isNarrow` the rates are rounded to 32 bits. */
  finish(isNarrow = false): RowBlock {
    const { runs, values, support } = this.#scratch;
    const [firstRun, firstValue] = [this.#firstRun, this.#firstValue];
    const linear = this.#deposition.linear && support;
    const block = restricted(this.#space, { firstRun, firstValue, runs, values, support: linear });
    const [runCount, entries] = [firstRun.at(-1) ?? 0, firstValue.at(-1) ?? 0];
    const copyOf = (rates: Float64Array) =>
      isNarrow ? new Float32Array(rates.subarray(0, entries)) : rates.slice(0, entries);
    return {
      ...block,
      runs: runs.slice(0, 2 * runCount),
      values: copyOf(values),
      support: linear && copyOf(linear),
      absorbed: this.#absorbed,
    };
  }

  #withRoom(runs: number, entries: number): Scratch {
    const scratch = this.#scratch;
    if (runs > scratch.runs.length) scratch.runs = withRoom(scratch.runs, runs);
    if (entries > scratch.values.length) {
      scratch.values = withRoom(scratch.values, entries);
      if (this.#deposition.linear) scratch.support = withRoom(scratch.support, entries);
    }
    return scratch;
  }

  /** Puts in `#runs` the union of the blocks that received mass, as the first and the end of each run in turn, and counts those. */
  #findRuns(): number {
    const { widths, corners } = this.#deposition;
    const count = this.#deposition.takeCorners();
    const room = 2 * count * this.#lineCount;
    if (room > this.#runs.length)
      [this.#runs, this.#spare] = [new Int32Array(2 * room), new Int32Array(2 * room)];
    const runs = this.#runs;
    let length = 0;
    for (let k = 0; k < count; k++) {
      if (length === 0 || corners[k] > runs[length - 1]) runs[(length += 2) - 2] = corners[k];
      runs[length - 1] = corners[k] + widths[widths.length - 1];
    }
    // Each union with a shifted copy doubles the lines that are covered along an axis.
    for (let a = widths.length - 2; a >= 0; a--) {
      for (let covered = 1; covered < widths[a]; covered *= 2) {
        const shift = Math.min(covered, widths[a] - covered) * this.#space.strides[a];
        const united = this.#spare;
        length = uniteShifted(this.#runs, length, shift, united);
        this.#spare = this.#runs;
        this.#runs = united;
      }
    }
    return length;
  }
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
