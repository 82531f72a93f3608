/** Readers of options' values, which may come from JavaScript and so be anything. */
import { withCommas, quoted, suggestion } from "../formula/wording.ts";
import { ModelError } from "../model/error.ts";
import { isRecord } from "../model/record.ts";

export type Reader<T> = (value: unknown, name: string) => T;

export function shown(value: unknown): string {
  if (typeof value === "string") return quoted(value);
  if (typeof value === "function") return "a function";
  if (typeof value === "object" && value !== null) return Array.isArray(value) ? "a list" : "an object";
  return String(value);
}

/** `wanted` completes "… must be". */
export function reader<T>(wanted: string, accepts: (value: unknown) => boolean): Reader<T> {
  return (value, name) => {
    if (!accepts(value)) throw new ModelError(`${name} must be ${wanted}, not ${shown(value)}.`);
    return value as T;
  };
}

export function whole(least: number, most: number): Reader<number> {
  return reader(
    `a whole number from ${withCommas(least)} to ${withCommas(most)}`,
    (value) => typeof value === "number" && Number.isInteger(value) && value >= least && value <= most,
  );
}

export const text = reader<string>("text", (value) => typeof value === "string");

export function oneOf<T extends string>(choices: readonly T[]): Reader<T> {
  return (value, name) => {
    const word = text(value, name);
    const choice = choices.find((candidate) => candidate === word);
    if (choice === undefined)
      throw new ModelError(`Unknown ${name} ${quoted(word)}. ${suggestion(word, choices, `${name}s`)}`);
    return choice;
  };
}

/** One value counts as a list of one. */
export function listOf<T>(item: Reader<T>): Reader<T[]> {
  return (value, name) => Array.from(Array.isArray(value) ? value : [value], (one) => item(one, name));
}

const record = reader<Record<string, unknown>>("an object of names and values", isRecord);
const formula = reader<number | string>(
  "a finite number or a formula",
  (value) => typeof value === "string" || Number.isFinite(value),
);

export const formulasByName: Reader<Record<string, number | string>> = (value, name) =>
  Object.fromEntries(
    Object.entries(record(value, name)).map(([key, one]) => [
      key,
      formula(one, `In ${name}, ${quoted(key)}`),
    ]),
  );

export const callback = <T>() =>
  reader<(value: T) => void>("a function", (value) => typeof value === "function");

export const yesOrNo = reader<boolean>("true or false", (value) => typeof value === "boolean");

export type Read<Readers extends Record<string, Reader<unknown>>> = {
  readonly [Name in keyof Readers]?: ReturnType<Readers[Name]>;
};

/** Each of the options by its reader. One that is undefined counts as not given. */
export function read<Readers extends Record<string, Reader<unknown>>>(
  readers: Readers,
  options: unknown,
): Read<Readers> {
  const given = reader<Record<string, unknown>>("an object", isRecord)(options, "The options");
  const known = oneOf(Object.keys(readers));
  const entries = Object.entries(given).filter(([, value]) => value !== undefined);
  const setting = "set" in readers && ["rate", "batch", "momentum"].find((name) => given[name] !== undefined);
  if (setting) throw new ModelError(`Unknown option ${quoted(setting)}. Give it within the option "set".`);
  return Object.fromEntries(
    entries.map(([name, value]) => [name, readers[known(name, "option")](value, name)]),
  ) as Read<Readers>;
}
