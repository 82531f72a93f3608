/** Walkers in the order of a measure of progress. */

/** A walker's place must fit in the bits that a key gives up for it. */
export const MOST_WALKERS = 2 ** 14;
const PLACE = MOST_WALKERS - 1;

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
