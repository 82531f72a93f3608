/**
 * The one source of a grid method's `error`. It sees only quantities and knobs. Each level refines the grid, the rule
 * for the data and the integration over time together, so that its difference from the last holds all three. The
 * range is widened whenever mass reaches its ends.
 */
import { MOST_ENTRIES, TooLarge } from "../../chain/chain.ts";
import { pointsOf, type Space } from "../../chain/space.ts";
import { estimateOf, levelsError, type Quantity } from "../../estimate/convergence.ts";
import type { Meter } from "../../numerics/work.ts";
import { formatNumber } from "../../result/text/format.ts";
import type { Effort } from "../../result/types.ts";
import type { Answer, Question, QuestionKind, Update } from "../method.ts";
import { countAt, type Layout, spaceAt } from "./mesh/mesh.ts";
import { Range } from "./mesh/truncation.ts";
import type { Attempt, Trial } from "./scheme.ts";

interface Level<K extends QuestionKind> {
  readonly trial: Trial<K>;
  readonly space: Space;
  readonly work: number;
}

/** How much finer each grid is than the last, by the number of axes. Halving would soon be out of reach in two or three. */
const RATIOS = [2, Math.SQRT2, 2 ** (1 / 3)];
const MOST_LEVELS = 13;
/** An error needs this many levels. */
const FEWEST_LEVELS = 3;
/** It gives up on a quantity that this many levels have not been able to tell. */
const MOST_BLIND_LEVELS = 6;
/** What is nice to have is worth so many levels, while the last took no more than so much work. */
const EXTRAS = {
  optional: { levels: 5, work: 1e8 },
  smallProbability: { levels: 6, work: 3e8 },
  lenient: { levels: MOST_LEVELS, work: 2e8 },
};
const LENIENCE = 8;
/** The error that strides and iteration may add at the first level, against the tolerance. */
const ACCURACY = 1 / 300;
/** The share of the work that is spent even where the tolerance is out of reach. */
const PATIENCE = 1 / 8;
const LOOSE_TOLERANCE = 0.04;

export class Refinement<K extends QuestionKind> {
  readonly #attempt: Attempt<K>;
  readonly #question: Question<K>;
  readonly #meter: Meter;
  readonly #ratio: number;
  /** The first level's resolution. A diffusion needs no cell as narrow as a step, so a loose tolerance lets it start coarser. */
  readonly #first: number;
  readonly #range: Range;
  readonly #isDiffusive: boolean;
  readonly #levels: Level<K>[] = [];
  readonly #shortfalls: number[] = [];

  /** `isDiffusive` says that a coarse grid spreads mass further than it goes, so that its spill is no proof. */
  constructor(attempt: Attempt<K>, layout: Layout, question: Question<K>, meter: Meter, isDiffusive = false) {
    this.#attempt = attempt;
    this.#question = question;
    this.#meter = meter;
    this.#ratio = RATIOS[layout.length - 1];
    this.#first = isDiffusive && question.tolerance >= LOOSE_TOLERANCE ? 1 / this.#ratio : 1;
    this.#range = new Range(layout, question);
    this.#isDiffusive = isDiffusive;
  }

  async *run(): AsyncGenerator<Update<K>> {
    const { grid } = this.#question;
    for (let count = 1; count <= (grid ? FEWEST_LEVELS : MOST_LEVELS) && this.#canAffordMore(); count++) {
      const level = yield* this.#solveWidely();
      if (!level) break;
      this.#levels.push(level);
      const isLast = !grid || count === FEWEST_LEVELS;
      if (isLast && this.#shortfall(true) <= 1) break;
      if (Number.isNaN(this.#shortfall(false)) && count >= MOST_BLIND_LEVELS) break;
      if (!grid && this.#isHopeless()) break;
      yield { done: this.#meter.done, answer: this.#question.isWatched ? this.#answer(false) : undefined };
    }
    if (this.#levels.length === 0) throw new TooLarge();
    yield { done: 1, answer: this.#answer(true) };
  }

  get #last(): Level<K> {
    return this.#levels[this.#levels.length - 1];
  }

  /** The next level, on a range that is wide enough. Undefined if the work or the memory ran out first. */
  async *#solveWidely(): AsyncGenerator<Update<K>, Level<K> | undefined> {
    const range = this.#range;
    let level = yield* this.#solve(range.layout);
    if (!level) return undefined;
    for (let layout; (layout = range.wider(level.trial));) {
      const wider: Level<K> | undefined = yield* this.#solve(layout);
      range.widen(layout, level.trial, wider?.trial);
      level = wider ?? level;
      if (this.#isDiffusive && this.#levels.length < FEWEST_LEVELS - 1) break;
    }
    range.trim(level.trial, level.space);
    return level;
  }

  async *#solve(layout: Layout): AsyncGenerator<Update<K>, Level<K> | undefined> {
    const { grid } = this.#question;
    const refinement = this.#ratio ** this.#levels.length;
    const toFinest = refinement / this.#ratio ** (FEWEST_LEVELS - 1);
    const before = this.#meter.spent;
    try {
      const space = spaceAt(
        layout,
        grid ? layout.map((axis, a) => (toFinest * grid[a]) / countAt(axis, 1)) : this.#first * refinement,
      );
      const span = Math.min(...layout.map((axis) => axis.span));
      const setting = {
        space,
        refinement,
        span,
        accuracy: (ACCURACY * this.#range.tolerance) / refinement,
        mostWork: this.#meter.left,
      };
      const trial = yield* this.#meter.run(this.#attempt(setting, layout));
      return trial && { trial, space, work: this.#meter.spent - before };
    } catch (error) {
      if (error instanceof TooLarge) return undefined;
      throw error;
    }
  }

  /** How much larger each level is than the one before. */
  get #growth(): { entries: number; work: number } {
    const [before, last] = this.#levels.slice(-2);
    const entries = Math.max(1, last.trial.entries / before.trial.entries || 1);
    return { entries, work: Math.max(entries, Math.min(last.work / before.work, 2 * entries)) };
  }

  #canAffordMore(count = 1): boolean {
    if (this.#levels.length < 2) return true;
    const { entries, work } = this.#growth;
    return (
      this.#last.work * work ** count <= this.#meter.left &&
      this.#last.trial.entries * entries ** count <= MOST_ENTRIES
    );
  }

  /** Whether the tolerance is out of reach even at twice the order seen so far. Then the last levels, which cost the most, are spared. */
  #isHopeless(): boolean {
    const [before, now] = [this.#shortfalls.at(-1) ?? Infinity, this.#shortfall(false)];
    this.#shortfalls.push(now);
    if (
      !(before < Infinity) ||
      this.#meter.spent + this.#last.work * this.#growth.work < this.#meter.limit * PATIENCE
    )
      return false;
    const fall = Math.max(before / now, this.#ratio) ** 2;
    return now < Infinity && !this.#canAffordMore(Math.ceil(Math.log(now) / Math.log(fall)));
  }

  #errorsOf(key: string): { grid: number; range: number; all: number } {
    const { trial } = this.#last;
    const quantity = trial.quantities.get(key)!;
    const levels = this.#levels.map((level) => level.trial.quantities);
    const convergence = { ratio: this.#ratio, isSecondOrder: this.#isDiffusive, isRough: trial.isRough };
    const refined = trial.isFinal || quantity.isExact ? 0 : levelsError(key, levels, convergence);
    const grid = refined + (quantity.doubt ?? 0);
    const range = this.#range.error(key, trial);
    return { grid, range, all: grid + range + quantity.error };
  }

  /** The error that is wanted of a quantity; with `extras`, also for what is only nice to have. */
  #goalOf({ goal, value, kind, isOptional, isLenient }: Quantity, extras: boolean): number {
    const isCheap = ({ levels, work }: typeof EXTRAS.optional) =>
      extras && this.#levels.length < levels && this.#last.work < work;
    if (isOptional) return isCheap(EXTRAS.optional) && Number.isFinite(value) ? goal : Infinity;
    if (isLenient) return isCheap(EXTRAS.lenient) ? goal : LENIENCE * goal;
    // A small probability gets digits of its own.
    return kind === "probability" && value > 0 && isCheap(EXTRAS.smallProbability)
      ? goal * Math.min(1, 20 * value)
      : goal;
  }

  /** The largest ratio of an error that refinement can lower to its goal. NaN if a quantity is unknown. */
  #shortfall(extras: boolean): number {
    const ratios = [...this.#last.trial.quantities].map(([key, quantity]) => {
      const goal = this.#goalOf(quantity, extras);
      if (quantity.isOptional && goal === Infinity) return 0;
      const { grid, range } = this.#errorsOf(key);
      if (range === Infinity) return this.#levels.length < FEWEST_LEVELS ? Infinity : 0;
      if (Number.isNaN(quantity.value)) return this.#last.trial.isFinal ? 0 : NaN;
      const fixed = quantity.error + range;
      return grid === 0 || grid === Infinity ? grid : grid / Math.max(goal - fixed, fixed);
    });
    return ratios.reduce((a, b) => Math.max(a, b), 0);
  }

  #answer(isLast: boolean): Answer<K> {
    const { trial, space } = this.#last;
    const known = (key: string) => estimateOf(trial.quantities.get(key)!, this.#errorsOf(key).all);
    const { result, warnings, isVoid } = trial.answer(
      known,
      effortOf(space, this.#question),
      this.#range.isCutOff(trial),
    );
    if (isVoid || !isLast) return { result, warnings };
    const required = [...trial.quantities].filter(([, { isOptional, isExact }]) => !isOptional && !isExact);
    const errors = required.map(([key, quantity]) => ({
      ...quantity,
      goal: this.#goalOf(quantity, false),
      ...this.#errorsOf(key),
    }));
    const isNarrow = errors.some(({ range, goal }) => range > goal);
    const isRough = errors.some(
      ({ all, range, goal, kind }) => all > 2 * goal && range <= goal && kind !== "step",
    );
    const shortfall = this.#shortfall(false);
    const excuse =
      shortfall <= 1 ? isRough && UNREFINABLE : excuseFor(shortfall, this.#question.grid !== undefined);
    const notes = [
      ...(isNarrow ? [TOO_NARROW] : []),
      ...(excuse ? [{ code: "not-converged", message: excuse }] : []),
    ];
    return {
      result,
      warnings: [...warnings, ...notes.filter(({ code }) => warnings.every((own) => own.code !== code))],
    };
  }
}

function effortOf(space: Space, { tolerance }: Question): Effort {
  const axes = space.axes.map(pointsOf);
  const range = axes.map((points): [number, number] => [points[0], points[points.length - 1]]);
  return { backend: "wasm", precision: "f64", tolerance, grid: axes.map((points) => points.length), range };
}

function excuseFor(shortfall: number, isFixed: boolean): string {
  const state =
    shortfall < Infinity
      ? `some errors are ${formatNumber(shortfall, 3)} times the tolerance`
      : "some answers have not settled";
  return isFixed
    ? `On this --grid, ${state}. Raise it, or leave it out.`
    : `On the finest grid within the budget, ${state}. The errors show it. A larger --budget, or a simulation, may do better.`;
}

const UNREFINABLE = "Some errors are above the tolerance, and a finer grid would not lower them.";
const TOO_NARROW = {
  code: "range-too-small",
  message:
    "Some answers kept changing as the range was widened, so far-out weights decide them. The errors show it.",
};
