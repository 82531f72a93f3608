/**
 * A grid method's answer, level by level. Each level refines the grid, the quadrature over the data and the integration
 * over time together, so that its difference from the last, the discretisation error, holds all three. The range is
 * widened whenever mass reaches its ends, and what still does is the truncation error.
 */
import { MOST_ENTRIES, TooLarge } from "../../chain/chain.ts";
import { pointsOf, type Space } from "../../chain/space.ts";
import { diagnosis, totalError } from "../../estimate/error-terms.ts";
import {
  FEWEST_LEVELS,
  fewestMoreLevels,
  Levels,
  type Refinable,
  refinements,
} from "../../estimate/refinement.ts";
import { indices, total } from "../../numerics/arrays.ts";
import { ALLOWANCE } from "../../numerics/costs.ts";
import type { Meter } from "../../numerics/work.ts";
import { formatNumber } from "../../result/text/format.ts";
import type { Effort, Notice } from "../../result/types.ts";
import { type Answer, type Question, type QuestionKind, type Update, USABLE_ERROR } from "../method.ts";
import { countAt, type Mesh, spaceAt } from "./mesh/mesh.ts";
import { Truncation } from "./mesh/truncation.ts";
import type { GridSolution, GridSolver, Problem } from "./problem.ts";
import { withUnseen } from "./unseen.ts";

type GridLevel<K extends QuestionKind> = GridSolution<K> & { readonly space: Space; readonly work: number };

/** How much finer each grid is than the last, by the number of axes. Halving would soon be out of reach in two or three. */
const RATIOS = [2, Math.SQRT2, 2 ** (1 / 3)];
const MOST_LEVELS = 13;
/** The error that time steps and iteration may add, against the tolerance: at the first level, and at any of a loose scheme. */
const ACCURACY = { first: 1 / 300, loose: 1 / 60 };
/** The share of the budget that is spent even where the tolerance is out of reach. */
const PATIENCE = 1 / 8;
/**
 * From this tolerance on, a scheme of second order starts two levels coarser, since it needs no cell as narrow as a step, and
 * does not refine for what is only nice to have.
 */
const LOOSE_TOLERANCE = 0.04;

export class GridRefinement<K extends QuestionKind> implements Refinable {
  readonly ratio: number;
  readonly mostLevels: number;
  readonly #problem: Problem<K>;
  readonly #solver: GridSolver<K>;
  readonly #question: Question<K>;
  readonly #meter: Meter;
  readonly #truncation: Truncation;
  readonly #levels: Levels<GridLevel<K>>;
  readonly #isSecondOrder: boolean;
  readonly #isLoose: boolean;
  /** Whether a grid coarser than the first still tells something. One that converges faster than any order does not. */
  readonly #canCoarsen: boolean;
  /** For each level, its largest error over one that is still usable. */
  readonly #shortfalls: number[] = [];
  #forecast: number | undefined = 0;
  /** The level before the first, if it has been solved. */
  #coarser: GridLevel<K> | undefined;

  constructor(problem: Problem<K>, solver: GridSolver<K>, mesh: Mesh, meter: Meter) {
    const { step, question, scheme } = problem;
    [this.#problem, this.#solver, this.#question, this.#meter] = [problem, solver, question, meter];
    this.mostLevels = question.grid ? FEWEST_LEVELS : MOST_LEVELS;
    this.#truncation = new Truncation(mesh, question);
    const convergence = { ratio: RATIOS[mesh.length - 1], ...scheme.convergence(step, question) };
    this.ratio = convergence.ratio;
    this.#levels = new Levels("discretisation", convergence, (key, level) =>
      this.#truncation.error(key, level),
    );
    this.#isSecondOrder = convergence.isSecondOrder ?? false;
    this.#isLoose = this.#isSecondOrder && question.tolerance >= LOOSE_TOLERANCE;
    this.#canCoarsen = !question.grid && !convergence.ownError && !this.#isLoose;
  }

  /** With `scouts`, the level before the first is solved at the outset, for the worth of its nodes. */
  async *run(scouts = false): AsyncGenerator<Update<K>> {
    const levels = this.#levels.all;
    if (scouts && this.#canCoarsen)
      this.#coarser = yield* this.#solve(this.#truncation.mesh, 1 / this.ratio, true);
    for (const refinement of refinements(this)) {
      if (levels.length > 0)
        yield { done: this.#meter.done, answer: this.#question.isWatched ? await this.#answer() : undefined };
      const level = yield* this.#solveWidely(refinement);
      if (!level) break;
      levels.push(level);
      if (this.#mayLookBack()) yield* this.#lookBack();
      this.#shortfalls.push(this.errorRatio(false) / Math.max(1, USABLE_ERROR / this.#question.tolerance));
      this.#forecast = this.#workUntilUsable();
    }
    if (levels.length === 0) throw new TooLarge();
    // Where no third level can be afforded, a coarser one gives the two an error.
    if (this.#coarser && levels.length < FEWEST_LEVELS) levels.unshift(this.#coarser);
    const { result, warnings } = await this.#answer();
    const isCensored = warnings.some(({ code }) => code === "censored");
    const notes = this.#warnings(isCensored).filter(({ code }) => warnings.every((own) => own.code !== code));
    const all = [...warnings, ...notes];
    yield { done: 1, answer: { result, warnings: all.length > 0 ? all : this.#unbounded() } };
  }

  /** That of an `Update`. */
  get forecast(): number | undefined {
    return this.#forecast === undefined ? undefined : Math.max(this.#forecast, this.#meter.spent);
  }

  #workUntilUsable(): number | undefined {
    const { all, last } = this.#levels;
    const [now, before] = this.#shortfalls.toReversed();
    if (now <= 1) return undefined;
    // A first error shows no order yet, and is credited with the third.
    const earlier = before < Infinity ? before : now * this.ratio ** 1.5;
    const count =
      now < Infinity ? fewestMoreLevels(earlier, now, this.ratio) : Math.max(1, FEWEST_LEVELS - all.length);
    if (!this.canAfford(count)) return Infinity;
    const growth = all.length > 1 ? this.#growth.work : this.ratio ** last.space.axes.length;
    return this.#meter.spent + total(indices(count).map((k) => last.work * growth ** (k + 1)));
  }

  errorRatio(extras: boolean): number {
    // A fixed grid is the last of three. And whether a loss is the grid's own shows only on finer ones.
    const needsAll =
      this.#question.grid || (this.#levels.last.loss !== undefined && !this.#levels.last.isFinal);
    return needsAll && this.#levels.all.length < FEWEST_LEVELS
      ? Infinity
      : this.#levels.errorRatio(extras && !this.#isLoose);
  }

  canAfford(count: number): boolean {
    const { all, last } = this.#levels;
    if (all.length < 2) return true;
    const { entries, work } = this.#growth;
    return last.work * work ** count <= this.#meter.left && last.entries * entries ** count <= MOST_ENTRIES;
  }

  isCostly(): boolean {
    const { spent, limit } = this.#meter;
    return !this.#question.grid && spent + this.#levels.last.work * this.#growth.work >= PATIENCE * limit;
  }

  /** How much larger each level is than the one before. */
  get #growth(): { entries: number; work: number } {
    const [before, last] = this.#levels.all.slice(-2);
    const entries = Math.max(1, last.entries / before.entries || 1);
    return { entries, work: Math.max(entries, Math.min(last.work / before.work, 2 * entries)) };
  }

  /** Whether the first two levels agree, and a dear third would only serve to give them an error. */
  #mayLookBack(): boolean {
    const { all, last } = this.#levels;
    if (all.length !== FEWEST_LEVELS - 1 || !this.#canCoarsen) return false;
    if (last.isFinal || last.loss !== undefined || this.#truncation.isCutOff(last)) return false;
    return last.work * this.#growth.work > ALLOWANCE.level && this.#levels.wouldSettleAfter(all[0]);
  }

  /** A level before the first shows as well that two agree by more than chance, for a small share of the work. */
  async *#lookBack(): AsyncGenerator<Update<K>> {
    const coarser = (this.#coarser ??= yield* this.#solve(this.#truncation.mesh, 1 / this.ratio));
    if (coarser && this.#levels.wouldSettleAfter(coarser)) this.#levels.all.unshift(coarser);
  }

  /** The next level, on a range that is wide enough. Undefined if the work or the memory ran out first. */
  async *#solveWidely(refinement: number): AsyncGenerator<Update<K>, GridLevel<K> | undefined> {
    const truncation = this.#truncation;
    let level = yield* this.#solve(truncation.mesh, refinement);
    if (!level) return undefined;
    for (let mesh; (mesh = truncation.wider(level));) {
      const wider: GridLevel<K> | undefined = yield* this.#solve(mesh, refinement);
      truncation.widen(mesh, level, wider);
      level = wider ?? level;
      // A coarse grid of second order spreads mass further than it goes, so its boundary mass is no proof.
      if (this.#isSecondOrder && this.#levels.all.length < FEWEST_LEVELS - 1) break;
    }
    truncation.trim(level, level.space);
    return level;
  }

  async *#solve(
    mesh: Mesh,
    refinement: number,
    isWeighed = false,
  ): AsyncGenerator<Update<K>, GridLevel<K> | undefined> {
    const before = this.#meter.spent;
    try {
      const space = spaceAt(mesh, this.#resolution(mesh, refinement));
      const span = Math.min(...mesh.map((axis) => axis.span));
      const accuracy =
        this.#truncation.tolerance * (this.#isLoose ? ACCURACY.loose : ACCURACY.first / refinement);
      const solution = yield* this.#meter.run(
        this.#solver({ mesh, space, refinement, span, accuracy, isWeighed, mostWork: this.#meter.left }),
      );
      if (!solution) return undefined;
      const quantities = withUnseen(solution.quantities, this.#problem, { mesh, space, refinement });
      const work = this.#meter.spent - before;
      if (!solution.isFinal && work > ALLOWANCE.level) this.#truncation.loosen();
      return { ...solution, quantities, space, work };
    } catch (error) {
      if (error instanceof TooLarge) return undefined;
      throw error;
    }
  }

  #resolution(mesh: Mesh, refinement: number): number | number[] {
    const { grid } = this.#question;
    const toFinest = refinement / this.ratio ** (FEWEST_LEVELS - 1);
    if (grid) return mesh.map((axis, a) => (toFinest * grid[a]) / countAt(axis, 1));
    return (this.#isLoose ? this.ratio ** -2 : 1) * refinement;
  }

  async #answer(): Promise<Answer<K>> {
    const { last, estimates } = this.#levels;
    return last.answer(estimates, effortOf(last.space, this.#question), this.#truncation.isCutOff(last));
  }

  /** Of a number that refinement does not wait for, and that has no bound. */
  #unbounded(): Notice[] {
    const levels = this.#levels;
    const errors = [...levels.last.quantities]
      .filter(([, { kind, value }]) => (kind === "real" || kind === "size") && Number.isFinite(value))
      .map(([key]) => levels.errorsOf(key))
      .find((terms) => totalError(terms) === Infinity);
    return errors ? [{ code: "no-bound", message: `Some numbers have no bound. ${diagnosis(errors)}` }] : [];
  }

  /** Of errors that are above their goals. Learners that are still under way are cut off by no end of the range. */
  #warnings(isCensored: boolean): Notice[] {
    const levels = this.#levels;
    const required = [...levels.last.quantities].flatMap(([key, quantity]) => {
      if (quantity.isOptional || quantity.isExact) return [];
      const [goal, errors] = [levels.goalOf(quantity, false), levels.errorsOf(key)];
      const isCutOff = errors.truncation! > goal;
      const isNarrow = isCensored ? this.#truncation.error(key, levels.last) > goal : isCutOff;
      return [{ kind: quantity.kind, errors, ratio: totalError(errors) / goal, isCutOff, isNarrow }];
    });
    const narrow = required.some(({ isNarrow }) => isNarrow) ? [TOO_NARROW] : [];
    const ratio = levels.errorRatio(false);
    if (!(ratio <= 1)) return [...narrow, unconverged(ratio, this.#question.grid !== undefined)];
    const stuck = required.find(({ ratio: own, isCutOff, kind }) => own > 2 && !isCutOff && kind !== "step");
    const message =
      stuck &&
      `Some errors are above the tolerance, and a finer grid would not lower them. ${diagnosis(stuck.errors)}`;
    return message ? [...narrow, { code: "not-converged", message }] : narrow;
  }
}

function effortOf(space: Space, { tolerance }: Question): Effort {
  const axes = space.axes.map(pointsOf);
  const range = axes.map((points): [number, number] => [points[0], points[points.length - 1]]);
  return { backend: "wasm", precision: "f64", tolerance, grid: axes.map((points) => points.length), range };
}

function unconverged(errorRatio: number, isFixed: boolean): Notice {
  const state =
    errorRatio < Infinity
      ? `some errors are ${formatNumber(errorRatio, 3)} times the tolerance`
      : "some answers have not settled";
  const message = isFixed
    ? `On this --grid, ${state}. Raise it, or leave it out.`
    : `On the finest grid within the budget, ${state}. The errors show it. A larger --budget, or a simulation, may do better.`;
  return { code: "not-converged", message };
}

const TOO_NARROW = {
  code: "range-too-small",
  message:
    "Some answers kept changing as the range was widened, so far-out weights decide them. The errors show it.",
};
