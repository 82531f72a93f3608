/** The models that a table can go into, and the names in each that read from it. No column is chosen by guesswork. */
import {
  type BinaryData,
  defineModel,
  describeTable,
  type ModelDefinition,
  type TableDescription,
  type TableReading,
} from "weightspace";
import { areNamesakes, filesIn, keysOf } from "../../files.ts";
import type { Preview, Recipient, Selection, Slot } from "../../protocol.ts";
import { type Reader, unlessRefused } from "../subject.ts";
import { entriesOf, sizedFor, type Width } from "./sizes.ts";

/** Of the names that a rule draws at random, this many are offered a column. */
const MOST_DRAWS = 8;
const OUTCOME = /^(y|t|d|target|label|outcome|response|desired)$/i;

/** Its table, its sizes and its rate are yet to be filled in. */
const template = (name: string, outcome: string, loss: string) => `name: ${name}
weights:
  w: { size: 1, start: 0 }
  bias: 0
table:
  columns: { x: [""], y: ${outcome} }
  standardize: [x]
let:
  z: dot(w, x) + bias
loss: ${loss}
rate: 0.1
batch: 8
`;

const TEMPLATES = [
  template("Linear regression", '""', "(y - z)^2"),
  template("Logistic regression", '{ column: "", equals: 1 }', "softplus(z) - y * z"),
];

type Keys = Record<string, unknown>;
type Item = { column?: unknown; equals?: unknown; except?: unknown };

export const tableIn = (keys: Keys) => Object(keys.table) as Keys;

/** Name → what the model says it reads. A table that is written out has a first cell in place of that. */
export function columnsIn(keys: Keys): [string, unknown][] {
  const { columns, rows } = tableIn(keys);
  if (!Array.isArray(columns)) return entriesOf(columns);
  const [first] = Array.isArray(rows) ? (rows as unknown[][]) : [];
  return columns.map((name, k) => [String(name), Array.isArray(first?.[k]) ? first[k].map(() => "") : ""]);
}

export function widthOf(column: unknown): Width | undefined {
  if (Array.isArray(column)) {
    const widths = column.map(widthOf).map((width) => (width === "scalar" ? 1 : width));
    return widths.includes(undefined) ? undefined : widths.reduce((sum = 0, width) => sum + width!, 0);
  }
  const { equals, except } = Object(column) as Item;
  return except ? undefined : Array.isArray(equals) ? equals.length : "scalar";
}

export const isTableOf = (keys: Keys, file: string) => areNamesakes(String(tableIn(keys).file), file);

const plain = (header: unknown) => String(header).trim().toLowerCase();

/** A column keeps its headers if the file has them all. Otherwise it takes the one that is called as it is. */
function selectionOf(name: string, column: unknown, { columns }: TableDescription): Selection {
  const own = (header: unknown) =>
    columns.find((each) => each.header === header) ??
    columns.find((each) => plain(each.header) === plain(header));
  const found = [column].flat().flatMap((item) => {
    const { column: header = item, except } = Object(item) as Item;
    if (!Array.isArray(except)) return [own(header)];
    const left = except.map(own);
    return left.includes(undefined) ? [undefined] : columns.filter((each) => !left.includes(each));
  });
  const chosen = (found.includes(undefined) ? [own(name)] : found).filter((each) => each !== undefined);
  const { equals } = Object(column) as Item;
  if (equals === undefined || Array.isArray(equals)) return { headers: chosen.map(({ header }) => header) };
  const category = chosen.at(0)?.categories?.find((value) => plain(value) === plain(equals));
  return category === undefined ? { headers: [] } : { headers: [chosen[0].header], category };
}

/** Of several names, the outcome is the one that is called so, or else the last category, or else the last single number. */
function outcomeAmong(columns: [string, unknown][]): string | undefined {
  const outcome =
    columns.findLast(([name, column]) => OUTCOME.test(name) && !Array.isArray(column)) ??
    columns.findLast(([, column]) => (Object(column) as Item).equals !== undefined) ??
    columns.findLast(([, column]) => widthOf(column) === "scalar");
  return columns.length > 1 ? outcome?.[0] : undefined;
}

function recipientOf(text: string, title: string, table: TableDescription, readFile: Reader): Recipient {
  const keys = keysOf(text) ?? {};
  const columns = columnsIn(keys);
  const outcome = outcomeAmong(columns);
  const others = (name: string) =>
    columns.flatMap(([own, column]) => {
      const from = widthOf(column);
      return own === name ? [] : [{ name: own, from, to: from ?? 2 }];
    });
  const widens = (name: string, from?: Width) =>
    sizedFor(text, [...others(name), { name, from, to: 2 }], readFile) !== undefined;
  const read = columns.map(([name, column]): Slot => {
    const { equals } = Object(column) as Item;
    const coding = equals === undefined ? undefined : Array.isArray(equals) ? "one-hot" : "indicator";
    const role = outcome === undefined ? undefined : name === outcome ? "outcome" : "predictors";
    const takesMany =
      !coding && (widthOf(column) !== "scalar" || (role !== "outcome" && widens(name, "scalar")));
    return { name, role, coding, takesMany, isDrawn: false, named: selectionOf(name, column, table) };
  });
  const drawn = entriesOf(keys.data)
    .slice(0, MOST_DRAWS)
    .map(([name]): Slot => ({
      name,
      takesMany: widens(name),
      isDrawn: true,
      named: selectionOf(name, name, table),
    }));
  const { standardize } = tableIn(keys);
  return {
    title,
    text,
    isNew: TEMPLATES.includes(text),
    slots: [...read, ...drawn],
    isStandardized: Array.isArray(standardize) && standardize.length > 0,
  };
}

type Column = TableDescription["columns"][number];

/** Numbers with units, or with a stray word among them, are no categories. To be read as numbers, they get their mistake. */
function withTrueCategories(column: Column): Column {
  const isSpoilt =
    !column.isNumeric && column.categories?.some((text) => /^[-+−\p{Sc}\s]*[.,]?\d/u.test(text));
  return isSpoilt ? { ...column, categories: undefined } : column;
}

export function previewOf(
  text: string,
  file: string,
  content: string | BinaryData,
  given: TableReading | undefined,
  readFile: Reader,
): Preview {
  const keys = keysOf(text) ?? {};
  const { header, decimal, sheet } = tableIn(keys) as TableReading;
  const isRead = isTableOf(keys, file) && unlessRefused(() => describeTable(content, { sheet }));
  const reading = given ?? (isRead ? { header, decimal, sheet } : {});
  const described = describeTable(content, reading);
  const table = { ...described, columns: described.columns.map(withTrueCategories) };
  const own = recipientOf(
    text,
    `The open one${typeof keys.name === "string" ? `: ${keys.name}` : ""}`,
    table,
    readFile,
  );
  const fresh = TEMPLATES.map((each) =>
    recipientOf(each, `New: ${keysOf(each)!.name as string}`, table, readFile),
  );
  // A rule that draws all its data, and none under a name in the file, is seldom what a table is brought for.
  const isMeant = own.slots.some(({ isDrawn, named }) => !isDrawn || named.headers.length > 0);
  return {
    reading,
    table,
    recipients: isMeant ? [own, ...fresh] : own.slots.length > 0 ? [...fresh, own] : fresh,
  };
}

/** Whether the model can read from this file what it wants of one with its name. A constant takes any. */
export function hasColumns(text: string, file: string, content: string | BinaryData): boolean {
  const keys = keysOf(text) ?? {};
  if (!isTableOf(keys, file) || filesIn({ constants: keys.constants }).includes(file)) return true;
  const table = { ...tableIn(keys), test: undefined };
  const alone = { weights: { _w: 0 }, loss: "_w", rate: 1, table } as unknown as ModelDefinition;
  return unlessRefused(() => defineModel(alone, { readFile: () => content })) !== undefined;
}
