/** Means over the data of products of a few formulas, such as <H₁ H₂²>, at many points. */
import { type Expr, sizeOf } from "../formula/graph.ts";
import { degreeIn, hasKinks, workOf } from "../formula/measure.ts";
import { columnsOf, product, total, withRoom } from "../numerics/arrays.ts";
import { COST } from "../numerics/costs.ts";
import type { Cubature } from "../numerics/cubature.ts";
import type { Law } from "../numerics/law.ts";
import { monomials } from "../numerics/moment-matching.ts";
import type { FrozenStep } from "./frozen-step.ts";
import {
  continuousOf,
  isExact,
  isProduct,
  lawsOf,
  polynomialRule,
  quadratureAt,
  quadratureSize,
} from "./nodes.ts";
import { type Outcomes, overData, type OverData, type Points } from "./outcomes.ts";
import { overFewestDraws } from "./sources.ts";
import { inputsOf } from "./transition.ts";

/** What cutting a quadrature at switches adds to its work, and multiplies it by. */
const CUTTING = { work: 5e4, factor: 10 };
/** A mean this small against the size of its terms is what rounding leaves of a sum that cancels. */
const CANCELLED = 1e-14;
/** Of all products together. They then take a few tens of megabytes. */
const MOST_PARTITIONS = 2e5;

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
  /** Whether a finer quadrature would give the same. */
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

/** The means at any refinement of the quadrature. */
export function meansOf(frozen: FrozenStep, products: Products): (refinement: number) => Means {
  const { step, kernels, start } = frozen;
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
  const exact = polynomialRule(laws, degree, { width: 8, allowsNegative: true });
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
          {
            inputs: inputsOf(step),
            draws,
            outputs: factors,
            parameters,
            plain: exact ?? sampleAt(frozen, laws, refinement),
          },
          refinement,
          kernels,
          exact,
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
function sampleAt({ samples }: FrozenStep, laws: readonly Law[], refinement: number): Cubature | undefined {
  const key = `${laws.length} ${refinement}`;
  if (!isProduct(laws, refinement) && !samples.has(key)) samples.set(key, quadratureAt(laws, refinement));
  return samples.get(key);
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

type Pick = readonly number[];

/** One way to partition a product's factors among exemplars. */
interface Partition {
  readonly groups: readonly Pick[];
  readonly chance: number;
}

interface BatchMoments {
  /** The products of one exemplar that are needed. */
  readonly picks: readonly Pick[];
  /** From one column of means for each of those, one for each product of the batch. */
  combine(this: void, columns: readonly Float64Array[]): Float64Array[];
}

/** There are at most k! ways to partition k factors. */
function isAffordable(picks: readonly Pick[]): boolean {
  return total(picks.map((pick) => product(pick.map((_, k) => k + 1)))) <= MOST_PARTITIONS;
}

/**
 * The moments of a mean over b independent exemplars, from those of one. Each factor of a product comes from any of
 * the b with equal chance, and factors from different exemplars are independent: <X̄ Ȳ> = <XY>/b + (1 − 1/b)<X><Y>.
 */
function batchMoments(picks: readonly Pick[], exemplars: number): BatchMoments {
  if (exemplars === 1) return { picks, combine: (columns) => [...columns] };
  const needed: Pick[] = [];
  const places = new Map<string, number>();
  function placeOf(group: Pick): number {
    const place = places.get(group.join()) ?? needed.push(group) - 1;
    places.set(group.join(), place);
    return place;
  }
  const sums = picks.map((pick) =>
    partitionsOf(pick, exemplars).map(({ groups, chance }) => ({ factors: groups.map(placeOf), chance })),
  );
  return {
    picks: needed,
    combine: (columns) =>
      sums.map((terms) =>
        columns[0].map((_, point) =>
          terms.reduce(
            (sum, { factors, chance }) => sum + factors.reduce((term, k) => term * columns[k][point], chance),
            0,
          ),
        ),
      ),
  };
}

/** The last factor joins the exemplar of one of the groups, or has one to itself. */
function partitionsOf(pick: Pick, exemplars: number): Partition[] {
  const last = pick.at(-1);
  if (last === undefined) return [{ groups: [], chance: 1 }];
  return partitionsOf(pick.slice(0, -1), exemplars)
    .flatMap(({ groups, chance }) => [
      ...groups.map((group, k) => ({ groups: groups.with(k, [...group, last]), chance: chance / exemplars })),
      { groups: [...groups, [last]], chance: chance * (1 - groups.length / exemplars) },
    ])
    .filter(({ chance }) => chance > 0);
}
