import { describe, expect, test } from "vitest";
import { FAMILIES } from "../bench/calibration/families.js";
import { judge, referencesOf, trialOf } from "../bench/calibration/judge.js";
import { SOURCES, tapError } from "../bench/calibration/models/filters.js";
import { averageAfter, bumped, BUMPS, stableRates } from "../bench/calibration/models/inputs.js";
import { linearNoiseAfter } from "../bench/calibration/models/mean-paths.js";
import { knownTrial } from "../bench/calibration/models/questions.js";
import { binomialAbove } from "../bench/calibration/models/rounding.js";
import { byEither, crossing, QUARTIC } from "../bench/calibration/models/traps.js";
import { randomFrom } from "../bench/calibration/random.js";
import { meanTimeOf } from "../bench/calibration/references/chain.js";
import { isAmiss, modelFile } from "../bench/calibration/remarks.js";
import { passageOf, passageWithin } from "../bench/calibration/references/arrivals.js";
import { range } from "../bench/calibration/references/calculus.js";
import { exponential, LIGHT_LAWS, normal, student } from "../bench/calibration/references/laws.js";
import { distributionOfSum } from "../bench/calibration/references/linear.js";
import { chainOf, distributionAfter } from "../bench/calibration/references/nystrom.js";
import { inOrder, momentsOver } from "../bench/calibration/references/switching.js";
import { verdictOn } from "../bench/calibration/verdict.js";
import { createEngine, defineModel, parseModel } from "../src/index.ts";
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
  rare: 2,
  lattice: 2,
  "linear-2": 1,
  moments: 2,
  gaussian: 2,
  descent: 1,
  "diffusion-2": 1,
  simulation: 1,
  "simulation-passage": 1,
  epochs: 3,
  markov: 2,
  covariance: 1,
};
const SEED = "3";

test("errors cover the truth on a slice of the benchmark", async () => {
  const [models, files] = [[], []];
  for (const [name, count] of Object.entries(SLICE)) {
    for (const index of range(count)) {
      const trial = trialOf(familyNamed(name), index, SEED);
      models.push(await judge(library, trial, referencesOf(trial)));
      const { failure, hasWarned, checks } = models.at(-1);
      if (failure || hasWarned || checks.some(isAmiss))
        files.push(modelFile(`${name}.yaml`, trial, models.at(-1)));
    }
  }
  const { faults, covered, warned, untold } = verdictOn(models);
  expect({ faults, warned, untold }, files.join("\n")).toEqual({ faults: [], warned: 0, untold: 0 });
  expect(covered, files.join("\n")).toBeGreaterThan(0.95);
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

  test("excuses a large miss only with a warning, and a failure never", () => {
    const faultsWith = (model) => verdictOn([...family(0, [0]), model]).faults;
    expect(faultsWith(modelWith([3.1]))).toHaveLength(1);
    expect(faultsWith(modelWith([3.1], { hasWarned: true }))).toEqual([]);
    expect(faultsWith(modelWith([], { failure: "It threw." }))).toHaveLength(1);
  });

  test("gives the median and the outer deciles of the overstatement", () => {
    const checks = range(101, (k) => ({ miss: 0, overstatement: 101 - k }));
    expect(verdictOn([{ checks }])).toMatchObject({ overstatement: 51, spread: [11, 91] });
  });

  test("sees a reference that the answer does not meet", async () => {
    const trial = trialOf(familyNamed("lms"), 0, SEED);
    const shifted = referencesOf(trial).map((reference) => ({ ...reference, value: reference.value + 0.1 }));
    expect(verdictOn([await judge(library, trial, shifted)]).covered).toBe(0);
  });
});

describe("the judge", () => {
  const model = { weights: { w: 0 }, update: { w: "-w" }, rate: 0.1 };
  /** The row for one answer of a stand-in for the product, under the default method. */
  async function rowFor(truth, answer, { codes = [], ...facts } = {}) {
    const trial = { ...knownTrial("equilibrium", model, truth), settings: {}, ...facts };
    const result = { results: { exact: answer }, warnings: codes.map((code) => ({ code })) };
    const engine = { equilibrium: () => Promise.resolve(result) };
    return verdictOn([await judge({ defineModel, engine }, trial, referencesOf(trial))]);
  }
  const [finite, infinite] = [2, Infinity].map((value) => ({ variance: { w: { value, error: 0 } } }));

  test.each([
    ["an equilibrium", { exists: false }, { exists: true }, []],
    ["a point", { isPoint: false }, { isPoint: true }, []],
    ["a finite variance", { variance: { w: Infinity } }, finite, []],
    ["an infinite variance", { variance: { w: 2 } }, infinite, []],
    ["divergence", { warns: { diverges: false } }, {}, ["diverges"]],
    ["arrival", { warns: { "never-arrives": true } }, {}, []],
  ])("takes a false claim of %s as a fault, whatever the warnings", async (_, truth, answer, codes) => {
    const row = await rowFor(truth, answer, { codes: [...codes, "not-converged"] });
    expect(row.faults).toEqual(["1 of its verdicts were false"]);
  });

  test("passes true verdicts", async () => {
    const truth = { exists: true, isPoint: false, variance: { w: Infinity }, warns: { diverges: false } };
    expect(await rowFor(truth, { exists: true, ...infinite })).toMatchObject({ verdicts: 4, faults: [] });
  });

  test.each([null, { value: 2, error: Infinity }, { value: 2, error: 1 }])(
    "allows %o only with a warning, and where the method may be unable to tell",
    async (w) => {
      const rowWith = (facts) =>
        rowFor({ variance: { w: 2 } }, { variance: { w } }, { usable: 0.1, ...facts });
      const [codes, mayNotTell] = [["not-converged"], ["variance"]];
      expect(await rowWith({ codes, mayNotTell })).toMatchObject({ estimates: 0, untold: 1, faults: [] });
      expect((await rowWith({ codes })).faults).toHaveLength(1);
      expect((await rowWith({ mayNotTell })).faults).toHaveLength(1);
    },
  );
});

test.each(FAMILIES.filter(({ name }) => ["positive", "moments", "slow-walk", "f32"].includes(name)))(
  "a model of $name is printed as a file that means the same",
  async (family) => {
    const trial = trialOf(family, 0, SEED);
    const text = modelFile("model.yaml", trial, { checks: [], codes: [], seconds: 0 });
    const [printed, drawn] = await Promise.all(
      [parseModel(text), defineModel(trial.model)].map((model) =>
        library.engine.evolve(model, { method: "simulation", at: 3, walkers: 100 }),
      ),
    );
    expect(printed.results).toEqual(drawn.results);
  },
);

describe("the references", () => {
  const wellWith = (facts) => crossing(randomFrom(SEED), { drift: QUARTIC, ...facts });

  // The numbers in the next three tests come from separate programs in another language.
  test("count a rare fall into the other well", () => {
    const rule = wellWith({ rate: 0.016, noise: 1, start: 0.4, edge: 0.9 });
    expect(meanTimeOf(chainOf(rule, 1).rows) / 1.01631418e11).toBeCloseTo(1, 4);
  });

  test("add the rates of two routes", () => {
    const rules = [0.55, 0.7].map((noise) => wellWith({ rate: 0.05, noise, start: -1, edge: 0.8 }));
    const { value, unsure } = byEither(rules, 1);
    expect(Math.abs(value - 6.492e10)).toBeLessThan(unsure);
  });

  test("follow a delay line", () => {
    const { value, unsure } = tapError({ taps: 2, source: SOURCES[0], colour: 0, noise: 0.1, rate: 0.2 });
    expect(Math.abs(value - 0.00331715)).toBeLessThan(unsure);
    expect(unsure).toBeLessThan(0.03 * value);
  }, 30_000);

  test("draw an epoch's rows without replacement", () => {
    // Two steps at rate 1/2 give t₁ / 4 + t₂ / 2, where the labels have the variance 5 and the covariance −5 / 3.
    const rows = [-3, -1, 1, 3].map((t) => ({ s: [1], t }));
    const { covariance } = momentsOver(
      { start: [0], rate: 0.5, noise: 0 },
      inOrder(rows, "shuffle", 1),
      2,
      1,
    );
    expect(covariance[0][0]).toBeCloseTo(5 / 16 + 5 / 4 - 5 / 12, 12);
  });

  test("meet closed forms", () => {
    // A narrow normal bump has the area √(2π) · width, and the density there is exp(−place² / 2) / √(2π).
    const spike = bumped(normal, BUMPS[0], { place: 0.37, width: 1e-3, height: 100 });
    expect(spike.mean).toBeCloseTo(0.1 * Math.exp(-(0.37 ** 2) / 2), 6);
    expect(stableRates(1, 0, 1, 100)).toEqual({ mean: 2, meanSquare: 2 / 3 });
    expect(binomialAbove(7, 18, 0.5)).toBeCloseTo(230_964 / 2 ** 18, 12);
    let left = 1;
    const halving = () => ({ taken: [(left /= 2)], left });
    expect(passageWithin(halving, 3)).toEqual({ arrives: 7 / 8, restrictedMean: 7 / 4 });
  });

  test("agree with each other on the moments of a linear rule", () => {
    const rule = { law: normal, start: 1, branches: (w) => [{ centre: 0.7 * w, scale: 0.3 }] };
    const [byRecursion, closed] = [linearNoiseAfter(rule, 6, 1), averageAfter(normal, 1, 0.3, 6)];
    expect(byRecursion.mean).toBeCloseTo(closed.mean, 10);
    expect(byRecursion.variance).toBeCloseTo(closed.variance, 10);
  });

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

  test("keep the far tail of a density that jumps", () => {
    const { above } = distributionOfSum({ constant: 0, draws: [{ law: exponential, factor: 1 }] }, 1.5);
    for (const x of [1, 5, 17.8]) expect(above(x)).toBeCloseTo(Math.exp(-x), 10);
  });

  test("give the geometric distribution for a constant hazard", () => {
    const { mean, quantiles, within } = passageOf(() => ({ taken: [1e-30], left: 1 }), ["out"], [1000], 1e-9);
    expect(mean / 1e30).toBeCloseTo(1, 12);
    expect(quantiles[0.5] / 1e30).toBeCloseTo(Math.LN2, 10);
    expect(within[1000] / 1e-27).toBeCloseTo(1, 12);
  });
});
