/** What a data file holds, before any model names its columns. */
import { Site } from "../read/site.ts";
import { type DataFile, isMissing, isNumber, isTruth, tidied } from "./cell.ts";
import type { BinaryData, Content, NumberArray, Workbook } from "./decode.ts";
import { gridsOf, isBlank } from "./grid.ts";
import { isArray, positionsOf } from "./read.ts";
import { likeliestLayout, withoutHeaders } from "./unguided.ts";

/** The keys of a model's `table` that say how its file is read. */
export interface TableReading {
  header?: boolean;
  decimal?: "." | ",";
  sheet?: string;
}

export interface TableDescription {
  /** If not, the model needs `header: false`, and each `header` below is a position. */
  hasHeaders: boolean;
  /** The names of a workbook's sheets. Other files have none. */
  sheets: string[];
  columns: {
    header: string;
    /** Whether the first 1,000 rows hold only numbers in it. */
    isNumeric: boolean;
    /** Whether they would need `missing: drop`. */
    hasGaps: boolean;
    /** Its first five cells, as they are written. */
    cells: string[];
    /** The different values in all its rows, unless there are more than 20. */
    categories?: string[];
  }[];
}

const SAMPLE = 1000;
const SHOWN = 5;
const MOST_CATEGORIES = 20;

type Cells = (place: number) => string;

interface Rows {
  hasHeaders: boolean;
  headers: readonly string[];
  sample: Cells[];
  forEach: (use: (row: Cells) => void) => void;
}

function rowsOfArray(file: DataFile, array: NumberArray): Rows {
  const [count = 1] = array.shape;
  const rowAt = (row: number) => (place: number) => String(array.at(row, place));
  return {
    hasHeaders: false,
    headers: positionsOf(file, array),
    sample: Array.from({ length: Math.min(count, SAMPLE) }, (_, row) => rowAt(row)),
    forEach(use) {
      for (let row = 0; row < count; row++) use(rowAt(row));
    },
  };
}

function rowsOfCells(file: DataFile, content: string | Workbook): Rows {
  const layoutIn = file.header === false ? withoutHeaders : likeliestLayout;
  const { grid, row: top, headers, hasComments, sample } = layoutIn(file, gridsOf(file, content));
  const tidy = (cells: string[]) => (place: number) => tidied(cells[place] ?? "");
  return {
    hasHeaders: top >= 0,
    headers: headers.map((header, place) => (place === 0 ? header.replace(/^# ?(?=.)/, "") : header)),
    sample: sample.map(({ cells }) => tidy(cells)),
    forEach(use) {
      let index = 0;
      grid.forEach((row) => {
        if (index++ > top && !isBlank(row) && !(hasComments && row.isComment)) use(tidy(row.cells));
      });
    },
  };
}

/** A file is often sorted by category, so its first rows would show only one. */
function categoriesIn({ headers, forEach }: Rows): Map<number, Set<string>> {
  const found = new Map(headers.map((_, place) => [place, new Set<string>()]));
  forEach((row) => {
    for (const [place, values] of found) {
      const text = row(place);
      if (!isMissing(text) && values.add(text).size > MOST_CATEGORIES) found.delete(place);
    }
  });
  return found;
}

/**
 * A first look at a data file, for a program that helps to write a model's `table`. `data` is text, or comes from
 * `decodeFile`.
 * @throws ModelError if the file is beyond the limits, lacks the `sheet`, or its separator is in doubt.
 */
export function describeTable(
  data: string | BinaryData,
  { header, decimal, sheet }: TableReading = {},
): TableDescription {
  const content = data as Content;
  const site = new Site(() => ({ label: "" }));
  const file: DataFile = { name: "the file", content, site, role: "table", header, decimal, sheet };
  const rows = isArray(content) ? rowsOfArray(file, content) : rowsOfCells(file, content);
  const categories = categoriesIn(rows);
  const columns = rows.headers.map((name, place) => {
    const cells = rows.sample.map((row) => row(place));
    const values = cells.filter((text) => !isMissing(text));
    return {
      header: name,
      isNumeric:
        isArray(content) || (values.length > 0 && values.every((text) => isNumber(text) || isTruth(text))),
      hasGaps: values.length < cells.length,
      cells: cells.slice(0, SHOWN),
      ...(categories.has(place) && { categories: [...categories.get(place)!] }),
    };
  });
  return {
    hasHeaders: rows.hasHeaders,
    sheets: typeof content === "string" || isArray(content) ? [] : [...content.sheets.keys()],
    columns: columns.filter((column) => column.header !== ""),
  };
}
