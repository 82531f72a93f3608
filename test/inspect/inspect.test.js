import { describe, expect, test } from "vitest";
import { defineModel, inspect, report } from "../../src/index.ts";
import { createKernels } from "../../src/kernel/kernels.ts";
import { rotationAt } from "../../src/dynamics/potential.ts";
import { fieldOf } from "../../src/dynamics/drift-diffusion.ts";
import { potentialConditions } from "../../src/dynamics/potential.ts";
import { frozenAtStart } from "../../src/quadrature/frozen-step.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { csv } from "../../src/result/files/csv.ts";
import { html } from "../../src/node/formats/html.ts";
import { figures } from "../../src/plot/index.ts";
import { stabilityVerdicts } from "../../src/result/text/inspection-summary.ts";
import { briefJson, wholeJson } from "../../src/result/files/json.ts";
import { filter, gap, NOISE, ruleOn } from "./support.js";

const codesOf = ({ warnings }) => warnings.map(({ code }) => code);

describe("the potential conditions", () => {
  const kernels = createKernels();
  const over = (model, low, high) =>
    potentialConditions(
      lower(model),
      [
        [low, high],
        [low, high],
      ],
      kernels,
    );
  const twoTaps = (variances) => filter(variances, 0.02, [0, 0]);

  test("fail for unequal inputs, with the curl 1387/19200 at (1, 1)", () => {
    const { hold, curl } = over(twoTaps([1, 4]), 0.99, 1.01);
    expect(hold).toBe(false);
    expect(Math.abs(curl / (1387 / 19200) - 1)).toBeLessThan(0.03);
    expect(Math.abs(rotationOf(twoTaps([1, 4]), [1, 1]).curl[0] - 1387 / 19200)).toBeLessThan(1e-7);
  });

  function rotationOf(model, point) {
    const frozen = frozenAtStart(lower(model), kernels);
    return rotationAt(fieldOf(frozen, 2)(1), frozen.rate, point, [1e-4, 1e-4]);
  }

  test("tell equal inputs from nearly equal ones", () => {
    expect(over(twoTaps([2, 2]), -1, 1)).toEqual({ hold: true, curl: 0 });
    expect(over(twoTaps([2, 2.001]), -1, 1).hold).toBe(false);
  });

  test("hold for an isotropic rule that no finite mean keeps isotropic", () => {
    const model = ruleOn(["a", "b"], { data: { ...NOISE, z: NOISE.x }, loss: "softplus(z - a * x - b * y)" });
    expect(over(model, -2, 2).hold).toBe(true);
  });

  test("cannot be told where the noise has one direction", () => {
    expect(over(ruleOn(["a", "b"], { loss: "(a * b - x)^2" }), -2, 2)).toEqual({ hold: null, curl: null });
  });
});

describe("inspect", () => {
  test("takes a start that is a distribution at its mean, and needs no loss", async () => {
    const model = defineModel({
      weights: { w: "uniform(0, 2)" },
      data: NOISE,
      update: { w: "x - w" },
      rate: 0.1,
    });
    const { point, optima } = await inspect(model);
    expect(gap(point.moments, [-1, 2, -4, 10, -26, 76])).toBeLessThan(1e-12);
    expect([point.cost, optima[0].cost]).toEqual([null, null]);
  });

  test("refines a mean until it is accurate", async () => {
    const { point, warnings } = await inspect(
      ruleOn(["w"], { data: { x: NOISE.x }, update: { w: "cos(4 * x) - w" } }),
    );
    expect(point.drift[0]).toBeCloseTo(Math.exp(-8) - 0.5, 10);
    expect(warnings).toEqual([]);
  });

  test("gives no number for a moment that does not exist", async () => {
    const result = await inspect(ruleOn(["w"], { data: { x: "student(3)" }, update: { w: "x - w" } }));
    expect(result.point.moments[1]).toBeCloseTo(3.25, 4);
    expect(result.point.moments.slice(2)).toEqual([null, null, null, null]);
    expect(codesOf(result)).toEqual(["not-converged"]);
  });

  test("says when it has held the state still, and gives no potential then", async () => {
    const result = await inspect(
      ruleOn(["w"], { state: { m: { start: 1, next: "0.9 * m" } }, update: { w: "m + x - w" } }),
    );
    expect(result.optima[0].at[0]).toBeCloseTo(1, 9);
    expect(codesOf(result)).toEqual(["first-step-only"]);
    expect(result.sections[0].potential).toBeUndefined();
  });

  test("keeps to the diagonal for many weights", async () => {
    const model = defineModel({
      weights: { w: { size: 200, start: 2 } },
      data: NOISE,
      update: { w: "x - tanh(w)" },
      rate: 0.1,
    });
    const { point, optima, potentialConditions: conditions } = await inspect(model);
    expect([point.diffusion, optima, conditions]).toEqual([null, null, null]);
    expect(gap(point.meanSquare, Array(200).fill(1 + Math.tanh(2) ** 2))).toBeLessThan(1e-12);
  });

  test.each([[["a"]], [["a", "b"]]])("has no NaN where the rule over %j has no value", async (names) => {
    const result = await inspect(
      ruleOn(names, { loss: names.map((name) => `sqrt(${name}) * (${name} - 3 + x)`).join(" + ") }),
    );
    // JSON writes NaN as null.
    expect(JSON.stringify(JSON.parse(wholeJson(result)).sections)).not.toContain("null");
    expect(
      figures(result)
        .map(({ svg }) => svg)
        .join(),
    ).not.toMatch(/NaN|Infinity/);
  });

  test.each([
    [0.1, "good", /stable for the mean, the mean square and single runs/],
    [1, "fair", /stable for the mean and single runs, but unstable for the mean square/],
    [3, "poor", /is unstable for the mean, /],
  ])("puts the rate %d on the right side of 2/3, 2 and 2.42", async (rate, grade, text) => {
    const [verdict] = stabilityVerdicts(await inspect(filter([1], rate, [1], [-1, 1])));
    expect(verdict).toEqual({ grade, text: expect.stringMatching(text) });
  });

  test("is part of a report, its page and its files", async () => {
    const result = await report(filter([4], 0.005, [0.2], [-0.4, 0.4]), {
      method: "simulation",
      walkers: 100,
      steps: 100,
    });
    expect(Object.keys(JSON.parse(briefJson(result)).inspect)).not.toContain("sections");
    expect(csv(result)).toMatch(/^inspect,,point\/drift,0,,,,,-0\.(8|79999)/m);
    const page = html(result);
    for (const id of ["coefficients", "potential", "higher-terms"])
      expect(page).toContain(`id="inspect-${id}"`);
    expect(page).toContain("independent from step to step");
  });
});
