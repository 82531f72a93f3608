/**
 * Functions of eˣ = 2ᵏ·eʳ, with |r| ≤ (ln 2)/2. The diagonal Padé approximant eʳ ≈ (E + O)/(E − O), with E even and
 * O odd, takes half the terms of a polynomial, and its division is one that sigmoid and tanh need anyway.
 */
import { logScaledErfc, scaledErfc } from "../../numerics/error-function.ts";
import type { Value } from "../program/builder.ts";
import type { Format } from "../program/format.ts";
import { exactProduct, factorial, horner, interpolated, lnTwo, shifter, withSignOf } from "./arithmetic.ts";

/** Order m errs by m!² r^(2m+1) / ((2m)! (2m+1)!): 6e-9 and 2e-19. */
const PADE_ORDER = { 32: 3, 64: 6 };

/** erf is 1 beyond `flat`. Its interpolant has so many terms in (x − pole)/(x + pole), where they fall fastest. */
const ERF = { flat: 6, pole: 4, terms: { 32: 9, 64: 20 } };

/** The same for erfc, which underflows before `flat`. */
const ERFC = { flat: 28, pole: 3, terms: { 32: 11, 64: 24 } };

/** e to minus this rounds to 0. */
const underflow = ({ bias, fraction }: Format) => (bias + fraction + 1) * Math.LN2;
/** e to minus this is lost beside 1. */
const negligible = ({ fraction }: Format) => (fraction + 3) * Math.LN2;

interface Reduced {
  /** A word whose low bits are k plus the offset asked for. */
  readonly exponent: Value;
  readonly even: Value;
  readonly odd: Value;
}

function reduce(x: Value, offset: number, low?: Value): Reduced {
  const { format } = x.builder;
  const shifted = x.mul(Math.LOG2E).add(shifter(format) + offset);
  const k = shifted.sub(shifter(format) + offset);
  const [ln2High, ln2Low] = lnTwo(format);
  const r = x.sub(k.mul(ln2High)).sub(k.mul(ln2Low).sub(low ?? 0));

  // Scaled so that the coefficients are whole numbers, and the last is 1.
  const m = PADE_ORDER[format.bits];
  const terms = Array.from(
    { length: m + 1 },
    (_, j) => factorial(2 * m - j) / (factorial(j) * factorial(m - j)),
  );
  const part = (parity: number) =>
    horner(
      r.mul(r),
      terms.filter((_, j) => j % 2 === parity),
    );
  return { exponent: shifted.bits(), even: part(0), odd: part(1).mul(r) };
}

const powerOfTwo = (biased: Value) => biased.shl(biased.builder.format.fraction).fromBits();

/** e^(x + low), for a `low` that is a few units in the last place of x. */
export function exp(x: Value, low?: Value): Value {
  const { format } = x.builder;
  const limit = underflow(format);
  const { exponent, even, odd } = reduce(x.clamp(-limit, limit), 2 * format.bias, low);
  // 2ᵏ is applied in halves, so that the result can be subnormal or infinite.
  const half = exponent.shr(1);
  return odd
    .add(odd)
    .div(even.sub(odd))
    .add(1)
    .mul(powerOfTwo(half))
    .mul(powerOfTwo(exponent.sub(half)));
}

/** eˣ − 1 and eˣ + 1, both times E − O, for x well below overflow. With k = 0 nothing cancels. */
function lessAndMore(x: Value): { less: Value; more: Value; scale: Value } {
  const { exponent, even, odd } = reduce(x, x.builder.format.bias);
  const [below, above] = [powerOfTwo(exponent).sub(1), powerOfTwo(exponent).add(1)];
  return {
    less: below.mul(even).add(above.mul(odd)),
    more: above.mul(even).add(below.mul(odd)),
    scale: even.sub(odd),
  };
}

export function expm1(x: Value): Value {
  const limit = negligible(x.builder.format);
  const { less, scale } = lessAndMore(x.clamp(-limit, limit));
  return x.gt(limit).select(exp(x), less.div(scale));
}

export function tanh(x: Value): Value {
  const limit = negligible(x.builder.format);
  const { less, more } = lessAndMore(x.add(x).clamp(-limit, limit));
  return less.div(more);
}

/** It is c(E + O) / (c(E + O) + 2⁻ᵏc(E − O)), where c = 2^−width keeps 2⁻ᵏc finite down to underflow. */
export function sigmoid(x: Value): Value {
  const { format } = x.builder;
  const width = format.bits + format.bits / 2;
  const { exponent, even, odd } = reduce(x.clamp(-underflow(format), negligible(format)), width);
  const numerator = even.add(odd).mul(2 ** -width);
  const timesPower = even.sub(odd).bits().sub(exponent.shl(format.fraction)).fromBits();
  return numerator.div(numerator.add(timesPower));
}

/** The interpolant of f on [0, flat], at `size`. In t = stretch · x/(x + pole) − 1, that range is [−1, 1]. */
function fitted(size: Value, f: (x: number) => number, { flat, pole, terms }: typeof ERF): Value {
  const stretch = (2 * (flat + pole)) / flat;
  const t = size.mul(stretch).div(size.add(pole)).sub(1);
  return interpolated(t, (at) => f((pole * (at + 1)) / (stretch - at - 1)), terms[size.builder.format.bits]);
}

/** erf x = 1 − exp(−x(x + q)), where q = −ln(e^(x²) erfc x)/x falls smoothly from 2/√π. Nothing cancels near 0. */
export function erf(x: Value): Value {
  const size = x.abs().clamp(0, ERF.flat);
  const q = fitted(size, (at) => -logScaledErfc(at) / at, ERF);
  return withSignOf(x, expm1(size.mul(size.add(q)).neg()));
}

/** erfc x = e^(−x²) g/(1 + 2x), where g stays between 1 and 1.3. */
export function erfc(x: Value): Value {
  const size = x.abs().clamp(0, ERFC.flat);
  const g = fitted(size, (at) => (1 + 2 * at) * scaledErfc(at), ERFC);
  const [high, low] = exactProduct(size, size);
  const tail = exp(high.neg(), low.neg()).mul(g.div(size.add(size).add(1)));
  return x.lt(0).select(tail.subFrom(2), tail);
}
