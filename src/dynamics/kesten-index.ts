/**
 * The tail index α of any number of weights, P(‖w‖ > x) ~ x^−α, for a rule that is affine far out: the root of Λ(α) = 0
 * (Kesten, 1973). Clones give an interval for Λ at each order that is tried, and as Λ is convex, those enclose the root.
 * Two variables go by `circle-index.ts` first.
 *
 * There is no index where the bias of the clones has no bound: where data with a memory multiplies the weights, or a
 * switch of continuous data does, which may be rare.
 */
import { type Expr, topological, type Variable } from "../formula/graph.ts";
import { degreeIn } from "../formula/measure.ts";
import { dependents, dependsOn } from "../formula/rewrite.ts";
import type { Kernels } from "../kernel/kernels.ts";
import { upstreamOf } from "../model/process/autonomous.ts";
import { firstRate, type Interval, stateSize, type Step, variablesOf } from "../model/step.ts";
import { total } from "../numerics/arrays.ts";
import { ALLOWANCE, raised } from "../numerics/costs.ts";
import { within, type Work } from "../numerics/work.ts";
import { continuousOf, isUnbounded, lawsOf } from "../quadrature/nodes.ts";
import type { Known } from "../result/types.ts";
import { circleIndex } from "./circle-index.ts";
import { isAffineInWeights } from "./form.ts";
import { heavyTermsOf } from "./heavy-noise.ts";
import { linearised, type Site } from "./linearised-step.ts";
import { type Aim, productGrowth } from "./random-products.ts";
import { spreadOf } from "./spread.ts";

/** A higher index decides nothing that a user can see, and is not looked for. The search starts here, and goes down. */
const HIGHEST = 24;
const LOWEST = 0.02;
/** Up to the first index it decides whether there is a mean and a variance, and up to the second how well samples show them. */
const DECISIVE = { lowest: 2.5, low: 8 };
/** Relative errors: that which ends the search, and the widest that is reported. */
const [GOAL, WIDEST] = [0.02, 0.15];
/** A round takes at most this many times the work of the last. */
const GROWTH = 16;
/** The slope of Λ comes from the orders that are this share to either side of the root. */
const BESIDE = 0.25;
/** The work of a round's three orders, against that of the middle one. The lowest bounds the slope, and so the error. */
const SHARES = [0.25, 1, 0.04];
/** An error this many times that of the middle order is more than its smaller share of the work explains. */
const SWAMPED = 8;
/** The work of a round is chosen for an error this share of the goal, as the error is itself an estimate. */
const MARGIN = 0.9;
/** A smaller rate is the rounding of 0, which bounded steps have far out. */
const LEAST_GROWTH = 1e-9;
/** The vectors are given at most so many steps to turn. */
const MOST_TURNING = 256;

/** Λ(order) lies between `low` and `high`. */
interface Trial {
  readonly order: number;
  readonly low: number;
  readonly high: number;
}

/** Why an index that may be below `DECISIVE.low` was not found. */
export interface Untold {
  readonly cause: string;
}

const CAUSES = {
  memory: "data with a memory, or state, multiplies the weights, and its rare loud stretches may be missed",
  switch:
    "a comparison of continuous data switches the factor, and a rare branch may be missed. Write it with choice",
  slow: "some direction is pulled back too slowly to tell its growth from its decay, or not at all",
  spread: "some direction settles too slowly to see whether the noise reaches it, or the noise does not",
  wide: "its error stayed too wide. Raise --budget",
};

/** Null if it is above `HIGHEST`, or cannot be told and shows no sign of being low. The rule must have an equilibrium. */
export function* kestenIndex(step: Step, kernels: Kernels, budget: number): Work<Known | Untold> {
  const { state, data } = step;
  const read = upstreamOf(step.H, state);
  const moving = state.filter(
    (own) => own.role === "weight" || own.role === "momentum" || read.includes(own),
  );
  const moves = moving.map(({ next }) => next);
  const continuous = continuousOf(data.draws);
  if (step.signRule || moving.some(({ clipped }) => clipped) || mayMakePowerTail(moves, continuous))
    return null;
  const inherited = Math.min(
    ...heavyTermsOf(step, moves, data.draws).flatMap(({ df, degrees }) =>
      [...degrees].map((d) => (d > 0 ? df / d : Infinity)),
    ),
  );
  // The slopes of an affine rule leave out the noise that is only added.
  const isAffine = isAffineInWeights(step);
  // Under bounded data, another rule may never leave a bounded region, or one side of it.
  if (!isAffine && !isUnbounded(lawsOf(data.draws))) return null;
  const place: Site = isAffine ? { point: [...new Float64Array(stateSize(step))] } : {};
  const linear = linearised(step, place).state;
  const factors = linear.filter((own, k) => own.scaled && moving.includes(state[k])).map(({ next }) => next);
  const memory = linear.filter(({ scaled }) => !scaled).map(({ variable }) => variable);
  const hasMemory = dependsOn(factors, memory);
  if (inherited === 0) return null;
  const { trial } = ALLOWANCE.tailIndex;
  const followed = state.flatMap((own) => own.labels.map(() => moving.includes(own)));
  /** `doubt` is the share of the error that counts towards growth. */
  function* mayGrowAt(order: number, doubt = 1 / 4): Work<boolean> {
    const pace = firstRate(step) || 1;
    const units = Float64Array.from(
      state.flatMap(({ role, labels }) => labels.map(() => (role === "momentum" ? 1 / pace : 1))),
    );
    // Momentum and state make the length of a vector swing before it settles.
    const aim = { units, turning: moving.length > step.H.length ? MOST_TURNING : 0, isRough: true };
    const effort = { work: trial / 4, seed: 0, aim: hasMemory ? undefined : aim };
    const { value, error } = yield* productGrowth(step, { ...place, followed }, order, effort, kernels);
    return error < Infinity && value + doubt * error > 0;
  }
  function* untold(cause: string): Work<Untold | null> {
    // A direction that is conserved has Λ = 0 at every order, which is no sign of a tail.
    return (yield* mayGrowAt(DECISIVE.low, cause === CAUSES.slow ? -1 : undefined)) ? { cause } : null;
  }
  // Other state may tame the factors, as that of Adam does, so only an affine rule is judged by them.
  if (hasMemory) {
    // Factors that only go round a cycle have no loud stretches.
    const sources = [...factors, ...upstreamOf(factors, state).map(({ next }) => next)];
    const feeding = data.draws.filter(({ variable }) => dependsOn(sources, [variable]));
    if (!isAffine || feeding.length === 0) return null;
    // Clones would miss the loud stretches of data that has no bound.
    return isUnbounded(lawsOf(feeding)) ? { cause: CAUSES.memory } : yield* untold(CAUSES.memory);
  }
  if (hasSwitch(factors, continuous, variablesOf(step))) {
    const { value } = yield* productGrowth(
      step,
      { ...place, followed },
      0,
      { work: trial / 4, seed: 0 },
      kernels,
    );
    return Math.abs(value) < LEAST_GROWTH ? null : yield* untold(CAUSES.switch);
  }
  const drawn = data.draws.filter(({ variable }) => dependsOn(factors, [variable]));
  if (drawn.length === 0) {
    // State may square a Student draw of an earlier step, which the degrees of one step do not show.
    const isPlain = inherited === Infinity || moves.every((move) => degreeIn(move, variablesOf(step)) <= 1);
    return isAffine && isPlain && !read.some((own) => memory.includes(own.variable) && own.role === "state")
      ? { value: inherited, error: 0 }
      : null;
  }
  if (data.epochs || (inherited < Infinity && dependsOn(moves, memory))) return null;

  const top = Math.min(HIGHEST, inherited);
  // Most rules end here. Clones err low, so an index that this misses is one that they could not have bounded.
  if (top === HIGHEST && !(yield* mayGrowAt(top))) return null;
  const isPair = stateSize(step) === 2 && moving.length === state.length && memory.length === 0;
  const solved =
    isPair && isAffine && inherited === Infinity && !step.scheduled
      ? yield* circleIndex(step, [LOWEST, HIGHEST], kernels)
      : null;
  if (solved && solved.error <= GOAL * solved.value) return solved;
  const rough = solved && solved.error <= WIDEST * solved.value ? solved : null;
  const lyapunov = yield* productGrowth(step, { ...place, followed }, 0, { work: trial, seed: 0 }, kernels);
  if (!(lyapunov.value + lyapunov.error < 0)) return rough ?? (yield* untold(CAUSES.slow));
  const spread = yield* spreadOf(step, -1 / lyapunov.value, kernels);
  if (!spread) return rough ?? (yield* untold(CAUSES.spread));

  const site = { ...place, followed: followed.map((is, k) => is && spread[k] > 0) };
  const aim: Aim = {
    units: spread.map((unit) => unit || 1),
    turning: Math.min(-1 / lyapunov.value, MOST_TURNING),
  };
  let seed = 0;
  function* tried(order: number, work?: number): Work<Trial> {
    const effort = { work: work ?? trial, seed: ++seed, aim: { ...aim, isRough: !work } };
    const { value, error } = yield* productGrowth(step, site, order, effort, kernels);
    return { order, low: order * (value - error), high: order * (value + error) };
  }
  const isInherited = top === inherited && drawn.every(({ law }) => law.kind !== "student");
  if (isInherited && (yield* tried(top, 10 * trial)).high < 0) return { value: inherited, error: 0 };
  const root = yield* rootOfTrials(tried, top, budget);
  if (rough && !(root && root.error < rough.error)) return rough;
  if (!root) {
    // Only the directions that the noise reaches count here.
    const { low, high } = yield* tried(Math.min(top, DECISIVE.low));
    return low + high > 0 ? { cause: CAUSES.wide } : null;
  }
  return root.value > inherited ? { value: inherited, error: root.error } : root;
}

/** By a quotient, a power or an exponential of continuous data, whose own tail the formulas do not tell. */
function mayMakePowerTail(moves: readonly Expr[], continuous: readonly Variable[]): boolean {
  const random = dependents(moves, continuous);
  return [...random].some(
    ({ op, args }) => op === "exp" || op === "pow" || (op === "div" && random.has(args[1])),
  );
}

function hasSwitch(
  factors: readonly Expr[],
  continuous: readonly Variable[],
  state: readonly Variable[],
): boolean {
  const [random, moving] = [dependents(factors, continuous), dependents(factors, state)];
  return topological(factors).some(
    (node) => ["lt", "le", "floor", "round"].includes(node.op) && random.has(node) && !moving.has(node),
  );
}

/** Without `work` a trial is rough. */
function* rootOfTrials(
  tried: (order: number, work?: number) => Work<Trial>,
  top: number,
  budget: number,
): Work<Known> {
  const { trial, lowest, low, high } = ALLOWANCE.tailIndex;
  const rateOf = (own: Trial) => (own.low + own.high) / (2 * own.order);
  let guess = top / 2;
  for (; !(rateOf(yield* tried(guess)) < 0); guess /= 2) if (guess < LOWEST) return null;
  guess *= Math.SQRT2;
  const trials: Trial[] = [];
  let [found, spent]: [Known, number] = [null, 0];
  for (let work = 8 * trial; ;) {
    const allowed = raised(guess < DECISIVE.lowest ? lowest : guess < DECISIVE.low ? low : high, budget);
    const round: Trial[] = [];
    for (const side of [-1, 0, 1]) {
      // The least population of a large rule may cost far more than was asked for.
      const own = yield* within(allowed + trial, tried(guess * (1 + side * BESIDE), SHARES[side + 1] * work));
      if (!own) return found;
      round.push(own);
    }
    trials.push(...round);
    spent += total(SHARES) * work;
    // Newton's step on Λ(k) / k, which is nearly a line.
    // The highest order has few clones, and is left out where their error swamps the rise.
    const isSwamped = round[2].high - round[2].low > SWAMPED * (round[1].high - round[1].low);
    const last = isSwamped ? 1 : 2;
    const slope = Math.max(rateOf(round[last]) - rateOf(round[0]), 0) / (last * BESIDE);
    const move = Math.max(-2 * BESIDE, Math.min(-rateOf(round[1]) / slope || 0, 2 * BESIDE));
    const [least, most] = enclosedRoot(trials);
    guess = Math.max(least, Math.min(guess * (1 + move), most));
    const error = least <= most ? Math.max(guess - least, most - guess) : Infinity;
    found = error <= WIDEST * guess ? { value: guess, error } : null;
    const left = (allowed - spent) / total(SHARES);
    if (error <= GOAL * guess || guess > top || !(left > work)) return found;
    // Far from the root, a trial of any size only shows the way. Near it, the middle one's error tells what is needed.
    const { order, low: below, high: above } = round[1];
    const reach = (above - below) / (2 * order * slope * (1 - 2 * BESIDE));
    const wanted = Math.abs(move) > BESIDE ? 2 : Math.max(2, (reach / (MARGIN * GOAL)) ** 2 || 0);
    // The round before the last is kept small, as it only has to aim it.
    const needed = Math.min(wanted * work, left);
    work = needed > GROWTH * work ? Math.max(2 * work, needed / GROWTH) : needed;
  }
}

/** A convex function lies below each chord, and beyond the chord's ends above it. The interval is empty if trials conflict. */
function enclosedRoot(trials: readonly Trial[]): Interval {
  const zero = (x: number, y: number, u: number, v: number) => x - (y * (u - x)) / (v - y);
  let [least, most] = [0, Infinity];
  for (const a of trials) {
    if (a.high < 0) least = Math.max(least, a.order);
    if (a.low > 0) most = Math.min(most, a.order);
    for (const b of trials.filter(({ order, high }) => order > a.order && high < Infinity)) {
      if (a.high < 0 && b.high > 0) least = Math.max(least, zero(a.order, a.high, b.order, b.high));
      if (a.high < b.low && b.low <= 0) most = Math.min(most, zero(a.order, a.high, b.order, b.low));
      if (a.low > 0 && b.high > a.low) most = Math.min(most, zero(a.order, a.low, b.order, b.high));
    }
  }
  return [least, most];
}
