import fc from "fast-check";
import { expect, test } from "vitest";
import { sweep } from "../../src/index.ts";
import { readModel } from "../../src/node/index.ts";
import { fitBarrier } from "../../src/questions/sweep/barrier.ts";

const between = (min, max) => fc.double({ min, max, noNaN: true });

test("the double well's barrier is twice its height over the noise's variance, times the batch", async () => {
  const options = {
    over: { batch: [1, 2], rate: "0.2:0.08:3" },
    method: "exact",
    tolerance: 0.01,
    threads: 1,
  };
  const { barriers } = await sweep("passage", await readModel("double-well"), options);
  expect(barriers.map(({ settings }) => settings)).toEqual([{ batch: 1 }, { batch: 2 }]);
  for (const { settings, barrier } of barriers) {
    expect(Math.abs(barrier.value - 0.5 * settings.batch)).toBeLessThan(barrier.error);
    expect(barrier.error).toBeLessThan(0.15 * barrier.value);
  }
});

test("Kramers' law is recovered", () => {
  const samples = [0.02, 0.05, 0.1].map((rate) => ({ rate, value: Math.log(7) + 0.3 / rate, error: 0 }));
  const { barrier, prefactor } = fitBarrier(samples);
  expect([barrier.value, barrier.error, prefactor]).toEqual([0.3, 0, 7].map((x) => expect.closeTo(x, 9)));
  expect(fitBarrier(samples.slice(1))).toBeUndefined();
});

test("the error covers any power of the rate in front, and any errors of the points within their bars", () => {
  const slips = fc.array(between(-1, 1), { minLength: 3, maxLength: 40 });
  fc.assert(
    fc.property(between(0, 2), between(-3, 3), between(0, 0.1), slips, (height, power, error, shares) => {
      const samples = shares.map((share, i) => {
        const rate = 0.02 * 10 ** (i / (shares.length - 1));
        return { rate, value: height / rate + power * Math.log(rate) + share * error, error };
      });
      const { barrier } = fitBarrier(samples);
      expect(Math.abs(barrier.value - height)).toBeLessThanOrEqual(barrier.error + 1e-9);
      expect(barrier.error).toBeLessThan(1);
    }),
  );
});
