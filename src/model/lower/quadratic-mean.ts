/**
 * The mean over the data of a formula of the second degree in it, as a formula: ⟨a b⟩ = ⟨a⟩ ⟨b⟩ + Σⱼ Var(ξⱼ) ∂a/∂ξⱼ ∂b/∂ξⱼ for
 * factors that are affine in independent draws ξ. It costs as much as one exemplar, where a rule takes two for each draw.
 */
import { add, filled, mul, scalar, sub, sum, variable } from "../../formula/build.ts";
import { gradient } from "../../formula/differentiate.ts";
import type { Expr, Variable } from "../../formula/graph.ts";
import { degreeIn } from "../../formula/measure.ts";
import { dependents, dependsOn, replaced, variableNames } from "../../formula/rewrite.ts";
import { dot } from "../../numerics/arrays.ts";
import { exactRule } from "../../numerics/cubature.ts";
import type { Draw } from "../step.ts";

const MOST_POINTS = 4096;
const MIXING: ReadonlySet<Expr["op"]> = new Set(["gather", "scatter", "take", "put", "loop"]);

/** An array of independent elements, with their means and variances. */
interface Source {
  readonly variable: Variable;
  readonly mean: Expr;
  readonly variance: Expr;
}

/** Undefined for a higher degree, and for a product of arrays whose elements each see several elements of a draw. */
export function quadraticMeanOf(value: Expr, draws: readonly Draw[]): Expr | undefined {
  const rules = draws.map(({ law }) => exactRule([law], 2, MOST_POINTS));
  if (!rules.every((rule) => rule !== undefined)) return undefined;
  const sources = rules.map(({ weights, columns: [nodes] }, k): Source => {
    const mean = dot(weights, nodes);
    const variance = dot(
      weights,
      nodes.map((x) => (x - mean) ** 2),
    );
    // What a symmetric law leaves of its mean is rounding.
    const tidy = Math.abs(mean) > 64 * Number.EPSILON * Math.sqrt(variance) ? mean : 0;
    const own = draws[k].variable;
    return { variable: own, mean: filled(own.shape, tidy), variance: scalar(variance) };
  });
  return meanOver(value, sources) ?? meanOverProducts(value, sources);
}

const variablesOf = (sources: readonly Source[]) => sources.map((source) => source.variable);

const isMixed = (random: Iterable<Expr>) => [...random].some(({ op }) => MIXING.has(op));

/**
 * A product of draws that nothing else uses, element by element, is one source. So is a Laplace draw, which is a sign times
 * an exponential one.
 */
function meanOverProducts(value: Expr, sources: readonly Source[]): Expr | undefined {
  const drawn = variablesOf(sources);
  const random = dependents([value], drawn);
  // Within a loop, one node stands for many values.
  if ([...random].some(({ op }) => op === "loop")) return undefined;
  const products = new Map<Expr, Source>();
  const taken: Variable[] = [];
  for (const node of random) {
    if (node.op !== "mul" || !node.args.every((arg) => random.has(arg))) continue;
    const factors: readonly Expr[] = node.args;
    const used = factors.flatMap((factor) => {
      const names = variableNames([factor]);
      return sources.filter((source) => names.has(source.variable.name));
    });
    const own = variablesOf(used);
    if (new Set([...taken, ...own]).size < taken.length + own.length || isMixed(dependents([node], own)))
      continue;
    const [a, b, aa, bb] = [...factors, ...factors.map((x) => mul(x, x))].map((x) => meanOver(x, used));
    if (!a || !b || !aa || !bb) continue;
    const mean = mul(a, b);
    const standIn = variable(`product:${products.size}`, node.shape);
    products.set(node, { variable: standIn, mean, variance: sub(mul(aa, bb), mul(mean, mean)) });
    taken.push(...own);
  }
  const [outer] = replaced([value], (node) => products.get(node)?.variable);
  if (products.size === 0 || dependsOn([outer], taken)) return undefined;
  return meanOver(outer, [...sources.filter((own) => !taken.includes(own.variable)), ...products.values()]);
}

function meanOver(value: Expr, sources: readonly Source[]): Expr | undefined {
  const drawn = variablesOf(sources);
  if (degreeIn(value, drawn) > 2) return undefined;
  const random = dependents([value], drawn);
  const isProduct = (node: Expr) => node.op === "mul" && node.args.every((arg) => random.has(arg));
  const products = [...random].filter(isProduct);
  if (products.some((node) => node.shape.length > 0 && isMixed(dependents([node], drawn)))) return undefined;
  const byName = new Map(sources.map((source) => [source.variable.name, source]));
  return replaced([value], (node, means) => {
    if (node.op === "variable") return byName.get(node.name)?.mean;
    if (!isProduct(node)) return undefined;
    const factors: readonly Expr[] = node.args;
    const [a, b] = factors.map((factor) => gradient(sum(factor), drawn));
    const names = factors.map((factor) => variableNames([factor]));
    return sources.reduce(
      (mean, { variable: own, variance }, j) => {
        if (!names.every((some) => some.has(own.name))) return mean;
        const terms = mul(variance, mul(a[j], b[j]));
        return add(mean, node.shape.length > 0 ? terms : sum(terms));
      },
      mul(means[0], means[1]),
    );
  })[0];
}
