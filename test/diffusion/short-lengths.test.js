import { expect, test } from "vitest";
import { ask, expectCovers } from "./support.js";

test.each([
  [0.02, 1, 0],
  [0.001, 1000, 1000],
])("Brownian motion finds a hole of radius %d with the chance ln r / ln ε", async (radius, unit, offset) => {
  const square = `((a - ${offset}) / ${unit})^2 + b^2`;
  const { targets, mean } = await ask("passage", {
    weights: { a: offset + 0.3 * unit, b: 0.4 },
    data: { x: `normal(0, ${unit})`, y: "normal(0, 1)" },
    update: { a: "x", b: "y" },
    rate: 0.05,
    target: { hole: `${square} < ${radius ** 2}`, out: `${square} > 1` },
  });
  const chance = Math.log(0.5) / Math.log(radius);
  expectCovers(targets.hole, chance, 0.03);
  expectCovers(mean, (1 - chance * (1 - radius ** 2) - 0.25) / (2 * 0.05 ** 2), 0.01);
});

const settled = async (w, update, formula) =>
  ask(
    "equilibrium",
    { weights: { w }, data: { x: "normal(0, 1)" }, update: { w: update }, rate: 0.1 },
    { method: "sde", expect: formula },
  );

test.each([
  ["a wall", { start: 1, range: [0, Infinity], clip: true }, "0.02 - w + sqrt(w) * x", "sqrt(w)"],
  ["an open line", 4, "3.02 - w + sqrt(max(w - 3, 0)) * x", "sqrt(max(w - 3, 0))"],
])("Feller's diffusion on %s has its gamma law", async (_, w, update, root) => {
  // √θ Γ(k + 1/2) / Γ(k), for the shape 0.4 and the scale 0.05.
  expectCovers((await settled(w, update, root)).expect[root], 0.10772563350417, 1e-3);
});

test("Wright and Fisher's diffusion has its beta law, which is singular at both walls", async () => {
  const w = { start: 0.5, range: [0, 1], clip: true };
  const answer = await settled(w, "0.01 * (1 - w) - 0.03 * w + sqrt(w * (1 - w)) * x", "sqrt(w)");
  // Of Beta(0.2, 0.6).
  expectCovers(answer.mean.w, 0.25, 1e-3);
  expectCovers(answer.variance.w, 0.12 / (0.64 * 1.8), 1e-3);
  expectCovers(answer.expect["sqrt(w)"], 0.36679136218487, 1e-3);
  expect(answer.codes).toEqual([]);
});

test("the error holds where a quarter of the mass is nearer to the walls than the cells reach", async () => {
  const w = { start: 0.5, range: [0, 1], clip: true };
  const answer = await settled(w, "0.002 * (1 - w) - 0.006 * w + sqrt(w * (1 - w)) * x", "w");
  // Of Beta(0.04, 0.12).
  expectCovers(answer.mean.w, 0.25, 1e-3);
  expectCovers(answer.variance.w, 0.1875 / 1.16, 1e-3);
});
