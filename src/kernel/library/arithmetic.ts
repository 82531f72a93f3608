/** What the elementary functions are built of: arithmetic to more than the working precision, and polynomials. */
import { indices, total } from "../../numerics/arrays.ts";
import type { Value } from "../program/builder.ts";
import { bitsOf, type Format } from "../program/format.ts";

/** Every series here has converged to the last bit by then. */
const TERMS = 20;

/** A sum whose second term is much the smaller. */
export type Pair = readonly [high: Value, low: Value];

/** The most bits that each of two factors may have, if their product is to be exact. */
export const halfBits = ({ fraction }: Format) => (fraction + 1) >> 1;

/** Adding this to a small number rounds it to a whole one, which the low bits of the sum then hold. */
export const shifter = ({ fraction }: Format) => 1.5 * 2 ** fraction;

/** `size`, which is not negative, with the sign of x. */
export const withSignOf = (x: Value, size: Value): Value =>
  size
    .abs()
    .bits()
    .or(x.bits().and(bitsOf(-0, x.builder.format)))
    .fromBits();

/** The first `halfBits` of x, and the rest. */
export function split(x: Value): Pair {
  const { format } = x.builder;
  const dropped = format.fraction + 1 - halfBits(format);
  const high = x.bits().shr(dropped).shl(dropped).fromBits();
  return [high, x.sub(high)];
}

/** Dekker's product. */
export function exactProduct(a: Value, b: Value): Pair {
  const [[a1, a2], [b1, b2]] = [split(a), split(b)];
  const high = a.mul(b);
  return [high, a1.mul(b1).sub(high).add(a1.mul(b2)).add(a2.mul(b1)).add(a2.mul(b2))];
}

/** Dekker's sum, for |a| ≥ |b| or a = 0. */
export function exactSum(a: Value, b: Value): Pair {
  const high = a.add(b);
  return [high, b.sub(high.sub(a))];
}

/** The bits after the point of the fixed-point numbers below: those of the largest real, and some to spare. */
export const POINT = 1300n;

/** arctan(1/m), by the Taylor series. */
function inverseTangent(m: bigint): bigint {
  let sum = 0n;
  for (let k = 1n, power = (1n << POINT) / m; power !== 0n; k += 2n, power = -power / (m * m))
    sum += power / k;
  return sum;
}

let pi: bigint | undefined;

/** Machin's formula. */
export const fixedPi = () => (pi ??= 16n * inverseTangent(5n) - 4n * inverseTangent(239n));

/** Bits `from` + 1 to `from` + `count` after the point, with the value that they have there. */
export function bitsAfterPoint(fixed: bigint, from: number, count: number): number {
  return Number(BigInt.asUintN(count, fixed >> (POINT - BigInt(from + count)))) / 2 ** (from + count);
}

/** ln 2 − Math.LN2. */
const LN2_REMAINDER = 2.3190468138462996e-17;

/** ln 2 as a first part whose product with any exponent is exact, and the rest. */
export function lnTwo(format: Format): [high: number, low: number] {
  const scale = 2 ** halfBits(format);
  const high = Math.round(Math.LN2 * scale) / scale;
  return [high, Math.LN2 - high + LN2_REMAINDER];
}

/** c[0] + c[1]·x + …. */
export function horner(x: Value, coefficients: readonly number[]): Value {
  const [last, ...others] = coefficients.toReversed();
  return others.reduce((sum, coefficient) => sum.mul(x).add(coefficient), x.builder.value(last));
}

/** The coefficients of T₀ … T_(count − 1) at 2x/high − 1. */
function chebyshev(count: number, high: number): number[][] {
  const basis = [[1], [-1, 2 / high]];
  for (let k = 2; k < count; k++) {
    const [before, last] = basis.slice(-2);
    basis.push([...last, 0].map((c, i) => (4 / high) * (last[i - 1] ?? 0) - 2 * c - (before[i] ?? 0)));
  }
  return basis;
}

/**
 * Lanczos's economisation of Σ term(k)·xᵏ on [0, high]: the leading term is traded for lower ones, at the cost of a
 * multiple of a Chebyshev polynomial, for as long as those costs add up to less than `tolerance`.
 */
export function economized(term: (k: number) => number, high: number, tolerance: number): number[] {
  const basis = chebyshev(TERMS, high);
  let series = basis.map((_, k) => term(k));
  for (let degree = TERMS - 1; degree > 0; degree--) {
    const multiple = series[degree] / basis[degree][degree];
    tolerance -= Math.abs(multiple);
    if (tolerance < 0) break;
    series = series.slice(0, degree).map((c, i) => c - multiple * basis[degree][i]);
  }
  return series;
}

/** The polynomial that meets f at `count` Chebyshev points of [−1, 1], at t, by Clenshaw's recurrence. */
export function interpolated(t: Value, f: (t: number) => number, count: number): Value {
  const wave = (j: number, k: number) =>
    Math.cos((Math.PI * ((k * (2 * j + 1)) % (4 * count))) / (2 * count));
  // Taking out a constant first keeps its rounding errors from the other coefficients.
  const middle = f(0);
  const values = indices(count).map((j) => f(wave(j, 1)) - middle);
  const coefficient = (k: number) => (2 / count) * total(values.map((value, j) => value * wave(j, k)));
  let [last, before] = [t.builder.value(coefficient(count - 1)), t.builder.value(0)];
  for (let k = count - 2; k > 0; k--)
    [last, before] = [last.mul(t.add(t)).sub(before).add(coefficient(k)), last];
  return last
    .mul(t)
    .sub(before)
    .add(coefficient(0) / 2)
    .add(middle);
}

export const factorial = (k: number): number => (k < 2 ? 1 : k * factorial(k - 1));
