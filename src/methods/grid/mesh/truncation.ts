/** How far the grid reaches, and the error that its ends make. */
import type { Space } from "../../../chain/space.ts";
import { change, type Quantity } from "../../../estimate/convergence.ts";
import { total } from "../../../numerics/arrays.ts";
import type { Question } from "../../method.ts";
import type { Findings } from "../scheme.ts";
import { type Faces, type Layout, trimmed, widened } from "./mesh.ts";

/** Spill below this share of the tolerance is left alone, and margins that would add a thirtieth of it are trimmed. */
const [HARMLESS, NEGLIGIBLE] = [0.05, 0.05 / 30];
/** Spill is weighed where it reaches an end, but over time it may have gone further, and counted for more. */
const LATER_GROWTH = 4;
const MOST_WIDENINGS = 14;
/** Each widening goes further than the last, up to this factor: for one axis, and for more. */
const MOST_FACTOR = { one: 1e4, more: 9 };
/** A lattice is exact but for rounding, and its time and range are held to that. */
const LATTICE_TOLERANCE = 1e-10;

export class Range {
  layout: Layout;
  /** What the range and the integration over time are held to. */
  readonly tolerance: number;
  readonly #question: Question;
  /** For each quantity, how much the last two widenings changed it, while mass still reaches the ends. */
  #changes: Map<string, number>[] = [];
  /** The largest spill before each widening. */
  readonly #spills: number[] = [];
  #isStuck = false;

  constructor(layout: Layout, question: Question) {
    this.layout = layout;
    this.#question = question;
    const isLattice = layout.every((axis) => axis.lattice);
    this.tolerance = isLattice ? Math.min(question.tolerance, LATTICE_TOLERANCE) : question.tolerance;
  }

  isCutOff(findings: Findings): boolean {
    return this.#spilling(findings).flat().includes(true);
  }

  /** A wider layout, if one is worth trying. */
  wider(findings: Findings): Layout | undefined {
    const count = this.#spills.length;
    if (!this.isCutOff(findings) || this.#isStuck || count === MOST_WIDENINGS) return undefined;
    // In a given number of steps mass only gets so far. With no end to time it may fill any range, as a random walk does.
    const isEndless =
      this.#question.kind !== "evolve" && this.#largestSpill(findings) > this.#spills[count - 3] / 2;
    // Mass may also reach the ends and not matter: then two widenings in a row change nothing.
    const matters =
      this.#changes.length < 2 || this.#changes.some((changes) => this.#matter(changes, findings));
    if (isEndless || !matters) return undefined;
    const most = this.layout.length > 1 ? MOST_FACTOR.more : MOST_FACTOR.one;
    return widened(this.layout, this.#spilling(findings), Math.min(3 ** (2 ** count), most));
  }

  /** Adopts a wider layout, on which the findings went from `before` to `after`. Without the latter it could not be afforded. */
  widen(layout: Layout, before: Findings, after: Findings | undefined): void {
    this.#isStuck = !after;
    if (!after) return;
    const changeOf = (earlier: number, { value }: Quantity) =>
      Object.is(earlier, value) ? 0 : change(earlier, value);
    const changes = [...after.quantities].map(
      ([key, now]) => [key, changeOf(before.quantities.get(key)?.value ?? NaN, now)] as const,
    );
    this.#changes = [...this.#changes.slice(-1), new Map(changes)];
    this.#spills.push(this.#largestSpill(before));
    this.layout = layout;
  }

  /** After a level: spares the next the nodes that nothing reaches. */
  trim(findings: Findings, space: Space): void {
    if (this.isCutOff(findings)) return;
    this.#changes = [];
    if (!this.#question.grid)
      this.layout = trimmed(this.layout, space, findings.exposure, NEGLIGIBLE * this.tolerance);
  }

  /** Where mass still reaches the ends it is unbounded, unless the changes that widening makes are small or dying out. */
  error(key: string, findings: Findings): number {
    const { goal, isExact, kind, value } = findings.quantities.get(key)!;
    if (isExact || !(goal < Infinity)) return 0;
    if (!this.isCutOff(findings)) {
      const size = kind === "probability" && value > 0 ? value : goal / this.#question.tolerance;
      return (
        (this.#question.kind === "evolve" ? LATER_GROWTH : 1) * size * total(this.#spill(findings).flat())
      );
    }
    const [last = Infinity, before = 0] = this.#changes.map((changes) => changes.get(key) ?? 0).reverse();
    return last <= goal / 2 || last <= before / 2 ? 2 * last : Infinity;
  }

  #spill({ exposure }: Findings): Faces<number> {
    return exposure.map((along, a) =>
      this.layout[a].clipped ? [0, 0] : [along[0], along[along.length - 1]],
    );
  }

  #largestSpill(findings: Findings): number {
    return Math.max(...this.#spill(findings).flat());
  }

  #spilling(findings: Findings): Faces<boolean> {
    const spills = (amount: number) => !(amount <= HARMLESS * this.tolerance);
    return this.#spill(findings).map(([low, high]) => [spills(low), spills(high)]);
  }

  #matter(changes: Map<string, number>, { quantities }: Findings): boolean {
    const share = this.tolerance / this.#question.tolerance / 20;
    return [...quantities].some(
      ([key, { value, goal, error, isOptional, kind }]) =>
        // A relaxation time may change with every range, under a heavy tail.
        !(isOptional && kind === "time") &&
        (changes.get(key) ?? 0) >
          Math.max(Math.min(share * goal, kind === "size" ? Math.abs(value) / 20 : Infinity), error),
    );
  }
}
