import { expect, test } from "vitest";
import { interpret } from "./interpreter.ts";
import { aliasTable, sample } from "../../src/kernel/library/samplers.ts";
import { Generator, hash } from "../../src/kernel/library/generator.ts";
import { logOfFraction } from "../../src/kernel/library/logarithm.ts";
import { Builder } from "../../src/kernel/program/builder.ts";
import { fixed } from "../../src/kernel/program/program.ts";
import { evenly, total } from "../../src/numerics/arrays.ts";
import { PRECISIONS } from "./support.js";

test("an alias table holds its probabilities", () => {
  const weights = Float64Array.from({ length: 1000 }, (_, i) => (i % 7) / (i + 1) ** 2);
  const table = aliasTable(weights);
  const held = new Float64Array(weights.length);
  held.forEach((_, i) => {
    held[i] += table[2 * i] / held.length;
    held[table[2 * i + 1]] += (1 - table[2 * i]) / held.length;
  });
  held.forEach((probability, i) => expect(probability).toBeCloseTo(weights[i] / total(weights), 12));
});

/** On constants the builder computes as it goes. */
const constantsOf = (values) => values.map(({ origin }) => origin.constant);

test.each([
  ["f64", Math.sqrt(2 * 53 * Math.LN2)],
  ["f32", Math.sqrt(2 * 32 * Math.LN2)],
])(
  "in %s the most extreme words give a normal pair of radius %d, and uniforms inside (0, 1)",
  (precision, radius) => {
    const builder = new Builder(precision);
    const stuckAt = (word) => ({
      builder,
      next: () => builder.value(BigInt.asUintN(builder.format.bits, word)),
    });
    expect(Math.hypot(...constantsOf(sample(stuckAt(0n), { kind: "normal" })))).toBeCloseTo(radius, 5);
    expect(Math.hypot(...constantsOf(sample(stuckAt(-1n), { kind: "normal" })))).toBeCloseTo(0, 5);
    expect(constantsOf(sample(stuckAt(0n), { kind: "uniform" }))[0]).toBeGreaterThan(0);
    expect(constantsOf(sample(stuckAt(-1n), { kind: "uniform" }))[0]).toBeLessThan(1);
  },
);

test.each([
  ["f32", [0x9c6ca96an, 0xe17eae66n, 0xfc10ecd4n, 0x5256a7d8n]],
  ["f64", [0x09218ebde6c85537n, 0x55941f5266d86105n, 0x4bd25e16282434dcn, 0xee29ec846bd2e40bn]],
])("in %s Threefry gives Random123's known answer", (precision, answer) => {
  const builder = new Builder(precision);
  expect(constantsOf(hash([0n, 0n, 0n, 0n].map((word) => builder.value(word))))).toEqual(answer);
});

/** Doty-Humphrey's generator, as PractRand has it. */
function* smallFastChaotic(bits, [right, left, rotation], [a, b, c, counter]) {
  const wrap = (word) => BigInt.asUintN(bits, word);
  for (;;) {
    const word = wrap(a + b + counter++);
    [a, b] = [b ^ (b >> right), wrap(c + (c << left))];
    c = wrap(((c << rotation) | (c >> (BigInt(bits) - rotation))) + word);
    yield word;
  }
}

test.each([
  ["f32", Uint32Array, [9n, 3n, 21n]],
  ["f64", BigUint64Array, [11n, 3n, 24n]],
])("in %s the words are those of SFC", (precision, Words, shifts) => {
  const state = [1n, 2n, 3n, 4n];
  const builder = new Builder(precision);
  const generator = new Generator(state.map((word) => builder.value(word)));
  const words = Array.from({ length: 30 }, () => new Words(1));
  const array = builder.array("column", words.length);
  words.forEach((_, i) => builder.store(array, fixed(i), generator.next()));
  const columns = words.map(({ buffer }) => new Uint32Array(buffer));
  interpret(builder.finish())([], 1, columns, []);
  const reference = smallFastChaotic(builder.format.bits, shifts, state);
  expect(words.map(([word]) => BigInt(word))).toEqual(words.map(() => reference.next().value));
});

test.each(PRECISIONS)("in %s the samplers' logarithm is within 3 epsilons", (precision) => {
  const builder = new Builder(precision);
  const { epsilon, round, wholeBits } = builder.format;
  const top = 2 ** wholeBits;
  for (const power of [...evenly(-wholeBits - 1, -1.01, 200), ...evenly(-1, -1e-4, 300)]) {
    const x = round(top * 2 ** power);
    const [got] = constantsOf([logOfFraction(-2, builder.value(x), top)]);
    expect(Math.abs(got / (-2 * Math.log(x / top)) - 1)).toBeLessThan(3 * epsilon);
  }
});
