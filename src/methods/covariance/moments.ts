/** One run of the method `moments`, at one refinement of the quadrature. */
import { growthRate, ofFactor } from "../../dynamics/growth-rates.ts";
import { hasInfiniteVariance } from "../../dynamics/heavy-noise.ts";
import { AT_INFINITY } from "../../dynamics/linearised-step.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { firstRate, type Step } from "../../model/step.ts";
import { ALLOWANCE } from "../../numerics/costs.ts";
import { diagonalOf } from "../../numerics/matrix.ts";
import type { Work } from "../../numerics/work.ts";
import { averager } from "../../quadrature/outcomes.ts";
import type { Notice } from "../../result/types.ts";
import type { Question } from "../method.ts";
import type { Run } from "../refine.ts";
import { equilibriumRun, evolveRun, unbounded } from "./answers.ts";
import type { Moments } from "./linear.ts";
import type { Setting } from "./noise/terms.ts";
import { followAffine } from "./propagation.ts";
import { quadraticMean, Reader } from "./reading.ts";
import { steadyOfAffine } from "./steady.ts";

/** Of the quadrature for ⟨|M|⟩, the mean size of the factor by which a step multiplies one weight. */
const FACTOR_REFINEMENT = 8;
const VERDICTS = { settles: true, escapes: false, unknown: null };
/** Two results that are further apart than this many times their rounding rest on a moment that was made up. */
const APART = 16;

function readerOf(step: Step, { tolerance }: Question, setting: Setting): Reader {
  const expectations = step.expectations.map(({ value }) => quadraticMean(step, value, setting));
  return new Reader(step, { expectations }, tolerance);
}

export function* evolve(step: Step, question: Question, setting: Setting): Work<Run<"evolve">> {
  const [reader, other] = [readerOf(step, question, setting), secondGuess(step, setting)];
  const others = new Map<number, Outline>();
  const keep = function* (moments: Moments, n: number) {
    others.set(n, outlineOf(moments));
    yield moments.mean.length;
  };
  if (other) yield* followAffine(step, question.at, keep, other);
  return yield* evolveRun(step, reader, setting, (visit) =>
    followAffine(step, question.at, (moments, n) => visit(whereAgreed(moments, others.get(n)), n), setting),
  );
}

export function* equilibrium(step: Step, question: Question, setting: Setting): Work<Run<"equilibrium">> {
  const [reader, other] = [readerOf(step, question, setting), secondGuess(step, setting)];
  const { kernels } = setting;
  const steady = yield* steadyOfAffine(step, setting, true);
  const second = other && (yield* steadyOfAffine(step, other, true));
  let moments = whereAgreed(steady.moments, second && outlineOf(second.moments));
  const isSure = !second || (second.verdict === "settles" && !steady.feedsBack);
  const verdict = steady.verdict === "settles" && !isSure ? "spreads" : steady.verdict;
  const exists = verdict === "spreads" ? yield* runsSettle(step, question, kernels) : VERDICTS[verdict];
  if (exists === false || (verdict === "spreads" && lacksMean(step, moments, kernels)))
    moments = withoutMean(moments, exists);
  const relaxation = verdict === "settles" ? steady.relaxation : undefined;
  return equilibriumRun(reader, {
    ...steady,
    moments,
    exists,
    relaxation,
    warnings: warningsOf(unbounded(step, moments), exists),
  });
}

function* runsSettle(step: Step, { seed }: Question, kernels: Kernels): Work<boolean | null> {
  for (const work of ALLOWANCE.growth) {
    const { value, error } = yield* growthRate(step, AT_INFINITY, 0, { work, seed }, kernels);
    if (Math.abs(value) > error) return value < 0;
  }
  return null;
}

/** One weight with noise has a mean only while ⟨|M|⟩ < 1. */
function lacksMean(step: Step, { mean, covariance }: Moments, kernels: Kernels): boolean {
  if (mean.length > 1 || covariance.values[0] < Infinity) return false;
  const size = ofFactor(step, (factor) => factor);
  return averager(size, FACTOR_REFINEMENT, kernels).means([firstRate(step)], 1)[0][0] >= 1;
}

/** Where runs diverge, no finite number holds. */
function withoutMean(moments: Moments, exists: boolean | null): Moments {
  const { mean, covariance } = moments;
  const values = covariance.values.map((x) => (exists === false && x < Infinity ? NaN : x));
  return { ...moments, mean: mean.map(() => NaN), covariance: { ...covariance, values } };
}

function warningsOf(heavy: string, exists: boolean | null): Notice[] {
  const advice = exists
    ? "Single runs settle, with rare large bursts. For quantiles, use the method simulation."
    : "A lower rate may keep it finite.";
  const notices = heavy
    ? [{ code: "heavy-tails", message: `In the long run the variance of ${heavy} is infinite. ${advice}` }]
    : [];
  if (exists === false)
    notices.push({
      code: "diverges",
      message: "The weights move off without bound, so there is no equilibrium.",
    });
  if (exists === null)
    notices.push({
      code: "not-converged",
      message:
        "The moments do not settle, and do not show whether single runs do. Use the method simulation, or evolve.",
    });
  return notices;
}

/**
 * Moments that a Student draw lacks are made up, in two ways, and a result that differs between the two does not
 * exist. This is the second way. Undefined if nothing has to be made up.
 */
function secondGuess(step: Step, setting: Setting): Setting | undefined {
  return hasInfiniteVariance(step) ? { ...setting, guess: 2 } : undefined;
}

type Outline = { readonly mean: Float64Array; readonly variances: Float64Array };

const outlineOf = ({ mean, covariance }: Moments): Outline => ({
  mean,
  variances: diagonalOf(covariance),
});

/** With the means that depend on a made-up moment unknown, and such variances infinite. */
function whereAgreed(moments: Moments, other: Outline | undefined): Moments {
  if (!other) return moments;
  const { rounding, unsolved, floor } = moments;
  const own = outlineOf(moments);
  const differs = (a: number, b: number, slack: number) => !(Math.abs(a - b) <= APART * slack);
  const values = moments.covariance.values.slice();
  own.variances.forEach((variance, i) => {
    const slack = (rounding + unsolved) * variance + floor.covariance;
    if (differs(variance, other.variances[i], slack) && !Number.isNaN(variance))
      values[i * (own.mean.length + 1)] = Infinity;
  });
  const mean = own.mean.map((x, i) => {
    const scale = Math.abs(x) + (own.variances[i] < Infinity ? Math.sqrt(own.variances[i]) : 1);
    return differs(x, other.mean[i], rounding * scale + floor.mean) ? NaN : x;
  });
  return { ...moments, mean, covariance: { ...moments.covariance, values } };
}
