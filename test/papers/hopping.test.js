// What Orr and Leen say of their figures 4 to 6.
import { expect, test } from "vitest";
import { countUpTo } from "../../src/numerics/arrays.ts";
import { NETWORKS } from "../../src/papers/experiments.ts";
import * as orrLeen from "../../src/papers/experiments.ts";
import { expectAgreement, expectHonestSlide, laboratory } from "./support.js";

/** A sample of n is further than this from its own distribution function once in 10,000 times (Dvoretzky, Kiefer and Wolfowitz). */
const samplingGap = (n) => Math.sqrt(Math.log(2e4) / (2 * n));

function expectSameTimes({ exact, simulation }) {
  const arrivedBy = ({ curve }, n) => curve.arrived[countUpTo(curve.steps, n) - 1];
  const shared = exact.curve.steps.filter((n) => simulation.curve.steps.includes(n));
  const gaps = shared.map((n) => Math.abs(arrivedBy(exact, n) - arrivedBy(simulation, n)));
  expect(arrivedBy(exact, shared.at(-1))).toBeGreaterThan(0.5);
  expect(Math.max(...gaps)).toBeLessThan(samplingGap(NETWORKS));
  expectAgreement(exact.mean, simulation.mean);
}

test("figure 4: Fokker–Planck agrees at the rate 0.025, and degrades at larger ones", async () => {
  const { runs } = await orrLeen.lineTimes(laboratory);
  const [small, larger, largest] = runs.map(({ times }) => times.comparison["fokker-planck"]);
  expect([runs[0].rate, small.verdict, largest.verdict]).toEqual([0.025, "good", "poor"]);
  expect(larger.distance).toBeGreaterThan(small.distance + 2 * samplingGap(NETWORKS));
  expect(largest.distance).toBeGreaterThan(larger.distance + 2 * samplingGap(NETWORKS));
});

test("figure 5: on the steep line Fokker–Planck fails, where the exact recursion agrees with simulation", async () => {
  const { results, comparison } = (await orrLeen.steepTimes(laboratory)).times;
  expectSameTimes(results);
  expect(comparison["fokker-planck"].verdict).toBe("poor");
  expect(results["fokker-planck"].mean.value).toBeGreaterThan(2 * results.simulation.mean.value);
});

test("figure 6: the data fill the rectangle, and the path hops from a local optimum to a global one", async () => {
  const { rule, exemplars, path } = await orrLeen.competitiveLearning(laboratory);
  const reach = [0, 1].map((k) => Math.max(...exemplars.map((point) => Math.abs(point[k]))));
  expect(reach).toEqual([0.545, 0.495].map((half) => expect.closeTo(half, 2)));
  // Each unit sits at the middle of its half, and halving the longer side costs less.
  const [left, bottom] = rule.optima;
  expect([...left.at, ...bottom.at]).toEqual([-0.275, 0, 0, -0.25].map((w) => expect.closeTo(w, 3)));
  expect(left.cost).toBeLessThan(bottom.cost);
  expect(path[0]).toEqual([0, 0.25]);
  expect(path.filter(([w1, w2]) => Math.hypot(Math.abs(w1) - 0.275, w2) < 0.1).length).toBeGreaterThan(20);
});

test("figure 6: the exact and the simulated times agree", async () => {
  expectSameTimes((await orrLeen.competitiveLearning(laboratory)).times.results);
});

test.each([4, 5, 6])("figure %i is drawn, and says which settings are ours", (number) =>
  expectHonestSlide(`orr-leen-${number}`),
);
