/**
 * The mean over the data of a formula of the second degree in it, as a formula: ⟨a b⟩ = ⟨a⟩ ⟨b⟩ + Σⱼ Var(ξⱼ) ∂a/∂ξⱼ ∂b/∂ξⱼ for
 * factors that are affine in independent draws ξ. It costs as much as one exemplar, where a rule takes two for each draw.
 */
import { add, filled, mul, scalar, sum } from "../../formula/build.ts";
import { gradient } from "../../formula/differentiate.ts";
import type { Expr } from "../../formula/graph.ts";
import { degreeIn } from "../../formula/measure.ts";
import { dependents, dependsOn, replaced } from "../../formula/rewrite.ts";
import { dot } from "../../numerics/arrays.ts";
import { exactRule } from "../../numerics/cubature.ts";
import type { Draw } from "../step.ts";

const MOST_POINTS = 4096;
const MIXING: ReadonlySet<Expr["op"]> = new Set(["gather", "scatter", "take", "put", "loop"]);

/** Undefined for a higher degree, and for a product of arrays whose elements each see several elements of a draw. */
export function quadraticMeanOf(value: Expr, draws: readonly Draw[]): Expr | undefined {
  const drawn = draws.map(({ variable }) => variable);
  if (degreeIn(value, drawn) > 2) return undefined;
  const random = dependents([value], drawn);
  const isProduct = (node: Expr) => node.op === "mul" && node.args.every((arg) => random.has(arg));
  const isMixed = (node: Expr) =>
    node.shape.length > 0 && [...dependents([node], drawn)].some(({ op }) => MIXING.has(op));
  const rules = draws.map(({ law }) => exactRule([law], 2, MOST_POINTS));
  if (!rules.every((rule) => rule !== undefined) || [...random].filter(isProduct).some(isMixed))
    return undefined;
  const moments = rules.map(({ weights, columns: [nodes] }) => {
    const mean = dot(weights, nodes);
    const variance = dot(
      weights,
      nodes.map((x) => (x - mean) ** 2),
    );
    // What a symmetric law leaves of its mean is rounding.
    return { mean: Math.abs(mean) > 64 * Number.EPSILON * Math.sqrt(variance) ? mean : 0, variance };
  });
  return replaced([value], (node, means) => {
    const k = node.op === "variable" ? drawn.findIndex(({ name }) => name === node.name) : -1;
    if (k >= 0) return filled(node.shape, moments[k].mean);
    if (!isProduct(node)) return undefined;
    const factors: readonly Expr[] = node.args;
    const [a, b] = factors.map((factor) => gradient(sum(factor), drawn));
    return drawn.reduce(
      (mean, own, j) => {
        if (!factors.every((factor) => dependsOn([factor], [own]))) return mean;
        const terms = mul(a[j], b[j]);
        return add(mean, mul(scalar(moments[j].variance), node.shape.length > 0 ? terms : sum(terms)));
      },
      mul(means[0], means[1]),
    );
  })[0];
}
