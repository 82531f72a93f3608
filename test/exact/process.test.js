import { describe, expect, it } from "vitest";
import { defineModel, refusals } from "../../src/index.ts";
import { evolved, expectCovers, passed, settled } from "./support.js";

const VALUES = [-1, 0.5, 2];
/** w ← w + μ (x − w), over a table of x. */
const averaging = (order, rate, more = {}, x = VALUES) => ({
  weights: { w: 0 },
  table: { columns: { x }, order },
  update: { w: "x - w" },
  rate,
  ...more,
});
const permutations = (items) =>
  items.length === 0
    ? [[]]
    : items.flatMap((item, i) => permutations(items.toSpliced(i, 1)).map((rest) => [item, ...rest]));
const meanOf = (values) => values.reduce((a, b) => a + b) / values.length;
const varianceOf = (values) => meanOf(values.map((x) => x * x)) - meanOf(values) ** 2;
/** Every sequence of rows in so many shuffled epochs. */
const shuffles = (epochs) =>
  epochs === 0
    ? [[]]
    : shuffles(epochs - 1).flatMap((early) => permutations(VALUES).map((late) => [...early, ...late]));
const pathOf = (xs, rateAt, w = 0) => xs.map((x, n) => (w += rateAt(n) * (x - w)));

/** Under a shuffle, the variance after k steps of an epoch that began with the variance v. Two rows have the covariance −σ²/2. */
function shuffledVariance(v, k, rate) {
  const shares = Array.from({ length: k }, (_, j) => rate * (1 - rate) ** j);
  const [sum, squares] = [1, 2].map((power) => shares.reduce((all, share) => all + share ** power, 0));
  return (1 - rate) ** (2 * k) * v + varianceOf(VALUES) * (squares - (sum ** 2 - squares) / 2);
}
const epochEndVariance = (rate) => shuffledVariance(0, 3, rate) / (1 - (1 - rate) ** 6);

describe("shuffled epochs", () => {
  it("keep their phase at any step, however late", async () => {
    const { snapshots } = await evolved(averaging("shuffle", 0.1), { at: [300, 3e9 + 1] });
    const end = epochEndVariance(0.1);
    expectCovers(snapshots[0].variance.w, end, 5e-3 * end);
    expectCovers(snapshots[1].variance.w, shuffledVariance(end, 1, 0.1), 1e-4);
  });

  it("settle to the average over the epoch", async () => {
    const { variance, relaxation, exists } = await settled(averaging("shuffle", 0.1));
    const truth = meanOf([0, 1, 2].map((k) => shuffledVariance(epochEndVariance(0.1), k, 0.1)));
    expect(exists).toBe(true);
    expectCovers(variance.w, truth, 5e-3 * truth);
    expectCovers(relaxation, -1 / Math.log(0.9), 0.05);
  });

  it("give the first atoms exactly, under a schedule too", async () => {
    const { snapshots } = await evolved(averaging("shuffle", "1 / (n + 2)"), { at: [8] });
    const ends = shuffles(3).map((xs) => pathOf(xs, (n) => 1 / (n + 2))[7]);
    expectCovers(snapshots[0].variance.w, varianceOf(ends), 1e-12);
  });

  it("take a short last batch", async () => {
    const { snapshots } = await evolved(averaging("shuffle", 0.2, { batch: 2 }), { at: [200] });
    const epoch = permutations(VALUES).map(([a, b, c]) => pathOf([(a + b) / 2, c], () => 0.2)[1]);
    expectCovers(snapshots[0].variance.w, varianceOf(epoch) / (1 - 0.8 ** 4), 1e-4);
  });

  it("put a target out of reach that independent rows get to", async () => {
    // The highest that w gets is after two largest rows in a row, which is below 1.1.
    const target = { target: "w > 1.3" };
    const trapped = await passed(averaging("shuffle", 0.2, target));
    expect([trapped.arrives.value, trapped.codes]).toEqual([0, ["never-arrives"]]);
    expectCovers((await passed(averaging("random", 0.2, target), { tolerance: 0.05 })).arrives, 1, 1e-3);
  });

  it("give a passage the chances of all sequences of rows", async () => {
    const { within } = await passed(averaging("shuffle", 0.2, { target: "w > 0.75" }), { at: [18] });
    const truth = meanOf(shuffles(6).map((xs) => Number(pathOf(xs, () => 0.2).some((w) => w > 0.75))));
    expectCovers(within[18], truth, 5e-3);
  });
});

describe("Markov data", () => {
  const CHAIN = "markov([-1, 1], [[0.9, 0.1], [0.1, 0.9]])";

  it("adds its correlation to the variance", async () => {
    const { variance } = await settled({
      weights: { w: 0 },
      data: { x: CHAIN },
      update: { w: "x - w" },
      rate: 0.1,
    });
    expectCovers(variance.w, ((0.1 / 1.9) * (1 + 0.9 * 0.8)) / (1 - 0.9 * 0.8), 2e-3);
  });

  it("gives the persistent walk its time to leave an interval, from every start", async () => {
    const walk = {
      weights: { w: 0 },
      data: { x: CHAIN },
      update: { w: "x" },
      rate: 1,
      target: "abs(w) >= 6",
    };
    const { mean, maps } = await passed(walk, { maps: true });
    // With the chance p to go on and q to turn, T = L + (L² − L − w²) q / p.
    const timeFrom = (w) => 6 + (30 - w * w) / 9;
    expectCovers(mean, timeFrom(0), 1e-6);
    expect(maps.mean.values[maps.axes[0].indexOf(3)]).toBeCloseTo(timeFrom(3), 6);
  });

  it("has no variance where its long stretches stretch the weight, though independent draws would have one", async () => {
    const data = { a: "markov([1, -0.8], [[0.95, 0.05], [0.1, 0.9]])", z: "normal(0, 1)" };
    // The matrix diag(0.9², 1.08²) P has the spectral radius 1.07, and the mean of the squares is 0.93.
    const rule = { weights: { w: 0 }, data, update: { w: "z - a * w" }, rate: 0.1 };
    expect((await settled(rule, { tolerance: 0.05 })).variance.w.value).toBe(Infinity);
  });

  it("may be state that the user wrote, which then takes no axis", async () => {
    const state = { s: { size: 3, start: 1, next: "if(flip, -s, s)" } };
    const rule = {
      weights: { w: 0 },
      state,
      data: { flip: "bernoulli(0.1)" },
      update: { w: "s[2] - w" },
      rate: 0.1,
    };
    const { variance, effort } = await settled(rule);
    expect(effort.grid).toHaveLength(1);
    expectCovers(variance.w, ((0.1 / 1.9) * (1 + 0.9 * 0.8)) / (1 - 0.9 * 0.8), 2e-3);
    expect(refusals("equilibrium", defineModel(rule), { expect: ["s[0] * w"] }).exact).toMatch(
      /may read that state/,
    );
  });
});

describe("a table in a fixed order", () => {
  const repeated = (xs, steps) => Array.from({ length: steps }, (_, n) => xs[n % xs.length]);

  it("is a mixture of orbits if it is shuffled once", async () => {
    const paths = permutations(VALUES).map((xs) => pathOf(repeated(xs, 600), () => 0.2));
    const { variance } = await settled(averaging("shuffle-once", 0.2));
    expectCovers(variance.w, varianceOf(paths.flatMap((path) => path.slice(-3))), 1e-9);

    const times = paths.map((path) => path.findIndex((w) => w > 0.7) + 1).filter(Boolean);
    const { arrives, mean, codes } = await passed(averaging("shuffle-once", 0.2, { target: "w > 0.7" }));
    expectCovers(arrives, times.length / 6, 1e-12);
    expectCovers(mean, meanOf(times), 1e-9);
    expect(codes).toEqual(["never-arrives"]);
  });

  it("plays a long recording through a delay line, with noise or without", async () => {
    const x = Array.from({ length: 3000 }, (_, n) => Math.sin(n));
    const filter = { let: { u: "delay(x, 8)" }, update: { w: "u[7] - w" } };
    const path = pathOf([...Array(7).fill(0), ...x], () => 0.2);
    const plain = await evolved(averaging("cycle", 0.2, filter, x), { at: [2500] });
    expectCovers(plain.snapshots[0].mean.w, path[2499], 1e-12);

    const noisy = { ...filter, noise: { z: "normal(0, 1)" }, update: { w: "u[7] + z - w" } };
    const [{ mean, variance }] = (await evolved(averaging("cycle", 0.2, noisy, x), { at: [40] })).snapshots;
    expectCovers(mean.w, path[39], 1e-3);
    expectCovers(variance.w, (0.2 / 1.8) * (1 - 0.8 ** 80), 1e-3);
  });

  it("follows a weight that falls to 0 for as long as a target lies further down", async () => {
    const { mean } = await passed(
      averaging("cycle", 0.1, { weights: { w: 1 }, update: { w: "-x * w" }, target: "w < 1e-200" }, [1, 1]),
    );
    expectCovers(mean, Math.ceil(-200 / Math.log10(0.9)), 1e-6);
  });

  it("has no equilibrium where its orbit overflows", async () => {
    const { exists, diverged, codes } = await settled(averaging("cycle", 3));
    expect([exists, diverged, codes[0]]).toEqual([false, 1, "diverges"]);
  });

  const separable = (order, rate) => ({
    weights: { w: 0 },
    table: { columns: { x: [100, 200, 300] }, order },
    loss: "softplus(-w * x)",
    rate,
  });

  it.each(["cycle", "shuffle-once"])(
    "tells separable data under %s from an orbit that repeats",
    async (order) => {
      const { exists, codes } = await settled(separable(order, 0.01));
      expect([exists, codes]).toEqual([false, ["diverges"]]);
      const { arrives } = await passed({ ...separable(order, 0.01), target: "w > 2" });
      expectCovers(arrives, 1, 1);
    },
  );

  it("takes neither a plateau nor a move that underflows for a rest", async () => {
    const plateau = { weights: { w: 6 }, update: { w: "(x - w) * exp(-(w - x)^2)" } };
    for (const model of [averaging("cycle", 0.2, plateau, [0.1, -0.1]), separable("cycle", 100)])
      expect((await settled(model, { budget: 0.2 })).exists).toBeNull();
  });

  it.each([
    ["in a dead zone", { update: { w: "x * (w < 0.25)" } }, [1, 1], 0.3],
    ["where the moves cancel", { update: { w: "x" } }, [1, 2, -3], 0.4 / 3],
    ["at a wall", { weights: { w: { start: 0, range: [0, 1], clip: true } } }, [2, 3], 1],
    ["after slow steps with momentum", { rate: 1e-4, momentum: 0.5 }, [1000, 1000.5], 1000.25],
    [
      "once its steps have faded",
      { state: { s: { start: 1, next: "0.99 * s" } }, update: { w: "s * x" } },
      [1, 1],
      10,
    ],
  ])("rests %s", async (_, more, x, mean) => {
    expectCovers((await settled(averaging("cycle", 0.1, more, x))).mean.w, mean, 1e-7);
  });

  it("gives chaos no equilibrium and no digits", async () => {
    const chaos = averaging(
      "cycle",
      1,
      { weights: { w: 0.3 }, update: { w: "x * w * (1 - w) - w" } },
      [3.9, 3.99],
    );
    const { snapshots, codes } = await evolved(chaos, { at: [300] });
    expect(snapshots[0].mean.w.error).toBeGreaterThan(0.5);
    expect(codes).toEqual(["rounding"]);
    expect((await settled(chaos, { budget: 0.2 })).exists).toBeNull();
  });
});

it("refuses a shuffle of too many rows, with the reason", () => {
  const x = Array.from({ length: 40 }, (_, n) => n);
  for (const order of ["shuffle", "shuffle-once"])
    expect(refusals("evolve", defineModel(averaging(order, 0.1, {}, x))).exact).toMatch(
      /too many for 40 rows/,
    );
});
