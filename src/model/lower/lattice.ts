/** Weights that move by whole multiples of one spacing. They are counted in it, so that rounding decides nothing. */
import { add, binary, broadcast, div, filled, mul, select, sub, unary } from "../../formula/build.ts";
import { nearlyWhole } from "../../formula/compile.ts";
import { type Expr, topological } from "../../formula/graph.ts";
import { dependents, replaced } from "../../formula/rewrite.ts";
import type { Draw, Step } from "../step.ts";
import type { Constants } from "./constants.ts";
import type { Parameters } from "./scope.ts";
import type { Declared } from "./variables.ts";

/** Fractions that are closer than this are equal. It is far below their spacing, and far above what f64 rounds off. */
const TIE = { name: "lattice:tie", value: 1e-10 };
/** Past this, a weight times its denominator would not be a whole number in single precision for long. */
const LARGEST_DENOMINATOR = 1e7;
const WHOLE = new Set<Expr["op"]>(["sign", "round", "not", "lt", "le", "eq", "ne", "and", "or", "argmax"]);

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
  /** The denominators of finite draws, and of the weights that have one. */
  readonly #parts: Map<string, number>;
  readonly #partsOfH: (number | undefined)[];
  #tie: Expr | undefined;

  constructor(rule: Rule, constants: Constants) {
    [this.#rule, this.#constants] = [rule, constants];
    const finite = new Map(
      rule.draws.flatMap(({ law, variable }) => (law.kind === "index" ? [[variable.name, 1]] : [])),
    );
    const of = (value: Expr) => partsOf(value, finite, constants.parameters);
    this.#parts = new Map(finite);
    this.#partsOfH = rule.weights.map((weight, i) => {
      const parts = of(rule.H[i]);
      const [ofRate, ofStart] = parts ? [of(rule.rate), of(weight.start)] : [];
      const common =
        parts &&
        ofRate &&
        ofStart &&
        commonDenominator([1 / (ofRate * parts), 1 / ofStart, ...wallsOf(weight)]);
      if (common) this.#parts.set(weight.variable.name, common);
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
    const common = this.#parts.get(variable.name);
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
      .filter(({ name }) => this.#parts.has(name));
    if (weights.length === 0) return roots;
    const tie = (this.#tie ??= this.#constants.parameters.add(TIE.name, [], Float64Array.of(TIE.value)));
    const moving = dependents(roots, weights);
    const isFraction = (value: Expr) => partsOf(value, this.#parts, this.#constants.parameters) !== undefined;
    return replaced(roots, (node, args) => {
      const tied = TIED[node.op];
      return tied && moving.has(node) && node.args.every(isFraction)
        ? tied(args, broadcast(tie, node.shape))
        : undefined;
    });
  }
}

const isWithin = (value: Expr, tie: Expr) => binary("le", unary("abs", value), tie);

const TIED: Partial<Record<Expr["op"], (args: Expr[], tie: Expr) => Expr>> = {
  lt: ([a, b], tie) => binary("lt", a, sub(b, tie)),
  le: ([a, b], tie) => binary("le", a, add(b, tie)),
  eq: ([a, b], tie) => isWithin(sub(a, b), tie),
  ne: ([a, b], tie) => unary("not", isWithin(sub(a, b), tie)),
  sign: ([a], tie) => select(isWithin(a, tie), filled(a.shape, 0), unary("sign", a)),
};

/** The least q for which q · x is whole, by x's continued fraction. Infinite if q is too large. */
function denominatorOf(x: number): number {
  let [before, denominator, rest] = [0, 1, Math.abs(x)];
  while (nearlyWhole(x * denominator) === undefined) {
    rest = 1 / (rest - Math.floor(rest));
    [before, denominator] = [denominator, Math.floor(rest) * denominator + before];
    if (!(denominator <= LARGEST_DENOMINATOR)) return Infinity;
  }
  return denominator;
}

function commonDenominator(numbers: Iterable<number>): number | undefined {
  let common = 1;
  for (const x of numbers) {
    common *= denominatorOf(x * common);
    if (common > LARGEST_DENOMINATOR) return undefined;
  }
  return common;
}

/** The arguments whose fractions make up a node's. Undefined if it may take any value. */
function termsOf(node: Expr): readonly Expr[] | undefined {
  if (WHOLE.has(node.op)) return [];
  if (node.op === "select") return node.args.slice(1);
  if (["take", "put", "div"].includes(node.op)) return node.args.slice(0, 1);
  const keeps = ["neg", "abs", "add", "sub", "mul", "min", "max", "gather", "scatter", "largest", "loop"];
  return keeps.includes(node.op) ? node.args : undefined;
}

/** A q for which q · `root` is always whole. `given` has such a q for some variables. */
function partsOf(root: Expr, given: ReadonlyMap<string, number>, parameters: Parameters): number | undefined {
  const givenFor = (node: Expr) => (node.op === "variable" ? given.get(node.name) : undefined);
  const order = topological([root]);
  const terms = new Map<Expr, readonly Expr[]>([[root, []]]);
  for (const node of order.toReversed()) {
    if (!terms.has(node)) continue;
    const own = givenFor(node) || parameters.isFixed(node) ? [] : termsOf(node);
    if (!own || (node.op === "div" && !parameters.isFixed(node.args[1]))) return undefined;
    terms.set(node, own);
    for (const term of own) terms.set(term, []);
  }
  const parts = new Map<Expr, number>();
  for (const node of order.filter((each) => terms.has(each))) {
    const known = terms.get(node)!.map((term) => parts.get(term)!);
    const values = parameters.valuesOf(node);
    if (!values && node.op === "div")
      known.push(commonDenominator(parameters.valuesOf(node.args[1])!.map((x) => 1 / x)) ?? Infinity);
    const isProduct = !values && (node.op === "mul" || node.op === "div");
    const own =
      givenFor(node) ??
      (isProduct ? known[0] * known[1] : commonDenominator(values ?? known.map((q) => 1 / q)));
    if (own === undefined || own > LARGEST_DENOMINATOR) return undefined;
    parts.set(node, own);
  }
  return parts.get(root);
}
