// Asks the product one model's question, and sets each estimate and each verdict against its reference.
import { inModelUnits } from "./models/units.js";
import { randomFrom } from "./random.js";
import { Unsettled } from "./references/arrivals.js";
import { sum } from "./references/calculus.js";

/** A reference is computed twice, and granted twice the difference, and this much rounding. */
const REFINEMENTS = [1, 1.5];
const ROUNDING = { relative: 1e-8, absolute: 1e-13 };
/** The warnings that tell a user not to trust the errors. */
const DOUBTS = new Set(["not-converged", "range-too-small"]);

/** A model for which no reference can be had, such as one that never arrives, is drawn again. `accept` may find that out too. */
export function trialOf(family, index, seed, accept = () => {}) {
  const random = randomFrom(`${family.name} ${index} ${seed}`);
  for (;;) {
    try {
      const trial = family.draw(random);
      accept(trial);
      return trial;
    } catch (error) {
      if (!(error instanceof Unsettled)) throw error;
    }
  }
}

/** [path, leaf] for each number, boolean or { value, unsure } in a nested object. */
function leavesOf(tree, path = []) {
  if (tree === undefined) return [];
  if (typeof tree !== "object" || "unsure" in tree) return [[path, tree]];
  return Object.entries(tree).flatMap(([key, branch]) => leavesOf(branch, [...path, key]));
}

const follow = (tree, path) => path.reduce((branch, key) => branch?.[key], tree);
/** The `covariance` has one matrix of values and one of errors, with NaN where it is not known. */
function estimateAt(answer, path) {
  if (path.at(-3) !== "covariance") return follow(answer, path);
  const [value, error] = ["value", "error"].map((part) => follow(answer, path.toSpliced(-2, 0, part)));
  return value === undefined || Number.isNaN(value) ? undefined : { value, error };
}
const distance = (a, b) => (a === b ? 0 : Math.abs(a - b));
const isAmong = (fields, path) => path.some((key) => fields.includes(key));

export function referencesOf({ truth, question, units, unasked = [] }) {
  const [coarse, fine] = REFINEMENTS.map((refinement) => truth(refinement));
  const referenceOf = ([path, leaf]) => {
    if (typeof leaf === "object") return { path, ...leaf };
    if (typeof leaf === "boolean" || leaf === Infinity) return { path, value: leaf, unsure: 0 };
    if (Number.isNaN(leaf)) throw new Error(`The reference for ${path.join(" ")} is NaN.`);
    // The references for a passage subtract nothing, so even their smallest probabilities have all their digits.
    const rounding = ROUNDING.relative * Math.abs(leaf) + (question === "passage" ? 0 : ROUNDING.absolute);
    return { path, value: leaf, unsure: 2 * distance(leaf, follow(coarse, path)) + rounding };
  };
  return leavesOf(fine)
    .filter(([path]) => !isAmong(unasked, path))
    .map(referenceOf)
    .map((reference) => (units ? inModelUnits(reference, units, question) : reference));
}

/** `inspect` rounds a stable rate to the digits that are sure, so its error is one unit of the last. */
function toLastDigit(value) {
  if (value === 0 || value === Infinity) return { value, error: 0 };
  const [digits, exponent] = value.toExponential().split("e");
  return { value, error: 10 ** (Number(exponent) + 1 - digits.replace(/\D/g, "").length) };
}

/**
 * A verdict is a boolean, or the claim that a quantity is infinite. It `isFalse` or it is not. Of any other estimate,
 * `miss` is the true error over `error`, once the reference's own uncertainty is granted: above 1, it is not covered.
 * An error beyond the share `usable` of the truth tells nothing.
 */
function compare(told, { path, value, unsure }, usable) {
  // Only a grid method has `isPoint`, and to leave it out is to claim no point.
  if (path.at(-1) === "isPoint" && value === false) return { isFalse: told === true };
  if (told === undefined || told === null) return { isUntold: true };
  if (typeof value === "boolean") return { isFalse: told !== value };
  const estimate = typeof told === "number" ? toLastDigit(told) : told;
  if (value === Infinity && estimate.value === Infinity) return { isFalse: false };
  if (estimate.error === Infinity || estimate.error > usable * Math.abs(value)) return { isUntold: true };
  if (value === Infinity || estimate.value === Infinity) return { isFalse: true };
  const off = distance(estimate.value, value);
  return {
    miss: off <= unsure ? 0 : (off - unsure) / estimate.error,
    overstatement: estimate.error > unsure ? estimate.error / Math.max(off, unsure) : undefined,
  };
}

/** The answer of the method named, or else of the one that the product chose. */
function answerIn(result, { question, settings }) {
  if (question === "inspect") return result;
  return settings.method ? result.results?.[settings.method] : Object.values(result.results ?? {})[0];
}

/** `library` has `defineModel` and an `engine`. If the product throws, that is the `failure`, and nothing is judged. */
export async function judge({ defineModel, engine }, trial, references, mostSeconds = Infinity) {
  const { question, model, options, settings, truthGiven, mayNotTell = [], usable } = trial;
  const [before, stop] = [process.cpuUsage(), new AbortController()];
  const spent = () => sum(Object.values(process.cpuUsage(before))) / 1e6;
  // The limit is on processor time, so a busy machine fails no more models than an idle one.
  const onProgress = () => spent() > mostSeconds && stop.abort(new Error("It ran out of time."));
  let result;
  try {
    result = await engine[question](defineModel(model), {
      ...options,
      ...settings,
      onProgress,
      signal: stop.signal,
    });
  } catch (error) {
    return { checks: [], codes: [], hasWarned: false, failure: error.message, seconds: spent() };
  }
  const [seconds, answer] = [spent(), answerIn(result, trial)];
  const codes = result.warnings.map(({ code }) => code);
  const late = truthGiven && answer ? referencesOf({ ...trial, truth: truthGiven(answer.effort) }) : [];
  const checks = [...references, ...late].map((reference) => {
    const { path, value, unsure } = reference;
    const told = path[0] === "warns" ? codes.includes(path[1]) : estimateAt(answer, path);
    return {
      name: path.join(" "),
      told,
      truth: value,
      unsure,
      ...compare(told, reference, usable),
      isExcused: codes.length > 0 && isAmong(mayNotTell, path),
    };
  });
  return { checks, codes, hasWarned: codes.some((code) => DOUBTS.has(code)), seconds };
}
