/**
 * A brief passage is followed step by step in any case, for the distribution of its time. If those steps come first, the
 * linear systems are left with only the last half per cent of the mass, and need that many fewer digits.
 */
import type { Arrivals } from "../../../chain/arrivals.ts";
import type { Chain } from "../../../chain/chain.ts";
import { arrivalStep, kolmogorovStep } from "../../../chain/equations.ts";
import type { Absorption } from "../../../chain/first-passage.ts";
import type { Start } from "../../../chain/segment.ts";
import { addScaled, columnsOf, dot, sumOfMagnitudes, total } from "../../../numerics/arrays.ts";
import type { Work } from "../../../numerics/work.ts";

export interface LeadIn {
  /** What is left after the last step. */
  readonly rest: Start;
  /** What each exit has absorbed, after each step. */
  readonly absorbed: readonly Float64Array[];
  /** Of these steps alone: the visits to each node, the mass that left by each exit, and E[T; T is one of them]. */
  readonly occupancy: Float64Array;
  readonly exits: Float64Array;
  readonly timeSum: number;
  /** How many times larger the residuals of the rest are likely to be allowed. */
  readonly slack: number;
}

/** It ends with so little mass left, against what has arrived. */
const LEFT = 0.004;
/** Masses that sum to less than this share of their magnitudes are ripples. */
const LEAST_NET_SHARE = 0.1;
/** About the products that it saves, and the most steps for which single ones are the quickest way. */
const [SAVED, MOST_STEPS] = [250, 2000];

/** The last step of a lead-in, judged by the `arrivals` on a coarser grid. 0 if the passage is not brief. */
export function lastLeadStep(arrivals: Arrivals, arrives: number): number {
  const last = arrivals.reaching((1 - LEFT) * arrives) ?? arrivals.end;
  return arrives > 0 && last <= Math.min(arrivals.end + SAVED, MOST_STEPS) ? Math.ceil(2 * last) : 0;
}

/**
 * Steps until next to nothing is left, but not past step `last`. Only the `open` exits take mass. Undefined if it took no
 * step, or what is left is no distribution, but only the ripples of interpolation.
 */
export function* leadIn(
  chain: Chain,
  start: Start,
  open: readonly boolean[],
  last: number,
): Work<LeadIn | undefined> {
  if (last <= start.time) return undefined;
  const [mass, occupancy, arrive] = [start.mass.slice(), start.mass.map(() => 0), arrivalStep(chain)];
  const [exits, gained] = columnsOf(2, open.length);
  const absorbed = [start.absorbed];
  const left = () => Math.abs(sumOfMagnitudes(mass) / total(absorbed.at(-1)!.subarray(0, -1)));
  let [{ time }, timeSum] = [start, 0];
  while (time < last && left() > LEFT) {
    arrive(mass, gained.fill(0));
    open.forEach((isOpen, exit) => isOpen || (gained[exit] = 0));
    addScaled(exits, 1, gained);
    absorbed.push(exits.map((sum, exit) => sum + start.absorbed[exit]));
    timeSum += ++time * total(gained.subarray(0, -1));
    addScaled(occupancy, 1, mass);
    kolmogorovStep(chain, mass);
    yield chain.generator.productWork;
  }
  if (time === start.time || !(total(mass) > LEAST_NET_SHARE * sumOfMagnitudes(mass))) return undefined;
  const rest = { time, mass, absorbed: absorbed.at(-1)! };
  return { rest, absorbed: absorbed.slice(1), occupancy, exits, timeSum, slack: 1 / left() };
}

/** The larger of the rest's shares in the probability of arriving and in the mean time, which its errors are scaled by. */
export function shareOfRest(
  { rest }: LeadIn,
  { time }: Absorption,
  arrives: number,
  timeSum: number,
): number {
  const sizes = rest.mass.map(Math.abs);
  const timeOfRest = rest.time * total(sizes) + dot(sizes, time.map(Math.abs));
  return Math.max(total(sizes) / Math.abs(arrives), timeOfRest / Math.abs(timeSum));
}
