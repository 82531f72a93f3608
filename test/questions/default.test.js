import { describe, expect, onTestFinished, test, vi } from "vitest";
import { defineModel, equilibrium, evolve, passage, sweep } from "../../src/index.ts";
import { exact } from "../../src/methods/grid/exact/index.ts";
import { simulation } from "../../src/methods/simulation/index.ts";
import { lottery } from "../simulation/models.js";
import { expectNear } from "../simulation/support.js";

const QUIET = { threads: 1, landscape: false };
const modelWith = (w, more) =>
  defineModel({ weights: { w: 1 }, data: { x: "normal(0, 1)" }, update: { w }, rate: 0.2, ...more });
const codesOf = ({ warnings }) => warnings.map(({ code }) => code);

function replacing(method, make) {
  const replacement = make(method.solve);
  const spy = vi.spyOn(method, "solve").mockImplementation(replacement);
  onTestFinished(() => spy.mockRestore());
}

/** Makes a grid begin by saying that it will never have an answer. Returns how far it then got. */
function despairing(method) {
  const seen = { wentOn: false };
  replacing(
    method,
    (solve) =>
      async function* (...args) {
        yield { done: 0, forecast: Infinity };
        seen.wentOn = true;
        yield* solve(...args);
      },
  );
  return seen;
}

describe("a grid that forecasts no usable answer", () => {
  test("is left at once for a simulation, and the settings give that again", async () => {
    const [model, grid] = [modelWith("x - tanh(w)"), despairing(exact.equilibrium)];
    const result = await equilibrium(model, { ...QUIET, budget: 4 });
    expect([Object.keys(result.results), codesOf(result), grid.wentOn]).toEqual([
      ["simulation"],
      ["default-method"],
      false,
    ]);
    expect((await equilibrium(model, { ...QUIET, ...result.settings })).results).toEqual(result.results);
  });

  test("is left for moments where that is exact, in a sweep too", async () => {
    despairing(exact.equilibrium);
    const { points } = await sweep("equilibrium", modelWith("x - w"), {
      ...QUIET,
      over: { rate: [0.2, 0.5] },
    });
    expect(points.map(({ results }) => results.moments.variance.w.value)).toEqual(
      [1 / 9, 1 / 3].map((x) => expect.closeTo(x, 9)),
    );
  });

  test("goes on if the stand-in does no better", async () => {
    despairing(exact.equilibrium);
    replacing(
      simulation.equilibrium,
      (solve) => (step, question, host) => solve(step, { ...question, steps: 36 }, host),
    );
    const slow = modelWith("x - tanh(w)", { rate: 0.01 });
    const { results, warnings } = await equilibrium(slow, QUIET);
    expect([Object.keys(results), warnings]).toEqual([["exact"], []]);
  });

  test("goes on if it was named", async () => {
    despairing(exact.evolve);
    expect(
      Object.keys((await evolve(modelWith("x - w"), { ...QUIET, at: 3, method: "exact" })).results),
    ).toEqual(["exact"]);
  });

  test("is what a filter of two taps on a delay line gets", async () => {
    const model = defineModel({
      weights: { v: { size: 2, start: 1 } },
      state: { past: { start: 0, next: "x" } },
      data: { x: "choice([-1, 1])", noise: "normal(0, 0.1)" },
      let: { u: "[x, past]" },
      update: { v: "(noise - dot(v, u)) * u" },
      rate: 0.2,
    });
    const { results } = await equilibrium(model, { ...QUIET, budget: 5, expect: "dot(v, v)" });
    // With inputs of ±1, u is along (1, 1) or (1, −1), independently at each step: E|v|² = 2μσ² / (2 − 2μ).
    expectNear(Object.values(results)[0].expect["dot(v, v)"], 0.0025, 1e-4);
  });
});

describe("a passage without a grid", () => {
  test("has fewer walkers where that lets them all arrive", async () => {
    despairing(exact.passage);
    const result = await passage(lottery(1e-3), { ...QUIET, budget: 1 });
    expect([result.settings.method, result.settings.walkers < 1e4]).toEqual([["simulation"], true]);
    expectNear(result.results.simulation.mean, 1000, 60);
    expect((await passage(lottery(1e-3), { ...QUIET, ...result.settings })).results).toEqual(result.results);
  });

  test("is by splitting where arrivals are too rare", async () => {
    const model = modelWith("x - w", { weights: { w: 0 }, rate: 0.1, target: "w > 1.05" });
    const truth = (await passage(model, QUIET)).results.exact.mean.value;
    despairing(exact.passage);
    const result = await passage(model, { ...QUIET, budget: 6, tolerance: 0.25 });
    expectNear(result.results.splitting.mean, truth, 0.3 * truth);
  });
});

test("a verdict is a usable answer", async () => {
  const { results } = await equilibrium(modelWith("x + w"), QUIET);
  expect(Object.entries(results).map(([name, { exists }]) => [name, exists])).toEqual([["exact", false]]);
});

describe("an affine rule is answered by moments", () => {
  test("under a long schedule, and by a grid under a short one", async () => {
    const mean = modelWith("x - w", { rate: "1 / (n + 1)" });
    const { results } = await evolve(mean, { ...QUIET, at: 500 });
    expect(results.moments.snapshots[0].variance.w.value).toBeCloseTo(1 / 500, 9);
    expect(Object.keys((await evolve(mean, { ...QUIET, at: 3 })).results)).toEqual(["exact"]);
  });

  test("with a large table", async () => {
    const x = Array.from({ length: 4000 }, (_, k) => [Math.sin(k), Math.cos(k)]);
    const model = defineModel({
      weights: { w: { size: 2, start: 0 } },
      table: { columns: { x } },
      update: { w: "x - w" },
      rate: 0.2,
    });
    expect((await equilibrium(model, QUIET)).results.moments.variance["w[0]"].value).toBeCloseTo(0.5 / 9, 4);
  });
});
