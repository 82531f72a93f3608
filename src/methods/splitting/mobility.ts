/**
 * How fast walkers change their level, bin by bin. Where the levels diffuse by σ a step, a passage spends 1/σ² steps
 * in each, and the variance is least with walkers in proportion to 1/σ: many at the top of a barrier, few on its side.
 * But where one step leaps several levels, few walkers leap forward, and a bin needs many for any to do so.
 */
import { binsFor, lags, levelOf } from "./bins.ts";

/** The levels that a walker should move between two resamplings. Fewer waste work, and more leave gaps in the bins. */
const STRIDE = 2;
/** A bin remembers about this many moves. */
const MEMORY = 256;
/** A bin needs at most this many times the walkers of a usual one: for being slow, and for being left by leaps. */
const [MOST_NEED, MOST_NEED_TO_LEAP] = [3, 12];
/** Of a bin that lags, against one in front. */
const NEED_BEHIND = 1 / 6;
/** The share of the way to the ideal interval that is taken each time. */
const ADAPTATION = 0.25;

export class Mobility {
  /** The steps to take before the next resampling. */
  interval = 1;
  /** For each bin, the levels by which its walkers have lately moved in an interval. */
  readonly #moves: Float64Array;

  constructor(measures: number) {
    this.#moves = new Float64Array(binsFor(measures)).fill(STRIDE);
  }

  /** How many walkers a bin should have, against a usual one. */
  need(bin: number): number {
    const pace = this.#moves[bin] / STRIDE;
    const need = Math.min(MOST_NEED, 1 / pace);
    return lags(bin) ? NEED_BEHIND * need : Math.max(need, Math.min(MOST_NEED_TO_LEAP, pace * pace));
  }

  /** Takes note of each walker's bin before and after `steps`. The next interval is at most `longest`. */
  observe(before: Uint16Array, after: Uint16Array, steps: number, longest: number): void {
    const moves = this.#moves;
    // Each walker in front counts inversely to the need of its bin, so that the bins count alike.
    let [moved, counted] = [STRIDE, 1];
    for (let i = 0; i < after.length; i++) {
      const bin = before[i];
      const move = Math.abs(levelOf(after[i]) - levelOf(bin));
      if (!lags(bin)) {
        moved += moves[bin] * move;
        counted += moves[bin];
      }
      moves[bin] += (move - moves[bin]) / MEMORY;
    }
    const ideal = Math.min(steps * ((STRIDE * counted) / moved) ** 2, 4 * this.interval);
    this.interval = Math.max(1, Math.min(longest, this.interval + ADAPTATION * (ideal - this.interval)));
  }
}
