/** What a simulation has to say beside its numbers. Each function gives one notice, or none if it does not apply. */
import { listed, withCommas } from "../../formula/wording.ts";
import { boundedProportion } from "../../numerics/confidence.ts";
import { formatNumber } from "../../result/text/format.ts";
import type { Notice } from "../../result/types.ts";
import type { Unseen } from "./unseen.ts";

export function diverges(lost: number, walkers: number, steps: number, isTransient = false): Notice[] {
  if (lost === 0) return [];
  const advice = isTransient
    ? "The rule is stable, and they would have come back: a run of large factors carried them beyond the largest number. A smaller rate makes such runs rarer."
    : "A smaller rate may be stable.";
  const message = `${withCommas(lost)} of ${withCommas(walkers)} learners overflowed within ${withCommas(steps)} steps. ${advice}`;
  return [{ code: "diverges", message }];
}

export function dominated(names: readonly string[]): Notice[] {
  if (names.length === 0) return [];
  const message = `A few learners dominate the moments of ${listed(names)}, so the sample sets no bound on their errors. The quantiles hold.`;
  return [{ code: "heavy-tails", message }];
}

export function unboundedMoments(names: readonly string[]): Notice[] {
  if (names.length === 0) return [];
  const message = `The rule gives ${listed(names)} so heavy a tail that no sample bounds all the moments. The quantiles hold. A smaller rate, or lighter noise, makes the tail lighter.`;
  return [{ code: "heavy-tails", message }];
}

/** One for each cause. `names` are those whose errors it widens notably. */
export function unseenCauses(doubts: readonly (readonly [name: string, unseen: Unseen])[]): Notice[] {
  const isWell = ([, { share }]: (typeof doubts)[number]) => Boolean(share);
  const firstWell = doubts.find(isWell)?.[1].cause;
  const causeOf = (doubt: (typeof doubts)[number]) => (isWell(doubt) ? firstWell : doubt[1].cause);
  return [...new Set(doubts.map(causeOf))].map((cause) => {
    const own = doubts.filter((doubt) => causeOf(doubt) === cause);
    const namesOf = (some: typeof own) => listed([...new Set(some.map(([name]) => name))]);
    const [open, bounded] = [true, false].map((is) =>
      own.filter(([, { mean }]) => (mean === Infinity) === is),
    );
    const allowance = [
      cause,
      ...(open.length > 0 ? [`So the errors of ${namesOf(open)} have no bound.`] : []),
      ...(bounded.length > 0 ? [`The errors of ${namesOf(bounded)} allow for that.`] : []),
    ].join(" ");
    return isWell(own[0])
      ? {
          code: "not-converged",
          message: `${allowance} The values describe the place where the learners are, as evolve does at a late step.`,
        }
      : {
          code: "rare-share",
          message: `${allowance} The quantiles hold. For a few weights, the method exact counts rare events; so does moments, for an affine rule.`,
        };
  });
}

export function trapped(cause: string | undefined): Notice[] {
  if (!cause) return [];
  const message = `${cause} They may carry the mean, which is at least the value shown. Go by the quantiles and the restricted mean.`;
  return [{ code: "rare-share", message }];
}

export function tooSlow(names: readonly string[], needed: number): Notice[] {
  const pace =
    needed < 1e15
      ? `relaxes so slowly that a run would need over ${formatNumber(needed, 1)} steps`
      : "shows no sign of relaxing within the steps that were run";
  const message = `Learners that are set out a little apart do not come together: one direction ${pace}. So the equilibrium of ${listed(names)} is not known. Use evolve for the steps that you care about, or add a decay to the rule.`;
  return [{ code: "not-converged", message }];
}

export function levelGround(place: string): Notice {
  const message = `Learners may stray to level ground, as at ${place}, and wander there ever further. Then there is no equilibrium. A weight decay would give one.`;
  return { code: "not-converged", message };
}

export const growing: Notice = {
  code: "diverges",
  message: "The weights grow exponentially, so there is no equilibrium. A smaller rate may be stable.",
};

export const repelled: Notice = {
  code: "not-converged",
  message:
    "The learners have stuck at a point that repels, and only rounding keeps them there. Shift the model so that this point is 0, or use the method exact.",
};

export function unlikeF64(label: string): Notice[] {
  const message = `In f32 this rule behaves otherwise than in f64, as the ${label} shows: numbers may underflow, overflow or lose a small step. The answer is that of a smaller run in f64. For all the learners, use --precision f64.`;
  return [{ code: "rounding", message }];
}

export function infiniteVariances(names: readonly string[]): Notice[] {
  if (names.length === 0) return [];
  const message = `The noise has so heavy a tail that the variance of ${listed(names)} is infinite. The quantiles hold.`;
  return [{ code: "heavy-tails", message }];
}

export function powerTails(names: readonly string[]): Notice[] {
  if (names.length === 0) return [];
  const message = `The tails of ${listed(names)} fall so slowly that moments may not exist; those in doubt are left out. The quantiles hold.`;
  return [{ code: "heavy-tails", message }];
}

/** Those that are `byRounding` may well be finite for the rule itself. */
export function undefinedFormulas(names: readonly string[], byRounding: readonly string[] = []): Notice[] {
  const [lost, others] = [true, false].map((is) => names.filter((name) => byRounding.includes(name) === is));
  const notices: Notice[] = [];
  if (others.length > 0)
    notices.push({
      code: "not-a-number",
      message: `For some learners ${listed(others)} is not a finite number.`,
    });
  if (lost.length > 0)
    notices.push({
      code: "rounding",
      message: `Some learners come so near a point where ${listed(lost)} has no finite value that they underflow or are rounded onto it. The true mean may be finite. Ask for fewer steps, or write the rule for the logarithm of the distance to that point.`,
    });
  return notices;
}

export function unsettled(names: readonly string[], steps: number): Notice[] {
  if (names.length === 0) return [];
  const message = `After ${withCommas(steps)} steps the distribution of ${listed(names)} was still changing. Raise --budget, or --steps if you gave it; or use evolve to see where it is going.`;
  return [{ code: "not-converged", message }];
}

export function stillDriven(names: readonly string[], drivers: readonly string[], steps: number): Notice[] {
  const message = `After ${withCommas(steps)} steps the state ${listed(drivers)} had not settled, and the rule depends on it, so the equilibrium of ${listed(names)} is not known. If a schedule ends, start the state at its end, or raise --budget or --steps; otherwise use evolve.`;
  return [{ code: "not-converged", message }];
}

export function longPeriod(period: number, needed: number): Notice {
  const message = `The state comes round every ${withCommas(period)} steps, and an equilibrium is the average over that period. It takes a run of ${withCommas(needed)} steps or more, which --steps allows.`;
  return { code: "not-converged", message };
}

export function censored(underWay: number, walkers: number, steps: number): Notice[] {
  if (underWay === 0) return [];
  const message = `${withCommas(underWay)} of ${withCommas(walkers)} learners were still under way after ${withCommas(steps)} steps, so the mean is unknown. Raise --budget, or --steps if you gave it; or use the method exact or splitting, whichever takes the model.`;
  return [{ code: "censored", message }];
}

export function neverArrives(lost: number, walkers: number): Notice[] {
  const { value, error } = boundedProportion(lost, walkers);
  const message = `${withCommas(lost)} of ${withCommas(walkers)} learners overflow, and so never arrive.`;
  return value > error ? [{ code: "never-arrives", message }] : [];
}

/** A smaller share of a passage time is lost in most ensembles' own error. */
const NOTABLE_STRETCH = 0.01;

export function rounded(stretch: number): Notice[] {
  if (stretch < NOTABLE_STRETCH) return [];
  const message =
    "Steps are so small against the weights that f32 rounds off a good part of them. The errors show it; use f64.";
  return [{ code: "rounding", message }];
}
