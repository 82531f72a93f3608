/** Small operations on arrays of reals. */

export function total(values: ArrayLike<number>): number {
  let sum = 0;
  // A loop that has met every kind of array is ten times slower, so the long ones have their own.
  if (values instanceof Float64Array) for (let i = 0; i < values.length; i++) sum += values[i];
  else for (let i = 0; i < values.length; i++) sum += values[i];
  return sum;
}

export function product(values: readonly number[]): number {
  return values.reduce((result, value) => result * value, 1);
}

/** In two sums, so that one addition need not wait for the last. */
export function dot(a: Float64Array, b: Float64Array): number {
  const count = a.length;
  let even = 0;
  let odd = 0;
  for (let i = 1; i < count; i += 2) {
    even += a[i - 1] * b[i - 1];
    odd += a[i] * b[i];
  }
  return even + odd + (count % 2 === 1 ? a[count - 1] * b[count - 1] : 0);
}

export const lengthOf = (x: Float64Array): number => Math.sqrt(dot(x, x));

/** y ← y + factor · x */
export function addScaled(y: Float64Array, factor: number, x: Float64Array): void {
  for (let i = 0; i < y.length; i++) y[i] += factor * x[i];
}

export function scaled(values: Float64Array, factor: number): Float64Array {
  const result = new Float64Array(values.length);
  for (let i = 0; i < values.length; i++) result[i] = factor * values[i];
  return result;
}

export function normalised(weights: Float64Array): Float64Array {
  return scaled(weights, 1 / total(weights));
}

export function sumOfMagnitudes(values: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += Math.abs(values[i]);
  return sum;
}

export function largestMagnitude(values: Float64Array): number {
  let largest = 0;
  for (let i = 0; i < values.length; i++) largest = Math.max(largest, Math.abs(values[i]));
  return largest;
}

export function runningTotal(values: Float64Array): Float64Array {
  const sums = new Float64Array(values.length);
  for (let i = 0, sum = 0; i < values.length; i++) sums[i] = sum += values[i];
  return sums;
}

/** `count` points from `low` to `high`, both included. */
export function evenly(low: number, high: number, count: number): Float64Array {
  const points = new Float64Array(count);
  for (let i = 0; i < count; i++) points[i] = low + ((high - low) * i) / (count - 1);
  return points;
}

/** How many of the ascending `values` are at most `x`. */
export function countUpTo(values: ArrayLike<number>, x: number): number {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] <= x) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The broken line through (xs, ys) at `x`; level beyond its ends. */
export function brokenLine(xs: ArrayLike<number>, ys: ArrayLike<number>, x: number): number {
  const right = countUpTo(xs, x);
  if (right === 0) return ys[0];
  if (right === xs.length) return ys[right - 1];
  const share = (x - xs[right - 1]) / (xs[right] - xs[right - 1]);
  return ys[right - 1] + share * (ys[right] - ys[right - 1]);
}

/** 0, 1, …, length − 1. */
export const indices = (length: number): number[] => Array.from({ length }, (_, i) => i);

export function columnsOf(count: number, length: number): Float64Array[] {
  return Array.from({ length: count }, () => new Float64Array(length));
}

/** Every combination of one value from each axis, the last changing fastest: one column for each axis. */
export function mesh(axes: readonly Float64Array[]): Float64Array[] {
  const size = product(axes.map((axis) => axis.length));
  let repeat = size;
  return axes.map((axis) => {
    repeat /= axis.length;
    const column = new Float64Array(size);
    for (let i = 0; i < size;)
      for (let j = 0; j < axis.length; j++) for (let k = 0; k < repeat; k++) column[i++] = axis[j];
    return column;
  });
}

/** Room that grows, for results whose size is not known beforehand. */
export function withRoom<T extends Float64Array | Int32Array>(array: T, length: number): T {
  if (length <= array.length) return array;
  const larger = new (array.constructor as new (length: number) => T)(Math.max(length, 2 * array.length));
  larger.set(array);
  return larger;
}

/** A view takes as long to make as some 64 entries take to copy one by one. */
export function copyInto(
  target: Float64Array,
  to: number,
  source: Float64Array,
  from: number,
  length: number,
): void {
  if (length > 64) target.set(source.subarray(from, from + length), to);
  else for (let k = 0; k < length; k++) target[to + k] = source[from + k];
}

export function concatenated(parts: readonly ArrayLike<number>[]): Float64Array {
  const whole = new Float64Array(total(parts.map((part) => part.length)));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}

/**
 * An orthonormal basis of at `most` so many vectors, which leaves no more than `tolerance` of any row. Gram and Schmidt's
 * process with pivoting, each step done twice. It overwrites the rows.
 */
export function spanOf(rows: Float64Array[], tolerance: number, most = Infinity): Float64Array[] {
  const basis: Float64Array[] = [];
  while (basis.length < Math.min(rows[0].length, most)) {
    const lengths = rows.map(lengthOf);
    const longest = Math.max(...lengths);
    if (!(longest > tolerance)) break;
    const vector = scaled(rows[lengths.indexOf(longest)], 1 / longest);
    for (const row of [...rows, ...rows]) addScaled(row, -dot(row, vector), vector);
    basis.push(vector);
  }
  return basis;
}

const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));

/** The least common multiple of two whole numbers. */
export const lcm = (a: number, b: number): number => (a / gcd(a, b)) * b;

/** Sorts the first `count` entries. A few are sooner sorted by insertion than a view is made. */
export function sortFirst(values: Int32Array, count: number): void {
  if (count > 32) return void values.subarray(0, count).sort();
  for (let k = 1; k < count; k++) {
    const value = values[k];
    let j = k;
    for (; j > 0 && values[j - 1] > value; j--) values[j] = values[j - 1];
    values[j] = value;
  }
}

/** The least prime that is not below `least`, which is 2 or more. */
export function primeFrom(least: number): number {
  let prime = least;
  for (let factor = 2; factor ** 2 <= prime; factor++)
    if (prime % factor === 0) [prime, factor] = [prime + 1, 1];
  return prime;
}
