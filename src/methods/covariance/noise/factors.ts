/**
 * A formula g(z, x) that is affine in z, as g = F z̃ + Σₖ uₖ(x) vₖ(x)ᵀ z̃, with z̃ = (z, 1) and a fixed F. The graph is
 * cut where z passes through few scalars yₖ = vₖᵀ z̃: for least squares there is one, the error.
 */
import { add, binary, filled, mul, scalar, select, sum, variable } from "../../../formula/build.ts";
import { gradient } from "../../../formula/differentiate.ts";
import { type Expr, sizeOf, topological, totalSize, type Variable } from "../../../formula/graph.ts";
import { degreeIn } from "../../../formula/measure.ts";
import { dependents, dependsOn, replaced, substitute } from "../../../formula/rewrite.ts";
import type { Draw, Parameter } from "../../../model/step.ts";
import { gauss, type Rule } from "../../../numerics/gauss.ts";
import { joined } from "../../../quadrature/sources.ts";
import { probed } from "../linear.ts";
import type { Guess } from "./terms.ts";

export interface Affine {
  /** A vector. */
  readonly output: Expr;
  /** z. There may be none. */
  readonly inputs: readonly Variable[];
  /** What else it depends on, in any way. */
  readonly context: readonly Variable[];
  readonly draws: readonly Draw[];
  readonly parameters: readonly Parameter[];
}

export interface Factors extends Omit<Affine, "output" | "inputs"> {
  /** How many terms there are. */
  readonly rank: number;
  /** Whether z itself is in some term. */
  readonly isMultiplicative: boolean;
  /** u and v are those of the term k at which `term` is 1; elsewhere it is 0. */
  readonly term: Variable;
  readonly u: Expr;
  readonly v: Expr;
  /** A formula of z with the slopes of F, and F's last column. */
  readonly slope: Expr;
  readonly offset: Expr;
}

const atZero = (value: Expr, variables: readonly Variable[]): Expr =>
  substitute([value], new Map(variables.map(({ name, shape }) => [name, filled(shape, 0)])))[0];

export function factorsOf({ output, inputs, ...rest }: Affine): Factors {
  const drawn = rest.draws.map((draw) => draw.variable);
  const cut = narrowCut(output, inputs, drawn);
  const standIns = new Map(cut.map((node, k) => [node, variable(`cut:${k}`, node.shape)]));
  const [outer] = replaced([output], (node) => standIns.get(node));
  const ys = [...standIns.values()];
  const remainder = atZero(outer, ys);
  const offset = atZero(remainder, inputs);
  // An offset that depends on the data is one more term, with y = 1.
  const isNoisy = dependsOn([offset], drawn);
  const one = variable("cut:one");
  const open = isNoisy ? [...ys, one] : ys;
  const scalars = isNoisy ? [...cut, scalar(1)] : cut;
  const rank = totalSize(scalars);
  const term = variable("cut:term", [Math.max(rank, 1)]);
  const weighed = (parts: readonly Expr[]) => (rank > 0 ? sum(mul(term, joined(parts))) : scalar(0));
  const { probe, slopes } = probed(isNoisy ? add(outer, mul(one, offset)) : outer, open);
  const y = weighed(scalars);
  return {
    ...rest,
    rank,
    isMultiplicative: cut.length > 0,
    term,
    u: gradient(weighed(slopes), [probe])[0],
    v: joined([...gradient(y, inputs), atZero(y, inputs)]),
    slope: atZero(remainder, drawn),
    offset: isNoisy ? filled(output.shape, 0) : offset,
  };
}

/** Nodes through which z must pass on every way to `output` whose slope depends on the draws, with few elements in all. */
function narrowCut(output: Expr, inputs: readonly Variable[], drawn: readonly Variable[]): Expr[] {
  const nodes = topological([output]);
  const indices = nodes.flatMap((node) => (node.op === "loop" ? [node.index] : []));
  const [moving, random, looped] = [inputs, drawn, indices].map((variables) =>
    dependents([output], variables),
  );
  /** For each node: a cut of every way to it, and a cut of the ways with a random slope. */
  const [whole, partial] = [new Map<Expr, Expr[]>(), new Map<Expr, Expr[]>()];
  const narrower = (node: Expr, cuts: Map<Expr, Expr[]>) => {
    const below = [...new Set(node.args.flatMap((arg) => cuts.get(arg) ?? []))];
    // At a tie the later node takes more of the offset with it.
    return !looped.has(node) && sizeOf(node.shape) <= totalSize(below) ? [node] : below;
  };
  for (const node of moving) {
    whole.set(node, node.op === "variable" ? [node] : narrower(node, whole));
    const isRandomSlope = multipliersOf(node).some((arg) => random.has(arg) && !moving.has(arg));
    partial.set(node, narrower(node, isRandomSlope ? whole : partial));
  }
  /** Multiples of one node, such as the error that moves the weights and the one that moves a bias, are one term. */
  const unscaled = (node: Expr): Expr => {
    const args: readonly Expr[] = node.args;
    const varying = args.filter((arg) => moving.has(arg) || random.has(arg));
    const isCopy = (node.op === "gather" || node.op === "scatter") && sizeOf(args[0].shape) === 1;
    const isMultiple = ["neg", "mul", "div"].includes(node.op) && varying.length === 1;
    return isCopy || isMultiple ? unscaled(varying[0]) : node;
  };
  return [...new Set(partial.get(output)?.map(unscaled))];
}

function multipliersOf(node: Expr): readonly Expr[] {
  if (node.op === "select") return node.args.slice(0, 1);
  return ["mul", "div", "take", "put"].includes(node.op) ? node.args : [];
}

/**
 * A polynomial of a Student draw has its first two moments in common with the same polynomial of a finite draw: the
 * Gauss rule of Student's law. Where the law lacks a moment, the rule is given a made-up one. The work is then done
 * with two such rules, and whatever differs between them depends on a moment that does not exist.
 */
export function withoutStudent(affine: Affine, guess: Guess): Affine {
  const { output, draws } = affine;
  const values = new Map<string, Expr>();
  const finite = draws.map((draw): Draw => {
    const { law, variable } = draw;
    const degree = law.kind === "student" ? degreeIn(output, [variable]) : Infinity;
    if (law.kind !== "student" || degree === Infinity) return draw;
    const { nodes, weights } = studentRule(law.df, degree + 1, guess);
    const choose = (others: Expr, node: number, k: number) =>
      select(binary("eq", variable, scalar(k)), scalar(node), others);
    values.set(variable.name, nodes.reduce(choose, scalar(0)));
    return { variable, law: { kind: "index", count: nodes.length, probabilities: weights } };
  });
  return { ...affine, output: substitute([output], values)[0], draws: finite };
}

/** The recurrence's a(k) rests on the moment of degree 2k + 1, and b(k) on that of degree 2k. */
function studentRule(df: number, count: number, guess: Guess): Rule {
  const a = (k: number) => (2 * k + 1 < df ? 0 : guess - 1);
  const b = (k: number) =>
    2 * k < df ? Math.sqrt((k * df * (df - k + 1)) / ((df - 2 * k) * (df - 2 * k + 2))) : guess;
  return gauss({ a, b }, count);
}
