/** A sample in fixed memory. Each cell keeps its least and greatest value, so a cell that holds an atom is exact. */
import { countUpTo } from "./arrays.ts";
import { type Bounded, quantileRanks } from "./confidence.ts";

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

/** The order statistics of a sample that is known only by ascending cells. */
export class Ranking {
  /** The least and the greatest value in each cell that is not empty. */
  readonly lows: Float64Array;
  readonly highs: Float64Array;
  /** How many values lie in each of those cells or before it. */
  readonly ranks: Float64Array;
  readonly count: number;

  constructor(lows: ArrayLike<number>, highs: ArrayLike<number>, counts: ArrayLike<number>) {
    let cells = 0;
    for (let i = 0; i < counts.length; i++) if (counts[i] > 0) cells++;
    this.lows = new Float64Array(cells);
    this.highs = new Float64Array(cells);
    this.ranks = new Float64Array(cells);
    let count = 0;
    for (let i = 0, cell = 0; i < counts.length; i++) {
      if (counts[i] === 0) continue;
      this.lows[cell] = lows[i];
      this.highs[cell] = highs[i];
      this.ranks[cell++] = count += counts[i];
    }
    this.count = count;
  }

  /** With a further cell, beyond all the others. */
  followedBy(low: number, high: number, count: number): Ranking {
    const counts = this.ranks.map((rank, i) => rank - (this.ranks[i - 1] ?? 0));
    return new Ranking([...this.lows, low], [...this.highs, high], [...counts, count]);
  }

  /** How many values are at most `x`, which must lie between cells. */
  countUpTo(x: number): number {
    return this.ranks[countUpTo(this.highs, x) - 1] ?? 0;
  }

  /** From the sample's q-quantile to its (1 − `upper`)-quantile. */
  width(q: number, upper = q): number {
    const [below, above] = [q, upper].map((share) => Math.floor(share * this.count));
    return this.highs[this.#cellOf(this.count - above)] - this.lows[this.#cellOf(below + 1)];
  }

  /**
   * Bounded by order statistics, and by the widths of their cells. Null if it lies in a cell that has no end. The share
   * `astray` of the distribution may lie anywhere.
   */
  quantile(q: number, astray = 0): Bounded | null {
    const { rank, ...ranks } = quantileRanks(q, this.count);
    const moved = Math.round(astray * this.count);
    const [below, above] = [ranks.below - moved, ranks.above + moved];
    const [low, high] = [this.lows[this.#cellOf(rank)], this.highs[this.#cellOf(rank)]];
    const least = below < 1 ? -Infinity : this.lows[this.#cellOf(below)];
    const most = above > this.count ? Infinity : this.highs[this.#cellOf(above)];
    if (low === Infinity) return { value: Infinity, error: least === Infinity ? 0 : Infinity };
    if (high === -Infinity) return { value: -Infinity, error: most === -Infinity ? 0 : Infinity };
    if (high === Infinity || low === -Infinity) return null;
    const value = low === high ? low : low / 2 + high / 2;
    return { value, error: Math.max(value - least, most - value) };
  }

  #cellOf(rank: number): number {
    return countUpTo(this.ranks, rank - 1);
  }
}
