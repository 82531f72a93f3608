import { describe, expect, it } from "vitest";
import { defineModel } from "../../src/index.ts";
import { latticesOf } from "../../src/model/lattice.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { evolved, expectCovers, passed, settled } from "./support.js";

const RUIN = {
  weights: { w: 0.3 },
  data: { x: "choice([1, -1], [0.55, 0.45])" },
  update: { w: "x" },
  rule: "sign",
  rate: 0.1,
  target: { bottom: "w <= 0", top: "w >= 1" },
};
const urn = (balls) => ({
  weights: { w: 0 },
  data: { x: "uniform(-1, 1)" },
  loss: "(w - x)^2 / 2",
  rule: "sign",
  rate: 2 / balls,
  target: `w > ${1 - 1 / balls}`,
});

describe("a lattice", () => {
  it.each(["sign", "gradient"])("gives the gambler's ruin to rounding, under rule: %s", async (rule) => {
    const odds = 0.45 / 0.55;
    const top = (1 - odds ** 3) / (1 - odds ** 10);
    const { mean, targets, within } = await passed(
      { ...RUIN, rule, target: { bottom: "w < 0.05", top: "w > 0.95" } },
      { at: 3 },
    );
    expectCovers(targets.top, top, 1e-10);
    expectCovers(mean, (10 * top - 3) / 0.1, 1e-9);
    expectCovers(within[3], 0.45 ** 3, 1e-11);
  });

  it("keeps the digits of a time of 1e99", async () => {
    const balls = 330;
    // The mean time from k balls to k + 1, in Ehrenfest's urn.
    let [up, truth] = [0, 0];
    for (let k = 0; k < balls; k++) {
      up = (balls + k * up) / (balls - k);
      if (k >= balls / 2) truth += up;
    }
    const { mean, quantiles } = await passed(urn(balls));
    expect(truth).toBeGreaterThan(1e99);
    expectCovers(mean, truth, 1e-9 * truth);
    expectCovers(quantiles[0.5], truth * Math.LN2, 1e-6 * truth);
  });

  it("averages a periodic chain over time, and keeps its phase at a far step", async () => {
    expectCovers((await settled(urn(10))).variance.w, 0.1, 1e-9);
    const { snapshots } = await evolved(urn(10), { at: [1e6, 1e6 + 1], expect: "abs(w) < 0.1" });
    expectCovers(snapshots[0].expect["abs(w) < 0.1"], 252 / 512, 1e-6);
    expectCovers(snapshots[1].expect["abs(w) < 0.1"], 0, 1e-6);
  });

  it("tells traps apart", async () => {
    const traps = {
      ...RUIN,
      data: { x: "choice([-1, 1])" },
      update: { w: "if(w > 0.05 and w < 0.95, x, 0)" },
      target: "w >= 1",
    };
    const [{ arrives, mean, codes }, rest] = await Promise.all([passed(traps), settled(traps)]);
    expectCovers(arrives, 0.3, 1e-10);
    expectCovers(mean, (100 - 9) / 3, 1e-9);
    expectCovers(rest.variance.w, 0.21, 1e-10);
    expect([codes, rest.codes]).toEqual([["never-arrives"], ["several-equilibria"]]);
  });

  it("follows Leen and Moody's eq. 21, in three weights", async () => {
    const rows = [
      [1, 0, 2, 0.3],
      [-1, 1, 0, -0.2],
      [0.5, -2, 1, 0.15],
    ];
    const model = {
      weights: { w: [0, 0, 0] },
      table: { columns: ["a", "b", "c", "t"], rows },
      loss: "(t - dot(w, [a, b, c]))^2",
      rule: "sign",
      rate: 0.07,
    };
    const signs = (k, j) =>
      rows.map((row) =>
        Math.sign((row[3] - 0.07 * (k[0] * row[0] + k[1] * row[1] + k[2] * row[2])) * row[j]),
      );
    const meanOf = (values) => values.reduce((a, b) => a + b) / values.length;
    let masses = new Map([["0,0,0", 1]]);
    for (let n = 0; n < 12; n++) {
      const next = new Map(masses);
      const add = (k, mass) => next.set(`${k}`, (next.get(`${k}`) ?? 0) + mass);
      for (const [key, mass] of masses) {
        const k = key.split(",").map(Number);
        for (const j of [0, 1, 2]) {
          const [drift, diffusion] = [meanOf(signs(k, j)), meanOf(signs(k, j).map(Math.abs))];
          add(k.with(j, k[j] + 1), (mass * (diffusion + drift)) / 6);
          add(k.with(j, k[j] - 1), (mass * (diffusion - drift)) / 6);
          add(k, (-mass * diffusion) / 3);
        }
      }
      masses = next;
    }
    const formula = "cos(9 * w[0] + 5 * w[1] - 7 * w[2])";
    const truth = [...masses].reduce((sum, [key, mass]) => {
      const [a, b, c] = key.split(",").map((k) => 0.07 * k);
      return sum + mass * Math.cos(9 * a + 5 * b - 7 * c);
    }, 0);
    expectCovers(
      (await evolved(model, { at: 12, expect: formula })).snapshots[0].expect[formula],
      truth,
      1e-10,
    );
  });

  it("refuses walls off the sign rule's lattice", async () => {
    await expect(
      passed({ ...RUIN, weights: { w: { start: 0.3, range: [-0.25, 2], clip: true } } }),
    ).rejects.toThrow(/off that lattice/);
  });
});

describe("the lattice of each variable is read from the formulas", () => {
  const spacingsOf = (definition) =>
    latticesOf(lower(defineModel({ data: { c: "choice([-1, 1])" }, rate: 0.1, ...definition }), {})).map(
      (lattice) => lattice && expect.closeTo(1 / lattice.density, 12),
    );

  it.each([
    ["a large update", { weights: { w: 0.25 }, update: { w: "1000 * c" } }, [100]],
    ["an irrational one", { weights: { w: 0 }, update: { w: "sqrt(2) * c" } }, [Math.SQRT2 / 10]],
    [
      "a counter",
      { weights: { w: 0 }, state: { k: { start: 0, next: "k + (c > 0)" } }, update: { w: "3 * k" } },
      [0.3, 1],
    ],
    ["a weight that is replaced", { weights: { w: 0 }, update: { w: "c / 4 - w" }, rate: 1 }, [0.25]],
    ["a weight that decays", { weights: { w: 0 }, update: { w: "c - w" } }, [undefined]],
    [
      "a rare step off the lattice",
      { weights: { w: 0 }, data: { b: "bernoulli(1e-9)", x: "normal(0, 1)" }, update: { w: "1 + b * x" } },
      [undefined],
    ],
  ])("%s", (_, definition, spacings) => {
    expect(spacings).toEqual(spacingsOf(definition));
  });
});
