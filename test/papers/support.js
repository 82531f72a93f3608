import { parseHTML } from "linkedom";
import { expect } from "vitest";
import { createEngine, parseModel } from "../../src/index.ts";
import { exampleText } from "../../src/node/examples.ts";
import { countUpTo } from "../../src/numerics/arrays.ts";
import { createLaboratory } from "../../src/papers/experiments.ts";
import { idOf, plateOf, slideOf } from "../../src/plot/papers/plate.ts";
import { RECIPES } from "../../src/plot/papers/plate.ts";
import { binned } from "../../src/result/binning.ts";

/** The real engine, which remembers its answers, so that an experiment runs once for all its claims and its drawing. */
function rememberingEngine() {
  const engine = createEngine({ threads: 1 });
  const answers = new Map();
  const remembering = (question) => (model, options) => {
    const key = JSON.stringify([question, model.definition, options]);
    if (!answers.has(key)) answers.set(key, engine[question](model, options));
    return answers.get(key);
  };
  return Object.fromEntries(
    ["inspect", "evolve", "equilibrium", "passage"].map((name) => [name, remembering(name)]),
  );
}

export const laboratory = createLaboratory(rememberingEngine(), (name) => parseModel(exampleText(name)));

export const massIn = (state, low, high) => binned(state.marginals.v, Float64Array.of(low, high))[0];
export const at = ({ snapshots }, n) => snapshots.find(({ step }) => step === n);
export const valueAt = ({ axes: [axis] }, values, v) => values[countUpTo(axis, v + 1e-9) - 1];

/** Within twice the 95 % bars, which is about four standard deviations. The bars must be narrow enough to tell. */
export function expectAgreement(a, b, widest = 0.1 * Math.abs(b.value)) {
  expect(a.error + b.error).toBeLessThan(widest);
  expect(Math.abs(a.value - b.value)).toBeLessThan(2 * (a.error + b.error));
}

/** A figure that travels alone has only real numbers in it, and says which settings are ours. */
export async function expectHonestSlide(id) {
  const svg = slideOf(
    await plateOf(
      RECIPES.find((recipe) => idOf(recipe) === id),
      laboratory,
    ),
  );
  expect(svg.replace(/base64,[^"]*/g, "")).not.toMatch(/NaN|undefined|Infinity/);
  const words = Array.from(parseHTML(svg).document.querySelectorAll("text"), (line) => line.textContent).join(
    " ",
  );
  expect(words).toMatch(/Our reconstruction|The settings are the paper's/);
  expect(words.includes("does not confirm")).toBe(words.includes("XOR"));
}
