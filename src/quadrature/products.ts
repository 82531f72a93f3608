/** Means over the data of products of a few formulas, such as <H₁ H₂²>, at many points. */
import { type Expr, sizeOf } from "../formula/graph.ts";
import { degreeIn, hasKinks, workOf } from "../formula/measure.ts";
import { columnsOf, total, withRoom } from "../numerics/arrays.ts";
import { COST } from "../numerics/costs.ts";
import { type Cubature, exactRule } from "../numerics/cubature.ts";
import type { Law } from "../numerics/law.ts";
import { monomials } from "../numerics/moment-matching.ts";
import { PAIR_DEGREE, pairRule } from "../numerics/pair-rule.ts";
import { batchMoments, isAffordable } from "./batch-moments.ts";
import { continuousOf, isExact, isProduct, lawsOf, quadratureAt, quadratureSize } from "./nodes.ts";
import { type Outcomes, overData, type OverData, type Points } from "./outcomes.ts";
import { overFewestDraws } from "./sources.ts";
import type { Subject } from "./subject.ts";
import { inputsOf } from "./transition.ts";

/** No rule that is exact for a polynomial is taken if it holds more numbers than this. */
const MOST_VALUES = 2 ** 23;
/** What cutting a quadrature at switches adds to its work, and multiplies it by. */
const CUTTING = { work: 5e4, factor: 10 };
/** A mean this small against the size of its terms is what rounding leaves of a sum that cancels. */
const CANCELLED = 1e-14;

export interface Products {
  readonly factors: readonly Expr[];
  /** For each product, which of the factors' scalars it multiplies. */
  readonly picks: readonly (readonly number[])[];
}

/** One column for each product. */
export interface Averages {
  readonly values: Float64Array[];
  /** The means of the products' magnitudes, which errors are measured against. */
  readonly sizes: Float64Array[];
}

export interface Means {
  /** `points` are the leading scalars of the state. The first call compiles. */
  at(points: Points, count: number): Averages;
  /** Whether a finer rule would give the same. */
  readonly isExact: boolean;
  /** Of one point, in nanoseconds. */
  readonly work: number;
  /** How many the rule holds. */
  readonly numbers: number;
}

/** Every way to pick `order` of `count` scalars, with repeats, in dictionary order. */
export function picksOf(count: number, order: number): Products["picks"] {
  return monomials(count, order).filter(({ length }) => length === order);
}

/** The means at any refinement of the rule for the data. */
export function meansOf(subject: Subject, products: Products): (refinement: number) => Means {
  const { step, kernels, start } = subject;
  const { parameters } = step;
  const {
    outputs: factors,
    draws,
    exemplars,
  } = isAffordable(products.picks)
    ? overFewestDraws(products.factors, step)
    : { outputs: products.factors, draws: step.data.draws, exemplars: 1 };
  const { picks, combine } = batchMoments(products.picks, exemplars);
  const laws = lawsOf(draws);
  const continuous = continuousOf(draws);
  const degrees = factors.flatMap((factor) =>
    Array<number>(sizeOf(factor.shape)).fill(degreeIn(factor, continuous)),
  );
  const degree = picks.reduce((most, pick) => Math.max(most, total(pick.map((k) => degrees[k]))), 0);
  const exact = polynomialRule(laws, degree);
  const isCut = !exact && factors.some((factor) => hasKinks(factor, continuous));
  const each =
    workOf(factors) + laws.length + COST.quadrature.factor * picks.flat().length + COST.quadrature.exemplar;

  return (refinement) => {
    let scratch = new Float64Array(0);
    let over: OverData | undefined;
    const size = exact?.size ?? quadratureSize(laws, refinement);
    const work = each * size;
    return {
      isExact: exact !== undefined || isExact(laws, refinement),
      numbers: size * laws.length,
      work: isCut ? CUTTING.work + CUTTING.factor * work : work,
      at(points, count) {
        over ??= overData(
          { inputs: inputsOf(step), draws, outputs: factors, parameters },
          refinement,
          kernels,
          exact ?? sampleAt(subject, laws, refinement),
        );
        const averages = { values: columnsOf(picks.length, count), sizes: columnsOf(picks.length, count) };
        over([...points, ...start.slice(points.length), 0], count, (point, outcomes) => {
          scratch = withRoom(scratch, outcomes.end);
          picks.forEach((pick, k) => {
            [averages.values[k][point], averages.sizes[k][point]] = addUp(outcomes, pick, scratch);
          });
        });
        return { values: combine(averages.values), sizes: combine(averages.sizes) };
      },
    };
  };
}

/** Undefined if the rule is a product. */
function sampleAt({ samples }: Subject, laws: readonly Law[], refinement: number): Cubature | undefined {
  const key = `${laws.length} ${refinement}`;
  if (!isProduct(laws, refinement) && !samples.has(key)) samples.set(key, quadratureAt(laws, refinement));
  return samples.get(key);
}

function polynomialRule(laws: readonly Law[], degree: number): Cubature | undefined {
  const points = MOST_VALUES / Math.max(laws.length, 8);
  const paired = degree > 3 && degree <= PAIR_DEGREE ? pairRule(laws, points) : undefined;
  return paired ?? exactRule(laws, degree, points);
}

/** `scratch` has room for the outcomes. Short loops over one column each are the ones that V8 makes fast. */
function addUp(
  outcomes: Outcomes,
  pick: readonly number[],
  scratch: Float64Array,
): [sum: number, size: number] {
  const { values, begin, end } = outcomes;
  let terms = outcomes.weights;
  for (let j = 1; j < pick.length; j++) {
    const factor = values[pick[j]];
    for (let i = begin; i < end; i++) scratch[i] = terms[i] * factor[i];
    terms = scratch;
  }
  const first = values[pick[0]];
  let sum = 0;
  let size = 0;
  for (let i = begin; i < end; i++) {
    sum += terms[i] * first[i];
    size += Math.abs(terms[i] * first[i]);
  }
  return [Math.abs(sum) < CANCELLED * size ? 0 : sum, size];
}
