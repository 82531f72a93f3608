/** Functions of ln x = k ln 2 + 2 artanh s, where x = 2ᵏ(1 + f), √½ ≤ 1 + f < √2 and s = f/(2 + f). */
import type { Value } from "../program/builder.ts";
import { bitsOf } from "../program/format.ts";
import { economized, exactProduct, exactSum, horner, lnTwo, type Pair } from "./arithmetic.ts";
import { exp } from "./exponential.ts";

/** The largest s². */
const WIDEST = 0.0295;

interface Reduced {
  readonly k: Value;
  readonly f: Value;
  readonly s: Value;
}

/** For a positive x that is neither subnormal nor infinite. */
function reduceNormal(x: Value): Reduced {
  const { format } = x.builder;
  const rootHalf = bitsOf(Math.SQRT1_2, format);
  const moved = x.bits().add(bitsOf(1, format) - rootHalf);
  // The low bits of 2^fraction + j are j.
  const whole = 2 ** format.fraction;
  const k = moved
    .shr(format.fraction)
    .or(bitsOf(whole, format))
    .fromBits()
    .sub(whole + format.bias);
  const m = moved
    .and(BigInt(whole - 1))
    .add(rootHalf)
    .fromBits();
  return { k, f: m.sub(1), s: m.sub(1).div(m.add(1)) };
}

function reduce(x: Value): Reduced {
  const { bias, bits } = x.builder.format;
  const subnormal = x.lt(2 ** (1 - bias));
  const reduced = reduceNormal(subnormal.select(x.mul(2 ** bits), x));
  return { ...reduced, k: reduced.k.sub(subnormal.select(bits, 0)) };
}

/** (2 artanh s)/s − 2, to within `ulps` units in the last place of 2. */
function excess(s: Value, ulps: number): Value {
  const z = s.mul(s);
  const tolerance = (2 * ulps * s.builder.format.epsilon) / WIDEST;
  const series = economized((j) => 2 / (2 * j + 3), WIDEST, tolerance);
  return horner(z, series).mul(z);
}

/**
 * factor·ln(x/top), for a power of two `top` and a normal x in (0, top]. That spares what `log` spends on other
 * arguments and on its last bit.
 */
export function logOfFraction(factor: number, x: Value, top: number): Value {
  const { format } = x.builder;
  const { bits, epsilon, fraction, wholeBits } = format;
  // −k, in the place of an exponent.
  const doublings = x.builder
    .value(bitsOf(Math.SQRT2 * top, format))
    .sub(x.bits())
    .and(bitsOf(Infinity, format));
  const m = x.bits().add(doublings).fromBits();
  const s = m.sub(top).div(m.add(top));
  const series = economized((j) => (2 * factor) / (2 * j + 1), WIDEST, 2.2 * Math.abs(factor) * epsilon);
  const excessBits = bits - 1 - wholeBits;
  const k = doublings.shr(excessBits).toReal();
  return horner(s.mul(s), series)
    .mul(s)
    .sub(k.mul(factor * Math.LN2 * 2 ** (excessBits - fraction)));
}

const isOrdinary = (x: Value) => x.gt(0).and(x.lt(Infinity));

/** ln x where x is not ordinary. */
const limitOfLog = (x: Value) => x.eq(0).select(-Infinity, x.lt(0).select(NaN, x));

/** ln x + `small`. */
function logPlus(x: Value, small: Value): Value {
  const { k, f, s } = reduce(x);
  const [ln2High, ln2Low] = lnTwo(x.builder.format);
  // 2s = f − s·f, which leaves the rounding of s to a term that is small beside f.
  const correction = s.mul(f.sub(excess(s, 0.25))).sub(k.mul(ln2Low).add(small));
  return isOrdinary(x).select(k.mul(ln2High).add(f.sub(correction)), limitOfLog(x));
}

export const log = (x: Value): Value => logPlus(x, x.builder.value(0));

export function log1p(x: Value): Value {
  const rounded = x.add(1);
  return logPlus(rounded, x.sub(rounded.sub(1)).div(rounded));
}

export const softplus = (x: Value): Value => x.apply("atLeast", 0).add(log1p(exp(x.abs().neg())));

/** ln x to some seven more bits than a real holds, since `pow` magnifies its error. */
function preciseLog(x: Value): Pair {
  const { k, f, s } = reduce(x);
  const [ln2High, ln2Low] = lnTwo(x.builder.format);
  const [product, productError] = exactProduct(s, f);
  const sError = f.sub(s.add(s)).sub(product).sub(productError).div(f.add(2));
  const [sum, sumError] = exactSum(k.mul(ln2High), s.add(s));
  const slope = s.mul(s).add(1).mul(2);
  return exactSum(
    sum,
    sumError
      .add(sError.mul(slope))
      .add(k.mul(ln2Low))
      .add(excess(s, 2 ** -9).mul(s)),
  );
}

export function pow(x: Value, y: Value): Value {
  const size = x.abs();
  const [logHigh, logLow] = preciseLog(size);
  const [high, error] = exactProduct(y, isOrdinary(size).select(logHigh, limitOfLog(size)));
  // Where exp over- or underflows the low part is of no use, and may be huge or NaN.
  const low = high
    .abs()
    .lt(2 * x.builder.format.bias)
    .select(error.add(y.mul(logLow)), 0);
  return y.eq(0).select(1, signOfPower(x, y).mul(exp(high, low)));
}

function signOfPower(x: Value, y: Value): Value {
  const whole = y.nearest().eq(y);
  const odd = whole.and(y.mul(0.5).nearest().ne(y.mul(0.5)));
  const { format } = x.builder;
  const sign = x.bits().and(bitsOf(-0, format)).or(bitsOf(1, format)).fromBits();
  return odd.select(sign, isOrdinary(x.neg()).and(whole.not()).select(NaN, 1));
}
