/** A sample in fixed memory. Each cell keeps its least and greatest value, so a cell that holds an atom is exact. */
import { countUpTo } from "./arrays.ts";
import { type Bounded, quantileRanks } from "./confidence.ts";

/** `count` values from `low` to `high`. */
export interface Cell {
  readonly low: number;
  readonly high: number;
  readonly count: number;
}

export class Histogram {
  /** Ascending. Cell i holds edges[i − 1] < x ≤ edges[i]; the first and the last are unbounded. */
  readonly #edges: Float64Array;
  readonly #counts: Float64Array;
  readonly #lows: Float64Array;
  readonly #highs: Float64Array;

  constructor(edges: Float64Array) {
    this.#edges = edges;
    this.#counts = new Float64Array(edges.length + 1);
    this.#lows = new Float64Array(edges.length + 1).fill(Infinity);
    this.#highs = new Float64Array(edges.length + 1).fill(-Infinity);
  }

  /** Cells of equal probability, at any scale and under any tail. A value that recurs gets a cell to itself. */
  static fittedTo(pilot: Float64Array): Histogram {
    const sorted = pilot.toSorted();
    const edges = sorted.map((x, i) => {
      const justBelow = x - Math.abs(x) * Number.EPSILON - Number.MIN_VALUE;
      return x === sorted[i + 1] ? Math.max(justBelow, sorted[i - 1] ?? -Infinity) : x;
    });
    return new Histogram(edges);
  }

  add(values: Float64Array): void {
    const [edges, counts, lows, highs] = [this.#edges, this.#counts, this.#lows, this.#highs];
    for (let i = 0; i < values.length; i++) {
      const x = values[i];
      // A bisection without branches, since each would be a coin toss.
      let cell = 0;
      for (let span = counts.length; span > 1; span -= span >> 1) {
        cell += (span >> 1) & -Number(edges[cell + (span >> 1) - 1] < x);
      }
      counts[cell]++;
      if (x < lows[cell]) lows[cell] = x;
      if (x > highs[cell]) highs[cell] = x;
    }
  }

  /** Those that are not empty, ascending. */
  cells(): Cell[] {
    const cells: Cell[] = [];
    this.#counts.forEach((count, i) => {
      if (count > 0) cells.push({ low: this.#lows[i], high: this.#highs[i], count });
    });
    return cells;
  }
}

/** The order statistics of a sample that is known by its ascending cells. */
export class Ranking {
  readonly cells: readonly Cell[];
  readonly count: number;
  /** How many values lie in each cell or before it. */
  readonly ranks: Float64Array;

  constructor(cells: readonly Cell[]) {
    let count = 0;
    this.cells = cells;
    this.ranks = Float64Array.from(cells, (cell) => (count += cell.count));
    this.count = count;
  }

  /** The cell of the sample's q-quantile. */
  cellAt(q: number): Cell {
    return this.#holding(Math.max(1, Math.ceil(q * this.count)));
  }

  /** Bounded by order statistics, and by the widths of their cells. Null if it lies in a cell that has no end. */
  quantile(q: number): Bounded | null {
    const { below, rank, above } = quantileRanks(q, this.count);
    const { low, high } = this.#holding(rank);
    const least = below < 1 ? -Infinity : this.#holding(below).low;
    const most = above > this.count ? Infinity : this.#holding(above).high;
    if (low === Infinity) return { value: Infinity, error: least === Infinity ? 0 : Infinity };
    if (high === Infinity) return null;
    const value = low === high ? low : low / 2 + high / 2;
    return { value, error: Math.max(value - least, most - value) };
  }

  #holding(rank: number): Cell {
    return this.cells[countUpTo(this.ranks, rank - 1)];
  }
}
