import { expect, it } from "vitest";
import { expectWithin, overTime } from "./support.js";

it("follows a stable cascade that amplifies at each stage", async () => {
  const model = {
    weights: { w: { start: "arange(24) == 0" } },
    data: { x: "normal(0, 1)" },
    update: { w: "3 * concat([x], w[0:23]) - w" },
    rate: 0.001,
  };
  // After n steps a draw has reached stage k with the factor C(n, k) 0.003^(k + 1) 0.999^(n − k).
  const variance = (k, steps) => {
    let [sum, factor] = [0, 0.003 ** (k + 1)];
    for (let n = k; n < Math.min(steps, 2e5); n++) {
      sum += factor ** 2;
      factor *= (0.999 * (n + 1)) / (n + 1 - k);
    }
    return sum;
  };
  const { snapshots, codes } = await overTime(model, { at: [30000, 1e9] });
  expect(codes).toEqual([]);
  for (const snapshot of snapshots)
    for (const k of [0, 3, 12, 23])
      expectWithin(snapshot.variance[`w[${k}]`], variance(k, snapshot.step), 1e-4);
});

it("does not take an overflow on the way for an infinite variance in the end", async () => {
  const model = {
    weights: { a: "normal(0, 1e100)", b: 0 },
    data: { x: "normal(0, 1)" },
    update: { a: "-a", b: "1e50 * a + x - b" },
    rate: 0.1,
  };
  const { snapshots, codes } = await overTime(model, { at: [3, 1e9] });
  expect(snapshots[1].variance.b).toBeNull();
  expect(codes).toEqual(["not-converged"]);
});
