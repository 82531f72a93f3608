/**
 * Sizes a rule's weights to the columns that it is to read. Which sizes go with a column is not read off the formulas:
 * changes are tried, the fewest first, and the library says which of them gives a sound model.
 */
import { defineModel, type ModelDefinition } from "weightspace";
import { keysOf } from "../../files.ts";
import { type Reader, unlessRefused } from "../subject.ts";
import { type Path, withValue } from "./text.ts";

/** The length of a vector, or "scalar". */
export type Width = number | "scalar";

/** A name that reads from the table. It had no known width if it was drawn at random, or read all but some columns. */
export interface Change {
  name: string;
  from: Width | undefined;
  to: Width;
}

/** A number in the model that may be the length of a column. */
interface Size {
  value: number;
  write: (text: string, value: number) => string;
}

const MOST_TRIALS = 64;

const NAME = /^[\p{L}\p{N}_]+$/u;
/** Beside a product of two names stands no more of a name, and nothing that binds one of them tighter. */
const BEFORE = String.raw`(?<![\p{L}\p{N}_]|(?:[/^]|\*\*)[\s-]*)`;
const AFTER = String.raw`(?![\p{L}\p{N}_]|\s*(?:[[(^]|\*\*))`;

export const entriesOf = (section: unknown): [string, unknown][] => Object.entries(section ?? {});

const isDeclaration = (entry: unknown): entry is Record<string, unknown> =>
  Object.hasOwn(Object(entry), "start");

function sizesIn(keys: Record<string, unknown>): Size[] {
  const at = (path: Path, value: unknown): Size[] =>
    Number.isInteger(value)
      ? [{ value: value as number, write: (text, size) => withValue(text, path, size) }]
      : [];
  const variables = ["weights", "state"].flatMap((key) =>
    entriesOf(keys[key]).flatMap(([name, entry]): Size[] => {
      const declaration = isDeclaration(entry) ? entry : { start: entry };
      const { start, size } = declaration;
      if (Array.isArray(size)) return size.flatMap((value, k) => at([key, name, "size", k], value));
      if (size !== undefined || !Array.isArray(start)) return at([key, name, "size"], size);
      // A start that lists its elements keeps the first, for all of them.
      const write = (text: string, value: number) =>
        withValue(text, [key, name], { size: value, ...declaration, start: start[0] });
      return [{ value: start.length, write }];
    }),
  );
  return [
    ...variables,
    ...entriesOf(keys.constants).flatMap(([name, value]) => at(["constants", name], value)),
  ];
}

/** Texts with some sizes changed, by the number of changes. A size may also be one more, for a bias. */
function* resized(text: string, sizes: Size[], changes: Change[]): Generator<string> {
  const valuesFor = ({ value }: Size) =>
    changes.flatMap(({ from = value, to }) =>
      from !== "scalar" && to !== "scalar" && [0, 1].includes(value - from) && from !== to
        ? [to + value - from]
        : [],
    );
  function* changing(count: number, first: number, base: string): Generator<string> {
    if (count === 0) return yield base;
    for (let k = first; k < sizes.length; k++)
      for (const value of new Set(valuesFor(sizes[k])))
        yield* changing(count - 1, k + 1, sizes[k].write(base, value));
  }
  // A vector of one element fits any size, so a known change of width is not left to show itself by a mistake.
  const isKnown = changes.some(({ from, to }) => typeof from === "number" && from !== to);
  if (!isKnown) yield text;
  for (let count = 1; count <= sizes.length; count++) yield* changing(count, 0, text);
  if (isKnown) yield text;
}

/** Where a single weight multiplies a column that becomes a vector, it becomes one too: w * x turns into dot(w, x). */
function withDotProducts(text: string, { name: column, to }: Change): string {
  const keys = keysOf(text)!;
  const formulas = [
    [["loss"], keys.loss] as const,
    ...["let", "update"].flatMap((key) =>
      entriesOf(keys[key]).map(([name, formula]) => [[key, name], formula] as const),
    ),
  ];
  const weights = new Map(entriesOf(keys.weights));
  if (![column, ...weights.keys()].every((name) => NAME.test(name))) return text;
  const weight = `(${[...weights.keys()].join("|")})`;
  const product = new RegExp(
    `${BEFORE}(?:${weight} *\\* *${column}|${column} *\\* *${weight})${AFTER}`,
    "gu",
  );
  const factors = new Set<string>();
  let edited = text;
  for (const [path, formula] of formulas) {
    if (typeof formula !== "string") continue;
    const dotted = formula.replace(product, (_, before?: string, after?: string) => {
      factors.add((before ?? after)!);
      return `dot(${before ?? after}, ${column})`;
    });
    if (dotted !== formula) edited = withValue(edited, [...path], dotted);
  }
  for (const name of factors) {
    const entry = weights.get(name);
    edited = withValue(edited, ["weights", name], {
      size: to,
      ...(isDeclaration(entry) ? entry : { start: entry }),
    });
  }
  return edited;
}

/** Whether the rule is sound with columns of these widths. Two made-up rows stand in for the file, which may be long. */
function isSound(text: string, changes: Change[], readFile: Reader): boolean {
  const { target: _, data, ...keys } = keysOf(text) ?? {};
  const rowsOf = (width: Width) => [1, 2].map((x) => (width === "scalar" ? x : Array<number>(width).fill(x)));
  const columns = Object.fromEntries(changes.map(({ name, to }) => [name, rowsOf(to)]));
  const drawn = Object.fromEntries(entriesOf(data).filter(([name]) => !Object.hasOwn(columns, name)));
  const definition = {
    ...keys,
    data: drawn,
    table: { columns, test: columns },
  } as unknown as ModelDefinition;
  return unlessRefused(() => defineModel(definition, { readFile })) !== undefined;
}

/** The model's text with its weights sized for the `changes`, one for each name of the table, if a way is found. */
export function sizedFor(text: string, changes: Change[], readFile: Reader): string | undefined {
  const widened = changes.filter(({ from, to }) => from === "scalar" && to !== "scalar");
  const dotted = widened.reduce(withDotProducts, text);
  let trials = 0;
  for (const trial of resized(dotted, sizesIn(keysOf(text)!), changes)) {
    if (isSound(trial, changes, readFile)) return trial;
    if (++trials === MOST_TRIALS) break;
  }
  return undefined;
}
