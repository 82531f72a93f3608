/**
 * The second look at an answer. A few replicas follow every direction at once, beside the measures that the answer rests
 * on. Both are unbiased, so whatever they find that the answer lacks is a route or a trap that its measures ignore.
 */
import { total } from "../../numerics/arrays.ts";
import type { Direction } from "./directions.ts";
import { ANY_TARGET, type PassageLaw } from "./law.ts";
import { matters, occupancyOf } from "./traps.ts";
import { fills, isExhausted } from "./verdict.ts";

/** A direction is a route if it brought this share of the arrivals. */
const LEAST_SHARE = 0.03;
/** In standard errors. A false alarm costs only time, since more replicas then test the direction again. */
const SUSPICION = 3;
/** Less is what a transient leaves. A trap that fills gives 0.4, and a front that advances nearly 1. */
const CLEAR_GROWTH = 0.27;

/** Those of the survey's own `directions`, which are its last measures, that the answer must follow too. */
export function directionsNeeded(
  answer: PassageLaw,
  survey: PassageLaw,
  directions: readonly Direction[],
): Direction[] {
  const first = survey.tallies[0].quarters[0].profiles.length - directions.length;
  const mean = Math.min(...[answer, survey].map((law) => law.mean().value || Infinity));
  const [known, found] = [answer, survey].map((law) => law.seen(ANY_TARGET));
  const needed = directions.filter(({ trap }, k) => {
    const brought = total(survey.tallies.map((tally) => tally.brought[k])) / survey.tallies.length;
    if (brought > LEAST_SHARE * found.value) return true;
    if (!trap) return fills(survey.tallies, first + k, SUSPICION, CLEAR_GROWTH);
    const { share, holdsMost } = occupancyOf(survey, first + k, mean);
    return (!holdsMost || isExhausted(answer)) && matters(share, trap.longest, mean);
  });
  const disagrees = found.value - found.error > known.value + known.error;
  return needed.length === 0 && disagrees ? directions.filter(({ trap }) => !trap) : needed;
}
