import { describe, expect, test } from "vitest";
import { filled, variable } from "../../src/formula/build.ts";
import { interpret } from "../../src/kernel/interpreter.ts";
import { createKernels } from "../../src/kernel/kernels.ts";
import { aliasTable } from "../../src/kernel/library/alias.ts";
import { Generator, hash } from "../../src/kernel/library/generator.ts";
import { logOfFraction } from "../../src/kernel/library/logarithm.ts";
import { sample } from "../../src/kernel/library/samplers.ts";
import { Builder } from "../../src/kernel/program/builder.ts";
import { fixed } from "../../src/kernel/program/affine.ts";
import { evenly, total } from "../../src/numerics/arrays.ts";
import { PRECISIONS, stepOf } from "./support.js";

const kernels = createKernels();
const WALKERS = 30_000;
/** Odd, and too long to unroll. */
const SIZE = 21;
/** In standard errors. Chance exceeds it once in 150,000 comparisons. */
const LIMIT = 4.5;

/** One column for each element drawn, at the second step. */
function draw(law, precision) {
  const [w, x] = [variable("w", [SIZE]), variable("x", [SIZE])];
  const step = stepOf({ state: [[w, filled([SIZE], 0), x]], draws: [{ variable: x, law }] });
  const ensemble = kernels.ensemble(step, { precision, seed: 7 });
  const block = ensemble.start(0, WALKERS);
  ensemble.advance(block, 2);
  return block.state;
}

function expectMean(columns, f, wanted) {
  let [sum, squares] = [0, 0];
  for (const column of columns)
    for (let i = 0; i < column.length; i++) {
      const deviation = f(column[i], i) - wanted;
      sum += deviation;
      squares += deviation * deviation;
    }
  expect(Math.abs(sum) / Math.sqrt(squares), `${f}`).toBeLessThan(LIMIT);
}

/** Each law's moments E xᵏ from k = 1, and P(x > a) for some a. */
const CONTINUOUS = [
  {
    law: { kind: "normal" },
    moments: [0, 1, 0, 3, 0, 15],
    // Abramowitz and Stegun, table 26.1.
    tails: [
      [-3, 0.998650102],
      [-1, 0.841344746],
      [0.5, 0.308537539],
      [2, 0.022750132],
      [4, 3.1671242e-5],
    ],
  },
  {
    law: { kind: "uniform" },
    moments: [1 / 2, 1 / 3, 1 / 4],
    tails: [1e-4, 0.3, 1 - 1e-4].map((a) => [a, 1 - a]),
  },
  { law: { kind: "exponential" }, moments: [1, 2, 6], tails: [1e-3, 1, 5, 10].map((a) => [a, Math.exp(-a)]) },
  {
    law: { kind: "student", df: 1 },
    moments: [],
    tails: [-1e3, -1, 0.3, 1e4].map((a) => [a, 0.5 - Math.atan(a) / Math.PI]),
  },
  {
    law: { kind: "student", df: 2 },
    moments: [],
    tails: [-30, 0.5, 100].map((a) => [a, 0.5 - a / (2 * Math.sqrt(2 + a * a))]),
  },
  {
    law: { kind: "student", df: 12.5 },
    moments: [0, 12.5 / 10.5, 0, (3 * 12.5 ** 2) / (10.5 * 8.5)],
    tails: [],
  },
  { law: { kind: "student", df: 1e9 }, moments: [0, 1, 0, 3], tails: [[2, 0.022750132]] },
];

describe.each(PRECISIONS)("in %s", (precision) => {
  test.each(CONTINUOUS)("$law has its moments and tails", ({ law, moments, tails }) => {
    const columns = draw(law, precision);
    moments.forEach((moment, k) => expectMean(columns, (x) => x ** (k + 1), moment));
    for (const [a, probability] of tails) expectMean(columns, (x) => Number(x > a), probability);
  });

  test("normals are independent within a pair, between pairs, and between walkers", () => {
    const [first, second, third] = draw({ kind: "normal" }, precision);
    for (const other of [second, third, first.map((_, i) => first.at(i - 1))]) {
      expectMean([first], (x, i) => x * other[i], 0);
      expectMean([first], (x, i) => (x * other[i]) ** 2, 1);
    }
  });

  test.each([1, 4, 7, 333, 12_000_001])("an index below %d is fair", (count) => {
    const columns = draw({ kind: "index", count }, precision);
    expect(columns.every((column) => column.every((x) => Number.isInteger(x) && x >= 0 && x < count))).toBe(
      true,
    );
    if (count === 1) return;
    expectMean(columns, (x) => x, (count - 1) / 2);
    expectMean(columns, (x) => x % 2, Math.floor(count / 2) / count);
    expectMean(columns, (x) => Number(x % 3 === 0), Math.ceil(count / 3) / count);
  });

  test("an index follows uneven probabilities, and never takes one of 0", () => {
    const probabilities = Float64Array.of(0.5, 0, 0.3999, 1e-4, 0.1);
    const columns = draw({ kind: "index", count: 5, probabilities }, precision);
    expect(columns.some((column) => column.includes(1))).toBe(false);
    for (const i of [0, 2, 3, 4]) expectMean(columns, (x) => Number(x === i), probabilities[i]);
  });
});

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
