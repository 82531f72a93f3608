import { describe, expect, it } from "vitest";
import { productRule } from "../../src/numerics/cubature.ts";
import { GramCharlier } from "../../src/numerics/gram-charlier.ts";
import { matchedWeights, momentsOfMean, monomials } from "../../src/numerics/moment-matching.ts";
import { AVERAGE, DOUBLE_WELL, evolved, expectCovers, LMS, passed, settled } from "./support.js";

describe("a batch", () => {
  it("of Student noise has the variance that lies in its far tails", async () => {
    const heavy = { ...AVERAGE, data: { x: "student(3)" }, rate: 0.25, batch: 3 };
    const { snapshots } = await evolved(heavy, { at: 8, tolerance: 0.01 });
    const truth = (0.25 ** 2 * (1 - 0.75 ** 16)) / (1 - 0.75 ** 2);
    expectCovers(snapshots[0].variance.w, truth, 0.01 * truth);
  });

  it("of normal data escapes as one draw of less noise does", async () => {
    const [batched, single] = await Promise.all([
      passed({ ...DOUBLE_WELL, batch: 4 }),
      passed({ ...DOUBLE_WELL, data: { x: "normal(0, 0.5)" } }),
    ]);
    expect(single.mean.value).toBeGreaterThan(1e9);
    expect(batched.mean.value / single.mean.value).toBeCloseTo(1, 3);
  });

  it("of normal data keeps its mean, and the momentum that it drives", async () => {
    const model = { ...AVERAGE, data: { x: "normal(3, 2)" }, update: { w: "x" }, batch: 16, momentum: 0.5 };
    const [{ mean, variance }] = (await evolved(model, { at: 2 })).snapshots;
    // w = 1 + μ (1.5 x̄₁ + x̄₂), and each x̄ has the variance 1/4.
    expectCovers(mean.w, 1.75, 1e-3);
    expectCovers(variance.w, (0.01 * 3.25) / 4, 1e-4);
  });

  it("that is sampled still has the variance of LMS in closed form", async () => {
    const [batch, rate] = [8, LMS.rate];
    const { variance } = await settled({ ...LMS, batch });
    expectCovers(variance.v, rate / batch / (2 - rate * (1 + 2 / batch)), 1e-6);
  });

  it("gives a rare exemplar its true weight", async () => {
    const data = { x: "uniform(-1, 1)", outlier: "choice([0, 1e4], [1 - 1e-7, 1e-7])" };
    const model = { ...AVERAGE, data, update: { w: "x + outlier - w" }, batch: 8 };
    const { variance } = await settled(model, { grid: 100 });
    expectCovers(variance.w, ((0.1 / 1.9) * (1 / 3 + 10)) / 8, 0.02);
  });

  it("whose sample misses the exemplars that carry its variance gets no bound", async () => {
    const data = { x: "uniform(-1, 1)", y: "uniform(0, 1)" };
    const model = { ...AVERAGE, data, update: { w: "x + 1e4 * (abs(x - y) < 1e-7) - w" }, batch: 8 };
    const { variance, codes } = await settled(model, { grid: 100 });
    expect([variance.w.error, codes]).toEqual([Infinity, ["not-converged"]]);
  });
});

/** The chance that the mean of `batch` exponential draws of mean 1 is above x: a Poisson sum. */
function gammaAbove(x, batch) {
  let [term, sum] = [Math.exp(-batch * x), 0];
  for (let k = 1; k <= batch; k++) [sum, term] = [sum + term, (term * batch * x) / k];
  return sum;
}

describe("a large batch", () => {
  const SKEWED = { ...AVERAGE, data: { x: "exponential(1)" }, batch: 64 };

  it("keeps its skew, within a budget that a sample of batches would pass", async () => {
    const { expect: found, codes } = await settled(SKEWED, { expect: "cos(50 * w)", budget: 1 });
    // The characteristic function of Σ μ (1 − μ)ᵏ x̄ₖ is the product of (1 − i t μ (1 − μ)ᵏ / B)^−B.
    const ts = Array.from({ length: 400 }, (_, k) => (50 * 0.1 * 0.9 ** k) / 64);
    const size = Math.exp(ts.reduce((sum, t) => sum - 32 * Math.log1p(t * t), 0));
    const turn = ts.reduce((sum, t) => sum + 64 * Math.atan(t), 0);
    expect(codes).toEqual([]);
    expectCovers(found["cos(50 * w)"], size * Math.cos(turn), 1e-3);
  });

  it.each([
    ["w > 1.4", gammaAbove(1.4, 64)],
    ["w < 0.68", 1 - gammaAbove(0.68, 64)],
  ])("reaches %s as often as a gamma law does", async (target, chance) => {
    const { mean } = await passed({ ...SKEWED, rate: 1, target }, { tolerance: 0.05, budget: 1 });
    expectCovers(mean, 1 / chance, 0.05 / chance);
  });

  it("has a series with the cumulants of two dependent sources", () => {
    const [weights, a, b] = [
      [0.5, 0.3, 0.2],
      [0, 1, 3],
      [2, -1, 5],
    ].map((own) => Float64Array.from(own));
    const series = new GramCharlier(2, 5);
    const expansion = series.of(weights, [a, b], 3);
    const rule = productRule([{ kind: "normal" }, { kind: "normal" }], 6);
    const [u, v] = rule.columns;
    const { mean, root } = expansion;
    const f = (p, q) => p ** 2 * q ** 3;
    const found = series
      .reweighted(expansion, rule.weights, rule.columns)
      .reduce(
        (sum, weight, i) =>
          sum + weight * f(mean[0] + root[0] * u[i], mean[1] + root[2] * u[i] + root[3] * v[i]),
        0,
      );
    let truth = 0;
    for (let n = 0; n < 27; n++) {
      const picks = [n % 3, Math.floor(n / 3) % 3, Math.floor(n / 9)];
      const [p, q] = [a, b].map((column) => picks.reduce((sum, k) => sum + column[k] / 3, 0));
      truth += picks.reduce((chance, k) => chance * weights[k], f(p, q));
    }
    expect(found / truth).toBeCloseTo(1, 12);
  });
});

describe("moment matching", () => {
  const terms = monomials(1, 4);
  const coin = [Float64Array.of(0.5, 0.5), [Float64Array.of(0, 1)]];

  it("knows the moments of a binomial from one coin", () => {
    const { mean, central } = momentsOfMean(...coin, terms, 4);
    // The mean of four coins lies 1/2, 1/4 and 0 from 1/2 in 2, 8 and 6 cases of 16.
    expect([mean, central]).toEqual([[0.5], [1, 0, 1 / 16, 0, (2 / 16 + 8 / 256) / 16]]);
  });

  it("finds the binomial's own weights on its five points", () => {
    const points = [Float64Array.of(0, 0.25, 0.5, 0.75, 1)];
    const weights = matchedWeights(
      points,
      terms,
      momentsOfMean(...coin, terms, 4),
      new Float64Array(5).fill(0.2),
    );
    [1, 4, 6, 4, 1].forEach((cases, k) => expect(weights[k]).toBeCloseTo(cases / 16, 12));
  });

  it("gives no negative weight to points that cannot have the moments", () => {
    const points = [Float64Array.of(0.4, 0.45, 0.5, 0.55, 0.6)];
    const weights = matchedWeights(
      points,
      terms,
      momentsOfMean(...coin, terms, 4),
      new Float64Array(5).fill(0.2),
    );
    weights.forEach((weight) => expect(weight).toBeCloseTo(0.2, 12));
  });
});

describe("a sampled batch of exponential data, whose mean has a gamma law,", () => {
  const model = {
    weights: { w: 0 },
    data: { x: "exponential(1)" },
    update: { w: "x - w" },
    batch: 8,
    rate: 1,
  };
  /** P(Γ(8) > 28), as a Poisson sum. */
  let [term, tail] = [Math.exp(-28), 0];
  for (let k = 0; k < 8; term *= 28 / ++k) tail += term;

  it("shows the error of its first step, and of an event that no point meets", async () => {
    const { snapshots, codes } = await evolved(model, { at: 1, expect: ["w > 3.5", "w > 6"] });
    expect(codes).toEqual([]);
    expectCovers(snapshots[0].mean.w, 1, 1e-4);
    expectCovers(snapshots[0].expect["w > 3.5"], tail, 1e-3);
    expect(snapshots[0].expect["w > 6"].error).toBeGreaterThan(1e-12);
  });
});
