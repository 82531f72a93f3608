/**
 * Formulas as polynomials in the elements of the state. Their coefficients are products of a number, of random factors and
 * of factors that change with n or a free parameter. A factor is whatever part of a formula is no sum or product.
 */
import { binary, div, element, elements, scalar } from "../../../formula/build.ts";
import { type Bindings, evaluate } from "../../../formula/evaluate.ts";
import { type Expr, sizeOf, type Variable } from "../../../formula/graph.ts";
import { places } from "../../../formula/operations.ts";
import { dependsOn, substitute } from "../../../formula/rewrite.ts";
import { ModelError } from "../../../model/error.ts";
import { type Draw, parameterBindings, type Step } from "../../../model/step.ts";
import { indices, product } from "../../../numerics/arrays.ts";
import type { ContinuousLaw } from "../../../numerics/law.ts";
import { isExact, lawsOf } from "../../../quadrature/nodes.ts";
import { overData } from "../../../quadrature/outcomes.ts";
import type { Setting } from "../noise/terms.ts";

/** A monomial is a string with a character for each factor, in order. The state's elements come first. */
export type Polynomial = ReadonlyMap<string, number>;

/** The first characters of random factors, and of those that change. */
export const FIRST = { random: 0x4000, changing: 0x8000 };
const CANCELLED = 16 * Number.EPSILON;

export const symbol = (code: number): string => String.fromCharCode(code);
export const constantOf = (value: number): Polynomial => new Map(value === 0 ? [] : [["", value]]);

export function merged(a: string, b: string): string {
  if (a === "" || b === "" || a[a.length - 1] <= b[0]) return a + b;
  const codes: number[] = [];
  for (let i = 0, j = 0; i + j < a.length + b.length;)
    codes.push(j === b.length || a.charCodeAt(i) <= b.charCodeAt(j) ? a.charCodeAt(i++) : b.charCodeAt(j++));
  return String.fromCharCode(...codes);
}

export function sumOf(a: Polynomial, b: Polynomial, factor = 1): Polynomial {
  const sum = new Map(a);
  for (const [key, value] of b) sum.set(key, (sum.get(key) ?? 0) + factor * value);
  for (const key of b.keys()) if (sum.get(key) === 0) sum.delete(key);
  return sum;
}

export function productOf(a: Polynomial, b: Polynomial): Polynomial {
  const all = new Map<string, number>();
  for (const [left, x] of a)
    for (const [right, y] of b) {
      const key = merged(left, right);
      all.set(key, (all.get(key) ?? 0) + x * y);
    }
  return all;
}

/** E[ξᵏ], for a uniform ξ about its centre. */
function momentOf(law: ContinuousLaw, k: number): number {
  if (law.kind === "exponential") return product(indices(k).map((i) => i + 1));
  if (law.kind === "student" && k >= law.df)
    throw new ModelError(
      `The method moments needs a moment of order ${k} on this delay line, which a student distribution here lacks. Use --method simulation.`,
    );
  if (k % 2 === 1) return 0;
  if (law.kind === "uniform") return 0.5 ** k / (k + 1);
  const widening = (i: number) => (law.kind === "student" ? law.df / (law.df - 2 * i - 2) : 1);
  return product(indices(k / 2).map((i) => (2 * i + 1) * widening(i)));
}

/** A scalar of some draws. `law` is given where it is one element of a continuous draw. */
interface RandomFactor {
  readonly value: Expr;
  readonly draws: readonly Draw[];
  readonly law?: ContinuousLaw;
}

export interface Expansion {
  /** One for each element of the roots. */
  readonly polynomials: readonly Polynomial[];
  readonly isExact: boolean;
  /** The formulas of the factors that change. */
  readonly changing: readonly Expr[];
  /** The mean of a product of random factors. */
  readonly mean: (monomial: string) => number;
}

/** `state` gives the polynomials of each variable's elements. */
export function expanded(
  roots: readonly Expr[],
  { step, draws, free }: { step: Step; draws: readonly Draw[]; free: readonly Variable[] },
  state: ReadonlyMap<string, readonly Polynomial[]>,
  setting: Setting,
): Expansion {
  const bindings: Bindings = parameterBindings(step);
  const stateful = [...state.keys()].map((name): Variable => ({ op: "variable", name, shape: [], args: [] }));
  const [random, changing]: [RandomFactor[], Expr[]] = [[], []];
  const single = (code: number): Polynomial => new Map([[symbol(code), 1]]);
  const known = new Map<Expr, readonly Polynomial[]>();
  const of = (node: Expr): readonly Polynomial[] =>
    known.get(node) ?? known.set(node, fresh(node)).get(node)!;

  function fresh(node: Expr): readonly Polynomial[] {
    if (node.op === "variable" && state.has(node.name)) return state.get(node.name)!;
    if (dependsOn([node], stateful)) return ofOperation(node)!;
    const drawn = draws.filter((draw) => dependsOn([node], [draw.variable]));
    const changes = dependsOn([node], free);
    if (drawn.length === 0 && !changes) return Array.from(evaluate([node], bindings)[0], constantOf);
    // One finite draw is summed over whole, and nothing then cancels in its high powers.
    const isWhole = drawn.length === 0 || (!changes && drawn.length === 1 && drawn[0].law.kind === "index");
    const parts = isWhole && node.op !== "gather" && node.op !== "scatter" ? undefined : ofOperation(node);
    if (parts) return parts;
    if (changes) return elements(node).map((value) => single(FIRST.changing + changing.push(value) - 1));
    const law = node.op === "variable" && drawn[0].law.kind !== "index" ? drawn[0].law : undefined;
    const centre = law?.kind === "uniform" ? 0.5 : 0;
    return elements(node).map((own) => {
      const factor = { value: binary("sub", own, scalar(centre)), draws: drawn, law };
      return sumOf(single(FIRST.random + random.push(factor) - 1), constantOf(centre));
    });
  }

  /** Undefined if the node is no sum or product of its arguments. */
  function ofOperation(node: Expr): readonly Polynomial[] | undefined {
    const [a, b, c] = node.args as readonly Expr[];
    const size = sizeOf(node.shape);
    const none = () => Array<Polynomial>(size).fill(constantOf(0));
    const chance = (row: number) => of(binary("eq", b, scalar(row)))[0];
    const hasState = () => dependsOn([node], [...stateful, ...free]);
    switch (node.op) {
      case "neg":
        return of(a).map((x) => sumOf(constantOf(0), x, -1));
      case "add":
      case "sub":
        return of(a).map((x, i) => sumOf(x, of(b)[i], node.op === "add" ? 1 : -1));
      case "mul":
      case "div": {
        if (node.op === "div" && !hasState() && draws.some((draw) => dependsOn([b], [draw.variable])))
          return undefined;
        const other = of(node.op === "mul" ? b : div(scalar(1), b));
        return of(a).map((x, i) => productOf(x, other[i]));
      }
      case "gather":
        return Array.from(places(node.shape, node), (i) => of(a)[i]);
      case "scatter": {
        const sums = none();
        places(a.shape, node).forEach((i, k) => (sums[i] = sumOf(sums[i], of(a)[k])));
        return sums;
      }
      case "loop":
        return indices(node.count)
          .map((i) => of(substitute([a], new Map([[node.index.name, scalar(i)]]))[0]))
          .reduce((sums, terms) => sums.map((x, i) => sumOf(x, terms[i])));
      case "select": {
        if (!hasState()) return undefined;
        const [yes, no] = (["ne", "eq"] as const).map((op) => of(binary(op, a, scalar(0))));
        return of(b).map((x, i) => sumOf(productOf(yes[i], x), productOf(no[i], of(c)[i])));
      }
      case "take":
        if (!hasState() && draws.some((draw) => dependsOn([b], [draw.variable]))) return undefined;
        return indices(a.shape[0]).reduce((sums, row) => {
          const own = chance(row);
          return own.size === 0 ? sums : sums.map((x, i) => sumOf(x, productOf(own, of(a)[row * size + i])));
        }, none());
      case "put":
        return indices(node.shape[0]).flatMap((row) => of(a).map((x) => productOf(chance(row), x)));
      default:
        return undefined;
    }
  }

  const polynomials = roots.flatMap(of);
  return { polynomials, changing, ...meansOf(random, step, setting) };
}

/** Factors that share no draw are independent. Those that do are averaged together. */
function meansOf(factors: readonly RandomFactor[], { parameters }: Step, { kernels, refinement }: Setting) {
  let groups: Draw[][] = [];
  for (const { draws } of factors.filter(({ law }) => !law)) {
    const met = groups.filter((group) => group.some((draw) => draws.includes(draw)));
    groups = [...groups.filter((group) => !met.includes(group)), [...new Set([...draws, ...met.flat()])]];
  }
  const groupOf = factors.map(({ draws }) => groups.findIndex((group) => group.includes(draws[0])));
  const columns = new Map<number, Float64Array>();
  const weights = groups.map((draws, g) => {
    const members = indices(factors.length).filter((k) => groupOf[k] === g);
    const outputs = members.map((k) => element(factors[k].value, 0));
    let own = new Float64Array(0);
    overData({ inputs: [], draws, outputs, parameters }, refinement, kernels)([], 1, (_, found) => {
      own = found.weights.slice(found.begin, found.end);
      members.forEach((k, i) => columns.set(k, found.values[i].slice(found.begin, found.end)));
    });
    return own;
  });
  const means = new Map<string, number>();
  function fresh(monomial: string): number {
    const own = Array.from(monomial, (each) => each.charCodeAt(0) - FIRST.random);
    const alone = [...new Set(own)].filter((k) => groupOf[k] < 0);
    const together = [...new Set(own.map((k) => groupOf[k]))].filter((g) => g >= 0);
    const ofGroups = together.map((g) => {
      const members = own.filter((k) => groupOf[k] === g).map((k) => columns.get(k)!);
      let [sum, size] = [0, 0];
      weights[g].forEach((weight, q) => {
        const term = members.reduce((x, column) => x * column[q], weight);
        [sum, size] = [sum + term, size + Math.abs(term)];
      });
      // An odd moment that is 0 but for rounding would bring in many moments that are 0 too.
      return Math.abs(sum) <= CANCELLED * size ? 0 : sum;
    });
    const ofOthers = alone.map((k) => momentOf(factors[k].law!, own.filter((other) => other === k).length));
    return product([...ofGroups, ...ofOthers]);
  }
  return {
    isExact: groups.every((draws) => isExact(lawsOf(draws), refinement)),
    mean: (monomial: string) => means.get(monomial) ?? means.set(monomial, fresh(monomial)).get(monomial)!,
  };
}
