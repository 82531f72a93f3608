import { describe, expect, test } from "vitest";
import { FAMILIES } from "../bench/calibration/families.js";
import { judge, referencesOf, trialOf } from "../bench/calibration/judge.js";
import { passageOf } from "../bench/calibration/references/arrivals.js";
import { range } from "../bench/calibration/references/calculus.js";
import { LIGHT_LAWS, student } from "../bench/calibration/references/laws.js";
import { distributionOfSum } from "../bench/calibration/references/linear.js";
import { chainOf, distributionAfter } from "../bench/calibration/references/nystrom.js";
import { verdictOn } from "../bench/calibration/verdict.js";
import { createEngine, defineModel } from "../src/index.ts";
import { gridError, levelsError } from "../src/estimate/convergence.ts";

const library = { defineModel, engine: createEngine({ threads: 1 }) };
const familyNamed = (name) => FAMILIES.find((family) => family.name === name);

/** The first models of the quicker families. */
const SLICE = {
  linear: 1,
  smooth: 2,
  rough: 1,
  "few-values": 1,
  lms: 1,
  "power-tails": 1,
  "smooth-passage": 2,
  "rough-passage": 2,
  "heavy-passage": 1,
  lattice: 2,
  "diffusion-2": 1,
  simulation: 1,
  "simulation-passage": 1,
};
const SEED = "3";

test("errors cover the truth on a slice of the benchmark", async () => {
  const models = [];
  for (const [name, count] of Object.entries(SLICE)) {
    for (const index of range(count)) {
      const trial = trialOf(familyNamed(name), index, SEED);
      models.push(await judge(library, trial, referencesOf(trial)));
    }
  }
  const { faults, covered, warned, untold } = verdictOn(models);
  expect({ faults, warned, untold }).toEqual({ faults: [], warned: 0, untold: 0 });
  expect(covered).toBeGreaterThan(0.95);
}, 300_000);

describe("a grid's error, where the truth is 0", () => {
  const halving = { ratio: 2 };

  test.each([0.7, 1, 2, 4, 6])("covers a fall of order %d", (order) => {
    const values = range(5, (level) => 2 ** (-order * level));
    for (const isSecondOrder of [false, true]) {
      expect(gridError(values, { ...halving, isSecondOrder })).toBeGreaterThan(values.at(-1));
    }
  });

  test("is not misled by a fast fall that follows an erratic one", () => {
    expect(gridError([0.98, -0.23, -0.05, 0.11, -0.011, -0.023, -0.024], halving)).toBeGreaterThan(0.024);
  });

  test("is not misled by a quantile that stands still while its error group moves", () => {
    const quantile = (value) => ({ value, goal: 1, errors: {}, kind: "real", group: ["still", "moving"] });
    const levels = [14, 24, 4].map(
      (x) => new Map(Object.entries({ still: quantile(15), moving: quantile(x) })),
    );
    expect(levelsError("still", levels, halving)).toBeGreaterThan(15);
  });
});

describe("the verdict", () => {
  const modelWith = (misses, facts) => ({
    checks: misses.map((miss) => ({ miss })),
    hasWarned: false,
    ...facts,
  });
  const family = (bad, misses) => range(40, (k) => modelWith(k < bad ? misses : misses.map(() => 0.5)));

  test("takes misses that come together as one", () => {
    // Of 40 at 5 %, six or more miss with a chance of 1.4 %, and seven or more with 0.34 %.
    expect(verdictOn(family(6, [2, 2, 2, 2])).faults).toEqual([]);
    expect(verdictOn(family(7, [2, 2, 2, 2])).faults).toHaveLength(1);
  });

  test("counts an estimate that is not told as not covered", () => {
    expect(verdictOn(family(10, [undefined])).covered).toBe(0.75);
  });

  test("excuses a large miss only with a warning, and a failure never", () => {
    const faultsWith = (model) => verdictOn([...family(0, [0]), model]).faults;
    expect(faultsWith(modelWith([3.1]))).toHaveLength(1);
    expect(faultsWith(modelWith([3.1], { hasWarned: true }))).toEqual([]);
    expect(faultsWith(modelWith([undefined], { failure: "It threw." }))).toHaveLength(1);
  });

  test("sees a reference that the answer does not meet", async () => {
    const trial = trialOf(familyNamed("lms"), 0, SEED);
    const shifted = referencesOf(trial).map((reference) => ({ ...reference, value: reference.value + 0.1 }));
    expect(verdictOn([await judge(library, trial, shifted)]).covered).toBe(0);
  });
});

describe("the references", () => {
  test.each([...LIGHT_LAWS, student(5)])("agree with each other on an average of $text", (law) => {
    const rule = {
      law,
      start: 1,
      span: [-300, 300],
      width: (w) => 0.5 + Math.max(Math.abs(w) - 3, 0),
      branches: (w) => [{ centre: 0.7 * w, scale: 0.3 }],
    };
    const onPanels = distributionAfter(rule, chainOf(rule, 1), 6);
    const draws = range(6, (k) => ({ law, factor: 0.3 * 0.7 ** k }));
    const byTransform = distributionOfSum({ constant: 0.7 ** 6, draws }, 1);
    expect(onPanels.variance).toBeCloseTo(byTransform.variance, 5);
    expect(onPanels.below(0.6)).toBeCloseTo(byTransform.below(0.6), 4);
  });

  test("give the geometric distribution for a constant hazard", () => {
    const { mean, quantiles, within } = passageOf(() => ({ taken: [1e-30], left: 1 }), ["out"], [1000], 1e-9);
    expect(mean / 1e30).toBeCloseTo(1, 12);
    expect(quantiles[0.5] / 1e30).toBeCloseTo(Math.LN2, 10);
    expect(within[1000] / 1e-27).toBeCloseTo(1, 12);
  });
});
