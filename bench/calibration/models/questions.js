// A trial is { question, model, options, truth }. `truth(refinement)` has the shape of a method's result, with a number
// for each estimate that it knows and a boolean for each verdict. Under `warns` it says which warnings must be given,
// and which must not. A trial may also have:
//
//   truthGiven(effort)  a further `truth`, for what depends on how long the method ran
//   unasked             the fields of `truth` that the method does not offer
//   mayNotTell          the fields that the method may leave without a bound, if it warns
//   usable              the relative error beyond which an estimate counts as not told
//
// These are the parts that several families share.
import { short } from "../random.js";
import { passageOf } from "../references/arrivals.js";
import { range } from "../references/calculus.js";
import { choice } from "../references/laws.js";

/** The fields of a state, for `mayNotTell`. */
export const STATE = ["exists", "mean", "variance", "quantiles", "expect"];

/** A trial whose truth is in closed form. */
export const knownTrial = (question, model, truth, options = {}) => ({
  question,
  model,
  options,
  truth: () => truth,
});

/** Two ascending steps: one in the transient of a rule that forgets in `memory` steps, and one about its end. */
export function stepsFor(random, memory) {
  const early = Math.ceil(random.scale(0.5, memory));
  return [early, early + Math.ceil(memory * random.scale(0.5, 5))];
}

/** `statesAt(steps, refinement)` gives a state for each step, of which the last may be infinite. */
export function stateTrial(question, { model, at, expect = [], statesAt, settled }) {
  if (question === "evolve") {
    return {
      question,
      model,
      options: { at, expect },
      truth: (refinement) => ({ snapshots: statesAt(at, refinement) }),
    };
  }
  const truth = (refinement) => ({ ...statesAt([Infinity], refinement)[0], ...settled });
  return { question, model, options: { expect }, truth };
}

/** It asks for `within` well before the mean time, and about it. `steadiness` is how exact the process is. */
export function passageTrial(random, model, processAt, steadiness = 1e-8) {
  const names = Object.keys(model.target);
  const { mean } = passageOf(processAt(1), names, [], 1e-2);
  const at = [random.scale(0.01, 0.3), random.scale(0.5, 3)].map(
    (share, k) => Math.ceil(short(share * mean)) + k,
  );
  const truth = (refinement) => passageOf(processAt(refinement), names, at, steadiness / refinement ** 6);
  return { question: "passage", model, options: { at }, truth };
}

/** The model's `target` for intervals of a formula. */
export function targetsOn(formula, intervals) {
  const condition = ([low, high]) =>
    [low > -Infinity && `${formula} > ${low}`, high < Infinity && `${formula} < ${high}`]
      .filter(Boolean)
      .join(" and ");
  return Object.fromEntries(intervals.map((interval, k) => [["first", "second"][k], condition(interval)]));
}

/** Two to five uneven values from about −1 to about 1, with chances in sixteenths. */
export function fewValues(random) {
  const count = random.pick([2, 2, 3, 4, 5]);
  const sixteenths = range(count, () => 2);
  for (let k = 2 * count; k < 16; k++) sixteenths[random.whole(0, count - 1)]++;
  const values = range(count, (k) => short((2 * k) / (count - 1) - 1 + random.between(-0.2, 0.2)));
  return choice(
    values,
    sixteenths.map((k) => k / 16),
  );
}
