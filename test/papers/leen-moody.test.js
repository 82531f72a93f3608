// What Leen and Moody say of their figures.
import { expect, test } from "vitest";
import * as leenMoody from "../../src/papers/experiments.ts";
import { at, expectAgreement, expectHonestSlide, laboratory, massIn, valueAt } from "./support.js";

const [rate, r] = [0.005, 4];

test("figure 1: the effective potential is softer than the cost far out, and its tails are heavier", async () => {
  const { rule } = await leenMoody.effectivePotential(laboratory);
  const [section] = rule.sections;
  const potential = (v) => valueAt(section, section.potential, v);
  const cost = (v) => valueAt(section, section.cost, v) - valueAt(section, section.cost, 0);
  for (const v of [-0.4, 0.1, 0.3])
    expect(potential(v)).toBeCloseTo(((1 + 3 * rate * r) / (6 * r)) * Math.log1p(3 * r * v * v), 6);
  const ratios = [0.02, 0.1, 0.2, 0.4].map((v) => potential(v) / cost(v));
  expect(ratios).toEqual(ratios.toSorted((a, b) => b - a));
  expect(ratios[3]).toBeLessThan(0.6 * ratios[0]);
  const { densities } = rule;
  expect(valueAt(densities, densities.effective, 0.2)).toBeGreaterThan(
    2 * valueAt(densities, densities.gibbs, 0.2),
  );
});

test("figure 2: eq. 18 fits the histogram", async () => {
  const { closedForms, simulated } = await leenMoody.lmsEquilibrium(laboratory);
  const width = 0.01;
  let variation = 0;
  for (let k = -30; k < 30; k++) {
    const predicted = width * closedForms.density((k + 0.5) * width);
    variation += Math.abs(massIn(simulated, k * width, (k + 1) * width) - predicted) / 2;
  }
  expect(variation).toBeLessThan(0.02);
  // The closed forms and the example are the same filter.
  expectAgreement(simulated.variance.v, { value: rate / (2 - 3 * rate * r), error: 0 });
  expect(closedForms.density(0)).toBeCloseTo(8.038902883, 7);
});

test("figure 2: far out, the simulation sides with the exact equilibrium against eq. 18", async () => {
  const { simulated, solved } = await leenMoody.lmsEquilibrium(laboratory);
  const [counted, exact, approximate] = [simulated, solved.exact, solved["fokker-planck"]].map(
    (state) => state.expect[leenMoody.beyond(0.16)],
  );
  expectAgreement(counted, exact, 0.5 * exact.value);
  expect(approximate.value).toBeGreaterThan(counted.value + 2 * counted.error);
});

test("figure 3: the sign rule's mass spreads over its lattice, and collects at the global optimum", async () => {
  const { exact } = (await leenMoody.signRule(laboratory)).masses.results;
  for (const { marginals } of exact.snapshots) {
    const cells = marginals.v.x.map((v) => v / leenMoody.SIGN_RATE);
    expect(Math.max(...cells.map((cell) => Math.abs(cell - Math.round(cell))))).toBeLessThan(1e-9);
  }
  expect(massIn(at(exact, 0), 0.99, 1.01)).toBe(1);
  expect(at(exact, 100).variance.v.value).toBeGreaterThan(10 * at(exact, 10).variance.v.value);
  const collected = [10, 100, 500, 5000].map((n) => massIn(at(exact, n), -0.01, 0.01));
  expect(collected).toEqual(collected.toSorted((a, b) => a - b));
  // It takes 20 steps to get there.
  expect(collected[0]).toBe(0);
  expect(collected[3]).toBeGreaterThan(0.99);
});

test.each([1, 2, 3])("figure %i is drawn, and says which settings are ours", (number) =>
  expectHonestSlide(`leen-moody-${number}`),
);
