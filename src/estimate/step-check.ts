/**
 * The second check of a method that takes means over the data: a sample of single steps against the quadrature. Refinement
 * cannot show what every level steps over, and slices and cuts do not reach a rare event that several draws make together.
 */
import { totalSize } from "../formula/graph.ts";
import { degreeIn } from "../formula/measure.ts";
import type { Kernels } from "../kernel/kernels.ts";
import { usualValuesOf } from "../model/rare-draws.ts";
import { isRecord } from "../model/record.ts";
import { startGiven, type Step, variablesOf, weightLabels } from "../model/step.ts";
import { concatenated } from "../numerics/arrays.ts";
import type { Cubature } from "../numerics/cubature.ts";
import { continuousOf, isProduct, lawsOf, polynomialRule } from "../quadrature/nodes.ts";
import { type Integrand, overData, type OverData, POINT_WIDTH } from "../quadrature/outcomes.ts";
import { everyRow, stretchedSample, thinPieces } from "../quadrature/probes.ts";
import { sourcesOf } from "../quadrature/sources.ts";
import { inputsOf, moveOf } from "../quadrature/transition.ts";
import { missedSwitches } from "../quadrature/unseen.ts";
import type { Estimate, Warning } from "../result/types.ts";

/** The sample's points for each continuous draw and at most, and the most numbers that a check may handle. */
export const SAMPLE = { perDraw: 512, points: 4096, numbers: 2 ** 21 };
/** The most numbers that a pass over all the rows of a table may handle. */
const MOST_OF_ROWS = 2 ** 24;
/** Standard errors. Thousands of comparisons then raise no false alarm. */
const SURE = 6;
/** A step is unseen if it lies this many times as far out as any node's, and all such steps are less likely than this. */
export const UNSEEN = { factor: 3, probability: 1e-4 };
/**
 * The share of a step's variance that unseen steps may carry. Finer rules reach further into a smooth tail, so their own
 * error holds that. Nothing holds a feature that none of them meets.
 */
const TOLERATED = { product: 1e-3, sampled: 0.03, feature: 1e-8 };
/** The sample may underrate what a rare feature carries by this factor. */
const UNDERRATED = 10;
/** A deviation this small, against the mean, is rounding. */
const ROUNDING = 1e-12;

/** The values of one output, with their probabilities. */
interface Column {
  readonly weights: Float64Array;
  readonly values: Float64Array;
}

interface Spread {
  readonly mean: number;
  readonly variance: number;
  /** The largest deviation from the mean. */
  readonly reach: number;
}

const WAYS_OUT =
  "A rare event or a narrow feature is integrated if it depends on one draw alone, as u < 1e-6 does: give it a draw of its own. If a simulation can meet it often, use --method simulation.";

/**
 * Why the means over the data cannot be trusted, at the start or where the `result` has the weights on average. Undefined
 * if they can. Nothing can hide in a polynomial of the continuous draws, so that is checked only for the rows of a sampled
 * table. A method that takes only means sums those rows where it can, and one that `needsDistribution` of a step does not.
 */
export function missedByQuadrature(
  step: Step,
  result: unknown,
  kernels: Kernels,
  { needsDistribution = false } = {},
): Warning | undefined {
  const { outputs, draws, exemplars } = sourcesOf(step);
  const [laws, continuous] = [lawsOf(draws), continuousOf(draws)];
  const degree = Math.max(...outputs.map((output) => degreeIn(output, continuous)));
  const [isSampled, numbers] = [!isProduct(laws, 2), laws.length + totalSize(outputs)];
  const rows = draws.reduce((most, { law }) => (law.kind === "index" ? Math.max(most, law.count) : most), 0);
  // A sample has most rows of a smaller table.
  const hasUnseenRows =
    isSampled &&
    rows > SAMPLE.perDraw &&
    rows * numbers <= MOST_OF_ROWS &&
    (needsDistribution || !polynomialRule(laws, degree, { width: POINT_WIDTH }));
  if (degree < Infinity && !hasUnseenRows) return undefined;
  const size = Math.min(SAMPLE.points, SAMPLE.perDraw * Math.max(1, totalSize(continuous)));
  if (size * numbers > SAMPLE.numbers) return undefined;
  // A grid has compiled the whole move already.
  const integrand: Integrand =
    exemplars === 1 ? moveOf(step) : { inputs: inputsOf(step), draws, outputs, parameters: step.parameters };
  const width = totalSize(exemplars === 1 ? integrand.outputs.slice(0, -1) : outputs);
  const under = (rule: Cubature) => overData(integrand, 1, kernels, rule);
  const columnsAt = (over: OverData, point: readonly number[]) => outcomesAt(over, point).slice(0, width);

  const points = pointsOf(step, result);
  const [coarse, fine] = [1, 2].map((refinement) => {
    const over = overData(integrand, refinement, kernels);
    return points.map((point) => columnsAt(over, point).map(spreadOf));
  });
  // A heavy tail has steps past any node, and is judged from the formulas.
  const isHeavy = laws.some(({ kind }) => kind === "student");
  const ofTail = isHeavy ? Infinity : TOLERATED[isSampled ? "sampled" : "product"];
  const ofFeature = isHeavy
    ? Infinity
    : Math.min(ofTail, Math.max(TOLERATED.feature, heldShare(step, result)));
  const stretched = stretchedSample(laws, size);
  const sampled = under(stretched);
  const overRows = hasUnseenRows ? under(everyRow(laws)) : undefined;
  for (const [p, point] of points.entries()) {
    const sample = columnsAt(sampled, point);
    const pieces = thinPieces(integrand, point);
    const probes: [columns: Column[] | undefined, tolerated: number][] = [
      [sample, ofTail],
      [overRows && columnsAt(overRows, point), ofTail],
      [pieces.size > 0 ? columnsAt(under(pieces), point) : undefined, ofFeature],
      [pastMissedSwitches(sample, stretched, integrand, point, kernels), ofFeature],
    ];
    for (const [k, spread] of fine[p].entries()) {
      // Where no node moves the weights, as when a perceptron has learnt, the noise on the way there sets the scale.
      const scale = isNil(spread) ? Math.max(...fine.map((all) => all[k].variance)) : spread.variance;
      for (const [probe, tolerated] of probes) {
        if (!probe) continue;
        const { probability, variance } = unseenOf(probe[k], spread);
        if (probability < UNSEEN.probability && variance > (isNil(spread) ? ofTail : tolerated) * scale)
          return warning(
            `Steps of probability about ${probability.toPrecision(1)} lie between the nodes of the mean over the data, and carry ${shareInWords(variance / (variance + scale))} of one step's variance.`,
          );
      }
      if (disagrees(sample[k], spread, coarse[p][k]))
        return warning(
          "A sample of single steps disagrees with the mean over the data, whose nodes miss some feature of the update.",
        );
    }
  }
  return undefined;
}

/** The `sample` under the `rule`, with weight only where it has thrown a switch that the quadrature never throws. */
function pastMissedSwitches(
  sample: readonly Column[],
  rule: Cubature,
  integrand: Integrand,
  point: readonly number[],
  kernels: Kernels,
): Column[] | undefined {
  const missed = missedSwitches(integrand, point, 2, kernels);
  if (!missed?.length) return undefined;
  const thrown = outcomesAt(overData({ ...integrand, outputs: missed }, 1, kernels, rule), point);
  const weights = sample[0].weights.map((weight, i) => (thrown.some(({ values }) => values[i]) ? weight : 0));
  return sample.map(({ values }) => ({ weights, values }));
}

const warning = (cause: string): Warning => ({
  code: "not-converged",
  message: `${cause} Nothing that rests on that mean has a bound. ${WAYS_OUT}`,
});

const shareInWords = (share: number) =>
  share > 0.95 ? "nearly all" : `about ${Number((100 * share).toPrecision(1))} %`;

const isNil = ({ mean, reach }: Spread) => reach <= ROUNDING * Math.abs(mean);

/** Of the last state in a `result`, for each weight. NaN where it is not known. */
function lastEstimates(step: Step, result: unknown, field: "mean" | "variance"): Estimate[] {
  const last: unknown =
    isRecord(result) && Array.isArray(result.snapshots) ? result.snapshots.at(-1) : result;
  const all = isRecord(last) && isRecord(last[field]) ? last[field] : {};
  return weightLabels(step).map((label) => {
    const own = isRecord(all[label]) ? all[label] : {};
    return { value: Number(own.value), error: Number(own.error) };
  });
}

/**
 * The share of a step's variance that the errors of a `result` hold in any case. Under an affine rule
 * it is about the same share of the weights' variance. Otherwise a rare step may lead anywhere.
 */
function heldShare(step: Step, result: unknown): number {
  const [variables, moves] = [variablesOf(step), step.state.map(({ next }) => next)];
  if (step.expectations.length > 0 || moves.some((move) => degreeIn(move, variables) > 1)) return 0;
  const shares = lastEstimates(step, result, "variance").map(({ value, error }) => error / value);
  return shares.reduce((a, b) => Math.min(a, b)) / UNDERRATED || 0;
}

/** The start, and the same with the weights at their last known mean. Each ends with n = 0. */
function pointsOf(step: Step, result: unknown): number[][] {
  const start = [...concatenated(startGiven(step, usualValuesOf(step.startDraws))), 0];
  const weights = lastEstimates(step, result, "mean").map(({ value }) => value);
  return weights.every(Number.isFinite) ? [start, [...weights, ...start.slice(weights.length)]] : [start];
}

export function outcomesAt(over: OverData, point: readonly number[]): Column[] {
  let columns: Column[] = [];
  over(point, 1, (_, { weights, values, begin, end }) => {
    const own = weights.slice(begin, end);
    columns = values.map((column) => ({ weights: own, values: column.slice(begin, end) }));
  });
  return columns;
}

export function spreadOf({ weights, values }: Column): Spread {
  let [mean, variance, reach] = [0, 0, 0];
  for (let i = 0; i < values.length; i++) mean += weights[i] * values[i];
  for (let i = 0; i < values.length; i++) {
    variance += weights[i] * (values[i] - mean) ** 2;
    reach = Math.max(reach, Math.abs(values[i] - mean));
  }
  return { mean, variance, reach };
}

/** Of the outcomes far beyond any node: their probability, and what they add to the mean deviation and to the variance. */
export function unseenOf({ weights, values }: Column, { mean, reach }: Spread) {
  const far = UNSEEN.factor * Math.max(reach, ROUNDING * Math.abs(mean));
  let [probability, size, variance] = [0, 0, 0];
  for (let i = 0; i < values.length; i++) {
    const deviation = Math.abs(values[i] - mean);
    if (!(deviation > far && deviation < Infinity)) continue;
    probability += weights[i];
    size += weights[i] * deviation;
    variance += weights[i] * deviation ** 2;
  }
  return { probability, size, variance };
}

/** A sample may lack what the quadrature has, so only a larger variance counts, and the quadrature's own widens the test. */
function disagrees({ weights, values }: Column, fine: Spread, coarse: Spread): boolean {
  const [first, second] = [1, 2].map((power) => {
    let [sum, squares] = [0, 0];
    for (let i = 0; i < values.length; i++) {
      const term = weights[i] * (values[i] - fine.mean) ** power;
      sum += term;
      squares += term * term;
    }
    return { sum, error: Math.sqrt(squares) };
  });
  const rounding = ROUNDING * Math.abs(fine.mean);
  const meanError =
    first.error + Math.sqrt(fine.variance / values.length) + Math.abs(fine.mean - coarse.mean);
  const varianceError = second.error + Math.abs(fine.variance - coarse.variance);
  return (
    Math.abs(first.sum) > SURE * meanError + rounding ||
    second.sum - fine.variance > SURE * varianceError + rounding ** 2
  );
}
