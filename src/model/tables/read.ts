/** The numbers in a CSV or TSV file. */
import { withCommas } from "../../formula/wording.ts";
import { LONGEST_LINE, MOST_LINES } from "../limits.ts";
import { cellMistake, type DataFile, type Header, tidied } from "./cell.ts";
import { Matcher, type Test } from "./equals.ts";
import { layoutOf } from "./layout.ts";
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
