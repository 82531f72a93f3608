import { expect } from "vitest";
import { createEngine } from "../../src/index.ts";
import { covers, leastCover } from "../numerics/samples.js";

const engine = createEngine({ threads: 1 });

/** The simulation's own answer, with the codes of its warnings. */
export async function simulate(question, model, options) {
  const { results, warnings } = await engine[question](model, { method: "simulation", ...options });
  return {
    ...results[options?.method ?? "simulation"],
    codes: warnings.filter((own) => own.method).map(({ code }) => code),
  };
}

/** One right answer in twenty lies outside its error, so a single one is granted twice that. */
export function expectNear(estimate, truth, widest) {
  expect(widest).toBeLessThan(Infinity);
  expect(Math.abs(estimate.value - truth)).toBeLessThanOrEqual(2 * estimate.error);
  expect(estimate.error).toBeLessThanOrEqual(widest);
}

/** An honest 95 % bar is about twice the usual miss, and a cautious one a few times more. */
const MOST_OVERSTATED = 10;

/** `pairsFor(seed)` gives name → [estimate, truth]. The bars must cover the truth, and not by being uselessly wide. */
export async function expectCover(seeds, pairsFor) {
  const runs = [];
  for (let seed = 0; seed < seeds; seed++) runs.push(await pairsFor(seed));
  for (const name of Object.keys(runs[0])) {
    const pairs = runs.map((run) => run[name]);
    const hits = pairs.filter(([estimate, truth]) => covers(estimate, truth));
    expect(hits.length / seeds, name).toBeGreaterThan(leastCover(seeds));
    const errors = Math.hypot(...pairs.map(([{ error }]) => error));
    const misses = Math.hypot(...pairs.map(([{ value }, truth]) => value - truth));
    expect(errors, name).toBeLessThanOrEqual(MOST_OVERSTATED * misses);
  }
}

export function hasNaN(node) {
  return typeof node === "object" && node !== null ? Object.values(node).some(hasNaN) : Number.isNaN(node);
}
