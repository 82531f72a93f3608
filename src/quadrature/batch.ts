/**
 * A batch has too many combinations to sum, so a sample of them is taken. But its moments are known from those of one
 * exemplar. The sample is weighted anew, as little as will give it those moments, and errs only in the higher ones.
 */
import { totalSize } from "../formula/graph.ts";
import { workOf } from "../formula/measure.ts";
import type { Kernels } from "../kernel/kernels.ts";
import type { Step } from "../model/step.ts";
import { matchedWeights, momentsOfMean, monomials } from "../numerics/moment-matching.ts";
import { isProduct, lawsOf, quadratureSize } from "./nodes.ts";
import { type Integrand, overData, type OverData } from "./outcomes.ts";
import { rawSourcesOf, sourcesOf } from "./sources.ts";

/** By the number of state variables. The work for each point of the sample is the square of the number of moments. */
const DEGREES = [4, 3, 2];
/** A row's sample then grows as this power of the refinement squared, and that of all rows in turn as the square. */
const THINNING = 2 / 3;

export interface Matching {
  /** The refinement of the sample. */
  readonly refinement: number;
  /** What it adds to each row, in nanoseconds. */
  readonly work: number;
  /** Like `overData`, for an integrand over the step's state and draws. */
  over(integrand: Integrand, kernels: Kernels, onRow: (variances: Variances) => void): OverData;
}

/** For each source: its true variance, and that of the weighted sample. */
export type Variances = readonly (readonly [truth: number, sampled: number])[];

/** A sample with less of the variance than this has missed rare exemplars, and a larger one may miss them alike. */
const LEAST_SEEN = 0.75;
/** A deviation this small, against the mean, is none. */
const ROUNDING = 1e-10;

export const sumOf = (a: Variances, b: Variances): Variances =>
  b.map(([truth, sampled], k) => [truth + (a[k]?.[0] ?? 0), sampled + (a[k]?.[1] ?? 0)]);

export const isDeficient = (variances: Variances) =>
  variances.some(([truth, sampled]) => sampled < LEAST_SEEN * truth);

/** Undefined unless the batch is sampled, and the moments of one exemplar exist and can be summed. */
export function matchingOf(step: Step, refinement: number): Matching | undefined {
  const { outputs, draws, exemplars } = sourcesOf(step);
  const [laws, width] = [lawsOf(draws), totalSize(outputs)];
  if (exemplars === 1 || isProduct(lawsOf(step.data.draws), refinement)) return undefined;
  if (!isProduct(laws, refinement) || laws.some(({ kind }) => kind === "student")) return undefined;

  const terms = monomials(width, DEGREES[width - 1]);
  const squares = terms.flatMap(([a, b, c], k) => (b !== undefined && a === b && c === undefined ? [k] : []));
  const thinned = refinement ** THINNING;
  const work =
    quadratureSize(laws, refinement) * (workOf(outputs) + 4 * terms.length) +
    quadratureSize(lawsOf(step.data.draws), thinned) * terms.length ** 2;

  function over(integrand: Integrand, kernels: Kernels, onRow: (variances: Variances) => void): OverData {
    const ofOne = overData(
      { inputs: integrand.inputs, parameters: step.parameters, outputs, draws },
      refinement,
      kernels,
    );
    const sampled = overData(
      { ...integrand, outputs: [...integrand.outputs, ...rawSourcesOf(step)] },
      thinned,
      kernels,
    );
    return (points, count, visit) => {
      const moments: ReturnType<typeof momentsOfMean>[] = [];
      ofOne(points, count, (point, { weights, values, begin, end }) => {
        const [own, ...columns] = [weights, ...values].map((column) => column.subarray(begin, end));
        moments[point] = momentsOfMean(own, columns, terms, exemplars);
      });
      sampled(points, count, (point, { weights: prior, values, begin, end }) => {
        const columns = values.map((column) => column.subarray(begin, end));
        const sources = columns.splice(-width);
        const weights = matchedWeights(sources, terms, moments[point], prior.subarray(begin, end));
        const { mean, central } = moments[point];
        onRow(
          sources.map((source, k) => {
            let seen = (ROUNDING * mean[k]) ** 2;
            for (let i = 0; i < source.length; i++) seen += weights[i] * (source[i] - mean[k]) ** 2;
            return [central[squares[k]], seen];
          }),
        );
        visit(point, { weights, values: columns, begin: 0, end: end - begin });
      });
    };
  }
  return { refinement: thinned, work, over };
}
