/** The headers that a model wants settle a file's layout: the first row and separator under which all are found. */
import { listed, nearest, quoted } from "../../formula/wording.ts";
import {
  type DataFile,
  fileMistake,
  type Header,
  isFilled,
  isNumber,
  isPosition,
  isWord,
  SAVE_AS_UTF8,
  STRAY,
  tidied,
} from "./cell.ts";
import { type Grid, isBlank, type Row } from "./grid.ts";

export interface Layout {
  readonly grid: Grid;
  /** Of the headers, or of the units below them, from 0; or −1 if there are none. */
  readonly row: number;
  /** One for each cell of a row; the empty one above R's row names included. Without headers, the positions. */
  readonly headers: readonly string[];
  /** Whether a row that starts with "#" is a comment, even if it has all its cells. */
  readonly hasComments: boolean;
  /** The first rows of data. */
  readonly sample: readonly Row[];
}

/** A row that might hold the headers. */
interface Candidate {
  readonly grid: Grid;
  readonly row: number;
}

export const HEADERS_OR_NOT =
  'Add "header: true" if it holds headers, or else "header: false": columns then go by position, from 0.';
const ADD_NO_HEADER = 'If the file has no headers, add "header: false": columns then go by position, from 0.';

/** NumPy's `savetxt` and gnuplot put "#" before the first header. */
const plain = (header: string) =>
  tidied(tidied(header).replace(/^# ?(?=.)/, ""))
    .replace(/\s+/g, " ")
    .normalize("NFKC")
    .toLowerCase();

const cellsOf = ({ grid, row }: Candidate) => grid.head()[row].cells;

/** Whether whole numbers count up from 0 or 1. */
const countsUp = (cells: string[]) =>
  ["0", "1"].includes(cells[0]) && cells.every((cell, k) => cell === String(Number(cells[0]) + k));

/**
 * R writes no header above its row names. They differ from each other, and are in quotes if the headers are. Without
 * quotes they are words, or count the rows; but between commas, one cell too many is as likely a decimal comma.
 */
function hasRowNames({ separator }: Grid, headers: Row, rows: readonly Row[]): boolean {
  const width = headers.cells.length;
  if (rows.length === 0 || !rows.every(({ cells }) => cells.length === width + 1 && isFilled(cells[width])))
    return false;
  const names = rows.map(({ cells }) => tidied(cells[0]));
  if (new Set(names).size < names.length) return false;
  return (
    [headers, ...rows].every(({ isQuoted }) => isQuoted) ||
    (separator !== "," && (!names.some(isNumber) || countsUp(names)))
  );
}

/** Whether "#" starts the codes in a first column, such as colours: all rows but notes have it, or one has it in quotes. */
function startsWithCodes(rows: readonly Row[]): boolean {
  const isData = ({ cells, isComment }: Row) => !isComment && (cells.length > 1 || isNumber(cells[0]));
  if (rows.some(({ isComment }) => isComment) && !rows.some(isData)) return true;
  return rows.some(({ cells, isQuoted }) => isQuoted && tidied(cells[0]).startsWith("#"));
}

const SYMBOL =
  /^(?:[nµμumcdhkMG]?(?:[mgslLAVJNKBΩ]|Wh?|Pa|Hz|mol|bar|cal)|°[CF]?|[%$€£hd]|USD|EUR|min|sec|deg|rad|rpm|ppm|in|ft|lbs?|mph|(?:year|month|day|hour)s?)(?:\^?-?\d|[²³])?$/;

/** Words in brackets, or a product or quotient of common units. */
const isUnit = (cell: string) =>
  /^[[(]\D.*[\])]$/.test(cell) ||
  cell
    .replace(/^1\//, "")
    .split(/[/·* ]/)
    .every((part) => SYMBOL.test(part));

/** Whether the first of these rows holds only units, each above a column of numbers. */
function startsWithUnits([first, ...rest]: readonly Row[]): boolean {
  const cells = first?.cells.map(tidied) ?? [];
  const standsOverNumbers = (cell: string, k: number) => {
    const below = rest.map((row) => tidied(row.cells[k] ?? ""));
    return isUnit(cell) && isWord(cell) && below.some(isNumber) && !below.some(isWord);
  };
  return (
    cells.length > 1 &&
    cells.some(standsOverNumbers) &&
    cells.every((cell, k) => /^-?$/.test(cell) || standsOverNumbers(cell, k))
  );
}

/** `row` is that of the headers, or −1. */
export function layoutAt(grid: Grid, row: number): Layout {
  const below = grid
    .head()
    .slice(row + 1)
    .filter((each) => !isBlank(each));
  const hasComments = !startsWithCodes(below);
  const sample = below.filter(({ isComment, cells }) => !isComment || (!hasComments && cells.length > 1));
  if (row < 0)
    return { grid, row, headers: sample[0]?.cells.map((_, k) => String(k)) ?? [], hasComments, sample };
  const headers = cellsOf({ grid, row }).map(tidied);
  if (sample[0]?.cells.length === headers.length && startsWithUnits(sample))
    return { grid, row: grid.head().indexOf(sample[0]), headers, hasComments, sample: sample.slice(1) };
  if (hasRowNames(grid, grid.head()[row], sample)) headers.unshift("");
  return { grid, row, headers, hasComments, sample };
}

/** Row by row, under the commoner separators. Bars and spaces, which also stand in titles, are tried after them. */
function* candidatesIn(grids: readonly Grid[]): Generator<Candidate> {
  for (const group of [grids.slice(0, 3), grids.slice(3)]) {
    const rows = Math.max(0, ...group.map((grid) => grid.head().length));
    for (let row = 0; row < rows; row++)
      for (const grid of group) if (row < grid.head().length) yield { grid, row };
  }
}

/** Any sentence has spaces, so they are the separator only if the next row has as many cells, or one more. */
function fitsNextRow({ grid, row }: Candidate): boolean {
  if (grid.separator !== " ") return true;
  const next = grid.head().find((each, k) => k > row && !isBlank(each) && !each.isComment);
  return [0, 1].includes((next?.cells.length ?? 0) - grid.head()[row].cells.length);
}

/** A single header shows no separator. Below it, spaces may follow R's row names, and commas may be decimal marks. */
function ofOneColumn(file: DataFile, grids: readonly Grid[], layout: Layout): Layout {
  const { row, headers } = layout;
  const under = (separator: string) => {
    const grid = grids.find((each) => each.separator === separator);
    return grid?.head()[row]?.cells.map(tidied).join() === headers[0] ? layoutAt(grid, row) : layout;
  };
  const spaced = under(" ");
  if (spaced.headers.length > 1 && spaced.sample[0].isQuoted) return spaced;
  return file.decimal === "," ? under(";") : layout;
}

export function layoutOf(file: DataFile, grids: readonly Grid[], wanted: readonly Header[]): Layout {
  const headers = new Set(wanted.map(({ header }) => plain(header)));
  const hitsOf = (candidate: Candidate) =>
    new Set(
      cellsOf(candidate)
        .map(plain)
        .filter((cell) => headers.has(cell)),
    ).size;
  /** A comment may mention the headers, so the last of the comments that has them counts, or the row after them. */
  function pastComments({ grid, row }: Candidate): number {
    const rows = grid.head();
    const end = rows.findIndex((each, k) => k >= row && !each.isComment && !isBlank(each));
    return rows.findLastIndex(
      (_, k) =>
        (end < 0 || k <= end) && hitsOf({ grid, row: k }) === headers.size && fitsNextRow({ grid, row: k }),
    );
  }
  let likeliest: { candidate: Candidate; score: number } | undefined;
  for (const candidate of candidatesIn(grids)) {
    if (!fitsNextRow(candidate)) continue;
    const hits = hitsOf(candidate);
    if (hits === headers.size) {
      const layout = layoutAt(candidate.grid, pastComments(candidate));
      return checked(file, layout.headers.length === 1 ? ofOneColumn(file, grids, layout) : layout, wanted);
    }
    const { grid, row } = candidate;
    if (hits === 0 && grid.separator === " " && !grid.head()[row + 1]?.cells.some(isNumber)) continue;
    // The likeliest header row has the most headers that are wanted, and then the most words.
    const score = hits - 1 / (1 + wordsOf(candidate).length);
    if (!likeliest || score > likeliest.score) likeliest = { candidate, score };
  }
  if (!likeliest) throw fileMistake(file, `${file.name} is empty.`);
  const found = new Set(cellsOf(likeliest.candidate).map(plain));
  const { header, site } = wanted.find((column) => !found.has(plain(column.header)))!;
  throw site.mistake(
    `${file.name} has no column ${quoted(header)}. ${advice(header, likeliest.candidate)}${otherSheets(file)}`,
  );
}

/** Fewer numbers that count up, as in 0, 1, may well be the first of some measurements. */
const LONG_COUNT = 4;

/**
 * Whether a row with numbers in it is of another kind than the rows below, and so holds headers. It is if it has a word
 * above a number. So is the row 0, 1, 2 … that pandas writes, where it follows the empty cell above an index, stands
 * above whole numbers that are written as 5.0, or is long and stands above fractions alone.
 */
export function differsFromData({ headers, sample }: Layout): boolean {
  const below = (k: number) => sample.map(({ cells }) => tidied(cells[k] ?? ""));
  const namesNumbers = (header: string, k: number) =>
    /\p{L}/u.test(header) && isWord(header) && below(k).some(isNumber) && !below(k).some(isWord);
  if (headers.some(namesNumbers)) return true;
  const numbers = headers.filter(isNumber);
  if (!countsUp(numbers)) return false;
  if (headers[0] === "" && !below(0).includes("")) return true;
  const values = headers.flatMap((header, k) => (isNumber(header) ? below(k) : []));
  if (values.some(isPosition)) return false;
  return numbers.length >= LONG_COUNT || values.some((text) => /\d\.0$/.test(text));
}

/** Refuses headers that may be a row of data, and a title that is one. */
function checked(file: DataFile, layout: Layout, wanted: readonly Header[]): Layout {
  const { grid, row, headers } = layout;
  // A user of R or MATLAB may count the columns from 1.
  const mayBePositions =
    file.header === undefined &&
    wanted.every(({ header }) => isPosition(header) && Number(header) <= headers.length);
  const data = grid
    .head()
    .slice(0, row)
    .findIndex(({ cells, isComment }) => {
      const filled = cells.filter(isFilled);
      if (isComment || filled.length < Math.min(2, headers.length)) return false;
      return mayBePositions ? filled.some(isNumber) : filled.every(isNumber);
    });
  if (data >= 0) {
    const remedy = mayBePositions ? ADD_NO_HEADER : 'If it is no data, remove it, or start it with "#".';
    throw fileMistake(
      file,
      `row ${data + 1} of ${file.name} holds numbers, but stands above the headers in row ${row + 1}. ${remedy}`,
    );
  }
  if (mayBePositions && !differsFromData(layout))
    throw fileMistake(file, `row ${row + 1} of ${file.name} could hold headers or data. ${HEADERS_OR_NOT}`);
  return layout;
}

/** Finds a column. Of headers that differ only in case, such as `T` and `t`, it takes the one that the model has. */
export function placesIn(
  file: DataFile,
  { row, headers }: Pick<Layout, "row" | "headers">,
): (column: Header) => number {
  const found = new Map<string, number[]>();
  headers.map(plain).forEach((header, place) => found.get(header)?.push(place) ?? found.set(header, [place]));
  return ({ header, site }) => {
    const alike = found.get(plain(header)) ?? [];
    if (row < 0 && alike.length === 0) {
      const range = headers.length === 1 ? "and it has only 0" : `from 0 to ${headers.length - 1}`;
      throw site.mistake(
        `${file.name} has no column ${quoted(header)}. Without headers, its columns go by position, ${range}.`,
      );
    }
    const same = alike.length > 1 ? alike.filter((place) => headers[place] === tidied(header)) : alike;
    if (same.length === 1) return same[0];
    throw site.mistake(`${file.name} has two columns ${quoted(header)}. Rename one.`);
  };
}

/** The line "sep=;" is a note to Excel. The "e" in a number makes no word of it. */
const wordsOf = (candidate: Candidate) =>
  cellsOf(candidate)
    .map(tidied)
    .filter(
      (cell) => /\p{L}/u.test(cell) && !/^sep=.?$/.test(cell) && !cell.split(/[\s,;|]+/).every(isNumber),
    );

function advice(header: string, candidate: Candidate): string {
  const headers = wordsOf(candidate);
  if (headers.length === 0 || isPosition(header)) return ADD_NO_HEADER;
  const swallowed = headers[0]
    .split("\n")
    .slice(1)
    .flatMap((line) => line.split(/[",;\t]/));
  if (swallowed.map(plain).includes(plain(header)))
    return "A quotation mark above the headers is not closed, or is misplaced. Remove it.";
  const words = plain(headers[0]).split(/[ |",;]+/);
  if (headers.length === 1 && words.length > 1 && words.includes(plain(header)))
    return `It has ${quoted(headers[0])} in one cell. Give the headers and each row the same separator and as many cells, with no quotes around a whole row.`;
  const meant = nearest(header, headers);
  if (meant?.includes(STRAY)) return SAVE_AS_UTF8;
  if (meant) return `Did you mean ${quoted(meant)}?`;
  const isData = cellsOf(candidate).some(isNumber);
  return `It has ${listed(headers.map(quoted))}.${isData ? ` ${ADD_NO_HEADER}` : ""}`;
}

function otherSheets({ content, sheet }: DataFile): string {
  const names = typeof content !== "string" && "sheets" in content ? [...content.sheets.keys()] : [];
  if (sheet !== undefined || names.length < 2) return "";
  return ` That is the first sheet. Under "sheet", name another: ${listed(names.slice(1).map(quoted), "or")}.`;
}
