import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  boundedMean,
  boundedProportion,
  boundedVariance,
  studentPoint,
  Z,
} from "../../src/numerics/confidence.ts";
import { Histogram } from "../../src/numerics/histogram.ts";
import { merged, momentsOf, standardDeviation, unitOf } from "../../src/numerics/moments.ts";
import { largestOf, momentExists } from "../../src/numerics/tail.ts";
import { covers, exponential, leastCover, logNormal, normal, pareto, sampler, shareOf } from "./samples.js";

describe("moments", () => {
  test("merged in any way, they are the central sums of the whole", () => {
    const part = fc.array(fc.integer({ min: -50, max: 50 }), { maxLength: 9 });
    fc.assert(
      fc.property(fc.array(part, { minLength: 1 }), (parts) => {
        const all = parts.flat();
        fc.pre(all.length > 0);
        const mean = all.reduce((a, b) => a + b) / all.length;
        const sample = parts.map((values) => momentsOf(Float64Array.from(values))).reduce(merged);
        expect(sample.mean).toBeCloseTo(mean, 10);
        for (const k of [2, 3, 4]) {
          expect(sample[`m${k}`] * unitOf(sample) ** k).toBeCloseTo(
            all.reduce((sum, x) => sum + (x - mean) ** k, 0),
            4,
          );
        }
      }),
    );
  });

  test.each([
    [1e9, 1e-3],
    [0, 1e300],
    [0, 1e-250],
  ])("a mean of %d keeps a spread of %d", (centre, spread) => {
    const blocks = [[-1, -1, 1], [1, 1], [-1], [0]].map((block) =>
      momentsOf(Float64Array.from(block, (x) => centre + spread * x)),
    );
    const sample = blocks.reduce(merged);
    expect(standardDeviation(sample) / spread).toBeCloseTo(1, 3);
    expect(boundedMean(sample).error / spread).toBeCloseTo(2.447 / Math.sqrt(7), 1);
  });
});

describe("95 % bounds", () => {
  test("Student's point is never below the table's, and is within 1 % from 5 degrees of freedom", () => {
    for (const [freedom, point] of [
      [1, 12.706],
      [2, 4.302],
      [5, 2.57],
      [30, 2.042],
      [1e9, 1.9599],
    ]) {
      expect(studentPoint(Z, freedom)).toBeGreaterThan(point);
      if (freedom >= 5) expect(studentPoint(Z, freedom)).toBeLessThan(1.01 * point);
    }
  });

  test.each([
    ["normal", 3, normal, 0, 1],
    ["normal", 1000, normal, 0, 1],
    ["exponential", 20, exponential, 1, 1],
    ["exponential", 300, exponential, 1, 1],
    ["log-normal", 1000, logNormal, Math.exp(0.5), Math.E * (Math.E - 1)],
  ])("cover the mean and the variance of a %s sample of %d", (_, count, law, mean, variance) => {
    const draw = sampler(count);
    const samples = Array.from({ length: 1000 }, () => momentsOf(draw(law, count)));
    expect(shareOf(1000, (_, i) => covers(boundedMean(samples[i]), mean))).toBeGreaterThan(leastCover(1000));
    expect(shareOf(1000, (_, i) => covers(boundedVariance(samples[i]), variance))).toBeGreaterThan(
      leastCover(1000),
    );
  });

  test("are within 5 % of normal theory's in a large sample", () => {
    const sample = momentsOf(sampler(1)(normal, 1e5));
    expect((boundedMean(sample).error * Math.sqrt(1e5)) / Z).toBeCloseTo(1, 1);
    expect((boundedVariance(sample).error * Math.sqrt(1e5 / 2)) / Z).toBeCloseTo(1, 1);
  });

  test.each([1, 7, 200])("cover every probability in %d trials, by the binomial law", (count) => {
    for (let p = 0.0005; p < 1; p += 0.001) {
      let [chance, cover] = [count * Math.log(1 - p), 0];
      for (let hits = 0; hits <= count; hits++) {
        if (covers(boundedProportion(hits, count), p)) cover += Math.exp(chance);
        chance += Math.log(((count - hits) / (hits + 1)) * (p / (1 - p)));
      }
      expect(cover).toBeGreaterThan(0.95);
    }
  });
});

describe("quantiles from a histogram", () => {
  function ranked(values, cells) {
    const histogram = Histogram.fittedTo(values.subarray(0, cells));
    histogram.add(values);
    return histogram.ranking();
  }

  test("the bound holds the sample's own quantile, however few the cells", () => {
    const values = fc.array(fc.oneof(fc.double({ min: -1e300, max: 1e300, noNaN: true }), fc.nat(3)), {
      minLength: 1,
      size: "large",
    });
    fc.assert(
      fc.property(values, fc.integer({ min: 1, max: 40 }), (list, cells) => {
        const sample = Float64Array.from(list);
        expect(
          covers(ranked(sample, cells).quantile(0.5), sample.toSorted()[Math.ceil(list.length / 2) - 1]),
        ).toBe(true);
      }),
    );
  });

  test.each([
    [10, 10],
    [100, 100],
    [2000, 16],
  ])("cover a Pareto law's in a sample of %d with %d cells", (count, cells) => {
    const draw = sampler(cells);
    for (const q of [0.1, 0.5, 0.9]) {
      const cover = shareOf(500, () =>
        covers(ranked(draw(pareto(0.5), count), cells).quantile(q), (1 - q) ** -2),
      );
      expect(cover).toBeGreaterThan(leastCover(500));
    }
  });

  test("an atom beside a density is exact", () => {
    const clipped = sampler(2)((u) => Math.min(normal(u), 0.5), 5000);
    expect(ranked(clipped, 64).quantile(0.9)).toEqual({ value: 0.5, error: 0 });
  });
});

test.each([
  ["normal", (u) => Math.abs(normal(u)), "yes"],
  ["exponential", exponential, "yes"],
  ["two clusters", (u) => Math.abs(normal(u)) + (u() < 4e-4 ? 1000 : 0), "yes"],
  ["Pareto 2", pareto(2), "undecided"],
  ["Pareto 1", pareto(1), "no"],
])("whether the variance of a %s law exists", (_, law, verdict) => {
  expect(momentExists(largestOf(sampler(3)(law, 5e4)), 5e4, 2)).toBe(verdict);
});
