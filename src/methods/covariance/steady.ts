/** Where the moments of one linear step end up. */
import type { Algebra } from "../../kernel/linear/algebra.ts";
import { type Step, weightLabels } from "../../model/step.ts";
import { addScaled, dot, largestMagnitude, scaled } from "../../numerics/arrays.ts";
import { inverseOf, solvedByLu } from "../../numerics/decompositions.ts";
import {
  applied,
  columnOf,
  diagonalOf,
  fromRows,
  identity,
  plus,
  rescaled,
  rowsOf,
  times,
  transposed,
  zeros,
} from "../../numerics/matrix.ts";
import { CANCELLED, cleanDot, type Direction, nullSpaceOf } from "../../numerics/null-space.ts";
import type { Work } from "../../numerics/work.ts";
import type { Estimate } from "../../result/types.ts";
import { balanceOf, gainOf, isUnstable } from "./feedback.ts";
import {
  bordered,
  columnMatrix,
  exactly,
  type Linear,
  meanChange,
  type Moments,
  ROUNDING,
  termSizes,
  unknownMoments,
} from "./linear.ts";
import { GROWN, lyapunovOf, piledUp, type Powers, powersOf, summed } from "./lyapunov.ts";
import type { Setting } from "./noise/terms.ts";
import { feltAlong, leaksOf, mapped, quotientOf } from "./quotient.ts";
import { relaxationOf } from "./relaxation.ts";
import { affineSystem, startMoments } from "./system.ts";

export interface Steady {
  /**
   * `settles`: both moments do. `spreads`: one of them grows without bound, by noise that grows with the state, so that
   * single runs may settle all the same. `escapes`: single runs do not. `unknown`: they neither settle nor grow.
   * `blurred`: the rule moves the state in some direction, but so slowly that rounding hides where to.
   */
  readonly verdict: "settles" | "spreads" | "escapes" | "unknown" | "blurred";
  readonly moments: Moments;
  readonly relaxation?: Estimate;
  /** Whether some direction keeps its start for ever. */
  readonly remembersStart?: boolean;
  /** The verdict on `moments.settled`. */
  readonly rest?: Steady["verdict"];
}

/** From the step's own start. `feedback` is that of `affineSystem`. */
export function* steadyOfAffine(step: Step, setting: Setting, feedback: boolean) {
  const system = affineSystem(step, setting, feedback);
  const start = yield* startMoments(step, setting);
  const linear = yield* system.at(0);
  const steady = ofWeights(yield* steadyOf(linear, start, setting.algebra), step);
  return { ...steady, isExact: system.isExact && start.isExact, linear };
}

/** A `state` that moves off, such as a running total, takes no equilibrium from weights that it leaves behind. */
function ofWeights(steady: Steady, step: Step): Steady {
  const count = weightLabels(step).length;
  const along = steady.moments.settled?.along;
  const staysBehind = along?.every((vector) => vector.subarray(0, count).every((x) => x === 0));
  return staysBehind ? { ...steady, verdict: steady.rest! } : steady;
}

export function* steadyOf(linear: Linear, start: Moments, algebra: Algebra): Work<Steady> {
  const neutral = yield* nullSpaceOf(linear.drift);
  const powers = neutral.length === 0 ? yield* powersOf(linear, algebra) : undefined;
  if (powers?.behaviour === "decays") return yield* atRest(linear, powers, algebra);
  if (!(yield* moves(linear, start))) return { verdict: "settles", moments: start, remembersStart: true };
  if (!powers) return yield* withNeutral(linear, start, neutral, algebra);
  if (powers.behaviour === "undecided")
    return { verdict: "unknown", moments: unknownMoments(start.mean.length) };
  const growing = growingIn(linear, powers);
  const isNoisy = largestMagnitude(start.covariance.values) > 0 || (yield* isRandom(linear, start.mean));
  const isFelt = yield* feltAlong(linear, growing);
  for (const { place } of growing) isFelt[place] = false;
  const rest = isFelt.includes(true) ? undefined : yield* restOf(linear, start, growing, algebra);
  return leaving(linear.feedsBack ? "spreads" : "escapes", growing, isNoisy ? growing : [], rest);
}

/** Each variable of a growing mode, and each that those drive. */
function growingIn({ drift }: Linear, { limit }: Powers): Direction[] {
  const size = drift.rows;
  const isGrowing = (row: Float64Array, i: number) =>
    !(dot(row.map(Math.abs), columnOf(limit, i).map(Math.abs)) < GROWN);
  const places = new Set(rowsOf(limit).flatMap((row, i) => (isGrowing(row, i) ? [i] : [])));
  for (const j of places) columnOf(drift, j).forEach((x, i) => x !== 0 && places.add(i));
  return [...places].map((place) => ({ place, vector: new Float64Array(size).fill(1, place, place + 1) }));
}

/** The steady state but for a shift along the directions, in the step's own variables. */
function* restOf(
  linear: Linear,
  start: Moments,
  directions: readonly Direction[],
  algebra: Algebra,
): Work<Steady> {
  const size = start.mean.length;
  if (directions.length === size) {
    return { verdict: "settles", moments: exactly(new Float64Array(size), zeros(size)) };
  }
  const { reduction, embedding, linear: reduced } = quotientOf(linear, directions, algebra);
  const found = yield* steadyOf(reduced, mapped(reduction, start, algebra), algebra);
  const inner = found.moments.settled;
  const settled = inner && {
    moments: mapped(embedding, inner.moments, algebra),
    along: inner.along.map((vector) => applied(embedding, vector)),
  };
  return { ...found, moments: { ...mapped(embedding, found.moments, algebra), settled } };
}

/** The state moves off along `directions`, with an infinite variance along `spreading`. `rest` is the remainder. */
function leaving(
  verdict: Steady["verdict"],
  directions: readonly Direction[],
  spreading: readonly Pick<Direction, "vector">[],
  rest?: Steady,
): Steady {
  const size = directions[0].vector.length;
  const known = rest?.moments ?? unknownMoments(size);
  const [mean, values] = [known.mean.slice(), known.covariance.values.slice()];
  for (const { vector } of directions)
    vector.forEach((x, i) => x !== 0 && (mean[i] = values[i * (size + 1)] = NaN));
  for (const { vector } of spreading)
    vector.forEach((x, i) => x !== 0 && (values[i * (size + 1)] = Infinity));
  const along = [...directions.map(({ vector }) => vector), ...(known.settled?.along ?? [])];
  const settled = rest && { moments: known.settled?.moments ?? known, along };
  return {
    ...rest,
    verdict,
    rest: rest?.rest ?? rest?.verdict,
    moments: { ...known, mean, covariance: { ...known.covariance, values }, settled },
  };
}

/** G V = 0 and W G = 0, so nothing brings W z back: it keeps its start, unless the push or the noise moves it. */
function* withNeutral(linear: Linear, start: Moments, neutral: Direction[], algebra: Algebra): Work<Steady> {
  const size = start.mean.length;
  const conserved = yield* nullSpaceOf(transposed(linear.drift));
  const mayLeak = (yield* leaksOf(linear, conserved, start.mean, identity(size + 1))).includes(true);
  const unknown = unknownMoments(size);
  if ((yield* feltAlong(linear, neutral)).includes(true)) {
    if (!mayLeak) return { verdict: "blurred", moments: unknown };
    return leaving(linear.feedsBack ? "spreads" : "escapes", neutral, neutral);
  }
  const rest = yield* restOf(linear, start, neutral, algebra);
  const { moments } = rest;
  const centre = (moments.settled?.moments ?? moments).mean.map((x) => x || 0);
  const isLeaking = yield* leaksOf(linear, conserved, centre, bordered(zeros(size), 1));
  if (rest.verdict !== "settles" && !isLeaking.includes(true) && !moments.settled)
    return leaving(rest.verdict, neutral, [], rest);
  // One neutral direction drives another, as a velocity does a position.
  if (moments.settled || rest.remembersStart || conserved.length !== neutral.length) {
    const runs = rowsOf(linear.drift).some(
      (row, i) => cleanDot([...row, 1], [...centre, linear.push[i]]) !== 0,
    );
    const verdict =
      rest.verdict !== "settles" ? rest.verdict : runs || isLeaking.includes(true) ? "escapes" : "unknown";
    return leaving(verdict, neutral, isLeaking.includes(true) ? neutral : [], rest);
  }

  // P = V (W V)⁻¹ W, and column k of V (W V)⁻¹ is where a move of Wₖ z ends.
  const [V, W] = [neutral, conserved].map((all) => fromRows(all.map(({ vector }) => vector)));
  const ends = algebra.product(inverseOf(algebra.across(V, W)), V);
  const spreading = rowsOf(ends).flatMap((vector, k) => (isLeaking[k] ? [{ vector }] : []));
  const isPushed = conserved.some(({ vector }) => cleanDot(vector, linear.push) !== 0);
  if (spreading.length > 0 || isPushed) return leaving("escapes", neutral, spreading, rest);
  const gathered = mayLeak ? yield* withNoiseOnTheWay(linear, start, neutral, moments, algebra) : start;
  if (!gathered) return leaving("unknown", neutral, [], rest);
  const projection = algebra.product(transposed(ends), W);
  const kept = mapped(projection, gathered, algebra);
  const faded = mapped(plus(identity(size), projection, -1), moments, algebra);
  return { ...rest, moments: sumOf(faded, kept), remembersStart: true };
}

/**
 * A direction that forgets nothing keeps all the noise of the way, as the consensus of voters does. Where the `rest` of the
 * state ends on a point, that is the noise of T = Σ Sₙ, for the second moments S about the point, and T = J T Jᵀ + noise(T) + S₀.
 * Returns the start with that noise added, or undefined if the rest keeps a spread.
 */
function* withNoiseOnTheWay(
  linear: Linear,
  start: Moments,
  neutral: readonly Direction[],
  rest: Moments,
  algebra: Algebra,
): Work<Moments | undefined> {
  if (
    !linear.feedsBack ||
    largestMagnitude(rest.covariance.values) !== 0 ||
    neutral.length === start.mean.length
  )
    return undefined;
  const { reduction, embedding, linear: reduced } = quotientOf(linear, neutral, algebra);
  const powers = yield* powersOf(reduced, algebra);
  if (powers.behaviour !== "decays") return undefined;
  const loop = {
    linear: reduced,
    accumulated: yield* lyapunovOf(powers, algebra),
    origin: applied(reduction, rest.mean),
    algebra,
  };
  const away = columnMatrix(start.mean.map((x, i) => x - rest.mean[i]));
  const first = algebra.sandwich(reduction, plus(start.covariance, algebra.across(away, away)));
  const total = yield* balanceOf(loop, yield* loop.accumulated(first), powers.rounding);
  const noise = yield* linear.noise(rest.mean, bordered(algebra.sandwich(embedding, total.covariance), 0));
  return { ...start, covariance: plus(start.covariance, noise), unsolved: total.error + 2 * powers.rounding };
}

/** Of two independent parts. */
function sumOf(a: Moments, b: Moments): Moments {
  const both = (of: (part: Moments) => Float64Array) => of(a).map((x, i) => x + of(b)[i]);
  return {
    ...a,
    mean: both(({ mean }) => mean),
    covariance: plus(a.covariance, b.covariance),
    sizes: both(({ sizes }) => sizes),
    floor: { mean: both(({ floor }) => floor.mean), covariance: both(({ floor }) => floor.covariance) },
  };
}

/** Where all powers of J decay. */
function* atRest(linear: Linear, powers: Powers, algebra: Algebra): Work<Steady> {
  const size = linear.push.length;
  const origin = new Float64Array(size);
  // The second pass takes out the rounding of the first.
  for (let pass = 0; pass < 2; pass++) addScaled(origin, 1, summed(powers, meanChange(linear, origin)));
  const loop = { linear, accumulated: yield* lyapunovOf(powers, algebra), origin, algebra };
  const noise = yield* linear.noise(origin, bordered(zeros(size), 1));
  const base = yield* loop.accumulated(noise);
  const errors = piledUp(powers.levels, scaled(termSizes(linear, origin, noise), 8 * ROUNDING.step));
  // Where no exemplar moves the mean, what is left of the noise is the mean's rounding.
  const isQuiet = diagonalOf(base).map((variance, i) => Number(variance <= errors[i] ** 2));
  const isPoint = isQuiet.every(Boolean);
  const still = { covariance: base, error: 0, gain: 0, shape: base };
  const balance = linear.feedsBack && !isPoint ? yield* balanceOf(loop, base, powers.rounding) : still;
  // A quiet direction has no variance to show that it is unstable.
  const strongest = linear.feedsBack && isQuiet.some(Boolean) ? yield* gainOf(loop) : balance;
  const moments = {
    ...exactly(origin, isPoint ? times(base, 0) : balance.covariance),
    unsolved: balance.error + 2 * powers.rounding,
    floor: { mean: errors, covariance: new Float64Array(size) },
  };
  if (isUnstable(Math.max(balance.gain, strongest.gain))) return { verdict: "spreads", moments };
  return { verdict: "settles", moments, relaxation: yield* relaxationOf(loop, powers, strongest) };
}

/** The point that no exemplar moves, if there is one. Where single runs settle, they all end on it. */
export function* noiseFreePointOf(linear: Linear): Work<Moments | undefined> {
  const { drift, push } = linear;
  const size = push.length;
  const solution = push.every((x) => x === 0) ? push : solvedByLu(drift, scaled(push, -1));
  if (!solution) return undefined;
  const point = Float64Array.from(solution);
  const there = diagonalOf(yield* linear.noise(point, bordered(zeros(size), 1)));
  const apart = diagonalOf(yield* linear.noise(point, bordered(rescaled(identity(size), point), 0)));
  return there.every((x, i) => x <= CANCELLED ** 2 * apart[i]) ? exactly(point, zeros(size)) : undefined;
}

function* isRandom(linear: Linear, mean: Float64Array): Work<boolean> {
  return largestMagnitude((yield* linear.noise(mean, identity(mean.length + 1))).values) > 0;
}

/** False for a start that is a point, and that no exemplar moves. */
function* moves(linear: Linear, { mean, covariance }: Moments): Work<boolean> {
  if (largestMagnitude(covariance.values) > 0 || largestMagnitude(meanChange(linear, mean)) > 0) return true;
  return largestMagnitude((yield* linear.noise(mean, bordered(covariance, 1))).values) > 0;
}
