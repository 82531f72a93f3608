/** Where the moments of one linear step end up. */
import type { Algebra } from "../../kernel/linear/algebra.ts";
import type { Step } from "../../model/step.ts";
import { addScaled, largestMagnitude, sumOfMagnitudes } from "../../numerics/arrays.ts";
import { grownSpace, KrylovSpace } from "../../numerics/krylov.ts";
import {
  applied,
  diagonalOf,
  identity,
  type Matrix,
  normOf,
  plus,
  plusIdentity,
  rowsOf,
  times,
  zeros,
} from "../../numerics/matrix.ts";
import { randomWords } from "../../numerics/random.ts";
import { eigenvaluesOf } from "../../numerics/ritz.ts";
import type { Work } from "../../numerics/work.ts";
import type { Estimate } from "../../result/types.ts";
import {
  balanceOf,
  type Gain,
  gainOf,
  isUnstable,
  type Loop,
  markInfinite,
  noiseOfSpread,
} from "./feedback.ts";
import {
  bordered,
  exactly,
  type Linear,
  meanChange,
  type Moments,
  ROUNDING,
  spreadChange,
  symmetric,
  unknownMoments,
} from "./linear.ts";
import { leakOf, lyapunovOf, type Powers, powersOf, summed } from "./lyapunov.ts";
import type { Setting } from "./noise/terms.ts";
import { affineSystem, startMoments } from "./system.ts";

/** A constant drift along a neutral direction counts as rounding below this share of the whole. */
const BALANCED = 1e-9;
const MOST_PRODUCTS = { mean: 64, covariance: 30 };
/** A double eigenvalue, as at critical damping, is known to the root of the rounding. */
const ACCURACY = 1e-7;
/** The power of J that is looked at is the last one of this size: its modes are far apart, and still accurate. */
const LEAST_POWER = 1e-4;
/** Below the gain at which it can be the slower for a symmetric J, this many products show whether it is. */
const FIRST_LOOK = 8;

export interface Steady {
  /**
   * `settles`: both moments do. `spreads`: one of them grows without bound, by noise that grows with the state, so that
   * single runs may settle all the same. `escapes`: single runs do not. `unknown`: they neither settle nor grow.
   */
  readonly verdict: "settles" | "spreads" | "escapes" | "unknown";
  readonly moments: Moments;
  readonly relaxation?: Estimate;
  /** Whether some direction keeps its start for ever. */
  readonly remembersStart?: boolean;
}

/** From the step's own start. `feedback` is that of `affineSystem`. */
export function* steadyOfAffine(step: Step, setting: Setting, feedback: boolean) {
  const system = affineSystem(step, setting, feedback);
  const start = yield* startMoments(step, setting);
  const linear = yield* system.at(0);
  const steady = yield* steadyOf(linear, start, setting.algebra);
  return { ...steady, isExact: system.isExact && start.isExact, feedsBack: linear.feedsBack };
}

export function* steadyOf(linear: Linear, start: Moments, algebra: Algebra): Work<Steady> {
  const size = start.mean.length;
  const powers = yield* powersOf(linear.drift, algebra);
  const unknown = unknownMoments(size);
  if (powers.behaviour !== "decays" && !(yield* moves(linear, start)))
    return { verdict: "settles", moments: start, remembersStart: true };
  if (powers.behaviour === "oscillates") return { verdict: "unknown", moments: unknown };
  if (powers.behaviour === "grows") {
    const isNoisy = largestMagnitude(start.covariance.values) > 0 || (yield* isRandom(linear, start.mean));
    if (isNoisy) markInfinite(unknown.covariance, Float64Array.from(rowsOf(powers.limit), sumOfMagnitudes));
    return { verdict: linear.feedsBack ? "spreads" : "escapes", moments: unknown };
  }
  const origin = restOf(linear, powers, start.mean);
  const loop = { linear, accumulated: yield* lyapunovOf(powers, algebra), origin, algebra };
  const noise = yield* linear.noise(origin, bordered(zeros(size), 1));
  if (powers.behaviour === "converges") {
    const leak = leakOf(powers, noise, algebra);
    if (leak) markInfinite(unknown.covariance, leak);
    if (leak || isPushed(linear, powers))
      return { verdict: leak && linear.feedsBack ? "spreads" : "escapes", moments: unknown };
    // What the noise adds on the way to a direction that forgets nothing depends on the whole way.
    if (leakOf(powers, yield* linear.noise(start.mean, identity(size + 1)), algebra))
      return { verdict: "unknown", moments: unknown };
  }
  const kept =
    powers.behaviour === "converges"
      ? symmetric(algebra.sandwich(powers.limit, start.covariance))
      : zeros(size);
  return yield* balanced(loop, powers, exactly(origin, plus(yield* loop.accumulated(noise), kept)));
}

/** From the moments that there would be if the spread made no noise. */
function* balanced(loop: Loop, powers: Powers, { mean, covariance: base }: Moments): Work<Steady> {
  const { linear } = loop;
  // Where no exemplar moves the mean, what is left of the noise is the mean's rounding.
  const least = (ROUNDING.first * largestMagnitude(mean)) ** 2;
  const isQuiet = diagonalOf(base).map((variance) => Number(variance <= least));
  const isPoint = isQuiet.every(Boolean);
  const still = { covariance: base, error: 0, gain: 0, shape: base };
  const balance = linear.feedsBack && !isPoint ? yield* balanceOf(loop, base) : still;
  // A quiet direction has no variance to show that it is unstable.
  const strongest = linear.feedsBack && isQuiet.some(Boolean) ? yield* gainOf(loop) : balance;
  const remembered = 2 ** powers.levels.length / 16;
  const rounding = ROUNDING.first + ROUNDING.step * (1 + normOf(linear.drift) * remembered);
  const moments = {
    ...exactly(mean, isPoint ? times(base, 0) : balance.covariance),
    rounding,
    unsolved: balance.error,
  };
  const remembersStart = powers.behaviour === "converges";
  if (isUnstable(Math.max(balance.gain, strongest.gain)))
    return { verdict: "spreads", moments, remembersStart };
  return {
    verdict: "settles",
    moments,
    remembersStart,
    relaxation: yield* relaxationOf(loop, powers, strongest),
  };
}

/** The second pass takes out the rounding of the first, which is as large as the start is far. */
function restOf(linear: Linear, powers: Powers, start: Float64Array): Float64Array {
  const mean = powers.behaviour === "decays" ? new Float64Array(start.length) : start.slice();
  for (let pass = 0; pass < 2; pass++) addScaled(mean, 1, summed(powers, meanChange(linear, mean)));
  return mean;
}

const isPushed = ({ push }: Linear, { limit }: Powers) =>
  largestMagnitude(applied(limit, push)) > BALANCED * normOf(limit) * largestMagnitude(push);

function* isRandom(linear: Linear, mean: Float64Array): Work<boolean> {
  return largestMagnitude((yield* linear.noise(mean, identity(mean.length + 1))).values) > 0;
}

/** False for a start that is a point, and that no exemplar moves. */
function* moves(linear: Linear, { mean, covariance }: Moments): Work<boolean> {
  if (largestMagnitude(covariance.values) > 0 || largestMagnitude(meanChange(linear, mean)) > 0) return true;
  return largestMagnitude((yield* linear.noise(mean, bordered(covariance, 1))).values) > 0;
}

/** The eigenvalues of a matrix, or with more rows than `most` the outer ones. */
export function* spectrumOf(matrix: Matrix, most: number) {
  const random = randomWords(1);
  const start = new Float64Array(matrix.rows).map(() => 1 + random() / 2 ** 32);
  const space = yield* grownSpace((x) => applied(matrix, x), start, most, 2 * matrix.values.length);
  yield 50 * space.size ** 3;
  return eigenvaluesOf(space);
}

/** The relaxation time `steps` / −ln(1 + `change`) of a mode, where `change` is known to within `error`. */
export function timeOf(change: number, error: number, steps: number): Estimate {
  const [value, longest] = [change, change + error].map((x) =>
    x < 0 ? steps / -Math.log1p(Math.max(x, -1)) : Infinity,
  );
  return { value, error: longest - value + ACCURACY * value };
}

function* meanRelaxation({ behaviour, levels, limit }: Powers): Work<Estimate> {
  const fading = (level: Matrix) =>
    behaviour === "converges" ? plus(plusIdentity(level), limit, -1) : plusIdentity(level);
  const k = Math.max(
    0,
    levels.findLastIndex((level) => normOf(fading(level)) > LEAST_POWER),
  );
  const modes = yield* spectrumOf(fading(levels[k]), MOST_PRODUCTS.mean);
  const slowest = modes.reduce((a, b) => (Math.hypot(a.re, a.im) >= Math.hypot(b.re, b.im) ? a : b));
  return timeOf(Math.hypot(slowest.re, slowest.im) - 1, slowest.residual + Number.EPSILON, 2 ** k);
}

/**
 * The steps in which the slowest mode of the mean or of the covariance falls by e.
 * Where J is symmetric with radius ρ, the covariance is the slower only at a gain above ρ / (1 + ρ). It is looked at
 * from half of that on.
 */
function* relaxationOf(loop: Loop, powers: Powers, { gain, shape }: Gain): Work<Estimate> {
  const ofMean = yield* meanRelaxation(powers);
  const radius = Math.exp(-1 / ofMean.value);
  if (gain <= radius / (1 + radius) / 2) return ofMean;
  const space = new KrylovSpace(symmetric(shape).values);
  const isDone = ([top] = eigenvaluesOf(space)) => top && top.residual <= ACCURACY * Math.abs(top.re);
  while (!space.isClosed && space.size < MOST_PRODUCTS.covariance && !isDone()) {
    const spread = { ...shape, values: space.newest };
    const change = spreadChange(loop.linear.drift, spread, loop.algebra, yield* noiseOfSpread(loop, spread));
    yield loop.algebra.bill() + space.extend(change.values);
    if (gain <= radius / (1 + radius) && space.size === FIRST_LOOK) break;
  }
  const [{ re, residual }] = eigenvaluesOf(space);
  const ofSpread = timeOf(re, residual, 1);
  return ofSpread.value > ofMean.value ? ofSpread : ofMean;
}
