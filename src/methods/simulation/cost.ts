/**
 * The cost and its spread among learners. It is a mean over all the data, and may take as long as many steps, so
 * only the first walkers of an ensemble are costed.
 */
import type { ErrorTerm } from "../../estimate/error-terms.ts";
import { sizeOf } from "../../formula/graph.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { LEAST_BLOCK } from "../../kernel/walk/block.ts";
import { formulaWork } from "../../kernel/work.ts";
import { columnsOf, concatenated, total } from "../../numerics/arrays.ts";
import { stableError } from "../../numerics/confidence.ts";
import { ALLOWANCE, raised } from "../../numerics/costs.ts";
import { Ranking } from "../../numerics/histogram.ts";
import { type Moments, momentsOf } from "../../numerics/moments.ts";
import { type Cost, type Known, quantilesOf } from "../../result/types.ts";
import type { Question, Sliced } from "../method.ts";
import type { Costing } from "../walkers.ts";
import { meanOf, widened } from "./estimates.ts";
import { quantileOf } from "./histograms.ts";
import { roundingError, type Run } from "./rounding.ts";

/** The part of a run's work that is added for the cost. */
const SHARE = 0.2;
/** The costs that are kept: at one time, and in all. */
const MOST = { walkers: 2 ** 14, values: 2 ** 21 };
/** One block is too few walkers to bound the 10 % and 90 % points. */
const NEEDED_BLOCKS = 2;
const SLICE = 4 * LEAST_BLOCK;

/** For a run of this `work`, in which each walker is costed `times` times. None if that would take too long, and is not needed. */
export function costingOf(
  { cost: rules, needsCost, walkers, budget }: Pick<Question, "cost" | "needsCost" | "walkers" | "budget">,
  times: number,
  work: number,
): Costing | undefined {
  if (!rules) return undefined;
  const each = times * formulaWork(rules.flatMap(({ outputs }) => outputs));
  if (!needsCost && LEAST_BLOCK * each > Math.max(ALLOWANCE.cost.most, SHARE * work)) return undefined;
  const least = needsCost ? raised(ALLOWANCE.cost.most, budget) : ALLOWANCE.cost.free;
  const affordable = Math.min(Math.max(least, SHARE * work) / each, MOST.walkers, MOST.values / times);
  return {
    rules,
    walkers: Math.min(
      walkers,
      LEAST_BLOCK * Math.max(needsCost ? NEEDED_BLOCKS : 1, Math.floor(affordable / LEAST_BLOCK)),
    ),
  };
}

/** One column for each quadrature over the data. */
export type Costs = readonly Float64Array[];

/** Costs the walkers whose state is in these columns, at step n. Columns that staggering has added are ignored. */
export type Coster = (state: readonly Float64Array[], n: number) => Sliced<Costs>;

export function costerOf(costing: Costing | undefined, kernels: Kernels): Coster {
  const evaluators = (costing?.rules ?? []).map((rule) => kernels.evaluator(rule));
  const size = total(costing?.rules[0].inputs.map(({ shape }) => sizeOf(shape)) ?? [1]) - 1;
  return function* (state, n) {
    const count = state[0].length;
    const costs = columnsOf(evaluators.length, count);
    for (let from = 0; from < count; from += SLICE) {
      const to = Math.min(count, from + SLICE);
      const inputs = [...state.slice(0, size).map((column) => column.subarray(from, to)), n];
      evaluators.forEach((evaluate, k) => evaluate(inputs, to - from, [costs[k].subarray(from, to)]));
      yield;
    }
    return costs;
  };
}

/** Under the finest quadrature. */
export const costMoments = (blocks: readonly Costs[]): Moments =>
  momentsOf(concatenated(blocks.map(([fine]) => fine)));

/**
 * The cost's tail index, which is 0 if the sample sets no bound on its mean, the share that may be anywhere, and what rare
 * runs of draws may add to the mean.
 */
export interface CostDoubt {
  readonly index: number;
  readonly astray: number;
  readonly unseen: number;
}

function estimatesOf(
  blocks: readonly Costs[],
  rule: number,
  run: Run,
  { index, astray, unseen }: CostDoubt,
): Cost {
  const values = concatenated(blocks.map((costs) => costs[rule])).sort();
  if (values.length === 0 || values.some(Number.isNaN))
    return { mean: null, quantiles: quantilesOf(() => null) };
  const [sample, ones] = [momentsOf(values), values.map(() => 1)];
  const ranking = new Ranking(values, values, ones);
  const rounding = roundingError(sample, run.steps, run.precision);
  return {
    mean: widened(meanOf(sample), { rounding, sampling: stableError(sample, index, 1), unseen }),
    quantiles: quantilesOf((q) => quantileOf(ranking, q, { terms: { rounding }, astray }, run)),
  };
}

/** Each error gains a `term` of `factor` times the distance to the other's value. */
export function allowingFor(cost: Cost, other: Cost, term: ErrorTerm, factor: number): Cost {
  function allow(pick: (cost: Cost) => Known): Known {
    const [own, alike] = [pick(cost), pick(other)];
    if (!own || own.value === alike?.value) return own;
    return widened(own, { [term]: factor * Math.abs(own.value - (alike?.value ?? Infinity)) });
  }
  return {
    mean: allow(({ mean }) => mean),
    quantiles: quantilesOf((q) => allow(({ quantiles }) => quantiles[`${q}` as keyof Cost["quantiles"]])),
  };
}

/** From the blocks' costs after a `run`. Twice the change under a coarser quadrature is added to each error. */
export function costOf(blocks: readonly Costs[], { rules }: Costing, run: Run, doubt: CostDoubt): Cost {
  const [fine, ...coarse] = rules.map((_, rule) => estimatesOf(blocks, rule, run, doubt));
  return coarse.reduce((cost, other) => allowingFor(cost, other, "quadrature", 2), fine);
}
