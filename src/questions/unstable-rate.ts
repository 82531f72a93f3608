/**
 * Whether the rate is too high for a rule that is affine in its weights. The numbers of an answer need not show it: a
 * mean square can grow without bound while every learner of a sample stays small.
 */
import { isAffine } from "../dynamics/form.ts";
import { growthRate, isNegative, NEUTRAL } from "../dynamics/growth-rates.ts";
import { hasInfiniteVariance } from "../dynamics/heavy-noise.ts";
import { AT_INFINITY } from "../dynamics/linearised-step.ts";
import { degreeIn } from "../formula/measure.ts";
import { areIndependent, modesOf } from "../methods/covariance/modes/structure.ts";
import { firstRate, isScheduled, stateSize, type Step } from "../model/step.ts";
import { ALLOWANCE } from "../numerics/costs.ts";
import { Meter } from "../numerics/work.ts";
import { formatNumber } from "../result/text/format.ts";
import type { Notice } from "../result/types.ts";
import { type AnyAnswer, statesOf } from "./comparison.ts";
import { budgetOf, type Inquiry } from "./inquiry.ts";
import { hasManyWeights } from "./many-weights.ts";
import { finished } from "./solve.ts";

const FEW_VARIABLES = 64;
/** Clones see the mean square grow at this many times its limit. */
const HIGHER = 1.5;
/** A variance this large is worth a longer look, though it may only be in large units. */
const HUGE = 1e12;

const hasRunOff = (answers: readonly AnyAnswer[]) =>
  answers
    .flatMap(statesOf)
    .some(
      ({ diverged, variance }) =>
        diverged > 0 || Object.values(variance).some((own) => own && own.value > HUGE),
    );

/** Clipping or a schedule may yet hold the weights, and other rules are stable in one place and not in another. */
function isJudged(step: Step): boolean {
  const weights = step.state.filter(({ role }) => role === "weight").map(({ variable }) => variable);
  const degrees = step.state.map(({ next }) => degreeIn(next, weights));
  return degrees.every((degree) => degree <= 1) && !isScheduled(step);
}

export async function unstableRate(inquiry: Inquiry, answers: readonly AnyAnswer[]): Promise<Notice[]> {
  const { step, host } = inquiry;
  if (!isJudged(step)) return [];
  if (hasManyWeights(step)) return ofManyWeights(step);
  // The closed form spares a long simulation of many weights, but tells nothing of single runs.
  if (stateSize(step) > FEW_VARIABLES && (await isStableByModes(step))) return [];
  const grows = async (order: number, work: number = ALLOWANCE.instability.growth) => {
    const effort = { work, seed: 0 };
    return (
      isNegative(await finished(growthRate(step, AT_INFINITY, order, effort, host.kernels), inquiry)) ===
      false
    );
  };
  // Noise without a variance leaves no mean square at any rate, and has a warning of its own.
  const isHeavy = hasInfiniteVariance(step);
  const isSeen = await grows(isHeavy ? 0 : 2);
  // A large state leaves that look only a few steps. Where the answer has run off, a longer one tells why.
  if (!isSeen && hasRunOff(answers) && (await grows(0, ALLOWANCE.instability.limit)))
    return unstable(step, true, undefined);
  if (!isSeen && (isHeavy || !(await isNearLimit(inquiry)))) return [];
  const limit = isHeavy ? undefined : await meanSquareLimit(inquiry);
  if (limit ? firstRate(step) < limit : !isSeen) return [];
  // Under shuffle-once the runs of one permutation may grow, and those of another not.
  const inSingleRuns = step.data.epochs?.order !== "shuffle-once" && (isHeavy || (await grows(0)));
  return unstable(step, inSingleRuns, limit);
}

async function isStableByModes(step: Step): Promise<boolean> {
  const modes = modesOf(step);
  return modes !== undefined && areIndependent(modes) && (await ofManyWeights(step)).length === 0;
}

/** Under data with a memory, clones miss a growth just above the limit. They do see that of a somewhat higher rate. */
async function isNearLimit(inquiry: Inquiry): Promise<boolean> {
  const { step, host } = inquiry;
  if (!step.state.some(({ role }) => role === "process" || role === "state") || isAffine(step)) return false;
  const { atRate } = await import("../inspect/stability/almost-sure.ts");
  const effort = { work: ALLOWANCE.instability.growth, seed: 0 };
  const faster = growthRate(atRate(step, HIGHER * firstRate(step)), AT_INFINITY, 2, effort, host.kernels);
  return (await finished(faster, inquiry)).value > NEUTRAL;
}

/** No simulation reaches so many, and the one method that does has the limit in closed form. */
async function ofManyWeights(step: Step): Promise<Notice[]> {
  const { exceededLimit } = await import("../methods/covariance/modes/balance.ts");
  const modes = modesOf(step);
  const limit = modes && areIndependent(modes) ? exceededLimit(modes, firstRate(step)) : undefined;
  return limit === undefined ? [] : unstable(step, false, limit);
}

function unstable(step: Step, inSingleRuns: boolean, limit: number | null | undefined): Notice[] {
  const growth = inSingleRuns
    ? "single runs grow without bound"
    : "the mean square of the weights grows without bound, if only by rare bursts";
  const advice =
    limit === 0
      ? "The mean square grows without bound at every lower rate too."
      : limit
        ? `The mean square is stable below ${formatNumber(limit, 3)}.`
        : "A lower rate may be stable.";
  return [
    {
      code: "unstable",
      message: `The rate ${formatNumber(firstRate(step))} is unstable: ${growth}. ${advice}`,
    },
  ];
}

/** That of `inspect`, if it comes cheaply. */
async function meanSquareLimit({ step, host, options }: Inquiry): Promise<number | null | undefined> {
  const { stabilityOf } = await import("../inspect/stability/index.ts");
  const limits = stabilityOf(step, host.kernels, budgetOf(options), { ofSingleRuns: false });
  const updates = new Meter(ALLOWANCE.instability.limit).run(limits);
  for (let next = await updates.next(); ; next = await updates.next()) {
    if (next.done) return next.value?.meanSquare;
    await host.pause();
  }
}
