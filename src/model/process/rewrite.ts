/** Steps that are made from others, by changing where their data comes from. */
import type { Expr } from "../../formula/graph.ts";
import { variableNames } from "../../formula/rewrite.ts";
import type { StateVariable, Step } from "../step.ts";

/** With `change` applied, all at once, to every formula that may read a step's data. */
export function withFormulas(step: Step, change: (roots: Expr[]) => readonly Expr[]): Step {
  const { state, H, open, loss, origin } = step;
  const roots = [
    ...state.flatMap(({ next, walked = next }) => [next, walked]),
    ...H,
    ...open.next,
    ...(loss ? [loss] : []),
    ...origin.data.map(({ value }) => value),
  ];
  const images = new Map(change(roots).map((image, i) => [roots[i], image]));
  const image = (root: Expr) => images.get(root)!;
  return {
    ...step,
    state: state.map((own) => ({
      ...own,
      next: image(own.next),
      ...(own.walked && { walked: image(own.walked) }),
    })),
    H: H.map(image),
    open: { ...open, next: open.next.map(image) },
    loss: loss && image(loss),
    origin: { ...origin, data: origin.data.map(({ name, value }) => ({ name, value: image(value) })) },
  };
}

/** With only those variables of the state that are `kept`. */
export function withState(step: Step, kept: (own: StateVariable) => boolean): Step {
  const some = <T>(all: readonly T[]) => all.filter((_, i) => kept(step.state[i]));
  return {
    ...step,
    state: some(step.state),
    open: { ...step.open, next: some(step.open.next) },
    origin: { ...step.origin, formulas: some(step.origin.formulas) },
  };
}

/** With more variables of the data process, after all others. */
export function withMoreState(step: Step, more: readonly StateVariable[]): Step {
  const { state, open, origin } = step;
  const formula = { subject: "the order of the data", place: origin.formulas[0].place };
  return {
    ...step,
    state: [...state, ...more],
    open: { ...open, next: [...open.next, ...more.map(({ next }) => next)] },
    origin: { ...origin, formulas: [...origin.formulas, ...more.map(() => formula)] },
  };
}

/** The formulas that are read off a state: targets, expectations and the measure of progress. */
export function observedIn({ targets, expectations, progress }: Step): Expr[] {
  return [...[...targets, ...expectations].map(({ value }) => value), ...(progress ? [progress] : [])];
}

/** Without the parameters and draws that nothing uses. */
export function pruned(step: Step): Step {
  const { state, rate, H, loss, origin } = step;
  const used = variableNames([
    ...state.flatMap(({ variable, start, next, walked = next }) => [variable, start, next, walked]),
    rate,
    ...H,
    ...(loss ? [loss] : []),
    ...observedIn(step),
  ]);
  const isUsed = (each: { variable: { name: string } }) => used.has(each.variable.name);
  const isAtHand = (name: string) => used.has(name) || name === origin.exemplar.name;
  return {
    ...step,
    parameters: step.parameters.filter(isUsed),
    startDraws: step.startDraws.filter(isUsed),
    data: { ...step.data, draws: step.data.draws.filter(isUsed) },
    origin: {
      ...origin,
      data: origin.data.filter(({ value }) => [...variableNames([value])].every(isAtHand)),
    },
  };
}
