// Quadratures that are cut at switches: staircases, switches that no point moves, and the work of cutting.
import { expect, it } from "vitest";
import { defineModel } from "../../src/index.ts";
import { createKernels } from "../../src/kernel/kernels.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { averager } from "../../src/quadrature/outcomes.ts";
import { moveOf } from "../../src/quadrature/transition.ts";
import { normalBelow } from "../exact/support.js";

/** The mean move from `w`, and the work of fitting the rule there. */
function meanMove(data, update, w, refinement) {
  const step = lower(defineModel({ weights: { w: 0 }, data, update: { w: update }, rate: 1 }), {});
  const mean = averager(moveOf(step), refinement, createKernels());
  return { value: mean.means([w, 0], 1)[0][0] - w, work: mean.fitting() };
}

const sumOver = (count, term) => Array.from({ length: count }, (_, k) => term(k)).reduce((a, b) => a + b);
const X = { x: "normal(0, 1)" };

it.each([1, 3, 4, 6])("cuts at every stair of floor(%d x + w)", (slope) => {
  // The mean of a whole number N² is the sum over k of (2k − 1) P(|N| ≥ k).
  const tail = (k) => normalBelow((0.3 - k) / slope) + normalBelow((1 - k - 0.3) / slope);
  const truth = sumOver(60, (k) => (2 * k + 1) * tail(k + 1));
  expect(meanMove(X, `floor(${slope} * x + w)^2`, 0.3, 4).value / truth).toBeCloseTo(1, 7);
});

it("crosses a staircase along the draw in which it does not turn back", () => {
  // Given x, the argument is normal, and the trapezoidal rule sums what is left.
  const given = (x) =>
    sumOver(30, (k) => {
      const beyond = (side) => normalBelow((side * 0.3 * x * x - k - 0.5) / (0.4 * x));
      return (2 * k + 1) * (beyond(1) + beyond(-1));
    });
  const density = (x) => Math.exp((-x * x) / 2) / Math.sqrt(2 * Math.PI);
  const truth = sumOver(80, (k) => 0.2 * given(0.1 * k + 0.05) * density(0.1 * k + 0.05));
  const { value } = meanMove({ ...X, e: "normal(0, 0.4)" }, "round((w * x + e) * x)^2", 0.3, 16);
  expect(value).toBeCloseTo(truth, 5);
});

it("counts the work of each cut", () => {
  const [few, many] = [1, 6].map((slope) => meanMove(X, `floor(${slope} * x + w)`, 0.3, 4).work);
  expect(many).toBeGreaterThan(2 * few);
  expect(few).toBeGreaterThan(0);
});

it("cuts only once where no point moves the switch", () => {
  const { value, work } = meanMove(X, "(x > 0.7) * w", 2, 2);
  expect(value).toBeCloseTo(2 * normalBelow(-0.7), 7);
  expect(work).toBe(0);
});

const NORMALS = { x: "normal(0, 1)", y: "normal(0, 1)", e: "normal(0, 0.5)" };
const bell = (t) => Math.exp((-t * t) / 2) / Math.sqrt(2 * Math.PI);

it.each([-2, 0, 0.4, 3.5])("turns the rule to a switch that lies %d deviations along one direction", (t) => {
  // With r = 0.8 x − y + e of deviation s, E[x | r] = 0.8 r / s², and E[r; r > t s] = s φ(t).
  const s = Math.hypot(0.8, 1, 0.5);
  const { value, work } = meanMove(NORMALS, `(w * x - y + e > ${t * s}) * x`, 0.8, 1);
  expect(value / ((0.8 * bell(t)) / s)).toBeCloseTo(1, 2);
  expect(work).toBeLessThan(meanMove(NORMALS, `(w * x - y + e^3 > ${t * s}) * x`, 0.8, 1).work / 2);
});

it("cuts a turned rule at each switch that reads the same direction", () => {
  // By Stein's lemma, E[g(r) x] = 0.8 E[g′(r)].
  const s = Math.hypot(0.8, 1, 0.5);
  const { value } = meanMove(NORMALS, "max(-1, min(0.3 + w * x - y + e, 1)) * x", 0.8, 4);
  expect(value).toBeCloseTo(0.8 * (normalBelow(0.7 / s) - normalBelow(-1.3 / s)), 6);
});

it("does not turn the rule where two switches cross", () => {
  // Sheppard's formula, for a correlation of 0.8 / √1.64.
  const { value } = meanMove({ ...X, y: X.x }, "(w * x - y > 0) * (x > 0)", 0.8, 32);
  expect(value).toBeCloseTo(1 / 4 + Math.asin(0.8 / Math.sqrt(1.64)) / (2 * Math.PI), 3);
});
