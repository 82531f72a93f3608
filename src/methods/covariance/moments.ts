/** One run of the method `moments`, at one refinement of the rule for the data. */
import { ofFactor, simulatedGrowth } from "../../dynamics/lyapunov-exponent.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { firstRate, type Step } from "../../model/step.ts";
import { ALLOWANCE } from "../../numerics/costs.ts";
import type { Work } from "../../numerics/work.ts";
import { averager } from "../../quadrature/mean.ts";
import type { Notice } from "../../result/types.ts";
import type { Question } from "../method.ts";
import type { Run } from "../refine.ts";
import { followAffine } from "./affine-path.ts";
import { evolution, settlement, unbounded } from "./answers.ts";
import type { Moments } from "./linear.ts";
import { type Outline, outlineOf, secondGuess, whereAgreed } from "./missing.ts";
import { quadraticMean } from "./quadratic.ts";
import { Reader } from "./reading.ts";
import { type Steady, steadyOf } from "./steady.ts";
import { AffineSystem, type Setting, startMoments } from "./system.ts";

/** Of the rule for ⟨|M|⟩, the mean size of the factor by which a step multiplies one weight. */
const FACTOR_REFINEMENT = 8;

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
  return yield* evolution(step, reader, setting, (visit) =>
    followAffine(step, question.at, (moments, n) => visit(whereAgreed(moments, others.get(n)), n), setting),
  );
}

export function* equilibrium(step: Step, question: Question, setting: Setting): Work<Run<"equilibrium">> {
  const [reader, other] = [readerOf(step, question, setting), secondGuess(step, setting)];
  const { kernels } = setting;
  const steady = yield* settle(step, setting);
  const second = other && (yield* settle(step, other));
  let moments = whereAgreed(steady.moments, second && outlineOf(second.moments));
  const isSure = !second || (second.verdict === "settles" && !steady.feedsBack);
  const verdict = steady.verdict === "settles" && !isSure ? "spreads" : steady.verdict;
  const exists = verdict === "spreads" ? yield* runsSettle(step, question, kernels) : VERDICTS[verdict];
  if (exists === false || (verdict === "spreads" && lacksMean(step, moments, kernels)))
    moments = withoutMean(moments, exists);
  const relaxation = verdict === "settles" ? steady.relaxation : undefined;
  return settlement(reader, {
    ...steady,
    moments,
    exists,
    relaxation,
    warnings: warningsOf(unbounded(step, moments), exists),
  });
}

const VERDICTS = { settles: true, escapes: false, unknown: null };

function* settle(step: Step, setting: Setting): Work<Steady & { isExact: boolean; feedsBack: boolean }> {
  const system = new AffineSystem(step, setting);
  const start = yield* startMoments(step, setting);
  const linear = yield* system.at(0);
  const steady = yield* steadyOf(linear, start, setting.algebra);
  return { ...steady, isExact: system.isExact && start.isExact, feedsBack: linear.feedsBack };
}

function* runsSettle(step: Step, { seed }: Question, kernels: Kernels): Work<boolean | null> {
  for (const work of ALLOWANCE.growth) {
    const { value, error } = yield* simulatedGrowth(step, work, seed, kernels);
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
  const fate = exists
    ? "Single runs settle, with rare large bursts. For quantiles, use the method simulation."
    : "A lower rate may keep it finite.";
  const notices = heavy
    ? [{ code: "heavy-tails", message: `In the long run the variance of ${heavy} is infinite. ${fate}` }]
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
