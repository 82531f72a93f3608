/** One run of the method `moments`, at one refinement of the quadrature. */
import { contracts, ofFactor } from "../../dynamics/growth-rates.ts";
import { lacksVariance, tailIndicesAfter } from "../../dynamics/heavy-noise.ts";
import { AT_INFINITY } from "../../dynamics/linearised-step.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { MOST_WEIGHTS } from "../../model/limits.ts";
import { firstRate, type Step } from "../../model/step.ts";
import { diagonalOf, plusIdentity } from "../../numerics/matrix.ts";
import type { Work } from "../../numerics/work.ts";
import { averager } from "../../quadrature/outcomes.ts";
import { sourcesOf } from "../../quadrature/sources.ts";
import type { Question } from "../method.ts";
import type { Run } from "../refine.ts";
import { BLURRED, equilibriumRun, evolveRun, longRunWarnings, unbounded } from "./answers.ts";
import type { Moments } from "./linear.ts";
import { steadyOfModes } from "./modes/balance.ts";
import { eigenbasisOf } from "./modes/eigenbasis.ts";
import { followModes } from "./modes/follow.ts";
import { routeOf } from "./modes/route.ts";
import { areIndependent, ofWeights } from "./modes/structure.ts";
import type { Setting } from "./noise/terms.ts";
import { followAffine } from "./propagation.ts";
import { quadraticMean, Reader, separableMean } from "./reading.ts";
import { noiseFreePointOf, steadyOfAffine } from "./steady.ts";
import { affineSystem } from "./system.ts";

/** Of the quadrature for ⟨|M|⟩, the mean size of the factor by which a step multiplies one weight. */
const FACTOR_REFINEMENT = 8;
const VERDICTS = { settles: true, escapes: false, unknown: null, blurred: null };

function readerOf(step: Step, question: Question, setting: Setting, meanOf = quadraticMean): Reader {
  const expectations = step.expectations.map(({ value }) => meanOf(step, value, setting));
  return new Reader(step, { expectations }, question);
}

/** Undefined where the whole covariance has to be carried. */
function* evolveByModes(step: Step, question: Question, setting: Setting): Work<Run<"evolve"> | undefined> {
  const route = routeOf(step, question);
  if ("obstacle" in route) return undefined;
  const { modes: given, hasPairs } = route;
  const basis = areIndependent(given) ? undefined : yield* eigenbasisOf(given, setting.algebra);
  const modes = areIndependent(given) ? given : basis?.modes;
  if (!modes) return undefined;
  const reader = readerOf(ofWeights(step), question, setting, hasPairs ? quadraticMean : separableMean);
  return yield* evolveRun(step, reader, setting, (visit) =>
    followModes(step, { modes, hasPairs, basis }, question.at, visit, setting),
  );
}

/** Where the moments do not settle, the whole covariance tells more, and is used if it can be held. */
function* equilibriumByModes(
  step: Step,
  question: Question,
  setting: Setting,
): Work<Run<"equilibrium"> | undefined> {
  const route = routeOf(step, question);
  if ("obstacle" in route || !areIndependent(route.modes)) return undefined;
  yield route.work;
  const steady = steadyOfModes(route.modes, firstRate(step));
  const { verdict, moments } = steady;
  if (verdict !== "settles" && moments.mean.length <= MOST_WEIGHTS) return undefined;
  const exists = verdict === "spreads" ? null : VERDICTS[verdict];
  return equilibriumRun(readerOf(ofWeights(step), question, setting, separableMean), {
    ...steady,
    moments: exists === false ? withoutMean(moments, exists) : moments,
    exists,
    isExact: true,
    warnings: longRunWarnings(unbounded(step, moments), exists, moments),
  });
}

export function* evolve(step: Step, question: Question, setting: Setting): Work<Run<"evolve">> {
  const byModes = yield* evolveByModes(step, question, setting);
  if (byModes) return byModes;
  const { start, data } = heavyPartsOf(step);
  const remembers = step.startDraws.length > 0 && !(yield* forgetsStart(step, setting));
  const marked = (moments: Moments, n: number) => {
    const fresh = withTails(moments, tailIndicesAfter(data, n), false);
    return remembers || n === 0 ? withTails(fresh, tailIndicesAfter(start, n), true) : fresh;
  };
  return yield* evolveRun(step, readerOf(step, question, setting), setting, (visit) =>
    followAffine(step, question.at, (moments, n) => visit(marked(moments, n), n), setting),
  );
}

export function* equilibrium(step: Step, question: Question, setting: Setting): Work<Run<"equilibrium">> {
  const byModes = yield* equilibriumByModes(step, question, setting);
  if (byModes) return byModes;
  const { kernels } = setting;
  const steady = yield* steadyOfAffine(step, setting, true);
  const heavy = steady.remembersStart ? step : heavyPartsOf(step).data;
  let moments = withTails(steady.moments, tailIndicesAfter(heavy, Infinity), false);
  const isSure = !steady.linear.feedsBack || !lacksVariance(step, sourcesOf(step));
  const verdict = steady.verdict === "settles" && !isSure ? "spreads" : steady.verdict;
  const exists =
    verdict === "spreads"
      ? yield* contracts(step, AT_INFINITY, 0, kernels, question.seed)
      : VERDICTS[verdict];
  const point = exists && verdict === "spreads" ? yield* noiseFreePointOf(steady.linear) : undefined;
  if (exists === null && verdict === "spreads") moments = withoutQuiet(moments);
  if (point) moments = point;
  else if (exists === false || (verdict === "spreads" && lacksMean(step, moments, kernels)))
    moments = withoutMean(moments, exists);
  const relaxation = verdict === "settles" ? steady.relaxation : undefined;
  return equilibriumRun(readerOf(step, question, setting), {
    ...steady,
    moments,
    exists,
    relaxation,
    warnings: verdict === "blurred" ? [BLURRED] : longRunWarnings(unbounded(step, moments), exists, moments),
  });
}

/** One weight with noise has a mean only while ⟨|M|⟩ < 1. */
function lacksMean(step: Step, { mean, covariance }: Moments, kernels: Kernels): boolean {
  if (mean.length > 1 || covariance.values[0] < Infinity) return false;
  const size = ofFactor(step, (factor) => factor);
  return averager(size, FACTOR_REFINEMENT, kernels).means([firstRate(step)], 1)[0][0] >= 1;
}

/** No noise at the mean makes a variance 0 only if runs come to the mean. */
function withoutQuiet(moments: Moments): Moments {
  const { covariance, floor } = moments;
  const values = covariance.values.slice();
  diagonalOf(covariance).forEach(
    (x, i) => x <= floor.mean[i] ** 2 && (values[i * (covariance.rows + 1)] = NaN),
  );
  return { ...moments, covariance: { ...covariance, values } };
}

/** Where runs diverge, no finite number holds. */
function withoutMean(moments: Moments, exists: boolean | null): Moments {
  const { mean, covariance } = moments;
  const values = covariance.values.map((x) => (exists === false && x < Infinity ? NaN : x));
  return { ...moments, mean: mean.map(() => NaN), covariance: { ...covariance, values } };
}

/** The step with the draws of its start alone, and with those of its data alone. */
const heavyPartsOf = (step: Step) => ({
  start: { ...step, data: { ...step.data, draws: [] } },
  data: { ...step, startDraws: [] },
});

/** As a running mean does, whose first rate is 1. The formulas do not show that. */
function* forgetsStart(step: Step, setting: Setting): Work<boolean> {
  if (!step.startDraws.some(({ law }) => law.kind === "student")) return false;
  const { drift, feedsBack } = yield* affineSystem(step, setting, true).at(0);
  return !feedsBack && plusIdentity(drift).values.every((x) => x === 0);
}

/**
 * The recursions run on made-up values for the moments that a Student draw lacks, so what rests on those is marked by
 * its tail index. A variance of 0 shows that the draws are switched off, unless it `mayUnderflow`.
 */
function withTails(moments: Moments, indices: Float64Array, mayUnderflow: boolean): Moments {
  if (indices.every((index) => index > 2)) return moments;
  const [mean, values] = [moments.mean.slice(), moments.covariance.values.slice()];
  diagonalOf(moments.covariance).forEach((variance, i) => {
    if (variance === 0 && !mayUnderflow) return;
    if (indices[i] <= 1) mean[i] = NaN;
    if (indices[i] <= 2 && !Number.isNaN(variance)) values[i * (mean.length + 1)] = Infinity;
  });
  const settled = moments.settled && {
    ...moments.settled,
    moments: withTails(moments.settled.moments, indices, mayUnderflow),
  };
  return { ...moments, mean, covariance: { ...moments.covariance, values }, settled };
}
