/** The option `over`: which settings a sweep changes, and through which values. */
import { decimalOf } from "../../formula/decimal.ts";
import { commaInNumber, COMMAS_SEPARATE, plainText } from "../../formula/typography.ts";
import { quoted, withCommas } from "../../formula/wording.ts";
import { ModelError } from "../../model/error.ts";
import { spelling } from "../../model/read/names.ts";
import type { Rule } from "../../model/read/rule.ts";
import { settingSuggestion } from "../../model/read/schema.ts";
import { SETTABLE } from "../../model/read/settings.ts";
import { isRecord } from "../../model/record.ts";
import { product } from "../../numerics/arrays.ts";
import type { PointSettings } from "../../result/sweep.ts";
import { listOf, reader } from "../values.ts";

/** A result with this many takes some hundred MB. */
const MOST_POINTS = 100_000;
/** The inner values of a range are rounded to this, so that 0.2:0.05:3:log has 0.1 and not its neighbour. */
const DIGITS = 14;

export interface Swept {
  readonly name: string;
  /** The option that would set it for a single question. */
  readonly option: "set" | "start";
  readonly values: number[];
}

const finite = reader<number>("a finite number", Number.isFinite);

export function sweptOf(over: unknown, rule: Rule): Swept[] {
  if (!isRecord(over) || Object.keys(over).length === 0) {
    throw new ModelError('A sweep needs the option over, such as { rate: "0.2:0.05:8:log" }.');
  }
  const swept = Object.entries(over).map(([name, given]) => ({
    name,
    option: optionOf(name, rule),
    values: valuesOf(given, name, name === "batch" && !rule.names.has(name)),
  }));
  const count = sizeOf(swept);
  if (count > MOST_POINTS) throw tooMany(count);
  return swept;
}

export const sizeOf = (swept: readonly Swept[]) => product(swept.map(({ values }) => values.length));

/** The last name changes fastest. */
export function settingsAt(swept: readonly Swept[], index: number): PointSettings {
  return Object.fromEntries(
    swept.map(({ name, values }, k) => [
      name,
      values[Math.floor(index / sizeOf(swept.slice(k + 1))) % values.length],
    ]),
  );
}

function optionOf(name: string, { names, constants, weights, state }: Rule): Swept["option"] {
  const [starts, settable] = [
    [...weights.keys(), ...state.keys()],
    [...constants.keys(), ...SETTABLE],
  ];
  const spelt = spelling(names);
  if (starts.includes(spelt(name.split("[")[0]))) return "start";
  if (settable.includes(spelt(name))) return "set";
  const advice =
    name === "order"
      ? "To compare orders of the rows, ask once for each, with --order."
      : settingSuggestion(name, [...settable, ...starts], "names that can be swept");
  throw new ModelError(`In over, ${quoted(name)} is no constant or start of this model. ${advice}`);
}

/** A range of a whole quantity is rounded, as one of steps is. */
function valuesOf(given: unknown, name: string, isWhole: boolean): number[] {
  const subject = `In over, ${quoted(name)}`;
  if (typeof given === "string" && commaInNumber(given))
    throw new ModelError(`${subject}: ${COMMAS_SEPARATE}`);
  const values =
    typeof given === "string"
      ? plainText(given)
          .split(",")
          .flatMap((item) => parsed(item, subject, isWhole))
      : listOf(finite)(
          given instanceof Float64Array ? [...given] : given,
          `In over, each value of ${quoted(name)}`,
        );
  if (values.length === 0) throw new ModelError(`${subject} needs at least one value.`);
  // A set makes 0 of −0, too.
  return [...new Set(values)];
}

function parsed(item: string, subject: string, isWhole: boolean): number[] {
  const parts = item.split(":").map((part) => part.trim());
  const isLog = parts.length === 4 && parts[3] === "log";
  const numbers = (isLog ? parts.slice(0, 3) : parts).map(decimalOf);
  if (!numbers.every(Number.isFinite) || (numbers.length !== 1 && numbers.length !== 3)) {
    throw new ModelError(
      `${subject} takes numbers, as a,b,c or low:high:count or low:high:count:log, not ${quoted(item)}.`,
    );
  }
  if (numbers.length === 1) return numbers;
  const [low, high, count] = numbers;
  if (!Number.isInteger(count) || count < 2)
    throw new ModelError(`${subject} needs a whole count of at least 2 in low:high:count, not ${count}.`);
  if (count > MOST_POINTS) throw tooMany(count);
  if (low === high) throw new ModelError(`${subject} needs two different ends in low:high:count.`);
  if (isLog && Math.sign(low) !== Math.sign(high))
    throw new ModelError(`${subject} needs ends of one sign for a log range, not ${low} and ${high}.`);
  const between = isLog ? geometric : linear;
  const inner = Array.from({ length: count - 2 }, (_, i) => between(low, high, (i + 1) / (count - 1)));
  const values = [low, ...inner.map((value) => Number(value.toPrecision(DIGITS))), high];
  return isWhole ? values.map(Math.round) : values;
}

function geometric(low: number, high: number, share: number): number {
  return Math.sign(low) * Math.abs(low) ** (1 - share) * Math.abs(high) ** share;
}

/** Where the two terms cancel to their rounding, 0 was meant. */
function linear(low: number, high: number, share: number): number {
  const value = (1 - share) * low + share * high;
  return Math.abs(value) < 10 ** -DIGITS * Math.abs(low) ? 0 : value;
}

function tooMany(count: number): ModelError {
  return new ModelError(
    `A sweep may have ${withCommas(MOST_POINTS)} points, and this one would have ${withCommas(count)}.`,
  );
}
