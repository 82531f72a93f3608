import { expect } from "vitest";
import { createEngine } from "../../src/index.ts";
import { covers, leastCover } from "../numerics/samples.js";

const engine = createEngine({ threads: 1 });

/** The simulation's own answer, with the codes of its warnings. */
export async function simulate(question, model, options) {
  const { results, warnings } = await engine[question](model, { method: "simulation", ...options });
  return { ...results.simulation, codes: warnings.map(({ code }) => code) };
}

/** One right answer in twenty lies outside its error, so a single one is granted twice that. */
export function expectNear(estimate, truth, widest) {
  expect(Math.abs(estimate.value - truth)).toBeLessThanOrEqual(2 * estimate.error);
  expect(estimate.error).toBeLessThanOrEqual(widest);
}

/** `pairsFor(seed)` gives name → [estimate, truth]. */
export async function expectCover(seeds, pairsFor) {
  const hits = new Map();
  for (let seed = 0; seed < seeds; seed++) {
    for (const [name, [estimate, truth]] of Object.entries(await pairsFor(seed))) {
      expect(estimate.error, name).toBeLessThan(Infinity);
      hits.set(name, (hits.get(name) ?? 0) + Number(covers(estimate, truth)));
    }
  }
  for (const [name, count] of hits) expect(count / seeds, name).toBeGreaterThan(leastCover(seeds));
}

export function hasNaN(node) {
  return typeof node === "object" && node !== null ? Object.values(node).some(hasNaN) : Number.isNaN(node);
}
