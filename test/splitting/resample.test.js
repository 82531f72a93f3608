import fc from "fast-check";
import { expect, test } from "vitest";
import { binned, binsFor, lags, levelOf } from "../../src/methods/splitting/bins.ts";
import { orderOf } from "../../src/methods/splitting/bins.ts";
import { Resampler } from "../../src/methods/splitting/resample.ts";
import { normalised } from "../../src/numerics/arrays.ts";

const walkers = fc.array(fc.tuple(fc.integer({ min: -9, max: 9 }), fc.integer({ min: 0, max: 40 })), {
  minLength: 1,
  maxLength: 30,
});

test("the order is that of the measure, with NaN first", () => {
  const { places } = orderOf(Float64Array.of(2, Infinity, -1e-300, NaN, 1, -3));
  expect([...places]).toEqual([3, 5, 2, 4, 0, 1]);
});

test("a level is the number of halvings in the weight beyond, and ties share one", () => {
  const weights = Float64Array.of(0.01, 0.69, 0.2, 0.05, 0.04, 0.01);
  const bins = binned([orderOf(Float64Array.of(0, 1, 2, 3, 3, 4))], weights, [0], 1);
  expect([...bins].map(levelOf)).toEqual([6, 0, 1, 3, 3, 6]);
  expect([...bins].map(lags)).toEqual([true, false, false, false, false, false]);
});

test("resampling keeps each bin's weight, and each walker's on average", () => {
  const [size, draws] = [32, 200];
  fc.assert(
    fc.property(walkers, (pairs) => {
      const order = orderOf(Float64Array.from(pairs, ([measure]) => measure));
      const weights = normalised(Float64Array.from(pairs, ([, depth]) => 0.7 ** depth));
      const bins = binned([order], weights, [0], 1);
      const inBin = (bin, all, binOf) =>
        all.reduce((sum, weight, i) => sum + (binOf(i) === bin ? weight : 0), 0);
      const means = new Float64Array(weights.length);
      for (let k = 0; k < draws; k++) {
        const next = new Resampler(
          size,
          binsFor(1),
          () => 1,
          () => (k + 0.5) / draws,
        ).next(bins, weights, order.places);
        next.parents.forEach((parent, i) => (means[parent] += next.weights[i] / draws));
        if (k > 0) continue;
        for (const bin of new Set(bins))
          expect(
            inBin(bin, next.weights, (i) => bins[next.parents[i]]) / inBin(bin, weights, (i) => bins[i]),
          ).toBeCloseTo(1, 12);
      }
      weights.forEach((weight, i) =>
        expect(Math.abs(means[i] - weight)).toBeLessThanOrEqual(
          (1.01 * inBin(bins[i], weights, (j) => bins[j])) / draws,
        ),
      );
    }),
    { numRuns: 25 },
  );
});
