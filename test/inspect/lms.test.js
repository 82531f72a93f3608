import { describe, expect, test } from "vitest";
import { inspect, lms, ModelError } from "../../src/index.ts";
import { filter, gap, integral } from "./support.js";

const FIGURE_2 = { rate: 0.005, noiseVariance: 1, correlation: 4 };

describe("the closed forms", () => {
  test("give the peak of Leen and Moody's figure 2", () => {
    expect(lms(FIGURE_2).density(0)).toBeCloseTo(8.038902883, 8);
    expect(lms({ ...FIGURE_2, fourthMoment: 48 }).density(0)).toBeCloseTo(8.038902883, 8);
  });

  test.each([
    [1, 2],
    [2, 2 * Math.PI],
    [3, 4 * Math.PI],
    [6, Math.PI ** 3],
  ])("have a density of mass 1 and the exact mean square, for %d weights", (weights, sphere) => {
    const [rate, noiseVariance, r] = [0.01, 0.7, 2];
    const { density, gaussianDensity } = lms({ rate, noiseVariance, correlation: r, weights });
    const onAxis = (x) => Array(weights).fill(0).with(0, x);
    const mean = (P, power) => integral((x) => sphere * x ** (weights - 1 + power) * P(onAxis(x)), 0, 2);
    expect(mean(density, 0)).toBeCloseTo(1, 6);
    expect(mean(gaussianDensity, 0)).toBeCloseTo(1, 6);
    expect(mean(density, 2)).toBeCloseTo(
      (weights * rate * noiseVariance) / (2 - rate * r * (weights + 2)),
      9,
    );
  });

  test("have no current for inputs that are not Gaussian", () => {
    const rate = 0.05;
    const { drift, diffusion, density, potential } = lms({
      rate,
      noiseVariance: 0.5,
      correlation: 2,
      fourthMoment: 5,
    });
    const spread = (v) => diffusion(v)[0][0] * density(v);
    expect(((rate / 2) * (spread(0.2001) - spread(0.1999))) / 0.0002).toBeCloseTo(
      drift(0.2)[0] * density(0.2),
      6,
    );
    expect(density(0.2) / density(0)).toBeCloseTo(Math.exp((-2 * potential(0.2)) / rate), 12);
    expect(integral(density, -5, 5)).toBeCloseTo(1, 9);
  });

  test.each([1e-3, 1e-5, 1e-7, 1e-12])("approach the Gaussian limit in proportion to the rate %d", (rate) => {
    const { density, gaussianDensity } = lms({ rate, noiseVariance: 1, correlation: 1 });
    // Γ(p) / Γ(p − ½) = √p (1 − 3/8p + …), with p = 1/3μ + 1.
    expect((density(0) / gaussianDensity(0) - 1) / rate).toBeCloseTo(3 / 8, 1);
  });

  test.each([
    [{ rate: 0.1 }, /needs the options/],
    [{ ...FIGURE_2, rate: -1 }, /rate must be a positive number/],
    [{ ...FIGURE_2, noise: 1 }, /Unknown option "noise"/],
    [{ ...FIGURE_2, fourthMoment: 15 }, /below the square/],
    [{ ...FIGURE_2, fourthMoment: 48, weights: 2 }, /for one weight/],
    [
      {
        ...FIGURE_2,
        correlation: [
          [1, 2],
          [2, 1],
        ],
      },
      /positive definite/,
    ],
    [{ ...FIGURE_2, correlation: [1, 4] }, /square matrix/],
    [
      {
        ...FIGURE_2,
        correlation: [
          [1, 0],
          [0, 4],
        ],
      },
      /multiple of the identity/,
    ],
    [{ ...FIGURE_2, noiseVariance: 0 }, /a point at v = 0/],
    [{ ...FIGURE_2, weights: 2 }, /one number for each weight/],
  ])("refuse %j", (options, message) => {
    expect(() => lms(options).density(0)).toThrow(ModelError);
    expect(() => lms(options).density(0)).toThrow(message);
  });

  test("refuse a density of infinite mass", () => {
    expect(() => lms({ ...FIGURE_2, rate: 0.1, weights: 10 }).density(Array(10).fill(0))).toThrow(
      /cannot be normalised/,
    );
  });
});

describe("inspect agrees with them", () => {
  test.each([[[1, 4]], [[1, 2, 3, 4, 5, 6, 7, 8]]])(
    "on eqs. 15 and 17, for the variances %j",
    async (variances) => {
      const start = variances.map((_, i) => 0.3 - 0.1 * i);
      const correlation = variances.map((r, i) => variances.map((_, j) => (i === j ? r : 0)));
      const { drift, diffusion } = lms({ rate: 0.02, noiseVariance: 1, correlation });
      const { point } = await inspect(filter(variances, 0.02, start, [-1, 1]));
      expect(gap(point.drift, drift(start))).toBeLessThan(1e-12);
      expect(gap(point.diffusion, diffusion(start))).toBeLessThan(1e-11);
    },
  );

  test.each([0.005, 1e-7])(
    "on the potential and both densities of one weight, at the rate %d",
    async (rate) => {
      const { potential, density, gaussianDensity } = lms({ ...FIGURE_2, rate });
      const { sections, densities } = await inspect(filter([4], rate, [0.2], [-0.4, 0.4]));
      expect(
        gap(
          sections[0].potential,
          sections[0].axes[0].map((v) => potential(v)),
        ),
      ).toBeLessThan(1e-9);
      expect(
        gap(
          densities.effective,
          densities.axes[0].map((v) => density(v)),
        ) / density(0),
      ).toBeLessThan(1e-6);
      expect(
        gap(
          densities.gibbs,
          densities.axes[0].map((v) => gaussianDensity(v)),
        ) / density(0),
      ).toBeLessThan(1e-6);
    },
  );

  test("on the density of two weights", async () => {
    const { density } = lms({ rate: 0.02, noiseVariance: 1, correlation: 2, weights: 2 });
    const { densities } = await inspect(filter([2, 2], 0.02, [0.3, 0.3], [-0.9, 1.1]));
    const wanted = [...densities.axes[0]].map((x) => Array.from(densities.axes[1], (y) => density([x, y])));
    expect(gap(densities.effective, wanted) / density([0, 0])).toBeLessThan(1e-4);
  });
});
