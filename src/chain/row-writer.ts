/** From the masses that a deposition holds to a block of a chain's rows. */
import type { Deposition } from "../kernel/linear/deposition.ts";
import type { RowStore } from "../kernel/linear/row-store.ts";
import { columnsOf, total } from "../numerics/arrays.ts";
import type { RowBlock } from "./operator.ts";
import { placeOf, type Space } from "./space.ts";

/** Turns the points at which a node's mass lands into a row of the chain. */
export class RowWriter {
  readonly #deposition: Deposition;
  readonly #store: RowStore;
  readonly #space: Space;
  readonly #first: number;
  readonly #keepsOwn: boolean;
  readonly #firstRun: Int32Array;
  readonly #firstValue: Int32Array;
  readonly #absorbed: Float64Array[];
  readonly #withheld: Float64Array;
  /** What has been taken out of the store, to make room. */
  readonly #taken = {
    runs: Array<Int32Array>(),
    values: Array<Float64Array>(),
    support: Array<Float64Array>(),
  };

  /** For `count` rows from node `first` on. With `keepsOwn` they are those of P, with what stays on its node. */
  constructor(space: Space, deposition: Deposition, first: number, count: number, keepsOwn = false) {
    this.#keepsOwn = keepsOwn;
    this.#deposition = deposition;
    this.#store = deposition.rows!;
    this.#store.used.fill(0);
    this.#space = space;
    this.#first = first;
    this.#firstRun = new Int32Array(count + 1);
    this.#firstValue = new Int32Array(count + 1);
    this.#absorbed = columnsOf(deposition.absorbed.length, count);
    this.#withheld = new Float64Array(count);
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

    const { write, used, room, withheld } = this.#store;
    if (used[1] > room) this.#take(true);
    const runs = used[0];
    const values = used[1];
    write();
    this.#firstRun[row + 1] = this.#firstRun[row] + (used[0] - runs) / 2;
    this.#firstValue[row + 1] = this.#firstValue[row] + used[1] - values;
    this.#withheld[row] = withheld[0];
  }

  /** With `isNarrow` the rates are rounded to 32 bits. */
  finish(isNarrow = false): RowBlock {
    this.#take(false);
    const { runs, values, support } = this.#taken;
    const Rates = isNarrow ? Float32Array : Float64Array;
    const lengthOf = (parts: readonly ArrayLike<number>[]) => total(parts.map(({ length }) => length));
    return {
      firstRun: this.#firstRun,
      firstValue: this.#firstValue,
      runs: filled(new Int32Array(lengthOf(runs)), runs),
      values: filled(new Rates(lengthOf(values)), values),
      support: this.#store.support && filled(new Rates(lengthOf(support)), support),
      absorbed: this.#absorbed,
      withheld: this.#space.kept && this.#withheld,
    };
  }

  #take(copies: boolean): void {
    const { used, runs, values, support } = this.#store;
    const part = copies ? "slice" : "subarray";
    this.#taken.runs.push(runs[part](0, used[0]));
    this.#taken.values.push(values[part](0, used[1]));
    if (support) this.#taken.support.push(support[part](0, used[1]));
    used.fill(0);
  }
}

function filled<T extends Int32Array | Float32Array | Float64Array>(
  whole: T,
  parts: readonly ArrayLike<number>[],
): T {
  parts.reduce((first, part) => (whole.set(part, first), first + part.length), 0);
  return whole;
}
