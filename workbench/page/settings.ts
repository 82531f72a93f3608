/** The settings as the fields of a link, and what a change of view does to them. */
import type { MethodName, Order, QuestionKind } from "weightspace";
import type { Outline, Settings } from "../protocol.ts";
import { firstView, MOST_EFFORT, MOST_STEPS, VIEW_NAMES, VIEW_OF, VIEWS } from "../views.ts";

export const ORDERS: Record<Order, string> = {
  random: "random, with replacement",
  shuffle: "shuffle, anew in each epoch",
  "shuffle-once": "shuffle-once, then repeat",
  cycle: "cycle, as in the table",
};

const QUESTIONS = Object.keys(VIEW_OF) as QuestionKind[];
const METHODS = [...new Set(Object.values(VIEWS).flatMap((view) => view.methods))];

/** One that the model does not allow gives way to the usual one. */
export function aimOf({ aim }: Settings, outline: Outline | undefined): QuestionKind {
  const aims = outline?.aims ?? QUESTIONS;
  return aims.find((each) => each === aim) ?? aims[0];
}

/** Under another tab or aim. The steps and methods that were chosen are put by, and those chosen there come back. */
export function moved(
  settings: Settings,
  to: Pick<Settings, "view" | "aim">,
  outline: Outline | undefined,
): Settings {
  const placeOf = (own: Settings) => {
    const view = own.view ?? firstView(outline?.weights.length ?? 1);
    return { view, question: view === "best" ? aimOf(own, outline) : VIEWS[view].question };
  };
  const [here, there] = [settings, { ...settings, ...to }].map(placeOf);
  const { [there.question]: steps, ...otherSteps } = {
    ...settings.otherSteps,
    [here.question]: settings.steps,
  };
  const { [there.view]: methods, ...otherMethods } = {
    ...settings.otherMethods,
    [here.view]: settings.methods,
  };
  return { ...settings, ...to, steps, methods, otherSteps, otherMethods };
}

/** After a choice of columns. They make other weights, which have other starts and may be too many to draw. */
export function refitted(settings: Settings, isNewRule: boolean, hasTarget: boolean): Settings {
  const mayNotFit =
    settings.view === "density" || settings.view === "map" || (settings.view === "passage" && !hasTarget);
  const own = mayNotFit ? moved(settings, { view: undefined }, undefined) : settings;
  if (!isNewRule) return { ...own, start: {} };
  const { view, methods, effort } = own;
  return { set: {}, start: {}, effort, ...(view && { view, methods }) };
}

type Value = string | number | undefined;

/** A field without a value is to be left out. */
export function fieldsOf(settings: Settings): [name: string, value: Value][] {
  const { view, set, start, order, effort, measure, aim, lowest, highest, steps, methods } = settings;
  const textOf = (value: Value | MethodName[]) => (Array.isArray(value) ? value.join(" ") : value);
  const named = (prefix: string, values: Record<string, Value | MethodName[]> = {}) =>
    Object.entries(values).map(([name, value]): [string, Value] => [prefix + name, textOf(value)]);
  return [
    ["view", view],
    ...named("set.", set),
    ...named("start.", start),
    ...named("", { order, effort, measure, aim, lowest, highest, steps, methods }),
    ...named("steps.", settings.otherSteps),
    ...named("methods.", settings.otherMethods),
  ];
}

export function numberIn(text: string | null, isAllowed: (value: number) => boolean): number | undefined {
  return text?.trim() && isAllowed(Number(text)) ? Number(text) : undefined;
}

/** Whatever is not understood is passed over. */
export function settingsIn(fields: URLSearchParams): Settings {
  const prefixed = (prefix: string) =>
    Object.fromEntries(
      [...fields].flatMap(([key, text]) => {
        const value = key.startsWith(prefix) ? numberIn(text, Number.isFinite) : undefined;
        return value === undefined ? [] : [[key.slice(prefix.length), value]];
      }),
    );
  const oneOf = <T>(names: T[], key: string) => names.find((name) => name === fields.get(key));
  const count = (key: string, most: number) =>
    numberIn(fields.get(key), (value) => Number.isInteger(value) && value >= 1 && value <= most);
  const methods = (key: string) => {
    const names = fields.get(key)?.split(" ");
    return names && METHODS.filter((method) => names.includes(method));
  };
  return {
    view: oneOf(VIEW_NAMES, "view"),
    set: prefixed("set."),
    start: prefixed("start."),
    order: oneOf(Object.keys(ORDERS) as Order[], "order"),
    effort: count("effort", MOST_EFFORT),
    measure: fields.get("measure")?.trim() || undefined,
    aim: oneOf(QUESTIONS, "aim"),
    lowest: numberIn(fields.get("lowest"), Number.isFinite),
    highest: numberIn(fields.get("highest"), Number.isFinite),
    steps: count("steps", MOST_STEPS),
    methods: methods("methods"),
    otherSteps: Object.fromEntries(QUESTIONS.map((name) => [name, count(`steps.${name}`, MOST_STEPS)])),
    otherMethods: Object.fromEntries(VIEW_NAMES.map((name) => [name, methods(`methods.${name}`)])),
  };
}
