/**
 * The one source of a grid method's `error`. It sees only quantities and knobs. Each level refines the grid, the rule
 * for the data and the integration over time together, so that its difference from the last holds all three. The
 * range is widened whenever mass reaches its ends.
 */
import { pointsOf } from "../../chain/space.ts";
import { total } from "../../numerics/arrays.ts";
import type { Effort, Known } from "../../result/types.ts";
import type { Answer, Question, QuestionKind, Update } from "../method.ts";
import { countAt, type Faces, type Layout, spaceAt, trimmed, widened } from "./layout.ts";
import type { Meter } from "./meter.ts";
import { change, estimateOf, type Quantities, refinementError } from "./quantity.ts";
import { type Setting, type SharedWork, TooLarge } from "./scheme.ts";
import type { Bulk } from "./survey.ts";

/** What one grid gives. */
export interface Trial<K extends QuestionKind> {
  readonly quantities: Quantities;
  /** Along each axis, the visits to each node, weighted by how much they matter. At an end it is the spill. */
  readonly exposure: readonly Float64Array[];
  /** Whether no finer grid or rule could change them. */
  readonly isFinal: boolean;
  /** How many numbers its chain held. */
  readonly entries: number;
  /** Where it found the mass. */
  readonly bulks: readonly Bulk[];
  /** Puts the answer together, once the quantities have their errors. `isCutOff` says that mass left the range.
   * An answer that `isVoid` shows none of them, so their errors need no warning.
   */
  answer(known: (key: string) => Known, effort: Effort, isCutOff: boolean): Answer<K> & { isVoid?: boolean };
}

export type Attempt<K extends QuestionKind> = (setting: Setting, layout: Layout) => SharedWork<Trial<K>>;

/** How much finer each grid is than the last, by the number of axes. Halving would soon be out of reach in two or three. */
const RATIOS = [2, Math.SQRT2, 2 ** (1 / 3)];
const MOST_LEVELS = 13;
/** It gives up on a quantity that this many levels have not been able to tell. */
const MOST_BLIND_LEVELS = 6;
/** An optional quantity is worth this many levels, if they take no more than this work. */
const [OPTIONAL_LEVELS, OPTIONAL_WORK] = [5, 1e8];
const SMALL_PROBABILITY_WORK = 3e8;
const MOST_WIDENINGS = 14;
const TRUSTED_LEVEL = 2;
/** Spill below this share of the tolerance is left alone. */
const HARMLESS_SPILL = 0.01;
/** A lattice is exact but for rounding, and its time and range are held to that. */
const LATTICE_TOLERANCE = 1e-10;
export const MOST_ENTRIES = 6e7;

export class Refinement<K extends QuestionKind> {
  readonly #attempt: Attempt<K>;
  readonly #question: Question<K>;
  readonly #meter: Meter;
  readonly #ratio: number;
  /** Each level before this one widens the range once at most. */
  readonly #widestLevel: number;
  readonly #levels: { trial: Trial<K>; setting: Setting; work: number }[] = [];
  #layout: Layout;
  /** For each quantity, how much the last two widenings changed it, if mass still reaches the ends. */
  #rangeChanges: Map<string, number>[] = [];
  #widenings = 0;
  /** The largest spill after each number of widenings. */
  readonly #spills: number[] = [];

  /** `isDiffusive` says that a coarse grid spreads mass further than it goes, so that its spill is no proof. */
  constructor(attempt: Attempt<K>, layout: Layout, question: Question<K>, meter: Meter, isDiffusive = false) {
    this.#widestLevel = isDiffusive ? TRUSTED_LEVEL : 0;
    this.#attempt = attempt;
    this.#layout = layout;
    this.#question = question;
    this.#meter = meter;
    this.#ratio = RATIOS[layout.length - 1];
  }

  async *run(): AsyncGenerator<Update<K>> {
    const { grid } = this.#question;
    for (let level = 0; level < (grid ? 3 : MOST_LEVELS) && this.#canAffordMore(); level++) {
      if (!(yield* this.#solveLevel(level))) break;
      const shortfall = this.#shortfall();
      if (shortfall <= 1 && (!grid || level === 2)) return yield { done: 1, answer: this.#answer() };
      if (Number.isNaN(shortfall) && level + 1 >= MOST_BLIND_LEVELS) break;
      yield { done: this.#meter.done, answer: this.#answer() };
    }
    if (this.#levels.length === 0) throw new TooLarge();
    yield { done: 1, answer: this.#answer(this.#excuse()) };
  }

  get #tolerance(): number {
    const { tolerance } = this.#question;
    return this.#layout.every((axis) => axis.lattice) ? Math.min(tolerance, LATTICE_TOLERANCE) : tolerance;
  }

  get #last() {
    return this.#levels[this.#levels.length - 1];
  }

  /** False if the work or the memory ran out first. */
  async *#solveLevel(level: number): AsyncGenerator<Update<K>, boolean> {
    let solved = yield* this.#solve(level, this.#layout);
    if (!solved) return false;
    for (let faces; (faces = this.#spillingFaces(solved.trial)) && this.#mayWiden(solved.trial);) {
      const layout = widened(
        this.#layout,
        faces,
        Math.min(3 ** (2 ** this.#widenings++), this.#layout.length > 1 ? 9 : 1e4),
      );
      const wider = yield* this.#solve(level, layout);
      if (!wider) {
        this.#widenings = MOST_WIDENINGS;
        break;
      }
      this.#rangeChanges = [
        ...this.#rangeChanges.slice(-1),
        changesBetween(solved.trial.quantities, wider.trial.quantities),
      ];
      [solved, this.#layout] = [wider, layout];
      if (level < this.#widestLevel) break;
    }
    if (!this.#spillingFaces(solved.trial)) {
      this.#rangeChanges = [];
      const negligible = (HARMLESS_SPILL * this.#tolerance) / 30;
      if (!this.#question.grid)
        this.#layout = trimmed(this.#layout, solved.setting.space, solved.trial.exposure, negligible);
    }
    this.#levels.push(solved);
    return true;
  }

  async *#solve(level: number, layout: Layout) {
    const { grid } = this.#question;
    const fineness = this.#ratio ** level;
    const resolution = grid
      ? layout.map((axis, a) => (this.#ratio ** (level - 2) * grid[a]) / countAt(axis, 1))
      : fineness;
    const before = this.#meter.spent;
    try {
      const space = spaceAt(layout, resolution);
      const setting = {
        space,
        fineness,
        span: Math.min(...layout.map(({ span }) => span)),
        accuracy: this.#tolerance / (300 * fineness),
        mostWork: this.#meter.left,
      };
      const trial = yield* this.#meter.run(this.#attempt(setting, layout));
      return trial && { trial, setting, work: this.#meter.spent - before };
    } catch (error) {
      if (error instanceof TooLarge) return undefined;
      throw error;
    }
  }

  #spillingFaces({ exposure }: Trial<K>): Faces<boolean> | undefined {
    const spills = (amount: number, a: number) =>
      !this.#layout[a].clipped && !(amount <= HARMLESS_SPILL * this.#tolerance);
    const faces = exposure.map(
      (along, a) => [spills(along[0], a), spills(along[along.length - 1], a)] as const,
    );
    return faces.flat().includes(true) ? faces : undefined;
  }

  /** Mass may reach the ends and still not matter: then two widenings in a row change nothing. */
  #mayWiden({ quantities, exposure }: Trial<K>): boolean {
    // In a given number of steps mass only gets so far. But with no end to time it may fill any range, as a random walk does.
    this.#spills[this.#widenings] = Math.max(
      ...exposure.flatMap((along) => [along[0], along[along.length - 1]]),
    );
    const isEndless = this.#spills[this.#widenings] > this.#spills[this.#widenings - 3] / 2;
    if (isEndless && this.#question.kind !== "evolve") return false;
    const scale = this.#tolerance / this.#question.tolerance;
    const matters = (changes: Map<string, number>) =>
      [...quantities].some(
        ([key, { goal, error, isOptional }]) =>
          !isOptional && (changes.get(key) ?? 0) > Math.max((scale * goal) / 20, error),
      );
    return (
      this.#widenings < MOST_WIDENINGS && (this.#rangeChanges.length < 2 || this.#rangeChanges.some(matters))
    );
  }

  #canAffordMore(): boolean {
    const [before, last] = this.#levels.length > 1 ? this.#levels.slice(-2) : [];
    if (!before || !last) return true;
    const growth = Math.max(1, last.trial.entries / before.trial.entries || 1);
    const work = last.work * Math.max(growth, Math.min(last.work / before.work, 2 * growth));
    return work <= this.#meter.left && last.trial.entries * growth <= MOST_ENTRIES;
  }

  #gridError(key: string): number {
    const { quantities, isFinal } = this.#last.trial;
    const values = this.#levels.map(({ trial }) => trial.quantities.get(key)?.value ?? NaN);
    const quantity = quantities.get(key)!;
    return isFinal || quantity.isExact ? 0 : refinementError(quantity, values, this.#ratio);
  }

  /** Unbounded, unless the changes that widening makes are dying out. */
  #rangeError(key: string): number {
    const { quantities, exposure } = this.#last.trial;
    const { goal, isExact, kind, value } = quantities.get(key)!;
    if (isExact || !(goal < Infinity)) return 0;
    if (!this.#spillingFaces(this.#last.trial)) {
      const spill = total(
        exposure.map((along, a) => (this.#layout[a].clipped ? 0 : along[0] + along[along.length - 1])),
      );
      return spill * (kind === "probability" && value > 0 ? value : goal / this.#question.tolerance);
    }
    const [last = Infinity, before = 0] = this.#rangeChanges
      .map((changes) => changes.get(key) ?? 0)
      .reverse();
    return last <= goal / 2 || last <= before / 2 ? 2 * last : Infinity;
  }

  /** The largest ratio of an error that refinement can lower to its goal. NaN if a quantity is unknown. */
  #shortfall(): number {
    const isCheap = this.#levels.length < OPTIONAL_LEVELS && this.#last.work < OPTIONAL_WORK;
    const ratios = [...this.#last.trial.quantities].map(([key, { goal, error, value, kind, isOptional }]) => {
      if (isOptional && (!isCheap || !Number.isFinite(value))) return 0;
      const [fromGrid, fromRange] = [this.#gridError(key), this.#rangeError(key)];
      if (fromRange === Infinity) return this.#levels.length < 3 ? Infinity : 0;
      if (Number.isNaN(value)) return this.#last.trial.isFinal ? 0 : NaN;
      // While it is cheap, a small probability is given digits of its own.
      const isSmall =
        kind === "probability" && value > 0 && !isOptional && this.#last.work < SMALL_PROBABILITY_WORK;
      const wanted =
        isSmall && this.#levels.length < MOST_BLIND_LEVELS ? goal * Math.min(1, 20 * value) : goal;
      return fromGrid === 0 ? 0 : fromGrid / Math.max(wanted - error - fromRange, error + fromRange);
    });
    return ratios.reduce((a, b) => Math.max(a, b), 0);
  }

  #excuse(): string {
    const shortfall = this.#shortfall();
    const state =
      shortfall < Infinity
        ? `some errors are ${shortfall.toPrecision(2)} times the tolerance`
        : "some answers have not settled";
    return this.#question.grid
      ? `On this --grid, ${state}. Raise it, or leave it out.`
      : `On the finest grid within the limit on work, ${state}. The errors show it; a simulation may do better.`;
  }

  #answer(excuse?: string): Answer<K> {
    const { trial, setting } = this.#last;
    const errorOf = (key: string) =>
      trial.quantities.get(key)!.error + this.#gridError(key) + this.#rangeError(key);
    const known = (key: string) => estimateOf(trial.quantities.get(key)!, errorOf(key));
    const axes = setting.space.axes.map(pointsOf);
    const range = axes.map((points): [number, number] => [points[0], points[points.length - 1]]);
    const effort: Effort = {
      backend: "wasm",
      precision: "f64",
      grid: axes.map((points) => points.length),
      range,
    };
    const { result, warnings, isVoid } = trial.answer(
      known,
      effort,
      this.#spillingFaces(trial) !== undefined,
    );
    if (isVoid) return { result, warnings };
    const entries = [...trial.quantities].filter(([, { isOptional, isExact }]) => !isOptional && !isExact);
    const isNarrow = entries.some(([key, { goal }]) => this.#rangeError(key) > goal);
    const isRough = entries.some(
      ([key, { goal, kind }]) => errorOf(key) > 2 * goal && this.#rangeError(key) <= goal && kind !== "step",
    );
    const message = excuse ?? (isRough && this.#shortfall() <= 1 ? UNREFINABLE : undefined);
    return {
      result,
      warnings: [
        ...warnings,
        ...(isNarrow ? [{ code: "range-too-small", message: TOO_NARROW }] : []),
        ...(message ? [{ code: "not-converged", message }] : []),
      ],
    };
  }
}

const TOO_NARROW =
  "Some answers kept changing as the range was widened, so far-out weights decide them. The errors show it.";
const UNREFINABLE = "Some errors are above the tolerance, and a finer grid would not lower them.";

function changesBetween(before: Quantities, after: Quantities): Map<string, number> {
  const changeOf = (earlier: number, value: number) =>
    Object.is(earlier, value) ? 0 : change(earlier, value);
  return new Map([...after].map(([key, { value }]) => [key, changeOf(before.get(key)?.value ?? NaN, value)]));
}
