/**
 * Whether the survivors have reached their quasi-stationary distribution, and so leave at a steady rate ever after. If
 * they have, replicas of a finite length give the mean passage time, and its error.
 */
import { standardError, studentPoint } from "../../numerics/confidence.ts";
import { momentsOf } from "../../numerics/moments.ts";
import type { Estimate } from "../../result/types.ts";
import type { Direction } from "./directions.ts";
import { isResolved, jackknife } from "./jackknife.ts";
import { ANY_TARGET, type PassageLaw } from "./law.ts";
import { leaving, type Quarter, type Tally } from "./tally.ts";
import { matters, occupancyOf } from "./traps.ts";

/** Survivors that add less than this share to the mean need not have settled. */
const NEGLIGIBLE = 1e-5;
/** If unseen arrivals may change it by more than this share, the replicas have seen too little. */
const MOST_UNSEEN = 0.25;
/** In standard errors of a normal variable. A hundred cells are tested at once, but only one rate. */
const [CELL_ALARM, RATE_ALARM] = [4.2, 3];
/** Of (late − early) / (late + early). A trap that fills at a steady rate gives 0.4. */
const LEAST_GROWTH = 0.1;

export type Verdict =
  | { readonly kind: "unreached" }
  /** None has arrived, and none is getting further. */
  | { readonly kind: "stalled" }
  /** `along` names a direction in which they still gain ground. */
  | { readonly kind: "changing"; readonly along?: string }
  /** A survey found a route or a trap that there was no budget left to follow. */
  | { readonly kind: "unfollowed"; readonly along: string }
  /** A `share` needs `time` from a trap: NaN if that is not known. Unless it `isFinal`, longer replicas may yet settle. */
  | {
      readonly kind: "trapped";
      readonly place: string;
      readonly share: number;
      readonly time: number;
      readonly isFinal: boolean;
    }
  /** A rare outcome brings arrivals at this `rate`; or, if that is 0, throws learners where they stay for long. */
  | {
      readonly kind: "jumps";
      readonly words: string;
      readonly probability: number;
      readonly rate: number;
      readonly isFinal: boolean;
    }
  /** Survivors that keep this `value` of a variable leave `factor` times as fast as the survivors at large. */
  | {
      readonly kind: "mixed";
      readonly name: string;
      readonly value: number;
      readonly factor: number;
      readonly isFinal: boolean;
    }
  /** Where some drifting states will be at this `time`, learners leave `factor` times as fast. */
  | {
      readonly kind: "ageing";
      readonly names: readonly string[];
      readonly time: number;
      readonly factor: number;
      readonly isFinal: true;
    }
  /** A few replicas, or a few walkers, make up the answer. */
  | { readonly kind: "dominated" }
  | { readonly kind: "settled"; readonly mean: Estimate };

/** Whether so few are still under way that they add nothing to the mean, even those in a trap that is followed. */
export function isExhausted(law: PassageLaw): boolean {
  const [{ cuts, directions }, mean] = [law.job, law.mean().value];
  const isHeld = ({ trap }: Direction, k: number) =>
    trap && matters(occupancyOf(law, cuts.length + k, mean).held, trap.longest, mean);
  return law.remainder() <= NEGLIGIBLE && !directions.some(isHeld);
}

export function verdictOn(law: PassageLaw): Verdict {
  const { tallies, job } = law;
  const filling = (alarm: number) =>
    tallies[0].quarters[0].profiles.findLastIndex((_, k) => fills(tallies, k, alarm));
  if (law.seen(ANY_TARGET).value === 0)
    return { kind: job.cuts.length > 0 && filling(RATE_ALARM) < 0 ? "stalled" : "unreached" };
  const [remainder, isOver] = [law.remainder(), isExhausted(law)];
  if (!isOver) {
    const measure = filling(CELL_ALARM);
    if (measure >= 0 || !hasSteadyRate(law))
      return { kind: "changing", along: job.directions[measure - job.cuts.length]?.name };
  }
  const { value, error, spread } = law.mean();
  if (value === 0) return { kind: "settled", mean: { value, error } };
  const unseen = isOver ? 0 : unseenError(law.unseen(), remainder);
  if (!isResolved(spread, value) || error >= value || unseen > MOST_UNSEEN) return { kind: "dominated" };
  const transient = isOver ? remainder * value : transientError(law.earlier().mean().value, value);
  // The terms are taken as independent, so they add as squares.
  const terms = [reciprocalError({ value, error }), transient, unseen * value];
  return { kind: "settled", mean: { value, error: Math.hypot(...terms) } };
}

/**
 * What is left of the transient in a mean, from its values by the rates of the second quarter and of the second half.
 * Half of the change covers a bias that falls to a third or less from the one to the other.
 */
export function transientError(earlier: number, later: number): number {
  return Math.abs(earlier - later) / 2;
}

/**
 * The share by which the mean may be too long, if the survivors' rate of leaving is too low by the share `unseen`. It
 * changes only the survivors' part of the mean, which is `remainder` times the part seen, and at most the whole.
 */
export function unseenError(unseen: number, remainder: number): number {
  return unseen * Math.min(1, remainder);
}

/** The sampling error of a mean that is the inverse of a rate: if the rate is off by the share e, it is off by e / (1 − e). */
export function reciprocalError({ value, error }: Estimate): number {
  return error / (1 - error / value);
}

/** It takes a profile, and arrivals in each of the last three quarters, to tell. */
function hasSteadyRate(law: PassageLaw): boolean {
  const arrive = (k: number) => law.tallies.some(({ quarters }) => ANY_TARGET(quarters[k].exits) > 0);
  return (
    law.job.cuts.length > 0 &&
    [1, 2, 3].every(arrive) &&
    !rateChanges(law.tallies) &&
    !grows(law.tallies, leaving, RATE_ALARM)
  );
}

/** The growth from the second quarter to the last is bounded, so it shows however skewed the replicas are. */
function grows(
  tallies: readonly Tally[],
  amount: (quarter: Quarter) => number,
  alarm: number,
  least = LEAST_GROWTH,
): boolean {
  const growths = Float64Array.from(tallies, ({ quarters }) => {
    const [early, late] = [quarters[1], quarters[3]].map((quarter) => amount(quarter) / quarter.timeAtRisk);
    return (late - early) / (late + early) || 0;
  });
  const sample = momentsOf(growths);
  return sample.mean > Math.max(least, studentPoint(alarm, sample.count - 1) * standardError(sample));
}

/** The rate of leaving in the second half, against that in the quarter before. */
function rateChanges(tallies: readonly Tally[]): boolean {
  const { value, spread } = jackknife(
    tallies.map(({ quarters: [, b, c, d] }) => [
      leaving(b),
      b.timeAtRisk,
      leaving(c) + leaving(d),
      c.timeAtRisk + d.timeAtRisk,
    ]),
    ([early, earlyTime, late, lateTime]) => Math.log(late / lateTime / (early / earlyTime)),
  );
  return (
    Math.abs(value) > (studentPoint(RATE_ALARM, tallies.length - 1) * spread) / Math.sqrt(tallies.length)
  );
}

/** Whether some range of a measure still gains weight. A well may take far longer to fill than the rate to look steady. */
export function fills(tallies: readonly Tally[], measure: number, alarm: number, least?: number): boolean {
  return tallies[0].quarters[0].profiles[measure].some((_, cell) =>
    grows(tallies, ({ profiles }) => profiles[measure][cell], alarm, least),
  );
}
