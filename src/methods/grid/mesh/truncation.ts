/**
 * How far the grid reaches, and the truncation error that its ends make. The boundary mass is the weighted occupation of
 * an end. Where it matters, that end is moved out; margins that nothing reaches are trimmed.
 */
import type { Space } from "../../../chain/space.ts";
import { change } from "../../../estimate/convergence.ts";
import { totalError } from "../../../estimate/error-terms.ts";
import type { Quantity } from "../../../estimate/quantity.ts";
import { total } from "../../../numerics/arrays.ts";
import type { Question } from "../../method.ts";
import type { Findings } from "../problem.ts";
import { type Faces, type Mesh, trimmed, wallsOf, widened } from "./mesh.ts";

/** Boundary mass below this share of the tolerance is left alone, and margins that would add a thirtieth of it are trimmed. */
const [HARMLESS, NEGLIGIBLE] = [0.05, 0.05 / 30];
/** Mass is weighed where it reaches an end, but over time it may have gone further, and counted for more. */
const LATER_GROWTH = 4;
const MOST_WIDENINGS = 14;
/** Each widening goes further than the last, up to this factor: for one axis, and for more. */
const MOST_FACTOR = { one: 1e4, more: 9 };
/** A lattice is exact but for rounding, and its time and range are held to that. */
const LATTICE_TOLERANCE = 1e-10;

/** What one widening did. */
interface Widening {
  /** By how much each quantity changed. */
  readonly changes: ReadonlyMap<string, number>;
  /** Whether it halved or doubled the loss of a grid that shows no equilibrium. */
  readonly movedLoss: boolean;
}

/** The truncation error where next to no mass reaches the ends: that mass, times the size of the quantity. */
export function boundaryError(
  { kind, value, goal }: Quantity,
  boundaryMass: number,
  question: Question,
): number {
  const size = kind === "probability" && value > 0 ? value : goal / question.tolerance;
  return (question.kind === "evolve" ? LATER_GROWTH : 1) * size * boundaryMass;
}

/** The truncation error where mass still reaches the ends: unbounded, unless the last widenings' changes are small or dying out. */
export function wideningError(changes: readonly number[], goal: number): number {
  const [last = Infinity, before = 0] = changes.toReversed();
  return last <= goal / 2 || last <= before / 2 ? 2 * last : Infinity;
}

export class Truncation {
  mesh: Mesh;
  /** What the range and the integration over time are held to. */
  tolerance: number;
  readonly #question: Question;
  /** The last two, while mass still reaches the ends. */
  #widenings: Widening[] = [];
  /** The largest boundary mass before each widening. */
  readonly #boundaryMasses: number[] = [];
  #isStuck = false;

  constructor(mesh: Mesh, question: Question) {
    this.mesh = mesh;
    this.#question = question;
    const isLattice = mesh.every((axis) => axis.lattice);
    this.tolerance = isLattice ? Math.min(question.tolerance, LATTICE_TOLERANCE) : question.tolerance;
  }

  /** Under a quadrature a lattice is not exact after all, and the digits beyond the tolerance are worth only a little work. */
  loosen(): void {
    this.tolerance = this.#question.tolerance;
  }

  isCutOff(findings: Findings): boolean {
    return this.#endsReached(findings).flat().includes(true);
  }

  /** A wider mesh, if one is worth trying. */
  wider(findings: Findings): Mesh | undefined {
    const count = this.#boundaryMasses.length;
    if (!this.isCutOff(findings) || this.#isStuck || count === MOST_WIDENINGS) return undefined;
    // In a given number of steps mass only gets so far. With no end to time it may fill any range, as a random walk does.
    const isEndless =
      this.#question.kind !== "evolve" &&
      !findings.isHeld &&
      Math.max(...this.#boundaryMass(findings).flat()) > this.#boundaryMasses[count - 3] / 2;
    // Mass may also reach the ends and not matter: then two widenings in a row change nothing.
    const matters = this.#widenings.length < 2 || this.#widenings.some((one) => this.#matters(one, findings));
    if (isEndless || !matters) return undefined;
    const most = this.mesh.length > 1 ? MOST_FACTOR.more : MOST_FACTOR.one;
    const mesh = widened(this.mesh, this.#endsReached(findings), Math.min(3 ** (2 ** count), most));
    // A range that can grow no more would change nothing, and so seem wide enough.
    const hasGrown = mesh.some(({ range }, a) => range.some((end, side) => end !== this.mesh[a].range[side]));
    return hasGrown ? mesh : undefined;
  }

  /** Adopts a wider mesh, on which the findings went from `before` to `after`. Without the latter it could not be afforded. */
  widen(mesh: Mesh, before: Findings, after: Findings | undefined): void {
    this.#isStuck = !after;
    if (!after) return;
    const changes = [...after.quantities].map(([key, { value }]) => {
      const earlier = before.quantities.get(key)?.value ?? NaN;
      return [key, Object.is(earlier, value) ? 0 : change(earlier, value)] as const;
    });
    const movedLoss =
      after.loss !== undefined && !(Math.abs(Math.log2(after.loss / (before.loss ?? NaN))) <= 1);
    this.#widenings = [...this.#widenings.slice(-1), { changes: new Map(changes), movedLoss }];
    this.#boundaryMasses.push(Math.max(...this.#boundaryMass(before).flat()));
    this.mesh = mesh;
  }

  /** After a level: spares the next the nodes that nothing reaches. */
  trim(findings: Findings, space: Space): void {
    if (this.isCutOff(findings) || findings.loss !== undefined) return;
    this.#widenings = [];
    if (!this.#question.grid)
      this.mesh = trimmed(this.mesh, space, findings.occupation, NEGLIGIBLE * this.tolerance);
  }

  error(key: string, findings: Findings): number {
    const quantity = findings.quantities.get(key)!;
    if (quantity.isExact || !(quantity.goal < Infinity)) return 0;
    if (!this.isCutOff(findings))
      return boundaryError(quantity, total(this.#boundaryMass(findings).flat()), this.#question);
    const errorOf = (name: string, goal: number) =>
      wideningError(
        this.#widenings.map(({ changes }) => changes.get(name) ?? 0),
        goal,
      );
    // A change is not small against a variance that the range itself decides.
    const scale = quantity.scaledBy && findings.quantities.get(quantity.scaledBy);
    const isScaleKnown = !scale || errorOf(quantity.scaledBy, scale.goal) < Infinity;
    return errorOf(key, isScaleKnown ? quantity.goal : 0);
  }

  #boundaryMass({ occupation }: Findings): Faces<number> {
    return occupation.map((along, a) => {
      const [low, high] = wallsOf(this.mesh[a]);
      return [low ? 0 : along[0], high ? 0 : along[along.length - 1]];
    });
  }

  #endsReached(findings: Findings): Faces<boolean> {
    const matters = (mass: number) => !(mass <= HARMLESS * this.tolerance);
    return this.#boundaryMass(findings).map(([low, high]) => [matters(low), matters(high)]);
  }

  #matters({ changes, movedLoss }: Widening, { quantities }: Findings): boolean {
    const share = this.tolerance / this.#question.tolerance / 20;
    return (
      movedLoss ||
      [...quantities].some(
        ([key, { value, goal, errors, isOptional, kind }]) =>
          // A relaxation time may change with every range, under a heavy tail.
          !(isOptional && kind === "time") &&
          (changes.get(key) ?? 0) >
            Math.max(
              Math.min(share * goal, kind === "size" ? Math.abs(value) / 20 : Infinity),
              totalError(errors),
            ),
      )
    );
  }
}
