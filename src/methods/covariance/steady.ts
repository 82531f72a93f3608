/** Where the moments of one linear step end up. */
import type { Algebra } from "../../kernel/linear/algebra.ts";
import { addScaled, largestMagnitude, sumOfMagnitudes } from "../../numerics/arrays.ts";
import { applied, diagonalOf, identity, normOf, plus, rowsOf, times, zeros } from "../../numerics/matrix.ts";
import type { Work } from "../../numerics/work.ts";
import type { Estimate } from "../../result/types.ts";
import { balanceOf, gainOf, isUnstable, type Loop, markInfinite } from "./feedback.ts";
import {
  bordered,
  exactly,
  type Linear,
  meanChange,
  type Moments,
  ROUNDING,
  symmetric,
  unknownMoments,
} from "./linear.ts";
import { lyapunovOf } from "./lyapunov.ts";
import { leakOf, type Powers, powersOf, summed } from "./powers.ts";
import { relaxationOf } from "./relaxation.ts";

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

/** A push smaller than this against its parts is rounding. */
const BALANCED = 1e-9;

export function* steadyOf(linear: Linear, start: Moments, algebra: Algebra): Work<Steady> {
  const size = start.mean.length;
  const powers = yield* powersOf(linear.drift, algebra);
  const unknown = unknownMoments(size);
  if (powers.fate !== "fades" && !(yield* moves(linear, start)))
    return { verdict: "settles", moments: start, remembersStart: true };
  if (powers.fate === "wanders") return { verdict: "unknown", moments: unknown };
  if (powers.fate === "grows") {
    const isNoisy = largestMagnitude(start.covariance.values) > 0 || (yield* isRandom(linear, start.mean));
    if (isNoisy) markInfinite(unknown.covariance, Float64Array.from(rowsOf(powers.limit), sumOfMagnitudes));
    return { verdict: linear.feedsBack ? "spreads" : "escapes", moments: unknown };
  }
  const origin = restOf(linear, powers, start.mean);
  const loop = { linear, accumulated: yield* lyapunovOf(powers, algebra), origin, algebra };
  const noise = yield* linear.noise(origin, bordered(zeros(size), 1));
  if (powers.fate === "stays") {
    const leak = leakOf(powers, noise, algebra);
    if (leak) markInfinite(unknown.covariance, leak);
    if (leak || isPushed(linear, powers))
      return { verdict: leak && linear.feedsBack ? "spreads" : "escapes", moments: unknown };
    // What the noise adds on the way to a direction that forgets nothing depends on the whole way.
    if (leakOf(powers, yield* linear.noise(start.mean, identity(size + 1)), algebra))
      return { verdict: "unknown", moments: unknown };
  }
  const kept =
    powers.fate === "stays" ? symmetric(algebra.sandwich(powers.limit, start.covariance)) : zeros(size);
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
  const remembersStart = powers.fate === "stays";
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
  const mean = powers.fate === "fades" ? new Float64Array(start.length) : start.slice();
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
