/** Splits and merges walkers. Each bin keeps its weight exactly, and each walker keeps its own on average. */
import { type Binning, lags, LEVELS } from "./bins.ts";

/** The walkers in a bin, if there are neither too few nor too many in all. */
const [QUOTA_AHEAD, QUOTA_BEHIND] = [16, 4];
/** A bin also gets this many for each unit of weight, since a passage that is not rare depends on the bulk. */
const QUOTA_OF_BULK = 128;
/** With fewer, the calls of the kernel would cost more than its work. */
export const FEWEST = 512;

export interface Generation {
  /** The walker that each new one is a copy of. */
  readonly parents: Uint16Array;
  readonly weights: Float64Array;
}

interface Bin {
  weight: number;
  readonly quota: number;
  /** The weight of each new walker. */
  share: number;
  /** Weight that no new walker has yet, over `share`. It starts at random, which makes the sampling systematic. */
  credit: number;
}

/** At most `most` walkers, or one for each bin. Neighbours in `places` stand in for each other. */
export function resampled(
  { levels, ends }: Binning,
  weights: Float64Array,
  places: Uint16Array,
  most: number,
  random: () => number,
): Generation {
  const bins = new Map<number, Bin>();
  const binOf: Bin[] = [];
  let [key, bin] = [-1, undefined as Bin | undefined];
  for (let k = 0; k < places.length; k++) {
    const i = places[k];
    if (key !== (key = ends[i] * LEVELS + levels[i])) bin = bins.get(key);
    if (!bin) {
      bin = { weight: 0, quota: lags(ends[i]) ? QUOTA_BEHIND : QUOTA_AHEAD, share: 0, credit: random() };
      bins.set(key, bin);
    }
    bin.weight += weights[i];
    binOf.push(bin);
  }
  const count = allot([...bins.values()], most);
  const next = { parents: new Uint16Array(count), weights: new Float64Array(count) };
  let made = 0;
  for (let k = 0; k < places.length; k++) {
    const own = binOf[k];
    for (own.credit += weights[places[k]] / own.share; own.credit >= 1 && made < count; own.credit--) {
      next.parents[made] = places[k];
      next.weights[made++] = own.share;
    }
  }
  return { parents: next.parents.subarray(0, made), weights: next.weights.subarray(0, made) };
}

/** Sets each bin's `share`, and returns how many walkers that makes. */
function allot(bins: readonly Bin[], most: number): number {
  const wish = ({ quota, weight }: Bin) => quota + QUOTA_OF_BULK * weight;
  const wished = bins.reduce((sum, bin) => sum + wish(bin), 0);
  const spare = Math.max(0, Math.min(most, Math.max(FEWEST, wished)) - bins.length);
  let count = 0;
  for (const bin of bins) {
    const copies = 1 + Math.floor((spare * wish(bin)) / wished);
    bin.share = bin.weight / copies;
    count += copies;
  }
  return count;
}
