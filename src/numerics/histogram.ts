/** A sample in fixed memory. Each cell keeps its least and greatest value, so a cell that holds an atom is exact. */
import { Ranking } from "./ranking.ts";

/** The guide spans all the edges but this share on each side, so that outliers do not coarsen it. */
const UNGUIDED = 0.01;

/** Groups of values, each of which lies within one cell: how many it has, and its least and greatest. */
export type Cells = Readonly<Record<"counts" | "lows" | "highs", ArrayLike<number>>>;

function guidedRange(edges: Float64Array): [low: number, high: number] {
  const skipped = Math.floor(UNGUIDED * edges.length);
  return [edges[skipped], edges[edges.length - 1 - skipped]];
}

export class Histogram {
  /** Ascending. Cell i holds edges[i − 1] < x ≤ edges[i]; the first and the last are unbounded. */
  readonly edges: Float64Array;
  readonly #counts: Float64Array;
  readonly #lows: Float64Array;
  readonly #highs: Float64Array;
  /** For each of some even buckets, how many edges lie before it. Most searches then take a step or two. */
  readonly #guide: Int32Array;
  readonly #origin: number;
  readonly #bucketsPerUnit: number;

  /** It is quickest for values from `low` to `high`. */
  constructor(edges: Float64Array, [low, high] = guidedRange(edges)) {
    this.edges = edges;
    this.#counts = new Float64Array(edges.length + 1);
    this.#lows = new Float64Array(edges.length + 1).fill(Infinity);
    this.#highs = new Float64Array(edges.length + 1).fill(-Infinity);
    const density = edges.length / (high - low);
    this.#origin = low;
    this.#bucketsPerUnit = Number.isFinite(density) ? density : 0;
    this.#guide = new Int32Array(edges.length + 2);
    for (let i = 0; i < edges.length; i++) this.#guide[this.#bucketOf(edges[i]) + 1]++;
    for (let i = 1; i < this.#guide.length; i++) this.#guide[i] += this.#guide[i - 1];
  }

  /** Cells of equal probability, at any scale and under any tail. A value that recurs gets a cell to itself. */
  static fittedTo(pilot: Float64Array): Histogram {
    const edges = pilot.toSorted();
    for (let i = 0; i + 1 < edges.length; i++) {
      if (edges[i] !== edges[i + 1]) continue;
      const justBelow = edges[i] - Math.abs(edges[i]) * Number.EPSILON - Number.MIN_VALUE;
      edges[i] = i > 0 ? Math.max(justBelow, edges[i - 1]) : justBelow;
    }
    return new Histogram(edges);
  }

  add(values: Float64Array): void {
    for (let i = 0; i < values.length; i++) {
      const x = values[i];
      const cell = this.#cellOf(x);
      this.#counts[cell]++;
      if (x < this.#lows[cell]) this.#lows[cell] = x;
      if (x > this.#highs[cell]) this.#highs[cell] = x;
    }
  }

  addCells({ counts, lows, highs }: Cells): void {
    for (let i = 0; i < counts.length; i++) {
      if (counts[i] === 0) continue;
      const cell = this.#cellOf(highs[i]);
      this.#counts[cell] += counts[i];
      this.#lows[cell] = Math.min(this.#lows[cell], lows[i]);
      this.#highs[cell] = Math.max(this.#highs[cell], highs[i]);
    }
  }

  ranking(): Ranking {
    return new Ranking(this.#lows, this.#highs, this.#counts);
  }

  #bucketOf(x: number): number {
    const place = (x - this.#origin) * this.#bucketsPerUnit;
    return place > 0 ? Math.min(this.edges.length, place) | 0 : 0;
  }

  #cellOf(x: number): number {
    const bucket = this.#bucketOf(x);
    let cell = this.#guide[bucket];
    // A bisection without branches, since each would be a coin toss.
    for (let span = this.#guide[bucket + 1] - cell + 1; span > 1; span -= span >> 1) {
      cell += (span >> 1) & -Number(this.edges[cell + (span >> 1) - 1] < x);
    }
    return cell;
  }
}
