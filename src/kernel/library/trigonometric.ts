/** Sine and cosine of x = q·π/2 + r, with |r| ≤ π/4, and the arc tangent. */
import type { Operand, Value } from "../program/builder.ts";
import { bitsOf, type Format } from "../program/format.ts";
import { along } from "../program/program.ts";
import {
  bitsAfterPoint,
  economized,
  factorial,
  fixedPi,
  halfBits,
  horner,
  POINT,
  shifter,
  split,
  withSignOf,
} from "./arithmetic.ts";

/** The largest r², with room for a q that was rounded the other way. */
const WIDEST = 0.62;
/** Pieces of 1/2π and of their sum, `halfBits` each: enough for the real that is nearest to a multiple of π/2. */
const [PIECES, SUMS] = [7, 4];

/** (f(r) − its Taylor terms before r^power)/r^power, up to its sign, for f = sin or cos. */
function tail(r: Value, power: number, tolerance: number): Value {
  const term = (k: number) => (k % 2 === 0 ? 1 : -1) / factorial(2 * k + power);
  return horner(r.mul(r), economized(term, WIDEST, tolerance * r.builder.format.epsilon));
}

const smallSine = (r: Value): Value =>
  r.sub(
    r
      .mul(r)
      .mul(r)
      .mul(tail(r, 3, 0.5)),
  );

function smallCosine(r: Value): Value {
  const z = r.mul(r);
  return z.mul(tail(r, 4, 0.5).mul(z).subFrom(0.5)).subFrom(1);
}

/** Cody and Waite's reduction, for q of at most `halfBits`: its product with each piece of π/2 is exact. */
function reduceModerate(x: Value): Value[] {
  const width = halfBits(x.builder.format);
  const q = x.mul(2 / Math.PI).nearest();
  const quarterPi = fixedPi() / 4n;
  const piece = (i: number, count = width) => 2 * bitsAfterPoint(quarterPi, i * width, count);
  return [q, [piece(0), piece(1), piece(2), piece(3, 2 * width)].reduce((r, part) => r.sub(q.mul(part)), x)];
}

/** Entry e holds the first `halfBits` after the point of u/2π, where u is the last place at the stored exponent e. */
function turnsPerUnit(format: Format): Float64Array {
  const inverse = (1n << (2n * POINT)) / (2n * fixedPi());
  const width = halfBits(format);
  return Float64Array.from({ length: 2 * format.bias + PIECES * width }, (_, e) =>
    bitsAfterPoint(inverse << BigInt(e - format.bias - format.fraction), 0, width),
  );
}

/** Payne and Hanek's reduction: x is a whole number of units, and only the fraction of a turn in each matters. */
function reduceHuge(x: Value): Value[] {
  const { builder } = x;
  const { format } = builder;
  const width = halfBits(format);
  const table = builder.table(turnsPerUnit, () => turnsPerUnit(format));
  const row = { number: x.abs().bits().shr(format.fraction), count: 2 * format.bias + 2, stride: 1 };
  const signAndFraction = bitsOf(-0, format) | BigInt(2 ** format.fraction - 1);
  const units = x
    .bits()
    .and(signAndFraction)
    .or(bitsOf(2 ** format.fraction, format))
    .fromBits();
  const scale = builder.mutable(1);
  // Each sum but the last takes the next `halfBits` of every term, and so is exact.
  const sums = Array.from({ length: SUMS }, () => builder.mutable(0));
  builder.loop(PIECES, (piece) => {
    for (const half of split(units)) {
      const turns = half.mul(builder.load(table, along(piece, width), row)).mul(scale.get());
      let rest = turns.sub(turns.nearest());
      sums.forEach((sum, i) => {
        const grain = shifter(format) / 2 ** ((i + 1) * width);
        const part = i < SUMS - 1 ? rest.add(grain).sub(grain) : rest;
        sum.set(sum.get().add(part));
        rest = rest.sub(part);
      });
    }
    scale.set(scale.get().mul(2 ** -width));
  });
  const [first, ...others] = sums.map((sum) => sum.get());
  const q = first.mul(4).nearest();
  return [q, others.reduce((turns, sum) => turns.add(sum), first.sub(q.mul(0.25))).mul(2 * Math.PI)];
}

/** sin(x + quarters·π/2). */
function sineAhead(x: Value, quarters: number): Value {
  const { builder } = x;
  const { format } = builder;
  const huge = x
    .abs()
    .gt(2 ** halfBits(format))
    .and(x.abs().lt(Infinity));
  const [q, r] = builder.seldom(huge, x, reduceHuge, reduceModerate(x));
  const quadrant = q.add(shifter(format) + quarters).bits();
  const value = quadrant.and(1n).toReal().eq(0).select(smallSine(r), smallCosine(r));
  return value
    .bits()
    .xor(quadrant.shr(1).shl(format.bits - 1))
    .fromBits();
}

export const sin = (x: Value): Value => sineAhead(x, 0);
export const cos = (x: Value): Value => sineAhead(x, 1);

/** atan |x| = θ + atan r, where θ is the nearest of 0, π/4 and π/2, so that |r| ≤ tan(π/8). */
export function atan(x: Value): Value {
  const widest = Math.SQRT2 - 1;
  const size = x.abs();
  const [isLow, isHigh] = [size.lt(widest), size.gt(1 / widest)];
  const choose = (low: Operand, middle: Operand, high: Operand) =>
    isLow.select(low, isHigh.select(high, middle));
  const r = choose(size, size.sub(1), -1).div(choose(1, size.add(1), size));
  const term = (k: number) => (k % 2 === 0 ? 1 : -1) / (2 * k + 3);
  const series = horner(r.mul(r), economized(term, widest ** 2, x.builder.format.epsilon));
  const angle = r.sub(r.mul(r).mul(r).mul(series)).add(choose(0, Math.PI / 4, Math.PI / 2));
  return withSignOf(x, angle);
}
