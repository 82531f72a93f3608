import { describe, expect, it } from "vitest";
import { defineModel, evolve } from "../../src/index.ts";
import { AVERAGE, COIN, evolved, expectCovers, LMS, normalBelow } from "./support.js";

const NINETIETH = 1.2815515655446004;
const averageAt = (n) => ({ mean: 0.9 ** n, variance: (0.01 * (1 - 0.81 ** n)) / 0.19 });

describe("exact evolve", () => {
  it("follows a Gaussian from a point, with no range, as far as 1e15 steps", async () => {
    const { snapshots, codes } = await evolved(AVERAGE, { at: [0, 1, 30, 1e15], expect: "w > 0.3" });
    expect(codes).toEqual([]);
    expect(snapshots[0].quantiles.w[0.1].value).toBe(1);
    for (const { step, mean, variance, quantiles, expect: expected, marginals } of snapshots.slice(1)) {
      const truth = averageAt(step);
      const sd = Math.sqrt(truth.variance);
      expectCovers(mean.w, truth.mean, 1e-3 * sd);
      expectCovers(variance.w, truth.variance, 1e-3 * truth.variance);
      expectCovers(quantiles.w[0.9], truth.mean + NINETIETH * sd, 1e-2 * sd);
      expectCovers(expected["w > 0.3"], normalBelow((truth.mean - 0.3) / sd), 1e-3);
      expect(Math.min(...marginals.w.y)).toBeGreaterThanOrEqual(0);
    }
  });

  it("keeps the relative accuracy of a tail that no simulation would see", async () => {
    const { mean, variance } = averageAt(60);
    const truth = normalBelow((mean - 2) / Math.sqrt(variance));
    const { snapshots } = await evolved(AVERAGE, { at: 60, expect: "w > 2" });
    expect(truth).toBeLessThan(1e-17);
    expectCovers(snapshots[0].expect["w > 2"], truth, 0.05 * truth);
  });

  it("follows few atoms exactly", async () => {
    const [{ marginals, quantiles, expect: expected }] = (
      await evolved(COIN, { at: 3, expect: "w == 0.125" })
    ).snapshots;
    expect([...marginals.w.x]).toEqual([-7, -5, -3, -1, 1, 3, 5, 7].map((k) => k / 8));
    expectCovers(quantiles.w[0.5], -0.125, 1e-11);
    expectCovers(expected["w == 0.125"], 1 / 8, 1e-11);
  });

  it("warns of an atom that lies on the edge of a condition, and counts it in the error", async () => {
    const sticky = {
      ...AVERAGE,
      weights: { w: 0 },
      data: { x: "normal(0, 1)", moves: "bernoulli(0.1)" },
      update: { w: "moves * x" },
    };
    const { snapshots, codes } = await evolved(sticky, { at: 5, expect: "w <= 0", grid: 200 });
    // A grid cannot tell on which side the atom of 0.9⁵ lies, so the bar says next to nothing.
    const { value, error } = snapshots[0].expect["w <= 0"];
    expect(codes).toEqual(["not-converged"]);
    expect(Math.abs(value - (1 + 0.9 ** 5) / 2)).toBeLessThan(error);
    expect(error).toBeGreaterThan(0.9 ** 5 / 2);
  });

  it("keeps the mass on a clipped wall apart from the density", async () => {
    const clipped = { ...AVERAGE, weights: { w: { start: 0, range: [-1, 0.5], clip: true } }, rate: 1 };
    const { snapshots } = await evolved(clipped, { at: 4, expect: "w >= 0.5" });
    expectCovers(snapshots[0].expect["w >= 0.5"], normalBelow(-0.5), 1e-3);
  });

  it("covers a median between two lumps that are narrower than a cell", async () => {
    const lumpy = {
      weights: { a: -0.954, b: 0.421, c: -0.659 },
      data: { x: "uniform(-2, 2)", y: "bernoulli(0.407)" },
      update: {
        a: "0.77 * x - 0.839 * a + 0.334 * b",
        b: "2.12 * y - 1.53 * b + 0.043 * c",
        c: "-0.744 * x + 1.04 * y - 1.04 * c + 0.382 * a",
      },
      rate: 0.463,
    };
    const { snapshots } = await evolved(lumpy, { at: [2, 6], tolerance: 0.1 });
    // From the characteristic function, inverted.
    expectCovers(snapshots[1].quantiles.b[0.5], 0.374675, 0.05);
  });

  it("starts from a distribution, and follows a schedule", async () => {
    const model = { ...AVERAGE, weights: { w: { start: "uniform(-1, 2)" } }, rate: "1 / (n + 2)" };
    const { snapshots } = await evolved(model, { at: [0, 19] });
    expectCovers(snapshots[0].quantiles.w[0.1], -0.7, 1e-2);
    expectCovers(snapshots[1].mean.w, 0.5 / 20, 1e-3);
    expectCovers(snapshots[1].variance.w, (0.75 + 19) / 400, 1e-4);
  });

  it("gives the learning curve of two LMS taps, and a density that sums to 1", async () => {
    const model = {
      ...LMS,
      weights: { v: [0.5, -0.2] },
      data: { ...LMS.data, s: "normal(zeros(2), 1)" },
      loss: "(e - dot(v, s))^2 / 2",
    };
    let square = 0.29;
    for (let n = 0; n < 25; n++) square = square * (1 - 0.1 + 4 * 0.05 ** 2) + 2 * 0.05 ** 2;
    const [{ expect: expected, joint }] = (
      await evolved(model, { at: 25, expect: "dot(v, v)", tolerance: 0.05 })
    ).snapshots;
    expectCovers(expected["dot(v, v)"], square, 1e-2 * square);
    const width = (axis, k) => (axis[Math.min(k + 1, axis.length - 1)] - axis[Math.max(k - 1, 0)]) / 2;
    const masses = joint.values.map(
      (value, k) =>
        value * width(joint.x, Math.floor(k / joint.y.length)) * width(joint.y, k % joint.y.length),
    );
    expect(masses.every((mass) => mass >= 0)).toBe(true);
    expect(masses.reduce((a, b) => a + b)).toBeCloseTo(1, 9);
  });

  it("says that a rule has diverged", async () => {
    const { snapshots, codes } = await evolved({ ...AVERAGE, rate: 50 }, { at: 400 });
    expect(snapshots[0]).toMatchObject({ diverged: 1, mean: { w: null } });
    expect(codes).toContain("diverges");
  });

  it("says that a formula has no value, and answers the rest", async () => {
    const { snapshots, codes } = await evolved(AVERAGE, { at: 30, expect: "log(w)" });
    expect([snapshots[0].expect["log(w)"], codes]).toEqual([null, ["not-a-number"]]);
  });

  it("averages a batch of many variables", async () => {
    const { snapshots } = await evolved({ ...LMS, rate: 0.4, batch: 4 }, { at: 30, tolerance: 0.02 });
    expectCovers(snapshots[0].variance.v, 1 / 14, 0.002);
  });

  it("gives Cauchy noise its quantiles, no mean, and an infinite variance", async () => {
    const { snapshots, codes } = await evolved(
      { ...AVERAGE, data: { x: "student(1)" }, rate: 0.5 },
      { at: 5, tolerance: 0.02 },
    );
    const [{ mean, variance, quantiles }] = snapshots;
    expect([mean.w, variance.w.value, codes]).toEqual([null, Infinity, ["heavy-tails"]]);
    expectCovers(quantiles.w[0.9], 0.5 ** 5 + (1 - 0.5 ** 5) * Math.tan(0.4 * Math.PI), 0.5);
  });

  it("finds the variance that learners too rare to count carry", async () => {
    const model = {
      weights: { w: 1 },
      data: { x: "normal(0, 1)", e: "normal(0, 1)" },
      loss: "(w * x - e)^2 / 2",
      rate: 0.7,
    };
    const { snapshots } = await evolved(model, { at: 200, tolerance: 0.05, grid: [400] });
    const { value, error } = snapshots[0].variance.w;
    // ⟨w²⟩ ← (1 − 2 μ + 3 μ²) ⟨w²⟩ + μ²
    expect(Math.abs(value - (8 * 1.07 ** 200 - 7))).toBeLessThanOrEqual(error);
    expect(value).toBeGreaterThan(1e6);
  });

  it("gives a perceptron at the rate 0.1 a tenth of its weights at the rate 1", async () => {
    const rows = [
      [1, 3, 1],
      [3, 1, -1],
      [1, 1, 1],
      [2, 3, -1],
      [3, 2, 1],
    ];
    const model = {
      weights: { w: [0, 0] },
      table: { columns: ["a", "b", "t"], rows },
      update: { w: "(t * dot(w, [a, b]) <= 0) * t * [a, b]" },
    };
    const [small, whole] = await Promise.all([0.1, 1].map((rate) => evolved({ ...model, rate }, { at: 30 })));
    expect(10 * small.snapshots[0].mean["w[0]"].value).toBeCloseTo(whole.snapshots[0].mean["w[0]"].value, 9);
  });

  it("keeps the tail of a Student start", async () => {
    const { snapshots } = await evolved(
      { ...AVERAGE, weights: { w: "student(1.5)" } },
      { at: [0, 200], tolerance: 0.05 },
    );
    expect(snapshots.map(({ variance }) => variance.w.value)).toEqual([Infinity, Infinity]);
  });

  it("says when a fixed grid is too coarse", async () => {
    const { snapshots, codes } = await evolved(
      { ...COIN, rate: 0.7 },
      { at: 40, grid: 24, expect: "w > 0.75" },
    );
    expect(codes).toEqual(["not-converged"]);
    expect(snapshots[0].expect["w > 0.75"].error).toBeGreaterThan(1e-3);
  });

  it("gives the same digits on any number of threads", async () => {
    const model = defineModel({ ...LMS, loss: "abs(e - v * s)" });
    const [one, three] = await Promise.all(
      [1, 3].map((threads) => evolve(model, { at: 20, method: "exact", grid: 1500, threads })),
    );
    expect(three.results).toEqual(one.results);
  });
});

describe("descent", () => {
  it("takes the mean of an H that jumps", async () => {
    const { snapshots } = await evolved(
      { ...AVERAGE, update: { w: "sign(x - w)" } },
      { at: 12, method: "descent" },
    );
    let w = 1;
    for (let n = 0; n < 12; n++) w += 0.1 * (2 * normalBelow(-w) - 1);
    expectCovers(snapshots[0].mean.w, w, 1e-4);
  });

  it("comes to rest without taking every step", async () => {
    const { snapshots } = await evolved(
      { ...AVERAGE, update: { w: "x + 3 - w" }, momentum: 0.5 },
      { at: 1e15, method: "descent" },
    );
    expectCovers(snapshots[0].mean.w, 3, 1e-9);
  });
});

it("covers a variance that ever rarer runs of doubling carry", async () => {
  const data = { x: "normal(1, 1)", m: "choice([0.5, 2], [0.75, 0.25])" };
  const model = { weights: { w: 1 }, data, update: { w: "m * w + x - w" }, rate: 1 };
  // w ← m w + x, with ⟨m⟩ = 7/8 and ⟨m²⟩ = 19/16.
  let [mean, square] = [1, 1];
  for (let n = 0; n < 50; n++) [mean, square] = [(7 / 8) * mean + 1, (19 / 16) * square + (7 / 4) * mean + 2];
  const [{ variance }] = (await evolved(model, { at: 50 })).snapshots;
  expectCovers(variance.w, square - mean ** 2, 1e-3 * square);
});

it("refines until a condition at a slant meets the tolerance", async () => {
  const { snapshots, codes } = await evolved(
    { weights: { w: [0, 0] }, data: { x: "normal(zeros(2), 1)" }, update: { w: "x - w" }, rate: 0.2 },
    { at: [1, 10], expect: "sum(w) > 0.5" },
  );
  expect(codes).toEqual([]);
  expectCovers(snapshots[0].expect["sum(w) > 0.5"], normalBelow(-0.5 / Math.sqrt(0.08)), 0.01);
});
