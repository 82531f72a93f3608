/**
 * A few rows that stand for a large table. The rows are split into boxes, which are small where rows are many and hold
 * single rows far out. One row is drawn from each box and given the box's probability. Those weights are then changed as
 * little as will give the rows the whole table's moments. Each refinement has more boxes and other rows, so the change between
 * levels holds the error. Rare rows are kept as they are.
 */
import { topological } from "../formula/graph.ts";
import { columnsReadBy } from "../model/rare-draws.ts";
import type { Step } from "../model/step.ts";
import { addScaled, dot, normalised, total } from "../numerics/arrays.ts";
import { chancesOf } from "../numerics/cubature.ts";
import type { IndexLaw } from "../numerics/law.ts";
import {
  centralMoments,
  matchedWeights,
  type Moments,
  type Monomial,
  monomials,
} from "../numerics/moment-matching.ts";
import { randomWords } from "../numerics/random.ts";
import { isProduct } from "./nodes.ts";
import { knownOf } from "./outcomes.ts";
import { moveOf } from "./transition.ts";

/** By the number of columns: the boxes at refinement 1, and the degree of the moments. Boxes of more columns stay too wide to help. */
const BY_COLUMNS = [
  { boxes: 128, degree: 6 },
  { boxes: 256, degree: 4 },
  { boxes: 512, degree: 4 },
  { boxes: 768, degree: 4 },
  { boxes: 768, degree: 3 },
  { boxes: 768, degree: 2 },
];
/** The boxes grow in number as this power of the refinement. */
const GROWTH = 1.5;
/** Each round of splits divides the least size of a box that is split by this. */
const FALL = 2 ** (1 / 4);
/** So many rows are passed over at a time. */
const CHUNK = 4096;

/** The step, with fewer rows of each table that is too large to sum at this refinement. */
export function withFewerRows(step: Step, refinement: number): Step {
  const integrand = moveOf(step);
  const draws = step.data.draws.map(({ variable, law }) => {
    if (law.kind !== "index" || isProduct([law], refinement)) return { variable, law };
    const tables = columnsReadBy(variable, topological(integrand.outputs), knownOf(integrand));
    const width = total(tables.map(({ length }) => length / law.count));
    if (!BY_COLUMNS[width - 1]) return { variable, law };
    let known = partitions.get(law);
    if (known?.tables.length !== tables.length || known.tables.some((table, k) => table !== tables[k]))
      partitions.set(law, (known = { tables, partition: new Partition(law, tables) }));
    const boxes = Math.round(BY_COLUMNS[width - 1].boxes * refinement ** GROWTH);
    return { variable, law: { ...law, pooled: known.partition.chancesFor(boxes) } };
  });
  return { ...step, data: { ...step.data, draws } };
}

const partitions = new WeakMap<IndexLaw, { tables: Float64Array[]; partition: Partition }>();

/** Rows `from` to `to − 1`, in the partition's order. */
interface Box {
  readonly from: number;
  readonly to: number;
  readonly chance: number;
  /** Its longest side in standard deviations, times the root of its probability. The largest boxes are split first. */
  readonly size: number;
  readonly column: number;
  readonly middle: number;
  halves?: readonly [Box, Box];
}

/** It is split only as far as is needed. What it gives does not depend on what was asked before. */
class Partition {
  readonly #law: IndexLaw;
  /** Of the rows that are not rare. All three are reordered together. */
  readonly #rows: Int32Array;
  readonly #chances: Float64Array;
  readonly #columns: Float64Array[];
  readonly #terms: Monomial[];
  readonly #moments: Moments;
  readonly #deviations: number[];
  readonly #whole: Box;

  constructor(law: IndexLaw, tables: readonly Float64Array[]) {
    const [chances, rare] = [chancesOf(law), new Set(law.rare)];
    const kept = new Int32Array(law.count);
    let count = 0;
    for (let row = 0; row < law.count; row++) if (chances[row] > 0 && !rare.has(row)) kept[count++] = row;
    const rows = (this.#rows = kept.subarray(0, count));
    this.#law = law;
    this.#chances = gathered(chances, rows);
    this.#columns = tables.flatMap((table) => {
      const width = table.length / law.count;
      return Array.from({ length: width }, (_, k) => gathered(table.subarray(k), rows, width));
    });
    const terms = (this.#terms = monomials(
      this.#columns.length,
      BY_COLUMNS[this.#columns.length - 1].degree,
    ));
    const weights = normalised(this.#chances);
    const mean = this.#columns.map((column) => dot(weights, column));
    const central = new Float64Array(terms.length);
    for (let from = 0; from < count; from += CHUNK) {
      const [own, ...columns] = [weights, ...this.#columns].map((all) => all.subarray(from, from + CHUNK));
      addScaled(central, 1, Float64Array.from(centralMoments(own, columns, mean, terms)));
    }
    this.#moments = { mean, central: [...central] };
    this.#deviations = mean.map((_, a) =>
      Math.sqrt(central[terms.findIndex((term) => String(term) === `${a},${a}`)]),
    );
    this.#whole = this.#boxOf(0, count);
  }

  /** A probability for each row of the table, of which about `count` are not 0. */
  chancesFor(count: number): Float64Array {
    const boxes = this.#boxes(count);
    const word = randomWords(count);
    const places = Int32Array.from(boxes, (box) => this.#drawnFrom(box, word()));
    const columns = this.#columns.map((column) => gathered(column, places));
    const prior = normalised(Float64Array.from(boxes, ({ chance }) => chance));
    const weights = normalised(matchedWeights(columns, this.#terms, this.#moments, prior));
    const [all, chances] = [chancesOf(this.#law), new Float64Array(this.#law.count)];
    for (const row of this.#law.rare ?? []) chances[row] = all[row];
    places.forEach((place, k) => (chances[this.#rows[place]] = this.#whole.chance * weights[k]));
    return chances;
  }

  #boxes(count: number): Box[] {
    let boxes = [this.#whole];
    while (boxes.length < count) {
      const least = boxes.reduce((most, { size }) => Math.max(most, size), 0) / FALL;
      if (!(least > 0)) break;
      let room = count - boxes.length;
      boxes = boxes.flatMap((box) =>
        box.size >= least && room-- > 0 ? (box.halves ??= this.#split(box)) : box,
      );
    }
    return boxes;
  }

  /** The place of a row, drawn by its probability. Each has an exponential clock hashed from it, so their order does not matter. */
  #drawnFrom({ from, to }: Box, seed: number): number {
    const [rows, chances] = [this.#rows, this.#chances];
    let first = from;
    let soonest = Infinity;
    for (let place = from; place < to; place++) {
      let hash = Math.imul(rows[place] ^ seed, 0x9e3779b1);
      hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
      const u = ((Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35) >>> 0) + 0.5) / 2 ** 32;
      if (u >= soonest * chances[place]) continue;
      const time = -Math.log1p(-u) / chances[place];
      if (time >= soonest) continue;
      first = place;
      soonest = time;
    }
    return first;
  }

  #split({ from, to, column, middle }: Box): [Box, Box] {
    const [rows, moved, values] = [this.#rows, [this.#chances, ...this.#columns], this.#columns[column]];
    let low = from;
    let high = to - 1;
    for (;;) {
      while (low <= high && values[low] <= middle) low++;
      while (low <= high && values[high] > middle) high--;
      if (low > high) return [this.#boxOf(from, low), this.#boxOf(low, to)];
      const row = rows[low];
      rows[low] = rows[high];
      rows[high] = row;
      for (let k = 0; k < moved.length; k++) {
        const own = moved[k];
        const value = own[low];
        own[low] = own[high];
        own[high] = value;
      }
    }
  }

  #boxOf(from: number, to: number): Box {
    const chance = total(this.#chances.subarray(from, to));
    let box = { from, to, chance, size: 0, column: 0, middle: 0 };
    this.#columns.forEach((values, column) => {
      const [low, high] = extentOf(values, from, to);
      const [size, middle] = [
        (Math.sqrt(chance) * (high - low)) / this.#deviations[column],
        low / 2 + high / 2,
      ];
      if (size > box.size && middle < high) box = { from, to, chance, size, column, middle };
    });
    return box;
  }
}

/** In chunks, since V8 only moves to its optimised code between calls. */
function extentOf(values: Float64Array, from: number, to: number): Float64Array {
  const extent = Float64Array.of(Infinity, -Infinity);
  for (let first = from; first < to; first += CHUNK)
    widen(extent, values, first, Math.min(first + CHUNK, to));
  return extent;
}

function widen(extent: Float64Array, values: Float64Array, from: number, to: number): void {
  for (let i = from; i < to; i++) {
    if (values[i] < extent[0]) extent[0] = values[i];
    if (values[i] > extent[1]) extent[1] = values[i];
  }
}

function gathered(values: Float64Array, places: Int32Array, stride = 1): Float64Array {
  const result = new Float64Array(places.length);
  for (let i = 0; i < places.length; i++) result[i] = values[stride * places[i]];
  return result;
}
