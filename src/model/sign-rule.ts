/** Leen and Moody's eq. 20: one weight, chosen at random, moves by rate · sign(H). */
import { add, binary, constant, div, mul, scalar, select, sub, unary, variable } from "../formula/build.ts";
import { nearlyWhole } from "../formula/compile.ts";
import type { Expr } from "../formula/graph.ts";
import { sizeOf } from "../formula/graph.ts";
import type { Constants } from "./constants.ts";
import type { Draw } from "./step.ts";
import type { Declared } from "./variables.ts";

/** Past this, a weight times its denominator would not be a whole number in single precision for long. */
const LARGEST_DENOMINATOR = 1e7;

/** Each weight's move over the rate, and the draw that chooses the one that moves. */
export function signedMoves(H: readonly Expr[]): { moves: Expr[]; draws: Draw[] } {
  const count = H.reduce((total, { shape }) => total + sizeOf(shape), 0);
  if (count === 1) return { moves: [unary("sign", H[0])], draws: [] };
  const chosen = variable("sign:weight");
  let numbered = 0;
  const moves = H.map((h) => {
    const numbers = constant(
      new Float64Array(sizeOf(h.shape)).map(() => numbered++),
      h.shape,
    );
    return select(binary("eq", numbers, chosen), unary("sign", h), scalar(0));
  });
  return { moves, draws: [{ variable: chosen, law: { kind: "index", count } }] };
}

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

function commonDenominator(numbers: number[]): number | undefined {
  let common = 1;
  for (const x of numbers) {
    common *= denominatorOf(x * common);
    if (common > LARGEST_DENOMINATOR) return undefined;
  }
  return common;
}

/**
 * w + rate · move, counted in whole units so that a place on the lattice has one value whatever the path to it.
 * Where the rate and the start are fractions, that value is the fraction's: 0.3 and seven steps of 0.1 make exactly 1.
 * Undefined if there is no lattice.
 */
export function onLattice(weight: Declared, move: Expr, rate: Expr, constants: Constants): Expr | undefined {
  const [step] = constants.parameters.valuesOf(rate) ?? [];
  const starts = constants.parameters.valuesOf(weight.start);
  if (step === undefined || !starts) return undefined;
  const parameter = (value: number) => constants.derived([], Float64Array.of(value));
  const walls = weight.clip ? (weight.range?.flat().filter(Number.isFinite) ?? []) : [];
  const denominator = commonDenominator([step, ...starts, ...walls]);
  if (denominator !== undefined) {
    const [units, stride] = [parameter(denominator), parameter(Math.round(step * denominator))];
    return div(add(unary("round", mul(weight.variable, units)), mul(stride, move)), units);
  }
  if (weight.clip) return undefined;
  const steps = unary("round", div(sub(weight.variable, weight.start), rate));
  return add(weight.start, mul(add(steps, move), rate));
}
