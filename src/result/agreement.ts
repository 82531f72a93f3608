/** Whether `exact` and `simulation`, which solve the same equation in unrelated ways, give the same numbers. */
import { Z } from "../numerics/confidence.ts";
import { answersOf, type Part } from "./parts.ts";
import { keyOf, quantitiesOf, type Quantity } from "./quantities.ts";
import type { Estimate } from "./types.ts";

/** How often two right answers may be said to disagree. */
const FALSE_ALARMS = 0.01;
/** Relative; what rounding leaves between two values that both claim to have no error. */
const ROUNDING = 1e-9;

interface Agreement {
  compared: number;
  /** How many pairs of error bars do not overlap. Up to one in twenty is chance. */
  apart: number;
  /** The quantity that is furthest apart, if it is further than chance allows among so many. */
  conflict?: { question: Part["command"]; quantity: Quantity; exact: Estimate; simulation: Estimate };
}

type Pair = NonNullable<Agreement["conflict"]>;

function pairsOf(part: Part): Pair[] {
  const [first, second] = answersOf(part);
  if (first?.method !== "exact" || second?.method !== "simulation") return [];
  // A simulation that was cut short answers "by its last step" where `exact` answers "ever".
  const censored = part.warnings.some(({ code }) => code === "censored");
  const skipped = ["diverged", ...(censored ? ["arrives", "target", "mean"] : [])];
  const simulated = new Map(
    quantitiesOf(second.answer).map((quantity) => [keyOf(quantity), quantity.estimate]),
  );
  return quantitiesOf(first.answer).flatMap((quantity) => {
    const [exact, simulation] = [quantity.estimate, simulated.get(keyOf(quantity))];
    if (!exact || !simulation || skipped.includes(quantity.kind)) return [];
    return exact.error + simulation.error === Infinity
      ? []
      : [{ question: part.command, quantity, exact, simulation }];
  });
}

/** By how many of the simulation's error bars its value lies outside the bar of `exact`. */
function separation({ exact, simulation }: Pair): number {
  if (exact.value === simulation.value) return 0;
  const gap = Math.abs(exact.value - simulation.value);
  if (gap === Infinity) return Infinity;
  const beyond = gap - exact.error - ROUNDING * Math.abs(exact.value);
  return beyond <= 0 ? 0 : beyond / simulation.error;
}

/** The z beyond which a normal variable's size lies with probability p ≪ 1, from p ≈ 2φ(z)/z. */
function twoSidedPoint(p: number): number {
  const square = -2 * Math.log(p * Math.sqrt(Math.PI / 2));
  return Math.sqrt(square - Math.log(square - Math.log(square)));
}

/** Nothing if the two have no number in common. Bonferroni's rule allows for how many are compared. */
export function agreementOf(parts: Part[]): Agreement | undefined {
  const pairs = parts.flatMap(pairsOf);
  if (pairs.length === 0) return undefined;
  const worst = pairs.reduce((a, b) => (separation(b) > separation(a) ? b : a));
  const allowed = twoSidedPoint(FALSE_ALARMS / pairs.length) / Z;
  return {
    compared: pairs.length,
    apart: pairs.filter((pair) => separation(pair) > 1).length,
    ...(separation(worst) > allowed && { conflict: worst }),
  };
}
