import { evaluate } from "../../src/formula/evaluate.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { defineModel } from "../../src/model/model.ts";

/** A model of one weight at rate 1, but for `keys`. */
export const stepOf = (keys, settings) =>
  lower(defineModel({ weights: { w: 0 }, rate: 1, ...keys }), settings);

/** The elements of `roots`, flat. The state is the start, but for `state`; `draws` has a list for each of the step's. */
export function valuesOf(step, roots, { state = {}, draws = [], startDraws = [], n = 0 } = {}) {
  const bindings = new Map(step.parameters.map(({ variable, values }) => [variable.name, values]));
  const bind = (name, values) => bindings.set(name, Float64Array.from([values].flat()));
  bind("n", n);
  draws.forEach((values, i) => bind(step.data.draws[i].variable.name, values));
  startDraws.forEach((values, i) => bind(step.startDraws[i].variable.name, values));
  for (const { variable, start } of step.state) {
    bind(
      variable.name,
      Object.hasOwn(state, variable.name) ? state[variable.name] : [...evaluate([start], bindings)[0]],
    );
  }
  return evaluate(roots, bindings).flatMap((values) => Array.from(values, (x) => x + 0));
}

export const nextOf = (step, given) =>
  valuesOf(
    step,
    step.state.map(({ next }) => next),
    given,
  );
export const startOf = (step, given) =>
  valuesOf(
    step,
    step.state.map(({ start }) => start),
    given,
  );
export const expectationsOf = (step, given) =>
  valuesOf(
    step,
    step.expectations.map(({ value }) => value),
    given,
  );
