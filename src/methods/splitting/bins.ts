/**
 * Bins that follow the ensemble. A walker's level is −log₂ of the weight that is at least as far on as it is, and a
 * bin is one level. So every halving of the probability is looked after, whatever the scale of the measure. Those
 * that lag are binned in the same way, so that a trap behind the start does not go unseen.
 */
import type { Order } from "./order.ts";

/** Weights below 2^−900 would soon underflow, so the levels end there. */
const DEEPEST = 900;
const LEVEL_BITS = 10;
const LEVEL_MASK = 2 ** LEVEL_BITS - 1;
/** Those that lag are followed to this share of the least weight that matters in front. */
const DEPTH_BEHIND = 2 ** -10;

/** A bin's number holds its level, and above it the end where it lies: twice the measure's index, plus 1 if it lags. */
export const levelOf = (bin: number): number => bin & LEVEL_MASK;
export const lags = (bin: number): boolean => ((bin >> LEVEL_BITS) & 1) === 1;
export const binsFor = (measures: number): number => (2 * measures) << LEVEL_BITS;

/** Moves each walker that is rarer at this end into a bin there. Returns the weight of the deepest. */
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

/** `weights` sum to 1. `arrived`, the weight that has lately arrived, lies beyond them all: less is not worth a level. */
export function binned(orders: readonly Order[], weights: Float64Array, arrived: number): Uint16Array {
  const bins = new Uint16Array(weights.length);
  const least = Math.max(...orders.map((order, i) => sweep(bins, order, weights, 2 * i, arrived)));
  orders.forEach((order, i) => sweep(bins, order, weights, 2 * i + 1, DEPTH_BEHIND * least));
  return bins;
}
