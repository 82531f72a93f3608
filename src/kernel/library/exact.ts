/** Arithmetic to more than the working precision. */
import type { Value } from "../program/builder.ts";
import type { Format } from "../program/format.ts";

/** A sum whose second term is much the smaller. */
export type Pair = readonly [high: Value, low: Value];

/** The most bits that each of two factors may have, if their product is to be exact. */
export const halfBits = ({ fraction }: Format) => (fraction + 1) >> 1;

/** Adding this to a small number rounds it to a whole one, which the low bits of the sum then hold. */
export const shifter = ({ fraction }: Format) => 1.5 * 2 ** fraction;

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
