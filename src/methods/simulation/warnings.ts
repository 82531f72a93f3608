/** What a simulation has to say beside its numbers. Each function gives one notice, or none if it does not apply. */
import { listed, withCommas } from "../../formula/wording.ts";
import { boundedProportion } from "../../numerics/confidence.ts";
import type { Notice } from "../../result/types.ts";

export function diverges(lost: number, walkers: number, steps: number): Notice[] {
  if (lost === 0) return [];
  const message = `${withCommas(lost)} of ${withCommas(walkers)} learners overflowed within ${withCommas(steps)} steps. A smaller rate may be stable.`;
  return [{ code: "diverges", message }];
}

export function dominated(names: readonly string[]): Notice[] {
  if (names.length === 0) return [];
  const message = `A few learners dominate the moments of ${listed(names)}, so the sample sets no bound on their errors. The quantiles hold.`;
  return [{ code: "heavy-tails", message }];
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

export function undefinedFormulas(names: readonly string[]): Notice[] {
  if (names.length === 0) return [];
  return [{ code: "not-a-number", message: `For some learners ${listed(names)} is not a finite number.` }];
}

export function unsettled(names: readonly string[], steps: number): Notice[] {
  if (names.length === 0) return [];
  const message = `After ${withCommas(steps)} steps the distribution of ${listed(names)} was still changing. Raise --budget, or --steps if you gave it; or use evolve to see where it is going.`;
  return [{ code: "not-converged", message }];
}

export function censored(underWay: number, walkers: number, steps: number): Notice[] {
  if (underWay === 0) return [];
  const message = `${withCommas(underWay)} of ${withCommas(walkers)} learners were still under way after ${withCommas(steps)} steps, so the mean is unknown. Raise --budget, or --steps if you gave it; or use the method exact or splitting.`;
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
