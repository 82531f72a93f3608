/** The ways to cut a file into rows and cells: one for each separator of a text, or the one of a sheet. */
import Papa from "papaparse";
import { isAmbiguous } from "../../formula/decimal.ts";
import { quoted, suggestion, withCommas } from "../../formula/wording.ts";
import { LONGEST_LINE, MOST_LINES } from "../limits.ts";
import { type DataFile, fileMistake, isFilled } from "./cell.ts";
import type { Workbook } from "./decode.ts";

export interface Row {
  readonly cells: string[];
  /** Whether its line starts with a quotation mark. */
  readonly isQuoted?: boolean;
  /** Whether its line starts with a "#" that is no part of a spreadsheet's error, such as #N/A. */
  readonly isComment?: boolean;
  /** Whether a quotation mark in it is misplaced. */
  readonly isBroken?: boolean;
}

export interface Grid {
  /** A space stands for any run of spaces and tabs. A sheet has no separator. */
  readonly separator: string;
  /** The first rows. */
  readonly head: () => readonly Row[];
  readonly forEach: (use: (row: Row) => void) => void;
}

const SEPARATORS = [",", ";", "\t", "|", " "];
/** The head has this many characters, and rows, at most. */
const HEAD_LENGTH = 2 ** 20;
const HEAD_ROWS = 1000;

const LEAD = / *(?:"|#(?!N\/A|[A-Z/0]+[!?]))/y;
/** Text in quotes, in which a quotation mark is doubled or follows a backslash; or else all up to a space. */
const WORD = /(?:"[^"\\]*(?:\\.[^"\\]*)*")+(?![^ \t\r])|[^ \t\r]+/g;

export const isBlank = ({ cells }: Row): boolean => !cells.some(isFilled);

function rowAt(text: string, start: number, cells: string[], isBroken: boolean): Row {
  LEAD.lastIndex = start;
  const lead = LEAD.test(text) ? text[LEAD.lastIndex - 1] : "";
  return { cells, isQuoted: lead === '"', isComment: lead === "#", isBroken };
}

/** A "#" on its own is no cell. After the first cell, it starts a comment. */
function wordsOf(line: string): string[] {
  const words: string[] = line.match(WORD) ?? [];
  const end = words.indexOf("#", 1);
  return words.slice(Number(words[0] === "#"), end < 0 ? undefined : end);
}

function split(text: string, separator: string, use: (row: Row) => void, most = Infinity): void {
  let [start, count] = [0, 0];
  if (separator === " ") {
    for (let end; start < text.length && count++ < most; start = end + 1) {
      end = (text.indexOf("\n", start) + 1 || text.length + 1) - 1;
      use(rowAt(text, start, wordsOf(text.slice(start, end)), false));
    }
    return;
  }
  Papa.parse<string[]>(text, {
    delimiter: separator,
    newline: "\n",
    // That mode would first split the whole text into lines, which takes twice the time and memory.
    fastMode: false,
    step({ data, errors, meta }, parser) {
      use(rowAt(text, start, data, errors.length > 0));
      start = meta.cursor;
      if (++count === most) parser.abort();
    },
  });
}

function textGrid(text: string, separator: string): Grid {
  let head: Row[] | undefined;
  function firstRows(): Row[] {
    const rows: Row[] = [];
    const end = text.length > HEAD_LENGTH ? text.indexOf("\n", HEAD_LENGTH) + 1 : 0;
    split(text.slice(0, end || undefined), separator, (row) => rows.push(row), HEAD_ROWS);
    return rows;
  }
  return { separator, head: () => (head ??= firstRows()), forEach: (use) => split(text, separator, use) };
}

/** Memory goes by the cells of a row and by the rows, which a file's size alone does not bound well enough. */
function checkLines(file: DataFile, text: string): void {
  for (let start = 0, lines = 1; start < text.length; lines++) {
    const end = text.indexOf("\n", start) + 1 || text.length;
    if (end - start > LONGEST_LINE)
      throw fileMistake(file, `a line of ${file.name} may hold 4 MB at most. Keep fewer columns.`);
    checkRows(file, lines);
    start = end;
  }
}

export function checkRows(file: DataFile, count: number): void {
  if (count > MOST_LINES)
    throw fileMistake(
      file,
      `${file.name} may have ${withCommas(MOST_LINES)} lines at most. Keep a sample of the rows.`,
    );
}

function sheetGrid({ name, sheet, decimal = ".", site }: DataFile, { sheets }: Workbook): Grid {
  const names = [...sheets.keys()];
  if (sheet !== undefined && !sheets.has(sheet))
    throw site
      .at("sheet")
      .mistake(`${name} has no sheet ${quoted(sheet)}. ${suggestion(sheet, names, "sheets")}`);
  const rows = sheets.get(sheet ?? names[0]) ?? [];
  // A further 0 shows that the mark in 1.234 is the decimal one.
  const written = (text: string) => (isAmbiguous(text) ? `${text}0` : text).replace(".", decimal);
  const rowOf = (cells: (string | number)[]) => ({
    cells: cells.map((cell) => (typeof cell === "number" ? written(String(cell)) : cell)),
  });
  const head = rows.slice(0, HEAD_ROWS).map(rowOf);
  return { separator: "", head: () => head, forEach: (use) => rows.forEach((cells) => use(rowOf(cells))) };
}

/** In the order of `SEPARATORS`. */
export function gridsOf(file: DataFile, content: string | Workbook): Grid[] {
  if (typeof content !== "string") return [sheetGrid(file, content)];
  // A "\r" before a "\n" counts as an outer space.
  const text = content.replace(/^\uFEFF+/, "").replace(/\r(?!\n)/g, "\n");
  checkLines(file, text);
  return SEPARATORS.map((separator) => textGrid(text, separator));
}
