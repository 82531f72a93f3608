/** Weights that move by whole multiples of one spacing. They are counted in it, so that rounding decides nothing. */
import { add, binary, broadcast, div, filled, mul, scalar, select, sub, unary } from "../../formula/build.ts";
import type { Expr } from "../../formula/graph.ts";
import { dependents, replaced } from "../../formula/rewrite.ts";
import { commonSpacing, denominatorOf, drawnSpacings, spacingOf } from "../lattice.ts";
import type { Draw, Step } from "../step.ts";
import type { Constants } from "./constants.ts";
import type { Declared } from "./variables.ts";

/** Fractions that are closer than this are equal. It is far below their spacing, and far above what f64 rounds off. */
const TIE = { name: "lattice:tie", value: 1e-10 };

/** For a method whose weights leave the lattice: its boundaries are then where they were written. */
export function withoutTies(step: Step): Step {
  const parameters = step.parameters.map((own) =>
    own.variable.name === TIE.name ? { ...own, values: Float64Array.of(0) } : own,
  );
  return { ...step, parameters };
}

const wallsOf = ({ clip, range }: Declared) => (clip ? (range?.flat().filter(Number.isFinite) ?? []) : []);

interface Rule {
  /** Those that move by rate · H alone. */
  readonly weights: readonly Declared[];
  readonly H: readonly Expr[];
  readonly rate: Expr;
  /** Of the start and of the step. */
  readonly draws: readonly Draw[];
}

/**
 * The weights whose update is a multiple of some fraction whatever the state and the data, as a sign or a coin is. The
 * start and the rate may each be one of several fractions.
 */
export class Lattices {
  readonly #rule: Rule;
  readonly #constants: Constants;
  /** Of finite draws, and of the weights whose values are fractions. */
  readonly #spacings: Map<string, number>;
  /** For each weight, the denominator of its update. */
  readonly #partsOfH: (number | undefined)[];
  #tie: Expr | undefined;
  /** In f32, rounding is too coarse for `TIE`. There it is half the least spacing of any two sides that are compared. */
  readonly #tieInF32 = Float64Array.of(1 / 2);

  constructor(rule: Rule, constants: Constants) {
    [this.#rule, this.#constants] = [rule, constants];
    const finite = drawnSpacings(rule.draws);
    const of = (value: Expr) => denominatorOf(spacingOf(value, finite, constants.parameters));
    this.#spacings = new Map(finite);
    this.#partsOfH = rule.weights.map((weight, i) => {
      const parts = of(rule.H[i]);
      const [ofRate, ofStart] = parts ? [of(rule.rate), of(weight.start)] : [];
      const common =
        parts &&
        ofRate &&
        ofStart &&
        denominatorOf(commonSpacing([1 / (ofRate * parts), 1 / ofStart, ...wallsOf(weight)]));
      if (common) this.#spacings.set(weight.variable.name, 1 / common);
      return parts;
    });
  }

  /**
   * w + rate · H for weight i, counted in whole units so that a point of the lattice has one value whatever the path to
   * it. Where the rate and the start are fractions, that value is the fraction's: 0.3 and seven steps of 0.1 make
   * exactly 1. Otherwise the units are counted from the start. Undefined if the weight has no lattice.
   */
  moved(i: number, H: Expr): Expr | undefined {
    const { weights, rate } = this.#rule;
    const parts = this.#partsOfH.at(i);
    if (!parts) return undefined;
    const { variable, start, clip } = weights[i];
    const common = denominatorOf(this.#spacings.get(variable.name));
    const units = this.#constants.derived([], Float64Array.of(common ?? parts));
    const counted = (value: Expr) => unary("round", mul(value, units));
    if (common) return div(add(counted(variable), counted(mul(rate, H))), units);
    const { parameters } = this.#constants;
    if (clip || !parameters.isFixed(rate) || !parameters.isFixed(start)) return undefined;
    const spacing = div(rate, units);
    const steps = unary("round", div(sub(variable, start), spacing));
    return add(start, mul(add(steps, counted(H)), spacing));
  }

  /** The same formulas, in which 0.3 − 3 · 0.1 is 0 to a comparison and to `sign`. */
  withTies(roots: readonly Expr[]): readonly Expr[] {
    const weights = this.#rule.weights
      .map(({ variable }) => variable)
      .filter(({ name }) => this.#spacings.has(name));
    if (weights.length === 0) return roots;
    const { parameters } = this.#constants;
    const tie = (this.#tie ??= parameters.add(TIE.name, [], Float64Array.of(TIE.value), this.#tieInF32));
    const moving = dependents(roots, weights);
    return replaced(roots, (node, args) => {
      const tied = TIED[node.op];
      if (!tied || !moving.has(node)) return undefined;
      const parts = node.args.flatMap(
        (side) => denominatorOf(spacingOf(side, this.#spacings, parameters)) ?? [],
      );
      if (parts.length < node.args.length) return undefined;
      const common =
        denominatorOf(commonSpacing(parts.map((count) => 1 / count))) ?? parts.reduce((a, b) => a * b);
      this.#tieInF32[0] = Math.min(this.#tieInF32[0], 1 / (2 * common));
      return tied(args, broadcast(tie, node.shape));
    });
  }
}

const isWithin = (value: Expr, tie: Expr) => binary("le", unary("abs", value), tie);

const TIED: Partial<Record<Expr["op"], (args: Expr[], tie: Expr) => Expr>> = {
  lt: ([a, b], tie) => binary("lt", a, sub(b, tie)),
  le: ([a, b], tie) => binary("le", a, add(b, tie)),
  eq: ([a, b], tie) => isWithin(sub(a, b), tie),
  ne: ([a, b], tie) => unary("not", isWithin(sub(a, b), tie)),
  floor: ([a], tie) => unary("floor", add(a, tie)),
  round([a], tie) {
    const half = add(unary("floor", a), scalar(0.5));
    return unary("round", select(isWithin(sub(a, half), tie), half, a));
  },
  sign: ([a], tie) => select(isWithin(a, tie), filled(a.shape, 0), unary("sign", a)),
};
