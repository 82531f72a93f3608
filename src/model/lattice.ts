/**
 * Variables that only take the values of a lattice, as under the sign rule (Leen and Moody, eq. 21). This is proved from
 * the formulas, by the spacing of each node: the largest g of which its value is always a whole multiple.
 */
import { mul } from "../formula/build.ts";
import { nearlyWhole } from "../formula/compile.ts";
import { type Expr, topological } from "../formula/graph.ts";
import { Parameters } from "./lower/scope.ts";
import { type Draw, firstRate, type Step } from "./step.ts";

/** The points (k + phase) / density, for whole k. Dividing makes 7 steps of 0.1 exactly 0.7. */
export interface Lattice {
  readonly density: number;
  readonly phase: number;
}

/** The spacings of variables, by name. One that is left out may take any value. */
export type Spacings = ReadonlyMap<string, number>;

/** A point this near to a node, in spacings, lies on it. */
export const LATTICE_SLACK = 1e-6;
/** Past this, a weight times its denominator would not be a whole number in single precision for long. */
const LARGEST_DENOMINATOR = 1e7;
/** A spacing that still shrinks after so many steps is taken to shrink for ever. */
const MOST_STEPS = 6;
const WHOLE = new Set<Expr["op"]>([
  "sign",
  "round",
  "floor",
  "not",
  "lt",
  "le",
  "eq",
  "ne",
  "and",
  "or",
  "argmax",
]);
const KEEPING = new Set<Expr["op"]>([
  "neg",
  "abs",
  "add",
  "sub",
  "min",
  "max",
  "gather",
  "scatter",
  "largest",
  "loop",
]);

export function latticeThrough(point: number, spacing: number): Lattice {
  const offset = point / spacing - Math.round(point / spacing);
  return { density: 1 / spacing, phase: Math.abs(offset) < 1e-9 ? 0 : offset };
}

export function isOn({ density, phase }: Lattice, x: number): boolean {
  const index = x * density - phase;
  return Math.abs(index - Math.round(index)) < LATTICE_SLACK;
}

/** For each scalar of the state, its lattice, if it has one. */
export function latticesOf(step: Step): (Lattice | undefined)[] {
  const parameters = new Parameters();
  for (const { variable, values } of step.parameters) parameters.add(variable.name, variable.shape, values);
  const spacings = drawnSpacings([...step.startDraws, ...step.data.draws]).set(step.n.name, 1);
  const update = ({ variable: { name } }: Step["state"][number], spacing: number | undefined) =>
    spacing === undefined ? spacings.delete(name) : spacings.set(name, spacing);
  for (const own of step.state) update(own, spacingOf(own.start, spacings, parameters));
  for (let count = 0, isSteady = false; !isSteady; count++) {
    isSteady = true;
    for (const own of step.state.filter(({ variable }) => spacings.has(variable.name))) {
      const before = spacings.get(own.variable.name);
      const after = commonSpacing([before, spacingOf(own.next, spacings, parameters)]);
      if (after === before) continue;
      isSteady = false;
      update(own, count < MOST_STEPS ? after : undefined);
    }
  }
  return step.state.flatMap(({ variable, role, labels, start, range, clipped }, i) => {
    // A weight's moves may be coarser than its start, or the start no multiple of them.
    const isWalk = role === "weight" && !step.momentum;
    const move = isWalk ? spacingOf(mul(step.rate, step.H[i]), spacings, parameters) : undefined;
    const [starts, spacing] = [parameters.valuesOf(start), spacings.get(variable.name)];
    return labels.map((_, k) => {
      const walk =
        starts && move !== undefined ? latticeThrough(starts[k], move || firstRate(step)) : undefined;
      if (walk && (!clipped || range![k].every((end) => !Number.isFinite(end) || isOn(walk, end))))
        return walk;
      return spacing === undefined ? undefined : latticeThrough(0, spacing || firstRate(step));
    });
  });
}

/** A finite draw is a whole number. */
export function drawnSpacings(draws: readonly Draw[]): Map<string, number> {
  return new Map(draws.flatMap(({ law, variable }) => (law.kind === "index" ? [[variable.name, 1]] : [])));
}

/** The least q for which q · x is whole, by x's continued fraction. Undefined if q is too large. */
export function denominatorOf(x: number | undefined): number | undefined {
  if (x === undefined) return undefined;
  let [before, denominator, rest] = [0, 1, Math.abs(x)];
  while (nearlyWhole(x * denominator) === undefined) {
    rest = 1 / (rest - Math.floor(rest));
    [before, denominator] = [denominator, Math.floor(rest) * denominator + before];
    if (!(denominator <= LARGEST_DENOMINATOR)) return undefined;
  }
  return denominator;
}

/** The fraction that x is within rounding, if there is one, so that rounding does not build up. */
function snapped(x: number): number {
  const denominator = denominatorOf(x);
  return denominator ? Math.round(x * denominator) / denominator : x;
}

/** The greatest common divisor of real numbers. An infinite one, such as an open wall, does not count. */
export function commonSpacing(numbers: Iterable<number | undefined>): number | undefined {
  let common = 0;
  for (const x of numbers) {
    if (x === undefined) return undefined;
    const parts = Math.abs(x) === Infinity || common === 0 ? 1 : denominatorOf(x / common);
    if (!parts) return undefined;
    if (parts > 1) common = snapped(common / parts);
    else if (common === 0 && Math.abs(x) < Infinity) common = snapped(Math.abs(x));
  }
  return common;
}

/** The arguments whose spacings make up a node's. Undefined if it may take any value. */
function termsOf(node: Expr, parameters: Parameters): readonly Expr[] | undefined {
  if (WHOLE.has(node.op)) return [];
  if (node.op === "select") return node.args.slice(1);
  if (node.op === "div" && !parameters.isFixed(node.args[1])) return undefined;
  if (["take", "put", "div"].includes(node.op)) return node.args.slice(0, 1);
  return node.op === "mul" || KEEPING.has(node.op) ? node.args : undefined;
}

/** Undefined if `root` may take any value, and 0 if it is always 0. */
export function spacingOf(root: Expr, given: Spacings, parameters: Parameters): number | undefined {
  const givenFor = (node: Expr) => (node.op === "variable" ? given.get(node.name) : undefined);
  const order = topological([root]);
  const terms = new Map<Expr, readonly Expr[]>([[root, []]]);
  for (const node of order.toReversed()) {
    if (!terms.has(node)) continue;
    const own = givenFor(node) !== undefined || parameters.isFixed(node) ? [] : termsOf(node, parameters);
    if (!own) return undefined;
    terms.set(node, own);
    for (const term of own) terms.set(term, []);
  }
  const spacings = new Map<Expr, number>();
  const spacingFrom = (node: Expr, known: number[]) => {
    if (WHOLE.has(node.op)) return 1;
    if (node.op === "mul") return snapped(known[0] * known[1]);
    if (node.op !== "div") return commonSpacing(known);
    return commonSpacing(parameters.valuesOf(node.args[1])!.map((x) => known[0] / x));
  };
  for (const node of order.filter((each) => terms.has(each))) {
    const [known, values] = [terms.get(node)!.map((term) => spacings.get(term)!), parameters.valuesOf(node)];
    const own = givenFor(node) ?? (values ? commonSpacing(values) : spacingFrom(node, known));
    if (own === undefined) return undefined;
    spacings.set(node, own);
  }
  return spacings.get(root);
}
