import { expect } from "vitest";
import { chainOf } from "../../src/chain/chain.ts";
import { gridAxis, spaceOf } from "../../src/chain/space.ts";
import { defineModel, equilibrium, evolve, passage } from "../../src/index.ts";
import { createKernels } from "../../src/kernel/kernels.ts";
import { exactRows } from "../../src/methods/grid/exact/rows.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { evenly } from "../../src/numerics/arrays.ts";

const asker = (question) => async (definition, options) => {
  const method = options?.method ?? "exact";
  const { results, warnings } = await question(defineModel(definition), { threads: 1, ...options, method });
  const own = warnings.filter((warning) => warning.method);
  return {
    ...results[method],
    codes: own.map(({ code }) => code),
    messages: own.map(({ message }) => message),
  };
};
export const [evolved, passed, settled] = [evolve, passage, equilibrium].map(asker);

/** The error bar holds the truth, and is no wider than `widest`, which must be finite. */
export function expectCovers({ value, error }, truth, widest) {
  expect(widest).toBeLessThan(Infinity);
  expect(Math.abs(value - truth)).toBeLessThanOrEqual(error + 1e-13 * Math.abs(truth));
  expect(error).toBeLessThanOrEqual(widest);
}

/** Within its own error, which must be finite, and twice that of a simulation. */
export function expectAgrees(own, simulated) {
  expect(own.error + simulated.error).toBeLessThan(Infinity);
  expect(Math.abs(own.value - simulated.value)).toBeLessThan(own.error + 2 * simulated.error);
}

/** The exact chain on even grids, each given as [low, high, nodes]. */
export function chainOn(definition, grids, refinement = 1, { stencil, isNarrow } = {}) {
  const space = spaceOf(grids.map((grid) => gridAxis(evenly(...grid))));
  const step = lower(defineModel(definition), {});
  const build = exactRows.prepare(
    { step, space, refinement, stencil, isNarrow, support: true },
    createKernels(),
  );
  const half = space.size >> 1;
  return chainOf("steps", space, [
    build({ n: 0, first: 0, count: half }),
    build({ n: 0, first: half, count: space.size - half }),
  ]);
}

export function finish(work) {
  let next = work.next();
  while (!next.done) next = work.next();
  return next.value;
}

/** Φ, by Simpson's rule from 0 or, in the tail, by Laplace's continued fraction. */
export function normalBelow(z) {
  const density = (x) => Math.exp((-x * x) / 2) / Math.sqrt(2 * Math.PI);
  if (z > 0) return 1 - normalBelow(-z);
  let fraction = -z;
  for (let k = 400; k > 0; k--) fraction = -z + k / fraction;
  if (z < -2) return density(z) / fraction;
  const terms = Array.from(
    { length: 2001 },
    (_, k) => (k % 2000 === 0 ? 1 : k % 2 ? 4 : 2) * density((z * k) / 2000),
  );
  return 0.5 + (terms.reduce((a, b) => a + b) * z) / 6000;
}

export const AVERAGE = { weights: { w: 1 }, data: { x: "normal(0, 1)" }, update: { w: "x - w" }, rate: 0.1 };
export const COIN = { weights: { w: 0 }, data: { x: "choice([-1, 1])" }, update: { w: "x - w" }, rate: 0.5 };
export const LMS = {
  weights: { v: 0.2 },
  data: { s: "normal(0, 1)", e: "normal(0, 1)" },
  loss: "(e - v * s)^2 / 2",
  rate: 0.05,
};
export const DOUBLE_WELL = {
  weights: { w: -1 },
  data: { x: "normal(0, 1)" },
  loss: "(w^2 - 1)^2 / 4 + x * w",
  rate: 0.1,
  target: "abs(w - 1) < 0.1",
};
