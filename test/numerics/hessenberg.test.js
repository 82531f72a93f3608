import { expect, test } from "vitest";
import { indices, total } from "../../src/numerics/arrays.ts";
import { eigenpairsOf } from "../../src/numerics/hessenberg.ts";
import { randomWords } from "../../src/numerics/random.ts";

const matrixOf = (n, entry) => ({
  rows: n,
  columns: n,
  values: Float64Array.from(indices(n * n), (k) =>
    k % n < Math.floor(k / n) - 1 ? 0 : entry(Math.floor(k / n), k % n),
  ),
});

test.each([1, 2, 7, 36])(
  "the eigenvectors of a random matrix of order %d solve it, and sum to the first unit vector",
  (n) => {
    const word = randomWords(n);
    const matrix = matrixOf(n, () => word() / 2 ** 31 - 1);
    const pairs = eigenpairsOf(matrix);
    expect(pairs).toHaveLength(n);
    const scaled = ([a, b], x, i) => [a * x[2 * i] - b * x[2 * i + 1], a * x[2 * i + 1] + b * x[2 * i]];
    const largest = Math.max(...pairs.map(({ weight }) => Math.hypot(...weight)));
    for (const i of indices(n)) {
      for (const part of [0, 1]) {
        for (const { value, vector } of pairs) {
          const image = total(indices(n).map((j) => matrix.values[i * n + j] * vector[2 * j + part]));
          expect(image).toBeCloseTo(scaled(value, vector, i)[part], 12);
        }
        const sum = total(pairs.map(({ weight, vector }) => scaled(weight, vector, i)[part]));
        expect((sum - Number(i + part === 0)) / largest).toBeCloseTo(0, 12);
      }
    }
  },
);

test("a cycle, on which the usual shift stalls, has the roots of unity", () => {
  const pairs = eigenpairsOf(matrixOf(6, (i, j) => Number(i === (j + 1) % 6)));
  const turns = pairs.map(({ value: [re, im] }) => (Math.round((3 * Math.atan2(im, re)) / Math.PI) + 6) % 6);
  expect(turns.toSorted((a, b) => a - b)).toEqual(indices(6));
  for (const { value } of pairs) expect(Math.hypot(...value)).toBeCloseTo(1, 13);
});
