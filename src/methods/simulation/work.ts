/** The limits on a simulation's work, which is in nanoseconds of one core unless it says otherwise. */
import { brief } from "../../formula/wording.ts";
import type { Refusal } from "../method.ts";

/** A budget buys a walker-step for each so many nanoseconds, whatever the rule: 2e9 of them by default. */
export const WALKER_STEP = 30;
const DAY = 86_400e9;
const MOST_DAYS = 100;

/** Work that is certain to be spent is refused if nobody would wait for it. */
export function planFor(work: number): Refusal | { work: number } {
  if (work <= MOST_DAYS * DAY) return { work };
  const days = brief(Number((work / DAY).toPrecision(1)));
  return {
    refusal: `This simulation would take about ${days} days of one core, and the limit is ${MOST_DAYS}. Use fewer walkers or steps.`,
  };
}
