// Whole questions, through the library, against closed forms.
import { afterAll, expect, test } from "vitest";
import { createEngine, defineModel, ModelError } from "../../src/index.ts";
import { average, averageAt, lottery, ruin } from "../simulation/models.js";
import { expectNear, hasNaN } from "../simulation/support.js";
import { BACKENDS, onEach } from "./backends.js";
import { device } from "./gpu.js";

const engine = createEngine({ threads: 1 });
afterAll(() => engine.close());

/** The normal law's 90 % point, and its tail beyond 1. */
const [Z90, TAIL] = [1.281551566, 0.158655254];

onEach(BACKENDS, ({ name: backend }, precision) => {
  async function ask(question, model, options) {
    const { results, warnings } = await engine[question](model, {
      method: "simulation",
      walkers: 10_000,
      backend,
      precision,
      ...options,
    });
    expect(results.simulation.effort).toMatchObject({ backend, precision });
    expect(hasNaN(results)).toBe(false);
    const codes = warnings.map(({ code }) => code);
    const adapter = backend === "gpu" ? device.adapter : undefined;
    expect(results.simulation.effort.adapter).toBe(adapter?.name);
    expect(codes.includes("software-adapter")).toBe(adapter?.isSoftware ?? false);
    return { ...results.simulation, codes: codes.filter((code) => code !== "software-adapter") };
  }

  test("an average of normal data has its moments, quantiles, density, expectations and paths", async () => {
    const { mean, variance } = averageAt(10, 0.2);
    const deviation = Math.sqrt(variance);
    const formulas = [`w > ${mean + deviation}`, "exp(w)", "log(w)"];
    const options = { at: [0, 10], expect: formulas, paths: 2, walkers: 70_000 };
    const { snapshots, paths, codes } = await ask("evolve", average("normal(0, 1)", 0.2), options);
    const [start, end] = snapshots;
    expect(start.marginals.w).toMatchObject({ kind: "masses", x: Float64Array.of(1), y: Float64Array.of(1) });
    expect(start.variance.w.value).toBe(0);
    expectNear(end.mean.w, mean, 0.003);
    expectNear(end.variance.w, variance, 0.002);
    expectNear(end.quantiles.w[0.9], mean + Z90 * deviation, 0.01);
    expectNear(end.expect[formulas[0]], TAIL, 0.003);
    expectNear(end.expect["exp(w)"], Math.exp(mean + variance / 2), 0.004);
    expect([end.expect["log(w)"], codes]).toEqual([null, ["not-a-number"]]);
    const { x, cumulative } = end.marginals.w;
    expect(cumulative[x.findIndex((point) => point > mean + deviation)]).toBeCloseTo(1 - TAIL, 1);
    expect(paths.learners.map(({ w }) => [w[0], w.length])).toEqual([
      [1, 11],
      [1, 11],
    ]);
  });

  test("batches of a table's rows, under the rate 1/(n + 1), give the mean of all the rows drawn", async () => {
    const model = defineModel({
      weights: { w: 7 },
      table: { columns: ["x"], rows: [[1], [2], [6]] },
      loss: "(w - x)^2 / 2",
      batch: 20,
      rate: "1 / (n + 1)",
    });
    const [{ mean, variance }] = (await ask("evolve", model, { at: 5 })).snapshots;
    expectNear(mean.w, 3, 0.005);
    expectNear(variance.w, 14 / 3 / 100, 0.002);
  });

  test("two weights, one fed through state, have their joint density", async () => {
    const model = defineModel({
      weights: { a: 0, b: 0 },
      state: { before: { start: 0, next: "x" } },
      data: { x: "uniform(0, 1)" },
      update: { a: "x - a", b: "4 * before - b" },
      rate: 1,
    });
    const [{ joint, mean }] = (await ask("evolve", model, { at: 3, walkers: 40_000 })).snapshots;
    expectNear(mean.b, 2, 0.02);
    // They are independent and even on (0, 1) × (0, 4), so the density is 1/4 there and 0 elsewhere.
    const densities = (test) =>
      joint.values.filter((_, k) =>
        test(joint.x[Math.floor(k / joint.y.length)], joint.y[k % joint.y.length]),
      );
    const inside = densities((a, b) => a > 0.05 && a < 0.5 && b > 2 && b < 3.8);
    expect(inside.reduce((sum, value) => sum + value) / inside.length).toBeCloseTo(0.25, 1);
    expect(Math.max(...densities((a, b) => a < -0.05 || a > 1.05 || b < -0.2 || b > 4.2))).toBe(0);
  });

  test("LMS with 1,024 taps has the cost that its recursion gives", async () => {
    const [taps, rate, steps] = [1024, 2 ** -10, 8];
    const model = defineModel({
      weights: { v: { size: taps, start: 1 } },
      data: { s: `normal(zeros(${taps}), 1)` },
      loss: "dot(v, s)^2 / 2",
      rate,
    });
    const options = { at: steps, walkers: 200, expect: "dot(v, v)" };
    const [{ mean, expect: means, cost }] = (await ask("evolve", model, options)).snapshots;
    const square = taps * (1 - 2 * rate + rate ** 2 * (taps + 2)) ** steps;
    expectNear(means["dot(v, v)"], square, 1);
    expectNear(cost.mean, square / 2, 1);
    expectNear(mean["v[1023]"], (1 - rate) ** steps, 0.02);
  });

  test("those that overflow are counted, left out of the moments, and never arrive", async () => {
    const model = defineModel({
      weights: { w: "uniform(0, 4)" },
      update: { w: "if(w > 1, w^2, 0)" },
      rate: 1,
      target: "w <= 1 and n >= 30",
    });
    const { snapshots, codes } = await ask("evolve", model, { at: 30 });
    expect(snapshots[0].diverged).toBeCloseTo(0.75, 1);
    expectNear(snapshots[0].mean.w, 0.5, 0.02);
    expectNear(snapshots[0].quantiles.w[0.9], 0.9, 0.02);
    const passage = await ask("passage", model);
    expect(passage.arrives.value).toBeCloseTo(1 - snapshots[0].diverged, 12);
    expect(passage.mean.value).toBe(30);
    // The times have no spread, so the error is only what 10,000 walkers may not have met.
    expect(passage.mean.error).toBeLessThan(0.03);
    expect([codes, passage.codes]).toEqual([["diverges"], ["diverges", "never-arrives"]]);
  });

  test.each(["evolve", "passage"])(
    "%s refuses a rule that becomes NaN at ordinary weights",
    async (question) => {
      const model = defineModel({
        weights: { w: 3 },
        update: { w: "0 * sqrt(w) - 1" },
        rate: 1,
        target: "w > 9",
      });
      const failure = await ask(question, model, { at: 9, steps: 9, walkers: 100 }).catch((error) => error);
      expect(failure).toBeInstanceOf(ModelError);
      expect(failure.message).toMatch(/not a number \(NaN\) at w = -1/);
    },
  );

  test("a gambler reaches each of two targets with its probability, in the time that is known", async () => {
    const { mean, targets, arrives, codes } = await ask("passage", ruin(), { walkers: 70_000 });
    expectNear(mean, 21, 0.2);
    expectNear(targets.rich, 0.3, 0.004);
    expectNear(targets.broke, 0.7, 0.004);
    expect([arrives.value, codes]).toEqual([1, []]);
  });

  test("a geometric time has its law, and is censored if it is cut short", async () => {
    const p = 0.01;
    const { mean, within, quantiles, codes } = await ask("passage", lottery(p), {
      at: [50, 500],
      steps: 200,
    });
    expectNear(within[50], 1 - (1 - p) ** 50, 0.01);
    expectNear(quantiles[0.5], Math.ceil(Math.log(0.5) / Math.log(1 - p)), 3);
    expect([mean, within[500], quantiles[0.9], codes]).toEqual([null, null, null, ["censored"]]);
  });
});
