/** The three ways to give a table: written out, in a file, or as arrays. */
import { sameShape } from "../../formula/build.ts";
import type { Shape } from "../../formula/graph.ts";
import type { Syntax } from "../../formula/syntax.ts";
import { brief, listed, quoted, shapeInWords, suggestion } from "../../formula/wording.ts";
import type { ColumnOutline, TableOutline } from "../read/schema.ts";
import type { Site } from "../read/site.ts";
import type { ValueReader } from "../read/value.ts";
import { type ReadFile, tableFromFile } from "./from-file.ts";
import { fromArrays } from "./table-arrays.ts";
import { type Holdout, type Rows, type Table, tableOf } from "./table.ts";

/** A table whose cells are formulas, and so change with the constants. */
export interface FormulaTable {
  /** Column → the list of its cells. */
  readonly cells: ReadonlyMap<string, Syntax>;
  readonly standardize: ReadonlyMap<string, Site>;
  readonly test?: { readonly cells: ReadonlyMap<string, Syntax> } | Holdout;
}

export type TableSource = Table | FormulaTable;

export function tableSource(
  outline: TableOutline,
  site: Site,
  readValue: ValueReader,
  readFile: ReadFile | undefined,
): TableSource {
  const { columns, rows, file, test } = outline;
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
  const holdout = holdoutOf(outline, site.at("holdout"));
  if (rows) {
    if (!Array.isArray(columns))
      throw site.at("columns").mistake('with "rows", list the names alone, as in "columns: [x, t]".');
    if (test !== undefined && !Array.isArray(test))
      throw site
        .at("test")
        .mistake('beside "rows", "test" is a list of rows too. A test file goes with "file".');
    return {
      cells: cellsOf(columns, rows, site.at("rows"), readValue),
      standardize,
      test: test ? { cells: cellsOf(columns, test, site.at("test"), readValue) } : holdout,
    };
  }
  if (Array.isArray(columns)) {
    const advice =
      file === undefined
        ? 'the table needs "rows" or "file".'
        : `with "file", give each name its header, as in { x: header }.`;
    throw site.at("columns").mistake(advice);
  }
  const [read, tested] =
    file === undefined
      ? arraysOf(outline, columns, site)
      : tableFromFile({ ...outline, file }, columns, site, readFile);
  const table = tableOf(read.columns, standardize, tested?.columns ?? holdout);
  return {
    ...table,
    dropped: read.dropped,
    ...(tested && { test: { ...table.test!, dropped: tested.dropped } }),
  };
}

/** Rows that are read in turn are a sequence, which is cut once. */
function holdoutOf({ holdout: share, test, order }: TableOutline, site: Site): Holdout | undefined {
  if (share === undefined) return undefined;
  if (test !== undefined) throw site.mistake('a table has "test" or "holdout", not both.', "key");
  if (!(share > 0 && share < 1))
    throw site.mistake(`"holdout" is a share of the rows between 0 and 1, such as 0.2, not ${brief(share)}.`);
  return { share, isLast: order === "cycle", site };
}

/** The training rows, and the test rows if there are any. */
function arraysOf(
  { test, missing }: TableOutline,
  columns: Map<string, ColumnOutline>,
  site: Site,
): [Rows, Rows?] {
  const read = fromArrays(columns, missing === "drop", site.at("columns"));
  if (test === undefined) return [read];
  const [names, at] = [[...columns.keys()], site.at("test")];
  if (!(test instanceof Map) || test.size !== names.length || !names.every((name) => test.has(name)))
    throw at.mistake(
      `beside columns of arrays, "test" needs an array for each of the same names: ${listed(names)}.`,
    );
  const tested = fromArrays(new Map(names.map((name) => [name, test.get(name)!])), missing === "drop", at);
  for (const [name, { shape }] of tested.columns)
    checkCells(shape, read.columns.get(name)!.shape, at.at(name));
  return [read, tested];
}

/** Refuses test cells of another shape than the training cells. */
export function checkCells(shape: Shape, wanted: Shape, site: Pick<Site, "mistake">): void {
  if (sameShape(shape, wanted)) return;
  throw site.mistake(
    `the sizes do not fit: a test row has ${shapeInWords(shape)} in this column, and a training row ${shapeInWords(wanted)}.`,
  );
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
