/** The numbers in a data file. */
import { ModelError } from "../error.ts";
import { MOST_CELLS, TOO_MANY_CELLS } from "../limits.ts";
import type { Site } from "../read/site.ts";
import {
  type Cell,
  cellMistake,
  type DataFile,
  fileMistake,
  type Header,
  isMissing,
  tidied,
} from "./cell.ts";
import type { Content, NumberArray, Workbook } from "./decode.ts";
import { Matcher, type Test } from "./equals.ts";
import { checkRows, gridsOf } from "./grid.ts";
import { HEADERS_OR_NOT, type Layout, layoutOf, placesIn } from "./layout.ts";
import { NumberReader } from "./numbers.ts";
import { forEachRow, gapAdvice } from "./rows.ts";
import { likeliestLayout, withoutHeaders } from "./unguided.ts";

/** A column of the file: its numbers, or with `test`, a 1 or a 0 for each of some values. */
type Named = Header & { readonly test?: Test };
/** One column, or all but some. */
export type Field = Named | { readonly except: readonly Header[]; readonly site: Site };

export interface Reading {
  /** For each list of fields: `width` values for each row that is kept, row after row, and the single `fields` that gave them. */
  readonly columns: readonly {
    readonly width: number;
    readonly values: Float64Array;
    readonly fields: Named[];
  }[];
  readonly hasHeaders: boolean;
  /** The rows that lack a value, or are commented out. */
  readonly dropped: number;
}

type Placed = Named & { readonly place: number };
type Value = string | number;
/** Calls `use` for each row, and returns how many are commented out or empty. */
type Rows = (use: (cells: ArrayLike<Value>, row: number) => void) => number;

/** An array has no more columns than a line of text could. */
const MOST_COLUMNS = 2 ** 21;

export const isArray = (content: Content): content is NumberArray =>
  typeof content !== "string" && "at" in content;
const widthOf = (fields: readonly Named[]) =>
  fields.reduce((sum, { test }) => sum + (test?.equals.length ?? 1), 0);

function placed(
  file: DataFile,
  layout: Pick<Layout, "row" | "headers">,
  lists: readonly Field[][],
): Placed[][] {
  const placeOf = placesIn(file, layout);
  return lists.map((fields) =>
    fields.flatMap((field) => {
      if (!("except" in field)) return { ...field, place: placeOf(field) };
      const [{ site }, left] = [field, new Set(field.except.map(placeOf))];
      const kept = layout.headers.flatMap((header, place) =>
        header === "" || left.has(place) ? [] : { header, site, place },
      );
      if (kept.length === 0) throw site.mistake(`this leaves no column of ${file.name}.`);
      return kept;
    }),
  );
}

/** `numbers` reads the cells that are text. */
function collect(file: DataFile, lists: Placed[][], rows: Rows, drop: boolean, numbers?: NumberReader) {
  const [fields, widths] = [lists.flat(), lists.map(widthOf)];
  const [width, matchers] = [widthOf(fields), fields.map(({ test }) => test && new Matcher(test))];
  const values: Value[] = [];
  let [table, count, dropped] = [new Float64Array(width), 0, 0];
  const isGap = (value: Value, i: number) =>
    typeof value === "number"
      ? Number.isNaN(value)
      : isMissing(value) && !fields[i].test?.equals.includes(value);

  const commented = rows((cells, row) => {
    fields.forEach(
      ({ place }, i) =>
        (values[i] = typeof cells[place] === "number" ? cells[place] : tidied(cells[place] ?? "")),
    );
    const gap = values.findIndex(isGap);
    if (gap >= 0 && drop) {
      dropped++;
      return;
    }
    if (gap >= 0) throw gapMistake(file, cells, { text: String(values[gap]), row, column: fields[gap] });
    let at = width * count++;
    if (at + width > MOST_CELLS) throw fileMistake(file, `${file.name}: ${TOO_MANY_CELLS}`);
    if (at === table.length) table = doubled(table);
    fields.forEach((column, i) => {
      const [value, matcher] = [values[i], matchers[i]];
      if (matcher) {
        const index = matcher.indexOf(value, () =>
          numbers!.tryToRead({ text: value as string, row, column }),
        );
        if (index >= 0) table[at + index] = 1;
        at += column.test!.equals.length;
      } else if (typeof value === "string") table[at++] = numbers!.read({ text: value, row, column });
      else if (Number.isFinite(value)) table[at++] = value;
      else throw cellMistake(file, { text: String(value), row, column }, "That is not a finite number.");
    });
  });

  return function finish(hasHeaders: boolean): Reading {
    if (count === 0)
      throw fileMistake(file, `${file.name} has no ${dropped > 0 ? "complete " : ""}rows of data.`);
    matchers.forEach((matcher, i) => matcher?.check(fields[i].header, file));
    let first = 0;
    const columns = widths.map((own, k) => {
      const column = new Float64Array(count * own);
      for (let row = 0, i = 0; row < count; row++)
        for (let j = 0; j < own; j++) column[i++] = table[row * width + first + j];
      first += own;
      return { width: own, values: column, fields: lists[k] };
    });
    return { columns, hasHeaders, dropped: dropped + commented };
  };
}

function doubled(values: Float64Array): Float64Array<ArrayBuffer> {
  const longer = new Float64Array(2 * values.length);
  longer.set(values);
  return longer;
}

function gapMistake(file: DataFile, cells: ArrayLike<Value>, cell: Cell): Error {
  const remedy =
    file.role === "table"
      ? 'To skip such rows, add "missing: drop" to the table.'
      : "A constant needs every value.";
  return cellMistake(file, cell, Array.isArray(cells) ? gapAdvice(cells, cell.text, remedy) : remedy);
}

export function positionsOf(file: DataFile, { shape: [rows = 1, width = 1] }: NumberArray): string[] {
  checkRows(file, rows);
  if (rows * width === 0) throw fileMistake(file, `${file.name} is empty.`);
  if (width > MOST_COLUMNS)
    throw fileMistake(file, `${file.name} has too many columns. If they are exemplars, save its transpose.`);
  return Array.from({ length: width }, (_, k) => String(k));
}

function readArray(file: DataFile, array: NumberArray, lists: readonly Field[][], drop: boolean): Reading {
  if (file.header)
    throw file.site.at("header").mistake(`${file.name} has no headers. Its columns go by position, from 0.`);
  const headers = positionsOf(file, array);
  const fields = placed(file, { row: -1, headers }, lists);
  const [places, cells] = [fields.flat().map(({ place }) => place), new Float64Array(headers.length)];
  const rows: Rows = (use) => {
    for (let row = 0; row < (array.shape[0] ?? 1); row++) {
      for (const place of places) cells[place] = array.at(row, place);
      use(cells, row + 1);
    }
    return 0;
  };
  return collect(file, fields, rows, drop)(false);
}

function layoutFor(file: DataFile, content: string | Workbook, lists: readonly Field[][]): Layout {
  const grids = gridsOf(file, content);
  const wanted = lists.flat().flatMap((field) => ("except" in field ? field.except : field));
  if (file.header !== false && wanted.length > 0) return layoutOf(file, grids, wanted);
  const layout = file.header === false ? withoutHeaders(file, grids) : likeliestLayout(file, grids);
  if (layout.headers.length === 0) throw fileMistake(file, `${file.name} is empty.`);
  if (layout.row < 0 && file.header !== false)
    throw fileMistake(file, `${file.name} seems to start with a row of data. ${HEADERS_OR_NOT}`);
  return layout;
}

function readCells(
  file: DataFile,
  content: string | Workbook,
  lists: readonly Field[][],
  drop: boolean,
): Reading {
  const layout = layoutFor(file, content, lists);
  const fields = placed(file, layout, lists);
  const places = fields.flat().map(({ place }) => place);
  const rows: Rows = (use) => forEachRow(file, layout, places, use);
  const numbers = new NumberReader(file, layout);
  const first = collect(file, fields, rows, drop, numbers);
  const thousands = numbers.thousandsMark();
  return (thousands ? collect(file, fields, rows, drop, new NumberReader(file, layout, thousands)) : first)(
    layout.row >= 0,
  );
}

export function readColumns(file: DataFile, lists: readonly Field[][], drop: boolean): Reading {
  const { content, name, sheet, site } = file;
  if (sheet !== undefined && (typeof content === "string" || isArray(content)))
    throw site.at("sheet").mistake(`${name} is no workbook, and has no sheets.`, "key");
  if (isArray(content)) return readArray(file, content, lists, drop);
  try {
    return readCells(file, content, lists, drop);
  } catch (error) {
    // Stray bytes in a column that is not used do no harm, so only a failure shows that the file is no text.
    if (!(error instanceof ModelError && typeof content === "string" && content.slice(0, 200).includes("\0")))
      throw error;
    throw fileMistake(
      file,
      `${name} is not plain text, nor an .xlsx, .npy or .wav file. Save it as CSV, in UTF-8.`,
    );
  }
}
