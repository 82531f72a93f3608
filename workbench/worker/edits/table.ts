/**
 * A dropped file becomes the model's table. A name that the rule already draws keeps its column if the file has it.
 * The old table's other names take the file's unused columns, in order. A rule that draws none of them gets them all.
 */
import { describeTable, vocabulary } from "weightspace";
import type { Edit, TextFile } from "../../protocol.ts";
import { keysOf, withKey } from "./text.ts";

/** Name → a header, several, or a test of one. */
type Columns = Map<string, unknown>;

const MOST_NEW_COLUMNS = 12;

const entriesOf = (value: unknown): [string, unknown][] =>
  Array.isArray(value) ? value.map((name) => [String(name), String(name)]) : Object.entries(value ?? {});
const plain = (header: unknown) => String(header).trim().toLowerCase();

/** The headers that a column of the model reads. */
function headersIn(column: unknown): string[] {
  return [(column as { column?: unknown } | null)?.column ?? column].flat().map(String);
}

function headersOf(file: TextFile) {
  const { columns } = describeTable(file.text);
  const where = (key: "isNumeric" | "hasGaps") =>
    columns.filter((each) => each[key]).map(({ header }) => header);
  return {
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

export function withTable(text: string, file: TextFile): Edit {
  const [keys, headers] = [keysOf(text), headersOf(file)];
  if (!keys) return { notice: `Mend the model first, and then drop ${file.name} again.` };
  if (headers.numeric.length === 0)
    return { notice: `${file.name} has no column of numbers under a header, so the model is as it was.` };
  const old = (keys.table ?? {}) as { columns?: unknown; standardize?: unknown; missing?: unknown };
  const data = entriesOf(keys.data);
  const bound = rebound(
    entriesOf(old.columns),
    data.map(([name]) => name),
    headers,
  );
  const columns = bound.size > 0 ? bound : named(headers.numeric, keys);
  const gaps = headers.incomplete.map(plain);
  const hasGaps = [...columns.values()].flatMap(headersIn).some((header) => gaps.includes(plain(header)));
  const table = {
    file: file.name,
    columns,
    standardize: old.standardize,
    missing: hasGaps ? "drop" : old.missing,
  };

  const stillDrawn = data.filter(([name]) => !columns.has(name));
  const rest = stillDrawn.length > 0 ? new Map(stillDrawn) : undefined;
  const withData = stillDrawn.length < data.length ? withKey(text, "data", rest) : text;
  const uses = [...columns]
    .map(([name, column]) => `${name} is “${headersIn(column).join("”, “")}”`)
    .join("; ");
  const advice = bound.size > 0 ? "" : " The rule does not use these names yet.";
  const dropped = hasGaps ? " Rows with a missing value are skipped." : "";
  return {
    text: withKey(withData, "table", table),
    notice: `${file.name} is now the table: ${uses}.${dropped}${advice}`,
  };
}
