// Asks the product one model's question, and sets each estimate against its reference.
import { randomFrom } from "./random.js";
import { Unsettled } from "./references/arrivals.js";
import { sum } from "./references/calculus.js";

/** A reference is computed twice, and granted twice the difference, and this much rounding. */
const REFINEMENTES = [1, 1.5];
const ROUNDING = { relative: 1e-8, absolute: 1e-13 };
/** The warnings that tell a user not to trust the errors. */
const DOUBTS = new Set(["not-converged", "range-too-small"]);

/** A model for which no reference can be had, such as one that never arrives, is drawn again. */
export function trialOf(family, index, seed) {
  const random = randomFrom(`${family.name} ${index} ${seed}`);
  for (;;) {
    try {
      return family.draw(random);
    } catch (error) {
      if (!(error instanceof Unsettled)) throw error;
    }
  }
}

/** [path, leaf] for each number, or { value, unsure }, in a nested object. */
function leavesOf(tree, path = []) {
  if (tree === undefined) return [];
  if (typeof tree === "number" || "unsure" in tree) return [[path, tree]];
  return Object.entries(tree).flatMap(([key, branch]) => leavesOf(branch, [...path, key]));
}

const follow = (tree, path) => path.reduce((branch, key) => branch?.[key], tree);
const distance = (a, b) => (a === b ? 0 : Math.abs(a - b));

export function referencesOf({ truth, question }) {
  const [coarse, fine] = REFINEMENTES.map((refinement) => truth(refinement));
  return leavesOf(fine).map(([path, leaf]) => {
    if (typeof leaf !== "number") return { path, ...leaf };
    if (Number.isNaN(leaf)) throw new Error(`The reference for ${path.join(" ")} is NaN.`);
    // The references for a passage subtract nothing, so even their smallest probabilities have all their digits.
    const rounding = ROUNDING.relative * Math.abs(leaf) + (question === "passage" ? 0 : ROUNDING.absolute);
    return {
      path,
      value: leaf,
      unsure: leaf === Infinity ? 0 : 2 * distance(leaf, follow(coarse, path)) + rounding,
    };
  });
}

/** `miss` is the true error over `error`, once the reference's own uncertainty is granted: above 1, it is not covered. */
function check(estimate, { path, value, unsure }) {
  const facts = { name: path.join(" "), estimate, truth: value, unsure };
  if (!estimate || estimate.error === Infinity) return { ...facts, isUntold: true };
  const off = distance(estimate.value, value);
  return {
    ...facts,
    miss: off <= unsure ? 0 : (off - unsure) / estimate.error,
    overstatement: off > 0 && estimate.error > 0 ? estimate.error / off : undefined,
  };
}

/** `library` has `defineModel` and an `engine`. If the product throws, that is the `failure`, and nothing is told. */
export async function judge({ defineModel, engine }, trial, references, mostSeconds = Infinity) {
  const { question, model, options, settings } = trial;
  const [before, stop] = [process.cpuUsage(), new AbortController()];
  const seconds = () => sum(Object.values(process.cpuUsage(before))) / 1e6;
  // The limit is on processor time, so a busy machine fails no more models than an idle one.
  const onProgress = () => seconds() > mostSeconds && stop.abort(new Error("It ran out of time."));
  const asked = { ...options, ...settings, onProgress, signal: stop.signal };
  const { results, warnings, failure } = await engine[question](defineModel(model), asked).catch((error) => ({
    results: {},
    warnings: [],
    failure: error.message,
  }));
  const codes = warnings.map(({ code }) => code);
  return {
    checks: references.map((reference) => check(follow(results[settings.method], reference.path), reference)),
    codes,
    hasWarned: codes.some((code) => DOUBTS.has(code)),
    failure,
    seconds: seconds(),
  };
}
