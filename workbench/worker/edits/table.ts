/**
 * A dropped file becomes the model's table. A name that the rule already draws keeps its column if the file has it.
 * The old table's other names take the file's unused columns, in order. A rule that draws none of them gets them all.
 */
import { type BinaryData, defineModel, describeTable, type ModelDefinition, vocabulary } from "weightspace";
import { filesIn, lastPart } from "../../files.ts";
import type { Edit } from "../../protocol.ts";
import { unlessRefused } from "../subject.ts";
import { keysOf, withKey } from "./text.ts";

/** Name → a header, several, or a test of one. */
type Columns = Map<string, unknown>;

const MOST_NEW_COLUMNS = 12;

const entriesOf = (value: unknown): [string, unknown][] =>
  Array.isArray(value) ? value.map((name) => [String(name), String(name)]) : Object.entries(value ?? {});
const plain = (header: unknown) => String(header).trim().toLowerCase();

const isAllBut = (column: unknown) => Object.hasOwn(Object(column), "except");

/** The headers that a column of the model reads. */
function headersIn(column: unknown): string[] {
  if (Array.isArray(column)) return column.flatMap(headersIn);
  const selection = column as { column?: unknown; except?: unknown } | null;
  return [selection?.column ?? selection?.except ?? column].flat().map(String);
}

function headersOf(content: string | BinaryData) {
  const { columns, hasHeaders } = describeTable(content);
  const where = (key: "isNumeric" | "hasGaps") =>
    columns.filter((each) => each[key]).map(({ header }) => header);
  return {
    hasHeaders,
    all: columns.map(({ header }) => header),
    numeric: where("isNumeric"),
    incomplete: where("hasGaps"),
  };
}

function rebound(
  old: [string, unknown][],
  drawn: string[],
  { all, numeric }: ReturnType<typeof headersOf>,
): Columns {
  const own = (header: string) => all.find((each) => plain(each) === plain(header));
  const kept = (name: string, column: unknown) => (headersIn(column).every(own) ? column : own(name));
  const used = [...old.map(([name, column]) => kept(name, column)), ...drawn].flatMap(headersIn).map(plain);
  const spare = numeric.filter((header) => !used.includes(plain(header)));
  const replacement = (column: unknown) => {
    if (spare.length === 0) return column;
    if (isAllBut(column)) return spare.splice(0, Math.max(1, spare.length - headersIn(column).length));
    return Array.isArray(column) ? spare.splice(0, column.length) : spare.shift();
  };
  return new Map([
    ...old.map(([name, column]): [string, unknown] => [name, kept(name, column) ?? replacement(column)]),
    ...drawn.filter(own).map((name): [string, unknown] => [name, own(name)]),
  ]);
}

function named(headers: string[], keys: Record<string, unknown>): Columns {
  const defined = ["constants", "weights", "data", "state", "let"].flatMap((key) =>
    Object.keys(keys[key] ?? {}),
  );
  const taken = new Set([...defined, ...Object.keys(vocabulary().reserved), "and", "or", "not"]);
  return new Map(
    headers.slice(0, MOST_NEW_COLUMNS).map((header) => {
      const words = header.match(/[\p{L}\d]+/gu) ?? ["column"];
      let name = words.slice(0, 4).join("_").replace(/^\d/, "_$&");
      while (taken.has(name)) name += "_";
      taken.add(name);
      return [name, header];
    }),
  );
}

/** Whether the model asks for this very file: for a constant, or for a table that it fits. */
function isAwaited(
  { constants, table }: Record<string, unknown>,
  name: string,
  content: string | BinaryData,
): boolean {
  const isNamedIn = (keys: Record<string, unknown>) => filesIn(keys).map(lastPart).includes(name);
  const tableAlone = { weights: { _w: 0 }, loss: "_w", rate: 1, table } as ModelDefinition;
  const fits = () => unlessRefused(() => defineModel(tableAlone, { readFile: () => content })) !== undefined;
  return isNamedIn({ constants }) || (isNamedIn({ table }) && fits());
}

/** A position is written as a number. */
const asPositions = (column: unknown): unknown =>
  Array.isArray(column)
    ? column.map(asPositions)
    : typeof column === "string" && /^\d+$/.test(column)
      ? Number(column)
      : column;

export function withTable(text: string, name: string, content: string | BinaryData): Edit {
  const keys = keysOf(text);
  if (!keys) return { notice: `Mend the model first, and then drop ${name} again.` };
  if (isAwaited(keys, name, content)) return { text, notice: `The model now reads ${name}.` };
  const headers = headersOf(content);
  if (headers.numeric.length === 0)
    return { notice: `${name} has no column of numbers, so the model is as it was.` };
  const old = (keys.table ?? {}) as Record<string, unknown>;
  const data = entriesOf(keys.data);
  const bound = rebound(
    entriesOf(old.columns),
    data.map(([name]) => name),
    headers,
  );
  const columns = bound.size > 0 ? bound : named(headers.numeric, keys);
  const gaps = headers.incomplete.map(plain);
  const hasGaps = [...columns.values()].some((column) =>
    gaps.some((gap) => headersIn(column).map(plain).includes(gap) !== isAllBut(column)),
  );
  const table = {
    file: name,
    header: headers.hasHeaders ? undefined : false,
    columns: headers.hasHeaders
      ? columns
      : new Map(Array.from(columns, ([key, column]) => [key, asPositions(column)])),
    standardize: old.standardize,
    order: old.order,
    holdout: old.holdout,
    missing: hasGaps ? "drop" : old.missing,
  };

  const stillDrawn = data.filter(([name]) => !columns.has(name));
  const rest = stillDrawn.length > 0 ? new Map(stillDrawn) : undefined;
  const withData = stillDrawn.length < data.length ? withKey(text, "data", rest) : text;
  const uses = [...columns]
    .map(
      ([key, column]) => `${key} is ${isAllBut(column) ? "all but " : ""}“${headersIn(column).join("”, “")}”`,
    )
    .join("; ");
  const advice = bound.size > 0 ? "" : " The rule does not use these names yet.";
  const positions = headers.hasHeaders ? "" : " It has no headers, so its columns go by position, from 0.";
  const dropped = hasGaps ? " Rows with a missing value are skipped." : "";
  return {
    text: withKey(withData, "table", table),
    notice: `${name} is now the table: ${uses}.${positions}${dropped}${advice}`,
  };
}
