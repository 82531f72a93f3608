/** All that the points of a sweep depend on, as named facts, so that a refusal can say which one differs. */
import { createHash } from "node:crypto";
import type { PortableModel } from "../../model/read/portable.ts";
import type { Plan } from "../../questions/sweep/plan.ts";

export type Identity = Readonly<Record<string, string | undefined>>;

const DATA = "the data";
/** A longer value is not shown. */
const LONGEST_VALUE = 70;

const textOf = (value: unknown) =>
  JSON.stringify(value, (_, each: unknown) =>
    each === Infinity || each === -Infinity ? String(each) : each,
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
    "the version of weightspace": header.product.version,
    "the question": header.question,
    ...Object.fromEntries(Object.entries(keys).map(([key, value]) => [`the model's ${key}`, value])),
    [DATA]: model.columns && digestOf(model.columns),
    ...settings,
    set: byName(set),
    start: byName(start),
  };
  const given = Object.entries(facts).filter(([, value]) => value !== undefined);
  return byName(Object.fromEntries(given.map(([name, value]) => [name, textOf(value)])));
}

/** A line for each fact that differs. */
export function differences(stored: Identity, own: Identity): string[] {
  const names = [...new Set([...Object.keys(own), ...Object.keys(stored)])];
  return names
    .filter((name) => stored[name] !== own[name])
    .map((name) => {
      const [there, here] = [stored[name], own[name]].map((text = "not given") => text);
      const isShown = name !== DATA && Math.max(there.length, here.length) <= LONGEST_VALUE;
      return isShown ? `${name}: ${there} there, ${here} here` : `${name}: other values`;
    });
}
