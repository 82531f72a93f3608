/** The three ways to give a table: written out, in a file, or as arrays. */
import type { Syntax } from "../../formula/syntax.ts";
import { quoted, suggestion } from "../../formula/wording.ts";
import type { TableOutline } from "../read/schema.ts";
import type { Site } from "../read/site.ts";
import type { ValueReader } from "../read/value.ts";
import { type ReadFile, tableFromFile } from "./from-file.ts";
import { fromArrays } from "./table-arrays.ts";
import { type Table, tableOf } from "./table.ts";

/** A table whose cells are formulas, and so change with the constants. */
export interface FormulaTable {
  /** Column → the list of its cells. */
  readonly cells: ReadonlyMap<string, Syntax>;
  readonly standardize: ReadonlyMap<string, Site>;
}

export type TableSource = Table | FormulaTable;

export function tableSource(
  outline: TableOutline,
  site: Site,
  readValue: ValueReader,
  readFile: ReadFile | undefined,
): TableSource {
  const { columns, rows, file } = outline;
  const names = Array.isArray(columns) ? columns : [...columns.keys()];
  if (names.length === 0) throw site.at("columns").mistake("a table needs a column.");
  const standardize = new Map(outline.standardize?.map((name, i) => [name, site.at("standardize", i)]));
  for (const [name, at] of standardize) {
    if (!names.includes(name))
      throw at.mistake(`${quoted(name)} is not a column. ${suggestion(name, names, "columns")}`);
  }
  if (rows && file !== undefined)
    throw site.at("rows").mistake('a table has "rows" or "file", not both.', "key");
  const stray = (["header", "decimal", "sheet"] as const).find((key) => outline[key] !== undefined);
  if (stray && file === undefined) throw site.at(stray).mistake(`"${stray}" goes with "file".`, "key");
  if (rows) {
    if (Array.isArray(columns))
      return { cells: cellsOf(columns, rows, site.at("rows"), readValue), standardize };
    throw site.at("columns").mistake('with "rows", list the names alone, as in "columns: [x, t]".');
  }
  if (Array.isArray(columns)) {
    const advice =
      file === undefined
        ? 'the table needs "rows" or "file".'
        : `with "file", give each name its header, as in { x: header }.`;
    throw site.at("columns").mistake(advice);
  }
  const drop = outline.missing === "drop";
  const read =
    file === undefined
      ? fromArrays(columns, drop, site.at("columns"))
      : tableFromFile({ ...outline, file }, columns, site, readFile);
  return { ...tableOf(read.columns, standardize), dropped: read.dropped };
}

function cellsOf(
  names: string[],
  rows: unknown[][],
  site: Site,
  readValue: ValueReader,
): Map<string, Syntax> {
  if (rows.length === 0) throw site.mistake("a table needs a row.");
  const odd = rows.findIndex((row) => row.length !== names.length);
  if (odd >= 0)
    throw site
      .at(odd)
      .mistake(`this row should have ${names.length} cells, one for each column, not ${rows[odd].length}.`);
  const cells = (j: number) => rows.map((row, i) => readValue(row[j], site.at(i, j)));
  return new Map(names.map((name, j) => [name, { kind: "list", items: cells(j), source: site }]));
}
