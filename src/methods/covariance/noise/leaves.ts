/** Factors that are affine in independent scalars, the leaves: draws, or polynomials of draws that nothing else uses. */
import { variable } from "../../../formula/build.ts";
import { evaluate } from "../../../formula/evaluate.ts";
import { type Expr, sizeOf, topological, type Variable } from "../../../formula/graph.ts";
import { degreeIn } from "../../../formula/measure.ts";
import { dependents, replaced, variableNames } from "../../../formula/rewrite.ts";
import { concatenated } from "../../../numerics/arrays.ts";
import { exactRule } from "../../../numerics/cubature.ts";
import { continuousOf } from "../../../quadrature/nodes.ts";
import type { Factors } from "./factors.ts";

export interface Leaves {
  readonly variables: readonly Variable[];
  /** The factors, as formulas of the leaves. */
  readonly u: Expr;
  readonly v: Expr;
  /** One entry for each element of each leaf. */
  readonly mean: Float64Array;
  readonly deviation: Float64Array;
  readonly skewness: Float64Array;
  /** The kurtosis, less 3. */
  readonly excess: Float64Array;
}

/** A leaf's moments come from the plain evaluator, so its rule must be small. */
const MOST_POINTS = 4096;

export function leavesOf(factors: Factors): Leaves | undefined {
  const drawn = factors.draws.map((draw) => draw.variable);
  const candidates = [...elementwiseIn([factors.u, factors.v], factors)];
  const curved = new Set(candidates.filter((node) => degreeIn(node, drawn) > 1));
  const isLeaf = (node: Expr) => node.op === "variable" || (curved.has(node) && !isAbove(node, curved));
  const standIns = new Map(
    candidates.filter(isLeaf).map((node, k) => [node, variable(`leaf:${k}`, node.shape)]),
  );
  const [u, v] = replaced([factors.u, factors.v], (node) => standIns.get(node));
  const used = variableNames([u, v]);
  const leaves = [...standIns].filter(([, { name }]) => used.has(name));
  const variables = leaves.map(([, standIn]) => standIn);
  if (degreeIn(u, variables) > 1 || degreeIn(v, variables) > 1) return undefined;
  const behind = leaves.map(([node]) => drawsUnder(node, factors));
  if (new Set(behind.flat()).size < behind.flat().length) return undefined;
  const moments = leaves.map(([node], k) => momentsOf(node, { ...factors, draws: behind[k] }));
  if (!moments.every((own) => own !== undefined)) return undefined;
  const [mean, deviation, skewness, excess] = [0, 1, 2, 3].map((k) =>
    concatenated(moments.map((own) => own[k])),
  );
  return { variables, u, v, mean, deviation, skewness, excess };
}

/** A choice among constants is one leaf, however many comparisons make it. */
function isAbove(node: Expr, curved: ReadonlySet<Expr>): boolean {
  return node.op !== "select" && node.args.some((arg) => curved.has(arg));
}

function drawsUnder(node: Expr, { draws }: Factors) {
  const names = variableNames([node]);
  return draws.filter((draw) => names.has(draw.variable.name));
}

const MOVING: ReadonlySet<Expr["op"]> = new Set(["gather", "scatter", "put", "loop", "largest", "argmax"]);

/** The nodes of draws and parameters alone in which each element sees only the same element of the draws. */
function elementwiseIn(roots: readonly Expr[], { draws, context, term }: Factors): Set<Expr> {
  const indices = topological(roots).flatMap((node) => (node.op === "loop" ? [node.index] : []));
  const others = dependents(roots, [...context, ...indices, term]);
  const drawn = draws.map((draw) => draw.variable);
  const random = dependents(roots, drawn);
  const found = new Set<Expr>();
  for (const node of random) {
    const keepsPlaces =
      node.op === "take" ? node.shape.length === 0 && !random.has(node.args[0]) : !MOVING.has(node.op);
    if (keepsPlaces && !others.has(node) && node.args.every((arg) => found.has(arg) || !random.has(arg)))
      found.add(node);
  }
  return found;
}

/** Mean, deviation, skewness and excess of each element, if a small rule gives them exactly. */
function momentsOf(leaf: Expr, { draws, parameters }: Factors): Float64Array[] | undefined {
  const continuous = continuousOf(draws);
  const laws = draws.map(({ law }) => law);
  const rule = exactRule(laws, 4 * degreeIn(leaf, continuous), MOST_POINTS);
  if (!rule) return undefined;
  const bindings = new Map(parameters.map((own) => [own.variable.name, own.values]));
  const values = Array.from(rule.weights, (_, point) => {
    draws.forEach(({ variable: { name, shape } }, k) =>
      bindings.set(name, new Float64Array(sizeOf(shape)).fill(rule.columns[k][point])),
    );
    return evaluate([leaf], bindings)[0];
  });
  const meanOf = (term: (value: number, i: number) => number) =>
    values[0].map((_, i) =>
      values.reduce((sum, all, point) => sum + rule.weights[point] * term(all[i], i), 0),
    );
  const rough = meanOf((value) => value);
  const deviation = meanOf((value, i) => (value - rough[i]) ** 2).map(Math.sqrt);
  // What a symmetric law leaves of an odd moment is rounding, and would fill in matrices that are diagonal.
  const tidy = (value: number, scale = 1) => (Math.abs(value) > 64 * Number.EPSILON * scale ? value : 0);
  const standard = (power: number) =>
    meanOf((value, i) => ((value - rough[i]) / (deviation[i] || 1)) ** power);
  return [
    rough.map((value, i) => tidy(value, deviation[i])),
    deviation,
    standard(3).map((value) => tidy(value)),
    standard(4).map((value) => tidy(value - 3)),
  ];
}
