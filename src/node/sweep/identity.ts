/** All that the points of a sweep depend on, as named facts, so that a refusal can say which one differs. */
import { createHash } from "node:crypto";
import type { PortableModel } from "../../model/read/portable.ts";
import { SOLE_TARGET } from "../../model/read/rule.ts";
import type { Plan } from "../../questions/sweep/plan.ts";

export type Identity = Readonly<Record<string, string | undefined>>;

const [VERSION, QUESTION, MODEL, DATA, TEST] = [
  "the version of weightspace",
  "the question",
  "the model's ",
  "the data",
  "the test data",
];
/** A longer value is not shown. */
const LONGEST_VALUE = 70;

export const textOf = (value: unknown, indent?: number): string =>
  JSON.stringify(
    value,
    (_, each: unknown) => (each === Infinity || each === -Infinity ? String(each) : each),
    indent,
  );

const byName = (values: object) =>
  Object.fromEntries(Object.entries(values).sort(([a], [b]) => (a < b ? -1 : 1)));

function digestOf(columns: NonNullable<PortableModel["columns"]>): string {
  const hash = createHash("sha256");
  for (const [name, { shape, values }] of columns)
    hash.update(textOf([name, shape, values.length])).update(values);
  return hash.digest("hex");
}

/** The model's name and description, its files' places and how numbers are shown are no part of it. */
export function identityOf({ job: { model }, header }: Plan): Identity {
  const { name: _name, description: _description, version: _format, ...keys } = model.definition;
  const { decibels: _decibels, set, start, ...settings } = header.settings;
  const facts = {
    [VERSION]: header.product.version,
    [QUESTION]: header.question,
    ...Object.fromEntries(Object.entries(keys).map(([key, value]) => [MODEL + key, value])),
    [DATA]: model.columns && digestOf(model.columns),
    [TEST]: model.test && digestOf(model.test),
    ...settings,
    set: byName(set),
    start: byName(start),
  };
  const given = Object.entries(facts).filter(([, value]) => value !== undefined);
  return byName(Object.fromEntries(given.map(([name, value]) => [name, textOf(value)])));
}

/**
 * The JSON of a result's header, for a store of version 0.1, which kept only its identity. That has no formulas for
 * display, and its points name the weights. Undefined if a fact is damaged.
 */
export function headerFrom(identity: Identity): object | undefined {
  try {
    const facts = Object.entries(identity).map(([name, text]) => [name, JSON.parse(text!)]);
    const ofModel = facts.filter(([name]) => name.startsWith(MODEL));
    const definition = Object.fromEntries(ofModel.map(([name, value]) => [name.slice(MODEL.length), value]));
    const others = Object.fromEntries(facts.filter((fact) => !ofModel.includes(fact)));
    const { [VERSION]: version, [QUESTION]: question, [DATA]: _digest, ...settings } = others;
    const target = settings.target ?? definition.target ?? {};
    const model = {
      weights: question === "passage" ? Object.keys(definition.weights) : [],
      targets: typeof target === "string" ? { [SOLE_TARGET]: target } : target,
      definition,
      formulas: [],
    };
    return {
      version: 1,
      command: "sweep",
      product: { name: "weightspace", version },
      model,
      question,
      settings,
    };
  } catch {
    return undefined;
  }
}

/** A line for each fact that differs. */
export function differences(stored: Identity, own: Identity): string[] {
  const names = [...new Set([...Object.keys(own), ...Object.keys(stored)])];
  return names
    .filter((name) => stored[name] !== own[name])
    .map((name) => {
      const [there, here] = [stored[name], own[name]].map((text = "not given") => text);
      const isShown = name !== DATA && name !== TEST && Math.max(there.length, here.length) <= LONGEST_VALUE;
      return isShown ? `${name}: ${there} there, ${here} here` : `${name}: other values`;
    });
}
