/** The standard laws. None rejects, so every step takes the same number of words and no lane waits for another. */
import { ModelError } from "../../model/error.ts";
import { total } from "../../numerics/arrays.ts";
import type { IndexLaw, Law } from "../../numerics/law.ts";
import type { Value } from "../program/builder.ts";
import { bitsOf, type Format } from "../program/format.ts";
import { fixed } from "../program/program.ts";
import { economized, horner } from "./arithmetic.ts";
import { expm1 } from "./exponential.ts";
import type { Generator } from "./generator.ts";
import { logOfFraction } from "./logarithm.ts";

/** No index is more or less likely than another by more than 2 to minus this, in proportion. */
const FAIRNESS_BITS = 32;

/** From the word's low bits. */
function oneToTwo(word: Value): Value {
  const { format } = word.builder;
  return word
    .and(BigInt(2 ** format.fraction - 1))
    .or(bitsOf(1, format))
    .fromBits();
}

/** The midpoints of 2^fraction equal parts of (0, 1). */
const uniform = (word: Value) => oneToTwo(word).sub(1 - word.builder.format.epsilon / 2);

/** value/top is on (0, 1], and finer near 0, where tails come from: down to 2⁻⁵³ in f64 and 2⁻³² in f32. */
function fineUniform(word: Value): { value: Value; top: number } {
  const { bits, wholeBits, fraction } = word.builder.format;
  if (wholeBits === fraction) return { value: uniform(word), top: 1 };
  return {
    value: word
      .shr(bits - wholeBits)
      .toReal()
      .add(0.5),
    top: 2 ** wholeBits,
  };
}

/** A point of the circle of this radius. Doubling an angle a within ±π/4 covers half, and a spare bit picks the half. */
function onCircle(radius: Value, word: Value): Value[] {
  const { format } = word.builder;
  const t = uniform(word).sub(0.5);
  // s = √2 sin a at a = πt/2, so that cos 2a = 1 − s² and sin 2a = s√(2 − s²).
  const term = (k: number): number =>
    k === 0 ? Math.PI / Math.SQRT2 : (-term(k - 1) * Math.PI * Math.PI) / (8 * k * (2 * k + 1));
  const s = horner(t.mul(t), economized(term, 1 / 4, format.epsilon)).mul(t);
  const x = radius.mul(s.mul(s).subFrom(1));
  return [
    x
      .bits()
      .xor(word.and(bitsOf(-0, format)))
      .fromBits(),
    radius.mul(s).mul(s.mul(s).subFrom(2).sqrt()),
  ];
}

/** ⌊count·U⌋ by long multiplication, where U has as many random digits as fairness takes. */
function fairIndex(generator: Generator, count: number): Value {
  const { bits } = generator.builder.format;
  if (count === 1) return generator.builder.value(0n);
  const countBits = 32 - Math.clz32(count - 1);
  if (count === 2 ** countBits) return generator.next().and(BigInt(count - 1));
  let carry = generator.builder.value(0n);
  for (let used = 0; used < countBits + FAIRNESS_BITS; used += bits - countBits)
    carry = generator
      .next()
      .shr(countBits)
      .mul(BigInt(count))
      .add(carry)
      .shr(bits - countBits);
  return carry;
}

export function checkCount(count: number, { epsilon }: Format): void {
  if (count > 2 / epsilon)
    throw new ModelError(`f32 cannot tell ${count} rows or choices apart; its limit is 2^24. Use f64.`);
}

function index(generator: Generator, law: IndexLaw): Value {
  const { count, probabilities } = law;
  const { builder } = generator;
  checkCount(count, builder.format);
  const row = { number: fairIndex(generator, count), count, stride: 2 };
  if (!probabilities) return row.number.toReal();
  const table = builder.table(law, () => aliasTable(probabilities));
  const [threshold, alias] = [0, 1].map((cell) => builder.load(table, fixed(cell), row));
  const { value, top } = fineUniform(generator.next());
  return value
    .mul(1 / top)
    .lt(threshold)
    .select(row.number.toReal(), alias);
}

/** How many independent values one call of `sample` gives. */
export const yieldOf = (law: Law) => (law.kind === "normal" ? 2 : 1);

export function sample(generator: Generator, law: Law): Value[] {
  const exponential = (mean: number) => {
    const { value, top } = fineUniform(generator.next());
    return logOfFraction(-mean, value, top);
  };
  switch (law.kind) {
    case "uniform":
      return [uniform(generator.next())];
    case "exponential":
      return [exponential(1)];
    case "normal":
      // Box and Muller. The tails end at 8.57 in f64, where less than 1e-16 is left, and at 6.66 in f32.
      return onCircle(exponential(2).sqrt(), generator.next());
    case "student": {
      // Bailey (1994): the radius of a t distribution in the plane is √(df·(U^(−2/df) − 1)).
      const radius = expm1(exponential(2 / law.df))
        .mul(law.df)
        .sqrt();
      return onCircle(radius, generator.next()).slice(0, 1);
    }
    case "index":
      return [index(generator, law)];
  }
}

/**
 * Walker's alias table, built by Vose's method. Row i holds a threshold and an alias: after a fair choice of row,
 * the draw is i with the threshold's probability, and else the alias.
 */
export function aliasTable(probabilities: Float64Array): Float64Array {
  const count = probabilities.length;
  const scale = count / total(probabilities);
  const shares = probabilities.map((probability) => probability * scale);
  const small: number[] = [];
  const large: number[] = [];
  const file = (i: number) => (shares[i] < 1 ? small : large).push(i);
  shares.forEach((_, i) => file(i));
  // What rounding leaves over at the end is its own alias.
  const table = Float64Array.from({ length: 2 * count }, (_, cell) => cell >> 1);
  while (small.length > 0 && large.length > 0) {
    const [i, alias] = [small.pop()!, large.pop()!];
    table.set([shares[i], alias], 2 * i);
    shares[alias] -= 1 - shares[i];
    file(alias);
  }
  return table;
}
