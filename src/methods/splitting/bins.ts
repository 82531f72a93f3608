/**
 * Bins that follow the ensemble. A walker's level is −log₂ of the weight that is at least as far on as it is, and a
 * bin is one level. Equal numbers of walkers in each then give every halving of the probability the same care,
 * whatever the scale of the measure. Those that lag are binned in the same way, with fewer walkers, so that a trap
 * behind the start does not go unseen.
 */
import type { Order } from "./order.ts";

/** Weights below 2^−900 would soon underflow. */
export const LEVELS = 900;
/** Those that lag are followed to this share of the least weight that matters in front. */
const DEPTH_BEHIND = 2 ** -10;

export interface Binning {
  readonly levels: Uint16Array;
  /** For each walker, where it is rarest: twice the index of the measure, plus 1 if it lags there. */
  readonly ends: Uint8Array;
}

export const lags = (end: number): boolean => end % 2 === 1;

/** Deepens the level of each walker that is rarer at this end. Returns the weight of the deepest level. */
function sweep(
  { levels, ends }: Binning,
  { values, places }: Order,
  weights: Float64Array,
  end: number,
  floor: number,
): number {
  const count = places.length;
  const [first, stride] = lags(end) ? [0, 1] : [count - 1, -1];
  let beyond = floor;
  let level = Math.min(LEVELS - 1, Math.max(0, Math.floor(-Math.log2(floor + weights[places[first]]))));
  let edge = 2 ** -level;
  let least = 0;
  for (let from = first, to = first; to >= 0 && to < count; from = to) {
    do beyond += weights[places[to]];
    while (values[(to += stride)] === values[from]);
    least ||= beyond;
    for (; beyond > edge && level > 0; edge *= 2) level--;
    for (let i = from; i !== to; i += stride) {
      if (level <= levels[places[i]]) continue;
      levels[places[i]] = level;
      ends[places[i]] = end;
    }
  }
  return least;
}

/** `weights` sum to 1. `arrived`, the weight that has just arrived, lies beyond them all: less is not worth a level. */
export function binned(orders: readonly Order[], weights: Float64Array, arrived: number): Binning {
  const binning = { levels: new Uint16Array(weights.length), ends: new Uint8Array(weights.length) };
  const least = Math.max(...orders.map((order, i) => sweep(binning, order, weights, 2 * i, arrived)));
  orders.forEach((order, i) => sweep(binning, order, weights, 2 * i + 1, DEPTH_BEHIND * least));
  return binning;
}
