/** Whether methods that solve the same equation in unrelated ways give the same numbers, and if not, which to believe. */
import { Z } from "../numerics/confidence.ts";
import type { Part } from "./parts.ts";
import { keyOf, quantitiesOf, type Quantity } from "./quantities.ts";
import type { Estimate, Known, MethodName } from "./types.ts";

/** How often two right answers may be said to disagree. */
const FALSE_ALARMS = 0.01;
/** Relative; what rounding leaves between two values that both claim to have no error. */
const ROUNDING = 1e-9;
/** The methods that claim the rule's own truth, and whether each rests on a sample. */
const TRUTHS = { exact: false, moments: false, simulation: true, splitting: true };
type Truth = keyof typeof TRUTHS;
/** What a method admits with each of these warnings. */
const ADMISSIONS: Record<string, string> = {
  contradicted: "a short simulation contradicted it",
  "not-converged": "it did not converge",
  rounding: "its steps are rounded",
};
/** A simulation has mixed if it ran for so many relaxation times. */
const MIXED = 5;

type Two<T> = readonly [T, T];

export interface Pair {
  readonly part: Part;
  readonly quantity: Quantity;
  readonly estimates: Two<Known>;
}

export interface Belief {
  readonly method: MethodName;
  /** A clause. */
  readonly reason: string;
}

export interface Agreement {
  readonly methods: Two<MethodName>;
  /** How many numbers both could bound. */
  readonly compared: number;
  /** How many pairs of error bars do not overlap. Up to one in twenty is chance. */
  readonly apart: number;
  /** The quantity that is furthest apart, if it is further than chance allows. Without a pair, whether an equilibrium exists. */
  readonly conflict?: { readonly pair?: Pair; readonly belief: Belief };
  /** The first number that one of them could not bound, or cannot have seen. */
  readonly open?: { readonly pair: Pair; readonly belief?: Belief };
}

const warns = ({ warnings }: Part, method: MethodName, code: string) =>
  warnings.some((warning) => warning.code === code && (warning.method ?? method) === method);

const isBounded = (estimate: Known): estimate is Estimate => estimate !== null && estimate.error < Infinity;

/** The numbers that both methods are meant to give. */
function pairsOf(part: Part, methods: Two<Truth>): Pair[] {
  const [first, second] = methods.map((method) => part.results[method]);
  if (!first || !second) return [];
  // A sample that was cut short answers "by its last step" where the other answers "ever".
  const isCensored = methods.some((method) => warns(part, method, "censored"));
  const skipped = ["diverged", "restrictedMean", ...(isCensored ? ["arrives", "target"] : [])];
  const others = new Map(quantitiesOf(second).map((quantity) => [keyOf(quantity), quantity.estimate]));
  return quantitiesOf(first).flatMap((quantity): Pair[] => {
    const { kind, level, estimate } = quantity;
    const other = others.get(keyOf(quantity));
    if (other === undefined || skipped.includes(kind) || (!estimate && !other)) return [];
    const isExtra = kind === "relaxation" || kind === "tailIndex" || kind === "cost" || level !== undefined;
    return isExtra && !(estimate && other) ? [] : [{ part, quantity, estimates: [estimate, other] }];
  });
}

/** The method that found a rare share to carry this mean, if the other is a plain sample. */
function rareShareFinder({ part, quantity }: Pair, methods: Two<Truth>): Truth | undefined {
  if (quantity.kind !== "mean" || !methods.includes("simulation")) return undefined;
  return methods.find((method) => method !== "simulation" && warns(part, method, "rare-share"));
}

/** By how many of the samples' error bars the values lie apart, beyond the other bars. Without a sample, in those. */
function separation({ estimates }: Pair, methods: Two<Truth>): number {
  const [a, b] = estimates as Two<Estimate>;
  if (a.value === b.value) return 0;
  const gap = Math.abs(a.value - b.value);
  if (gap === Infinity) return Infinity;
  const errorsOf = (isSampled: boolean) =>
    [a.error, b.error].filter((_, k) => TRUTHS[methods[k]] === isSampled);
  const [bounds, intervals] = [errorsOf(false), errorsOf(true)];
  const bound = bounds.reduce((sum, error) => sum + error, 0);
  const beyond = gap - ROUNDING * Math.abs(a.value) - (intervals.length > 0 ? bound : 0);
  return beyond <= 0 ? 0 : beyond / (intervals.length > 0 ? Math.hypot(...intervals) : bound);
}

/** The z beyond which a normal variable's size lies with probability p ≪ 1, from p ≈ 2φ(z)/z. */
function twoSidedPoint(p: number): number {
  const square = -2 * Math.log(p * Math.sqrt(Math.PI / 2));
  return Math.sqrt(square - Math.log(square - Math.log(square)));
}

/** Each method has its own way to be wrong. The one to believe is the one whose way would not give this conflict. */
function beliefOn(part: Part, methods: Two<Truth>, pair?: Pair): Belief {
  const [first, second] = methods;
  const finder = pair && rareShareFinder(pair, methods);
  if (finder)
    return {
      method: finder,
      reason: "a rare share of the learners carries this mean, and a sample cannot have seen it",
    };
  const [ofFirst, ofSecond] = methods.map((method) =>
    Object.keys(ADMISSIONS).find((code) => warns(part, method, code)),
  );
  if (!ofFirst !== !ofSecond) {
    const [method, other] = ofFirst ? [second, first] : [first, second];
    return { method, reason: `${other} warns that ${ADMISSIONS[(ofFirst ?? ofSecond)!]}` };
  }
  if (methods.includes("moments"))
    return { method: "moments", reason: "its recursion is exact, and has neither a grid nor a sample" };
  if (second === "splitting")
    return { method: first, reason: "splitting can miss a route that its coordinate does not favour" };
  if (!pair)
    return {
      method: first,
      reason: "it looks at the long run itself, and a simulation only at its own steps",
    };
  if (part.command === "equilibrium") {
    const [relaxation, steps = 0] = [part.results.exact?.relaxation, part.results.simulation?.effort.steps];
    if (!relaxation || MIXED * relaxation.value > steps)
      return { method: first, reason: "the simulation may have ended before its learners had mixed" };
  }
  const [own, sampled] = pair.estimates.map((estimate) => Math.abs(estimate?.value ?? NaN));
  const isMoment =
    ["mean", "variance", "expect", "cost"].includes(pair.quantity.kind) && !pair.quantity.level;
  return isMoment && own > sampled && (part.command === "passage" || pair.quantity.kind !== "mean")
    ? {
        method: first,
        reason: "rare events raise such a mean, and a sample that has missed them falls short",
      }
    : {
        method: second,
        reason: "it follows the rule itself, where a grid can miss a feature between its nodes",
      };
}

function openOf(pair: Pair, methods: Two<Truth>): NonNullable<Agreement["open"]> {
  const finder = rareShareFinder(pair, methods);
  if (finder) {
    // A grid that cannot tell the size of the mean may have made the rare share itself.
    const own = pair.estimates[methods.indexOf(finder)];
    return { pair, ...(own && own.error < own.value && { belief: beliefOn(pair.part, methods, pair) }) };
  }
  const able = methods.find((_, k) => isBounded(pair.estimates[k]));
  const other = methods.find((method) => method !== able);
  // What has taken the bound off one answer, a sample may simply not have met.
  const isSure =
    able && !(TRUTHS[able] && other && !TRUTHS[other] && !warns(pair.part, other, "not-converged"));
  return { pair, ...(isSure && { belief: { method: able, reason: `${other} could not bound it` } }) };
}

/** Nothing if the two have nothing in common. Bonferroni's rule allows for how many numbers are compared. */
function agreementOf(parts: Part[], methods: Two<Truth>): Agreement[] {
  const all = parts.flatMap((part) => pairsOf(part, methods));
  const pairs = all.filter(({ estimates }) => estimates.every(isBounded));
  const apart = pairs.filter((pair) => separation(pair, methods) > 1);
  const counts = { methods, compared: pairs.length, apart: apart.length };
  const denied = parts.find((part) => {
    const verdicts =
      part.command === "equilibrium" ? methods.map((method) => part.results[method]?.exists) : [];
    return verdicts.includes(true) && verdicts.includes(false);
  });
  if (denied) return [{ ...counts, conflict: { belief: beliefOn(denied, methods) } }];
  if (pairs.length === 0) return [];
  const worst = pairs.reduce((a, b) => (separation(b, methods) > separation(a, methods) ? b : a));
  if (separation(worst, methods) > twoSidedPoint(FALSE_ALARMS / pairs.length) / Z)
    return [{ ...counts, conflict: { pair: worst, belief: beliefOn(worst.part, methods, worst) } }];
  const open = all.find((pair) => !pair.estimates.every(isBounded) || rareShareFinder(pair, methods));
  return [{ ...counts, ...(open && { open: openOf(open, methods) }) }];
}

/** For each two methods that claim the same truth. */
export function agreementsOf(parts: Part[]): Agreement[] {
  const names = Object.keys(TRUTHS) as Truth[];
  return names.flatMap((first, k) =>
    names.slice(k + 1).flatMap((second) => agreementOf(parts, [first, second])),
  );
}
