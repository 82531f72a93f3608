import { describe, expect, it } from "vitest";
import { defineModel } from "../../src/index.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { randomWords } from "../../src/numerics/random.ts";
import { withFewerRows } from "../../src/quadrature/large-tables.ts";
import { evolved, expectCovers, settled } from "./support.js";

const word = randomWords(7);
const uniform = () => (word() + 0.5) / 2 ** 32;
const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
const x = Array.from({ length: 20_000 }, () => Math.exp(normal() / 2));
const y = x.map((own) => 2 * own + normal());
const meanOf = (f) => x.reduce((sum, own, i) => sum + f(own, y[i]), 0) / x.length;
const modelOf = (w, columns = { x, y }) => ({
  weights: { w: 0 },
  table: { columns },
  update: { w },
  rate: 0.1,
});

describe("a large table", () => {
  it("has the variance that all its rows give to an update that is no polynomial", async () => {
    const noise = (a, b) => Math.sin(2 * a) + Math.abs(b - 2);
    const { mean, variance, codes } = await settled(modelOf("sin(2 * x) + abs(y - 2) - w"), {
      tolerance: 0.01,
    });
    const truth = (meanOf((a, b) => noise(a, b) ** 2) - meanOf(noise) ** 2) / 19;
    expect(codes).toEqual([]);
    expectCovers(mean.w, meanOf(noise), 0.005);
    expectCovers(variance.w, truth, 0.01 * truth);
  });

  it("keeps a gross row, from the first step on", async () => {
    const gross = x.with(123, 3000);
    const [{ variance }] = (await evolved(modelOf("x - w", { x: gross }), { at: 2, tolerance: 0.01 }))
      .snapshots;
    const [first, second] = [1, 2].map((k) => gross.reduce((sum, own) => sum + own ** k, 0) / gross.length);
    const truth = 0.01 * 1.81 * (second - first ** 2);
    expectCovers(variance.w, truth, 0.01 * truth);
  });

  it("is stood for by few rows with its moments, whatever was asked before", () => {
    const chancesAt = (...refinements) => {
      const step = lower(defineModel(modelOf("x * y - w")));
      return refinements.map((refinement) => withFewerRows(step, refinement).data.draws[0].law.pooled).at(-1);
    };
    const chances = chancesAt(2);
    expect(chances.filter((chance) => chance !== 0).length).toBeLessThan(1000);
    const sum = chances.reduce((sofar, chance, i) => sofar + chance * (x[i] * y[i]) ** 2, 0);
    expect(sum / meanOf((a, b) => (a * b) ** 2)).toBeCloseTo(1, 9);
    expect(chancesAt(4, 2).every((chance, i) => chance === chances[i])).toBe(true);
  });
});
