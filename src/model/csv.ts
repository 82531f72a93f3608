/** The numbers in a CSV or TSV file. Rows count from 1, as a spreadsheet shows them. */
import Papa from "papaparse";
import { listed, quoted } from "../formula/wording.ts";
import type { DataFile, Header, Layout } from "./csv-layout.ts";
import { layoutOf } from "./csv-layout.ts";
import { decimalOf } from "./decimal.ts";
import type { Site } from "./site.ts";

/** A column of the file: its numbers, or with `test`, 1 where it holds that value and 0 elsewhere. */
export interface Field extends Header {
  readonly test?: { readonly equals: string | number | boolean; readonly site: Site };
}

const MISSING = /^(|NA|N\/A|#N\/A|NaN)$/i;
const isMissing = (text: string) => text.length <= "#N/A".length && MISSING.test(text);
/** `1,234` and `1.234`: the mark may be the decimal one, or set off the thousands. */
const GROUPED = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/;
/** A message lists some of a column's values; to count more than this would only cost memory. */
const MOST_VALUES = 1000;

interface Cell {
  readonly text: string;
  readonly row: number;
  readonly field: Field;
}

/** One array for each field, with a value for each row that is kept. */
export function readFields(source: DataFile, fields: readonly Field[], dropMissing: boolean): number[][] {
  const file = { ...source, text: source.text.replace(/\r\n?/g, "\n") };
  const layout = layoutOf(file, fields);
  const numbers = new NumberReader(file, layout.delimiter);
  const columns = fields.map((): number[] => []);
  const values = fields.map(() => new Set<string>());
  forEachRow(file, layout, (cells, row) => {
    const texts = layout.places.map((place) => cells[place]?.trim() ?? "");
    const gap = texts.findIndex((text, i) => isMissing(text) && text !== fields[i].test?.equals);
    if (gap >= 0 && dropMissing) return;
    if (gap >= 0)
      throw cellMistake(
        file,
        { text: texts[gap], row, field: fields[gap] },
        'To skip such rows, add "missing: drop" to the table.',
      );
    fields.forEach((field, i) => {
      const cell = { text: texts[i], row, field };
      columns[i].push(field.test ? Number(matches(cell, field.test.equals, numbers)) : numbers.read(cell));
      if (field.test && values[i].size < MOST_VALUES) values[i].add(cell.text);
    });
  });
  numbers.checkMarks();
  if (columns[0].length === 0)
    throw file.site.mistake(`${file.name} has no ${dropMissing ? "complete " : ""}rows under its headers.`);
  fields.forEach((field, i) => checkTest(field, columns[i].includes(1), [...values[i]]));
  return columns;
}

function checkTest({ header, test }: Field, isMatched: boolean, values: string[]): void {
  if (!test) return;
  const wanted = String(test.equals).trim().normalize();
  if (!isMatched) {
    throw test.site.mistake(
      `no row has ${quoted(wanted)} in column ${quoted(header)}. It has ${listed(values.map(quoted))}.`,
    );
  }
  if (typeof test.equals !== "string") return;
  const loosely = (text: string) => text.normalize("NFKC").toLowerCase().replace(/\.$/, "");
  const twin = values.find((value) => value.normalize() !== wanted && loosely(value) === loosely(wanted));
  if (twin === undefined) return;
  const advice = "If they mean the same, spell them alike in the file; if not, rename one.";
  throw test.site.mistake(
    `column ${quoted(header)} has both ${quoted(wanted)} and ${quoted(twin)}. ${advice}`,
  );
}

function forEachRow(file: DataFile, layout: Layout, use: (cells: string[], row: number) => void): void {
  const isFilled = (cell: string) => cell.trim() !== "";
  let row = 0;
  Papa.parse<string[]>(file.text, {
    delimiter: layout.delimiter,
    newline: "\n",
    // That mode would first split the whole text into lines, which takes twice the time and memory.
    fastMode: false,
    step({ data: cells, errors }) {
      if (++row <= layout.row + 1 || !cells.some(isFilled)) return;
      if (errors.length > 0)
        throw file.site.mistake(
          `row ${row} of ${file.name} has a quotation mark that is not closed, or is misplaced.`,
        );
      if (cells.findLastIndex(isFilled) >= layout.cells.length) {
        const advice =
          "Put quotes around text with the separator in it; decimal commas need semicolons between the columns.";
        throw file.site.mistake(
          `row ${row} of ${file.name} has more cells than there are headers. ${advice}`,
        );
      }
      use(cells, row);
    },
  });
}

function cellMistake(file: DataFile, { text, row, field }: Cell, advice: string): Error {
  const holds = text === "" ? "is empty" : `holds ${quoted(text)}`;
  return field.site.mistake(
    `row ${row} of ${file.name} ${holds} in column ${quoted(field.header)}. ${advice}`,
  );
}

function matches(cell: Cell, equals: string | number | boolean, numbers: NumberReader): boolean {
  if (typeof equals === "number") return numbers.tryToRead(cell) === equals;
  if (typeof equals === "boolean") return cell.text.toLowerCase() === String(equals);
  return cell.text.normalize() === equals.trim().normalize();
}

/** Reads decimal points and, where the separator is no comma, decimal commas. */
class NumberReader {
  readonly #file: DataFile;
  readonly #takesCommas: boolean;
  /** The marks that some cell shows to be decimal. */
  readonly #decimal = new Set<string>();
  /** For each mark, the first cell in which it might set off thousands. */
  readonly #doubtful = new Map<string, Cell>();

  constructor(file: DataFile, delimiter: string) {
    this.#file = file;
    this.#takesCommas = delimiter !== ",";
  }

  tryToRead(cell: Cell): number {
    const text = this.#takesCommas ? cell.text.replace(",", ".") : cell.text;
    const value = decimalOf(text);
    if (this.#takesCommas && !Number.isNaN(value) && text.includes(".")) {
      const mark = text === cell.text ? "." : ",";
      if (!GROUPED.test(text)) this.#decimal.add(mark);
      else if (!this.#doubtful.has(mark)) this.#doubtful.set(mark, cell);
    }
    return value;
  }

  read(cell: Cell): number {
    const value = this.tryToRead(cell);
    if (Number.isFinite(value)) return value;
    const advice = /\d/.test(cell.text)
      ? "Write it as a plain number, such as 1234.5"
      : `For 1 or 0, write { column: ${cell.field.header}, equals: … }`;
    throw cellMistake(
      this.#file,
      cell,
      `That is not a number. ${advice}; or empty the cell and add "missing: drop".`,
    );
  }

  /** `1,234` needs other cells to show that the comma is decimal; `1.234`, only that none shows this. */
  checkMarks(): void {
    const hasCommas = this.#decimal.has(",");
    const isSettled = (mark: string) => (mark === "," ? hasCommas && !this.#decimal.has(".") : !hasCommas);
    for (const [mark, cell] of this.#doubtful) {
      if (isSettled(mark)) continue;
      const readings = `${cell.text.replace(mark, ".")} or ${cell.text.replace(mark, "")}`;
      throw cellMistake(
        this.#file,
        cell,
        `That could be read two ways: ${readings}. Save the file with decimal points, and no marks between the thousands.`,
      );
    }
  }
}
