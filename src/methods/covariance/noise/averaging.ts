/** The mean and the noise of an affine formula, by the best way that its data allows. */
import { sizeOf, totalSize } from "../../../formula/graph.ts";
import { degreeIn } from "../../../formula/measure.ts";
import { variableNames } from "../../../formula/rewrite.ts";
import { pointwise } from "../../../kernel/kernels.ts";
import { ALLOWANCE, COST, raised } from "../../../numerics/costs.ts";
import type { Cubature } from "../../../numerics/cubature.ts";
import { plus, resized, zeros } from "../../../numerics/matrix.ts";
import {
  continuousOf,
  isExact,
  isProduct,
  lawsOf,
  polynomialRule,
  quadratureAt,
} from "../../../quadrature/nodes.ts";
import { adapterOf } from "../../../quadrature/outcomes.ts";
import { jacobianOf } from "../linear.ts";
import { byCumulants } from "./cumulants.ts";
import { type Affine, type Factors, factorsOf, withoutStudent } from "./factors.ts";
import { leavesOf } from "./leaves.ts";
import { byPoints } from "./points.ts";
import type { Averaging, Setting } from "./terms.ts";

/** Cumulants are not used if their coefficients are more numbers than this. */
const MOST_COEFFICIENTS = 2 ** 25;

export function averagingOf(formula: Affine, tools: Setting): Averaging & { isMultiplicative: boolean } {
  const affine = withoutStudent(formula, tools.guess);
  const { inputs, context, parameters } = affine;
  const used = variableNames([affine.output]);
  const factors = factorsOf({
    ...affine,
    draws: affine.draws.filter(({ variable }) => used.has(variable.name)),
  });
  const slopeAt = jacobianOf(factors.slope, inputs, { inputs: context, parameters }, tools.kernels);
  const offsetAt = pointwise(tools.kernels, { inputs: context, outputs: [factors.offset], parameters });
  const random = factors.rank > 0 ? randomPart(factors, tools) : undefined;
  const width = totalSize(inputs) + 1;
  return {
    isExact: random?.isExact ?? true,
    work: random?.work ?? 0,
    isMultiplicative: factors.isMultiplicative,
    *at(values) {
      // It is told first, so that it is never begun.
      if (random && random.work > raised(ALLOWANCE.noise, tools.budget)) yield Infinity;
      const fixed = resized(slopeAt(values), sizeOf(affine.output.shape), width);
      offsetAt(values).forEach((x, i) => (fixed.values[(i + 1) * width - 1] = x));
      tools.algebra.charge(2e4 + 10 * fixed.values.length);
      const average = random && (yield* random.at(values));
      return {
        mean: average ? plus(fixed, average.mean) : fixed,
        *noise(origin, second) {
          return average ? yield* average.noise(origin, second) : zeros(fixed.rows);
        },
      };
    },
  };
}

function randomPart(factors: Factors, tools: Setting): Averaging {
  const { refinement } = tools;
  const laws = lawsOf(factors.draws);
  const fits = factors.rank * totalSize([factors.u, factors.v]) * laws.length <= MOST_COEFFICIENTS;
  const leaves = fits ? leavesOf(factors) : undefined;
  if (leaves) return byCumulants(factors, leaves, tools);
  const continuous = continuousOf(factors.draws);
  // The noise is quadratic in Ã, and so in the product of its factors.
  const degree = 2 * (degreeIn(factors.u, continuous) + degreeIn(factors.v, continuous));
  const exact = polynomialRule(laws, degree, { width: 4 });
  const rule = exact ?? quadratureAt(laws, refinement);
  tools.algebra.charge(COST.quadrature.value * rule.size * laws.length);
  const isSampled = !exact && continuous.length > 0 && !isProduct(laws, refinement);
  return {
    isExact: exact !== undefined || isExact(laws, refinement),
    work: factors.rank ** 2 * rule.size * sizeOf(factors.u.shape),
    at: byPoints(
      factors,
      exact ? () => exact : cutRule(factors, rule, tools),
      tools,
      isSampled ? tools.tails : undefined,
    ),
  };
}

/** A `plain` rule may step over a rare event at every refinement alike, so it is fitted to the factors. */
function cutRule(factors: Factors, plain: Cubature, { refinement, kernels, algebra }: Setting) {
  const { context, u, v } = factors;
  const adapter = adapterOf({ ...factors, inputs: context, outputs: [u, v] }, refinement, kernels);
  return (values: readonly number[]): Cubature => {
    if (!adapter) return plain;
    const before = adapter.spent();
    const cut = adapter.quadratureAt(values);
    algebra.charge(adapter.spent() - before);
    if (!cut) return plain;
    algebra.charge(COST.quadrature.value * cut.size * cut.columns.length);
    const own = (column: Float64Array) => column.slice(0, cut.size);
    return { size: cut.size, weights: own(cut.weights), columns: cut.columns.map(own) };
  };
}
