/**
 * Bins that follow the ensemble. A walker's level is −log₂ of the weight that is at least as far on as it is, and a
 * bin is one level. So every halving of the probability gets walkers of its own, whatever the scale of the measure. Those
 * that lag are binned in the same way, so that a trap behind the start does not go unseen.
 */

/** Weights below 2^−900 would soon underflow, so the levels end there. */
const DEEPEST = 900;
const LEVEL_BITS = 10;
const LEVEL_MASK = 2 ** LEVEL_BITS - 1;
/** Those that lag are followed to this share of the least weight that matters in front. */
const DEPTH_BEHIND = 2 ** -10;
/** A walker's place must fit in the bits that a key gives up for it. */
export const MOST_WALKERS = 2 ** 14;
const PLACE = MOST_WALKERS - 1;
/** The levels that a walker should move between two resamplings. Fewer waste work, and more leave gaps in the bins. */
const IDEAL_MOVE = 2;
/** A bin remembers about this many moves. */
const MEMORY = 256;
/** A bin needs at most this many times the walkers of a usual one: for being slow, and for being left by leaps. */
const [MOST_NEED, MOST_NEED_TO_LEAP] = [3, 12];
/** Of a bin that lags, against one in front. */
const NEED_BEHIND = 1 / 6;
/** The share of the way to the ideal interval that is taken each time. */
const ADAPTATION = 0.25;

/** A bin's number holds its level, and above it the end where it lies: twice the measure's index, plus 1 if it lags. */
export const levelOf = (bin: number): number => bin & LEVEL_MASK;
export const measureOf = (bin: number): number => bin >> (LEVEL_BITS + 1);
export const lags = (bin: number): boolean => ((bin >> LEVEL_BITS) & 1) === 1;
export const binsFor = (measures: number): number => (2 * measures) << LEVEL_BITS;

/** Walkers in the order of a measure of progress. */
export interface Order {
  /** Ascending, and rounded to 11 digits or so: what differs only by rounding is tied. NaN counts as the least. */
  readonly values: Float64Array;
  /** The walker that each belongs to. */
  readonly places: Uint16Array;
}

/** Sorting numbers that end in their own place is several times faster than sorting with a comparison. */
export function orderOf(measure: Float64Array): Order {
  const count = measure.length;
  const values = new Float64Array(count);
  // Little-endian, as WebAssembly's memory is: a number's last bits are in its first word.
  const words = new Uint32Array(values.buffer);
  for (let i = 0; i < count; i++) {
    const value = measure[i];
    values[i] = value > -Number.MAX_VALUE ? Math.min(value, Number.MAX_VALUE) : -Number.MAX_VALUE;
    words[2 * i] = (words[2 * i] & ~PLACE) | i;
  }
  values.sort();
  const places = new Uint16Array(count);
  for (let i = 0; i < count; i++) {
    places[i] = words[2 * i] & PLACE;
    words[2 * i] &= ~PLACE;
  }
  return { values, places };
}

/** The order of a measure that rises or falls with an earlier one, as a weight does with its margin. That saves a sort. */
export function orderLike(measure: Float64Array, earlier: Order): Order | undefined {
  const count = measure.length;
  const isRising = measure[earlier.places[0]] <= measure[earlier.places[count - 1]];
  const placeOf = (i: number) => earlier.places[isRising ? i : count - 1 - i];
  for (let i = 1; i < count; i++) if (!(measure[placeOf(i - 1)] <= measure[placeOf(i)])) return undefined;
  const places = isRising ? earlier.places : earlier.places.toReversed();
  const values = new Float64Array(count);
  const words = new Uint32Array(values.buffer);
  for (let i = 0; i < count; i++) {
    values[i] = measure[places[i]];
    words[2 * i] &= ~PLACE;
  }
  return { values, places };
}

/**
 * Goes inwards from one `end` of an order, summing the weights from `floor` on, and moves a walker into a bin of this
 * end if its level here is deeper than the one it has. Returns the sum at the outermost walker.
 */
function sweep(
  bins: Uint16Array,
  { values, places }: Order,
  weights: Float64Array,
  end: number,
  floor: number,
): number {
  const count = places.length;
  const isBehind = end % 2 === 1;
  const [first, stride] = isBehind ? [0, 1] : [count - 1, -1];
  let beyond = floor;
  let level = Math.min(DEEPEST, Math.max(0, Math.floor(-Math.log2(floor + weights[places[first]]))));
  let edge = 2 ** -level;
  let least = 0;
  for (let from = first, to = first; to >= 0 && to < count && level > 0; from = to) {
    do {
      beyond += weights[places[to]];
      to += stride;
    } while (to >= 0 && to < count && values[to] === values[from]);
    least ||= beyond;
    for (; beyond > edge && level > 0; edge *= 2) level--;
    for (let i = from; i !== to; i += stride)
      if (level > levelOf(bins[places[i]])) bins[places[i]] = (end << LEVEL_BITS) | level;
  }
  return least || 1;
}

/**
 * Each walker's bin. `weights` sum to 1. Each order has a floor: a weight that counts as further on than any walker, so
 * that no level is spent on a smaller one. Those that lag are binned only by the first `twoSided` orders.
 */
export function binned(
  orders: readonly Order[],
  weights: Float64Array,
  floors: readonly number[],
  twoSided: number,
): Uint16Array {
  const bins = new Uint16Array(weights.length);
  const leaders = orders.map((order, i) => sweep(bins, order, weights, 2 * i, floors[i]));
  const least = Math.max(...leaders.slice(0, twoSided));
  for (let i = 0; i < twoSided; i++) sweep(bins, orders[i], weights, 2 * i + 1, DEPTH_BEHIND * least);
  return bins;
}

/**
 * How fast walkers change their level, bin by bin. Where the levels diffuse by σ a step, a passage spends 1/σ² steps
 * in each, and the variance is least with walkers in proportion to 1/σ: many at the top of a barrier, few on its side.
 * But where one step leaps several levels, few walkers leap forward, and a bin needs many for any to do so.
 */
export class Mobility {
  /** The steps to take before the next resampling. */
  interval = 1;
  /** For each bin, the levels by which its walkers have lately moved in an interval. */
  readonly #moves: Float64Array;

  constructor(measures: number) {
    this.#moves = new Float64Array(binsFor(measures)).fill(IDEAL_MOVE);
  }

  /** How many walkers a bin should have, against a usual one. */
  need(bin: number): number {
    const pace = this.#moves[bin] / IDEAL_MOVE;
    const need = Math.min(MOST_NEED, 1 / pace);
    return lags(bin) ? NEED_BEHIND * need : Math.max(need, Math.min(MOST_NEED_TO_LEAP, pace * pace));
  }

  /** Takes note of each walker's bin before and after `steps`. The next interval is at most `longest`. */
  observe(before: Uint16Array, after: Uint16Array, steps: number, longest: number): void {
    const moves = this.#moves;
    // Each walker in front counts inversely to the need of its bin, so that the bins count alike.
    let [moved, counted] = [IDEAL_MOVE, 1];
    for (let i = 0; i < after.length; i++) {
      const bin = before[i];
      const move = Math.abs(levelOf(after[i]) - levelOf(bin));
      if (!lags(bin)) {
        moved += moves[bin] * move;
        counted += moves[bin];
      }
      moves[bin] += (move - moves[bin]) / MEMORY;
    }
    const ideal = Math.min(steps * ((IDEAL_MOVE * counted) / moved) ** 2, 4 * this.interval);
    this.interval = Math.max(1, Math.min(longest, this.interval + ADAPTATION * (ideal - this.interval)));
  }
}
