/** The three ways to give a table: written out, in a file, or as arrays. */
import type { Syntax } from "../../formula/syntax.ts";
import { quoted, suggestion } from "../../formula/wording.ts";
import { ModelError } from "../error.ts";
import { DATA_FILE_TOO_LONG, LONGEST_DATA_FILE } from "../limits.ts";
import type { ColumnOutline, TableOutline } from "../read/schema.ts";
import type { Site } from "../read/site.ts";
import type { ValueReader } from "../read/value.ts";
import { type Field, readFields } from "./read.ts";
import { fromArrays } from "./table-arrays.ts";
import { type Column, type Table, tableOf } from "./table.ts";

/** The text of the data file that a model names, or undefined if there is none. */
export type ReadFile = (name: string) => string | undefined;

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
  if (file === undefined) return tableOf(fromArrays(columns, drop, site.at("columns")), standardize);
  return tableOf(fromFile(file, textOf(file, readFile, site.at("file")), columns, drop, site), standardize);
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

function textOf(file: string, readFile: ReadFile | undefined, site: Site): string {
  if (!readFile) {
    throw site.mistake(
      `${quoted(file)} cannot be read from here. Pass "readFile", or use readModel from "weightspace/node".`,
    );
  }
  let text: string | undefined;
  try {
    text = readFile(file);
  } catch (error) {
    throw error instanceof ModelError ? site.mistake(error.reason) : error;
  }
  if (text === undefined) throw site.mistake(`there is no file ${quoted(file)}.`);
  if (text.length > LONGEST_DATA_FILE) throw site.mistake(DATA_FILE_TOO_LONG);
  return text;
}

function fieldsOf(column: ColumnOutline, site: Site): Field[] {
  if (typeof column === "string") return [{ header: column, site }];
  if ("equals" in column)
    return [
      {
        header: column.column,
        site: site.at("column"),
        test: { equals: column.equals, site: site.at("equals") },
      },
    ];
  if (column.length === 0) throw site.mistake("this list needs a header.");
  return Array.from(column, (header, i) => {
    if (typeof header === "object") throw site.at(i).mistake("this should be a column's header.");
    return { header: String(header as string | number), site: site.at(i) };
  });
}

function fromFile(
  file: string,
  text: string,
  columns: Map<string, ColumnOutline>,
  drop: boolean,
  site: Site,
) {
  const wanted = Array.from(columns, ([name, column]) => ({
    name,
    column,
    fields: fieldsOf(column, site.at("columns", name)),
  }));
  const fields = wanted.flatMap((column) => column.fields);
  const values = readFields({ name: file, text, site: site.at("file") }, fields, drop);
  return new Map(
    wanted.map(({ name, column, fields: { length: width } }): [string, Column] => {
      const parts = values.splice(0, width);
      const interleaved = new Float64Array(parts[0].length * width);
      parts.forEach((part, j) => {
        for (let row = 0; row < part.length; row++) interleaved[row * width + j] = part[row];
      });
      return [name, { shape: Array.isArray(column) ? [width] : [], values: interleaved }];
    }),
  );
}
