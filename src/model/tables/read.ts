/** The numbers in a CSV or TSV file. */
import { withCommas } from "../../formula/wording.ts";
import { ModelError } from "../error.ts";
import { LONGEST_LINE, MOST_LINES } from "../limits.ts";
import { byPath, Site } from "../read/site.ts";
import { cellMistake, type DataFile, type Header, tidied } from "./cell.ts";
import { Matcher, type Test } from "./equals.ts";
import { headersIn, layoutOf } from "./layout.ts";
import { NumberReader } from "./numbers.ts";
import { forEachRow, gapAdvice } from "./rows.ts";

/** A column of the file: its numbers, or with `test`, 1 where it holds that value and 0 elsewhere. */
export interface Field extends Header {
  readonly test?: Test;
}

const MISSING = /^(|NA|N\/A|#N\/A|NaN)$/i;
const isMissing = (text: string) => text.length <= "#N/A".length && MISSING.test(text);

/** One array for each field, with a value for each row that is kept. */
export function readFields(source: DataFile, fields: readonly Field[], dropMissing: boolean): number[][] {
  const file = { ...source, text: source.text.replace(/\r(?!\n)/g, "\n") };
  checkLines(file);
  const layout = layoutOf(file, fields);

  const readWith = (numbers: NumberReader) => {
    const columns = fields.map((): number[] => []);
    const matchers = fields.map(({ test }) => test && new Matcher(test));
    forEachRow(file, layout, (cells, row) => {
      const texts = layout.places.map((place) => tidied(cells[place] ?? ""));
      const gap = texts.findIndex((text, i) => isMissing(text) && text !== fields[i].test?.equals);
      if (gap >= 0 && dropMissing) return;
      if (gap >= 0)
        throw cellMistake(file, { text: texts[gap], row, column: fields[gap] }, gapAdvice(cells, layout));
      fields.forEach((column, i) => {
        const cell = { text: texts[i], row, column };
        columns[i].push(matchers[i]?.read(cell, numbers) ?? numbers.read(cell));
      });
    });
    return { columns, matchers };
  };

  const numbers = new NumberReader(file, layout);
  const first = readWith(numbers);
  const thousands = numbers.thousandsMark();
  const { columns, matchers } = thousands ? readWith(new NumberReader(file, layout, thousands)) : first;
  if (columns[0].length === 0)
    throw file.site.mistake(`${file.name} has no ${dropMissing ? "complete " : ""}rows under its headers.`);
  matchers.forEach((matcher, i) => matcher?.check(fields[i].header));
  return columns;
}

export interface TableDescription {
  /** `isNumeric` if a model could read the column as numbers, and `hasGaps` if it would then need `missing: drop`. */
  columns: { header: string; isNumeric: boolean; hasGaps: boolean }[];
}

/** A first look at a data file, from its first rows, for a program that helps to write a model's `table`. */
export function describeTable(data: string): TableDescription {
  const site = new Site(byPath());
  const text = data.length > 2 ** 17 ? data.slice(0, data.lastIndexOf("\n", 2 ** 17) + 1) : data;
  function isRead(header: string, dropMissing: boolean): boolean {
    try {
      return readFields({ name: "", text, site }, [{ header, site }], dropMissing).length > 0;
    } catch (error) {
      if (error instanceof ModelError) return false;
      throw error;
    }
  }
  const columns = headersIn(text.replace(/\r(?!\n)/g, "\n")).map((header) => {
    const isNumeric = isRead(header, true);
    return { header, isNumeric, hasGaps: isNumeric && !isRead(header, false) };
  });
  return { columns };
}

/** Memory goes by the cells of a row and by the rows, which a file's size alone does not bound well enough. */
function checkLines({ name, text, site }: DataFile): void {
  for (let start = 0, lines = 1; start < text.length; lines++) {
    const end = text.indexOf("\n", start) + 1 || text.length;
    if (end - start > LONGEST_LINE)
      throw site.mistake(`a line of ${name} may hold 4 MB at most. Keep fewer columns.`);
    if (lines > MOST_LINES)
      throw site.mistake(
        `${name} may have ${withCommas(MOST_LINES)} lines at most. Keep a sample of the rows.`,
      );
    start = end;
  }
}
