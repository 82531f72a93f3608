// What Orr and Leen say of their figures 1 to 3.
import { expect, test } from "vitest";
import { NETWORKS } from "../../src/papers/experiments.ts";
import * as orrLeen from "../../src/papers/experiments.ts";
import { at, expectAgreement, expectHonestSlide, laboratory, massIn, valueAt } from "./support.js";

test("figure 1: the path ends at its first passage into the target", async () => {
  const { path } = await orrLeen.searchPath(laboratory);
  expect(path[0]).toEqual([1.4, 1.4]);
  expect(path.findIndex((point) => Math.hypot(...point) < 0.1)).toBe(path.length - 1);
});

test("figure 2: the optima are at 0, 1 and 1.24, and the diffusion is small at 1", async () => {
  const { optima, sections } = (await orrLeen.lineDensities(laboratory)).rule;
  expect(optima.map((optimum) => optimum.at[0])).toEqual([0, 1, 1.24].map((v) => expect.closeTo(v, 4)));
  expect(optima[0].cost).toBeLessThan(Math.min(optima[1].cost, optima[2].cost));
  const diffusion = (v) => valueAt(sections[0], sections[0].diffusion[0][0], v);
  expect(diffusion(1)).toBeLessThan(diffusion(1.24) / 10);
});

test.each(["fokker-planck", "simulation"])(
  "figure 2, by %s: a peak at 1.24, then a narrow spike at 1, then all at 0",
  async (method) => {
    const answer = (await orrLeen.lineDensities(laboratory)).densities.results[method];
    const near = (n, v) => massIn(at(answer, n), v - 0.05, v + 0.05);
    expect(massIn(at(answer, 2), 1.04, 1.44)).toBeGreaterThan(0.5);
    // Of those that have not crossed the barrier at 0.85, most are in the spike.
    expect(near(100, 1)).toBeGreaterThan(massIn(at(answer, 100), 0.85, 3) / 2);
    expect(near(1000, 0)).toBeGreaterThan(0.95);
  },
);

test("figure 2: Fokker–Planck makes the spike narrower than it is", async () => {
  const { results } = (await orrLeen.lineDensities(laboratory)).densities;
  const tip = (method) => massIn(at(results[method], 100), 0.99, 1.02);
  expect(tip("fokker-planck")).toBeGreaterThan(1.2 * tip("simulation"));
});

test("figure 2: true gradient descent does not escape from 1.24", async () => {
  const { results } = await laboratory.evolve("xor-line", {
    method: "descent",
    start: { v: 1.3 },
    at: 1000,
  });
  expect(results.descent.snapshots[0].mean.v.value).toBeCloseTo(1.24, 4);
});

test("figure 3: descent is trapped, while the density spreads and then concentrates at the global optimum", async () => {
  const { rule, descent, densities } = await orrLeen.planeDensities(laboratory);
  const [global, local] = rule.optima;
  const { u, v } = at(descent.results.descent, 100).mean;
  expect(local.cost).toBeGreaterThan(global.cost + 0.1);
  expect(Math.hypot(u.value - local.at[0], v.value - local.at[1])).toBeLessThan(0.01);
  const { exact } = densities.results;
  expect(at(exact, 10).variance.v.value).toBeGreaterThan(0.05);
  expect(at(exact, 100).expect[orrLeen.IN_TARGET].value).toBeGreaterThan(0.98);
});

test("figure 3: its fixed grid is fine enough for the shares that it prints", async () => {
  const { results, settings } = (await orrLeen.planeDensities(laboratory)).densities;
  const options = { method: "simulation", at: settings.at, expect: settings.expect, walkers: NETWORKS };
  const { simulation } = (await laboratory.evolve("xor-plane", options)).results;
  for (const n of [28, 34, 100])
    expectAgreement(
      ...[results.exact, simulation].map((answer) => at(answer, n).expect[orrLeen.IN_TARGET]),
      0.03,
    );
});

test.each([1, 2, 3])("figure %i is drawn, and says which settings are ours", (number) =>
  expectHonestSlide(`orr-leen-${number}`),
);
