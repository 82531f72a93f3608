import { describe, expect, it } from "vitest";
import { average, expectWithin, overTime } from "./support.js";

describe("the error of descent", () => {
  it("covers what is left when the path is taken to be at rest", async () => {
    const at = [100, 1000, 1e9];
    const { snapshots } = await overTime(average(), { method: "descent", at });
    at.forEach((n, k) => expectWithin(snapshots[k].mean.w, 0.9 ** n, 1e-12, 1));
  });

  it("grows with rounding where descent is chaotic", async () => {
    // w ← w² − 2, whose exact orbit is followed in fixed point. A step loses at most two bits.
    const chaos = {
      weights: { w: 0.25 },
      data: { x: "normal(0, 1)" },
      update: { w: "w^2 - 2 - w + x" },
      rate: 1,
    };
    const BITS = 512n;
    const orbit = [1n << (BITS - 2n)];
    while (orbit.length <= 200) orbit.push(((orbit.at(-1) ** 2n) >> BITS) - (2n << BITS));
    const at = [10, 30, 50, 100, 200];
    const { snapshots } = await overTime(chaos, { method: "descent", at });
    for (const { step, mean } of snapshots)
      expect(Math.abs(mean.w.value - Number(orbit[step]) / 2 ** 512)).toBeLessThanOrEqual(mean.w.error);
    expect(snapshots[0].mean.w.error).toBeLessThan(1e-9);
    // The error doubles in each step, so after 30 it is still of use.
    expect(snapshots[1].mean.w.error).toBeLessThan(1e-3);
  });
});

describe("descent that rounding stalls beside a hilltop", () => {
  const saddle = (b) => ({
    weights: { a: 3, b },
    data: { x: "normal(0, 1)" },
    loss: "(a - x)^2 / 2 + ((b - 1)^2 - 1)^2 / 4000",
    rate: 0.1,
  });

  it.each([1e-12, -3e-13])("has a bound only until it may have left, from %d", async (offset) => {
    const { snapshots, codes } = await overTime(saddle(1 + offset), { method: "descent", at: [5e4, 1e6] });
    expectWithin(snapshots[0].mean.b, 1 + offset * 1.0001 ** 5e4, 1e-7);
    expect(snapshots[1].mean.b.error).toBe(Infinity);
    expect(codes).toEqual(["not-converged"]);
  });

  it("stays on the top itself", async () => {
    const { snapshots, codes } = await overTime(saddle(1), { method: "descent", at: 1e6 });
    expectWithin(snapshots[0].mean.b, 1, 1e-8);
    expect(codes).toEqual([]);
  });
});
