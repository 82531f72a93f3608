/**
 * A batch has too many combinations to sum. But its moments are known from those of one exemplar. Where the mean of a large
 * batch is nearly normal, they give its density as a series, at a cost that does not grow with the batch. Elsewhere a
 * sample of batches is weighted anew, as little as will give it those moments. Either errs only in the higher ones.
 */
import { add, concat, elements, flatten, mul, reshape, variable } from "../formula/build.ts";
import { sizeOf, totalSize } from "../formula/graph.ts";
import { workOf } from "../formula/measure.ts";
import { substitute } from "../formula/rewrite.ts";
import type { Kernels } from "../kernel/kernels.ts";
import type { Step } from "../model/step.ts";
import { indices } from "../numerics/arrays.ts";
import { COST } from "../numerics/costs.ts";
import { isContinuous } from "../numerics/cubature.ts";
import { type Expansion, GramCharlier } from "../numerics/gram-charlier.ts";
import type { Law } from "../numerics/law.ts";
import { matchedWeights, type Moments, momentsOfMean, monomials } from "../numerics/moment-matching.ts";
import { hasRareValues } from "../numerics/strata.ts";
import { once } from "../numerics/work.ts";
import { isProduct, lawsOf, orderAt, quadratureSize } from "./nodes.ts";
import { type Integrand, overData, type OverData, type Points } from "./outcomes.ts";
import { openMove, rawSourcesOf, sourcesOf } from "./sources.ts";
import { moveOf } from "./transition.ts";

/** Of a sample, by the number of state variables. The work for each of its points is the square of the number of moments. */
const DEGREES = [4, 3, 2];
/** A row's sample then grows as this power of the refinement squared, and that of all rows in turn as the square. */
const THINNING = 2 / 3;
/**
 * The series needs so many exemplars, and so many distinct values of each source, or the mean lies in lumps. Its density may
 * depart from the normal one by so much, and no exemplar may move the mean by more standard deviations than the `reach`.
 */
const SERIES = { exemplars: 16, values: 16, departure: 0.5, reach: 4 };
const NORMAL: Law = { kind: "normal" };

export interface BatchRule {
  /** About how many outcomes a row has, and at most the work of finding them. */
  readonly size: number;
  readonly work: number;
  /** Like `overData`, for the step's move. All the work is reported as `fitting`. */
  over(move: Integrand, kernels: Kernels, onRow: (variances: Variances) => void): OverData;
}

/** For each source: its true variance, and that of the weighted sample. */
export type Variances = readonly (readonly [truth: number, sampled: number])[];

/** A sample with less of the variance than this has missed rare exemplars, and a larger one may miss them alike. */
const LEAST_SEEN = 0.75;
/** A deviation this small, against the mean, is none. */
const ROUNDING = 1e-10;

export const sumOf = (a: Variances, b: Variances): Variances =>
  b.length === 0 ? a : b.map(([truth, sampled], k) => [truth + (a[k]?.[0] ?? 0), sampled + (a[k]?.[1] ?? 0)]);

export const isDeficient = (variances: Variances) =>
  variances.some(([truth, sampled]) => sampled < LEAST_SEEN * truth);

/** What is known of the batch at one point. */
type Summary = { readonly expansion: Expansion } | { readonly moments: Moments };

/**
 * Undefined unless the batch is sampled, and the moments of one exemplar exist and can be summed. `series` is the refinement
 * of the rule over the series, or undefined if every outcome must be one that the batch can have, as on a lattice.
 */
export function batchRuleOf(
  step: Step,
  refinement: number,
  series: number | undefined,
): BatchRule | undefined {
  const { outputs, draws, exemplars } = sourcesOf(step);
  const [laws, width] = [lawsOf(draws), totalSize(outputs)];
  if (exemplars === 1 || isProduct(lawsOf(step.data.draws), refinement)) return undefined;
  if (!isProduct(laws, refinement) || laws.some(({ kind }) => kind === "student")) return undefined;

  const terms = monomials(width, DEGREES[width - 1]);
  const squares = terms.flatMap(([a, b, c], k) => (b !== undefined && a === b && c === undefined ? [k] : []));
  const thinned = refinement ** THINNING;
  const size = quadratureSize(lawsOf(step.data.draws), thinned);
  const sampleWork = workOf(moveOf(step).outputs) + terms.length ** 2;
  const expands = series !== undefined && exemplars >= SERIES.exemplars && !laws.some(hasRareValues);
  const degree = seriesDegree(width, refinement);
  // The farthest node of a continuous law is only as far as its rule looks.
  const reach = laws.every(isContinuous) ? Infinity : SERIES.reach;
  const seriesTerms = expands ? monomials(width, degree).length : 0;
  const summaryWork =
    COST.exact.summary +
    quadratureSize(laws, refinement) * (workOf(outputs) + 4 * terms.length + seriesTerms);

  function over(move: Integrand, kernels: Kernels, onRow: (variances: Variances) => void): OverData {
    const { inputs, parameters } = move;
    const ofOne = overData({ inputs, parameters, outputs, draws }, refinement, kernels);
    const gramCharlier = expands && !move.cuts?.length ? new GramCharlier(width, degree) : undefined;
    let first = 0;
    const turnOf = move.turnOf && ((point: number) => move.turnOf!(first + point));
    const sampled = once(() =>
      overData({ ...move, turnOf, outputs: [...move.outputs, ...rawSourcesOf(step)] }, thinned, kernels),
    );
    const normal = once(() => overData(normalMoveOf(step, width), series!, kernels));

    function summaryOf(weights: Float64Array, columns: Float64Array[]): Summary {
      const expansion = columns.some(isLumpy) ? undefined : gramCharlier?.of(weights, columns, exemplars);
      return expansion && expansion.departure <= SERIES.departure && expansion.reach <= reach
        ? { expansion }
        : { moments: momentsOfMean(weights, columns, terms, exemplars) };
    }

    function matched(moments: Moments, prior: Float64Array, sources: Float64Array[]): Float64Array {
      const weights = matchedWeights(sources, terms, moments, prior);
      const { mean, central } = moments;
      onRow(
        sources.map((source, k) => {
          let seen = (ROUNDING * mean[k]) ** 2;
          for (let i = 0; i < source.length; i++) seen += weights[i] * (source[i] - mean[k]) ** 2;
          return [central[squares[k]], seen];
        }),
      );
      return weights;
    }

    return (points, count, visit) => {
      const summaries: Summary[] = [];
      ofOne(points, count, (point, { weights, values, begin, end }) => {
        const [own, ...columns] = [weights, ...values].map((column) => column.subarray(begin, end));
        summaries[point] = summaryOf(own, columns);
      });
      // Points are visited in their order, so those of one kind are taken in runs.
      for (let last = (first = 0); first < count; first = last) {
        const isSeries = "expansion" in summaries[first];
        while (last < count && "expansion" in summaries[last] === isSeries) last++;
        const run = summaries.slice(first, last);
        const own = points.map((column) =>
          typeof column === "number" ? column : column.subarray(first, last),
        );
        const given = isSeries
          ? [...own, ...placesOf(run.flatMap((one) => ("expansion" in one ? one.expansion : [])))]
          : own;
        (isSeries ? normal : sampled)()(given, run.length, (point, { weights: all, values, begin, end }) => {
          const [prior, ...columns] = [all, ...values].map((column) => column.subarray(begin, end));
          const [summary, sources] = [run[point], columns.splice(-width)];
          const weights =
            "expansion" in summary
              ? gramCharlier!.reweighted(summary.expansion, prior, sources)
              : matched(summary.moments, prior, sources);
          const fitting = summaryWork + (end - begin) * (isSeries ? 2 * seriesTerms : sampleWork);
          visit(first + point, { weights, values: columns, begin: 0, end: end - begin, fitting });
        });
      }
    };
  }
  return { size, work: summaryWork + size * sampleWork, over };
}

/** It rises with the refinement, so that levels differ by the series' error. A Gauss rule must integrate twice as high a one. */
function seriesDegree(width: number, refinement: number): number {
  const order = orderAt(Array<Law>(width).fill(NORMAL), refinement);
  return Math.min(
    order - 1,
    Math.round(width > 1 ? 4 + 2 * Math.log2(refinement) : 6 + 3 * Math.log2(refinement)),
  );
}

/** Whether the values are few, but more than one. */
function isLumpy(values: Float64Array): boolean {
  const seen: number[] = [];
  for (let i = 0; i < values.length && seen.length < SERIES.values; i++)
    if (!seen.includes(values[i])) seen.push(values[i]);
  return seen.length > 1 && seen.length < SERIES.values;
}

/** One column for each element of the means and of the roots. */
function placesOf(expansions: readonly Expansion[]): Points {
  const rows = expansions.map(({ mean, root }) => [...mean, ...root]);
  return rows[0].map((_, k) => Float64Array.from(rows, (row) => row[k]));
}

/** The move whose sources are mean + L z, for normal z. It takes the mean and L after its own inputs, and gives z last. */
function normalMoveOf(step: Step, width: number): Integrand {
  const [z, mean, root] = [
    variable("batch:z", [width]),
    variable("batch:mean", [width]),
    variable("batch:root", [width * width]),
  ];
  const [zs, entries] = [elements(z), elements(root)];
  const sources = elements(mean).map((centre, a) =>
    indices(a + 1).reduce((sum, b) => add(sum, mul(entries[a * width + b], zs[b])), centre),
  );
  const { variables, next } = openMove(step);
  const given = variables.map(
    ({ name, shape }) =>
      [name, reshape(concat(sources.splice(0, sizeOf(shape)).map(flatten)), shape)] as const,
  );
  const moved = substitute(next, new Map(given));
  const move = moveOf({ ...step, state: step.state.map((own, i) => ({ ...own, next: moved[i] })) });
  return {
    ...move,
    inputs: [...move.inputs, mean, root],
    draws: [{ variable: z, law: NORMAL }],
    outputs: [...move.outputs, z],
  };
}
