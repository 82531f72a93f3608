/** Whether replicas of one length can speak for all time, and if so the mean that they give. */
import type { Estimate } from "../../result/types.ts";
import { isClear } from "./jackknife.ts";
import { ANY_TARGET, type PassageLaw } from "./law.ts";
import { isChanging } from "./settling.ts";

/** Survivors that add less than this share to the mean need not have settled. */
const NEGLIGIBLE = 1e-5;
/** If unseen arrivals may change it by more than this share, the replicas have seen too little. */
const MOST_UNSEEN = 0.25;

export type Verdict =
  /** None has arrived. */
  | { readonly kind: "barren" }
  | { readonly kind: "changing" }
  /** A few replicas, or a few walkers, make up the answer. */
  | { readonly kind: "dominated" }
  | { readonly kind: "settled"; readonly mean: Estimate };

export function verdictOn(law: PassageLaw): Verdict {
  if (law.seen(ANY_TARGET).value === 0) return { kind: "barren" };
  const remainder = law.remainder();
  const isSpent = remainder <= NEGLIGIBLE;
  if (!isSpent && !hasSettled(law)) return { kind: "changing" };
  const { value, error, spread } = law.mean();
  if (value === 0) return { kind: "settled", mean: { value, error } };
  const unseen = isSpent ? 0 : law.unseen() * Math.min(1, remainder);
  if (!isClear(spread, value) || error >= value || unseen > MOST_UNSEEN) return { kind: "dominated" };
  // The mean is mostly the inverse of a rate, so its interval is wider above. What may be left of the transient is
  // taken as half the change from the rates of the second quarter.
  const earlier = law.earlier().mean().value;
  const transient = isSpent ? remainder * value : Math.abs(earlier - value) / 2;
  const mean = { value, error: Math.hypot(error / (1 - error / value), transient, unseen * value) };
  return { kind: "settled", mean };
}

/** It takes a profile, and arrivals in each of the last three quarters, to tell. */
function hasSettled(law: PassageLaw): boolean {
  const arrive = (k: number) => law.tallies.some(({ quarters }) => ANY_TARGET(quarters[k].exits) > 0);
  return (
    law.tallies[0].quarters[0].profiles.length > 0 && [1, 2, 3].every(arrive) && !isChanging(law.tallies)
  );
}
