/** The headers that a model wants settle a file's layout: the first row and separator under which all are found. */
import Papa from "papaparse";
import { decimalOf } from "../../formula/decimal.ts";
import { listed, nearest, quoted } from "../../formula/wording.ts";
import { type DataFile, type Header, tidied } from "./cell.ts";

export interface Dialect {
  readonly delimiter: string;
  /** Of the headers, from 0. */
  readonly row: number;
  /** How many cells that row has. */
  readonly width: number;
  /** How many it has up to the last that is not empty. */
  readonly named: number;
  /** For each header wanted, its place in a row. */
  readonly places: readonly number[];
  /** The first rows under the headers. */
  readonly sample: readonly string[][];
}

/** A row that might hold the headers. */
interface Candidate {
  readonly delimiter: string;
  readonly row: number;
  readonly rows: string[][];
  /** Each header → the places that have it. */
  readonly found: ReadonlyMap<string, number[]>;
}

export const DELIMITERS = [",", ";", "\t"];
/** The headers are looked for in this many characters, and rows, at the top. */
const HEAD_LENGTH = 2 ** 20;
const HEAD_ROWS = 1000;

/** NumPy's `savetxt` and gnuplot put "#" before the first header. */
const plain = (header: string) =>
  tidied(tidied(header).replace(/^# ?(?=.)/, ""))
    .replace(/\s+/g, " ")
    .normalize("NFKC")
    .toLowerCase();

function* candidatesIn(text: string): Generator<Candidate> {
  const head = text.slice(0, HEAD_LENGTH);
  const tables = DELIMITERS.map(
    (delimiter) => Papa.parse<string[]>(head, { delimiter, newline: "\n", preview: HEAD_ROWS }).data,
  );
  for (let row = 0; row < HEAD_ROWS; row++) {
    for (const [k, rows] of tables.entries()) {
      if (row >= rows.length) continue;
      const found = new Map<string, number[]>();
      rows[row]
        .map(plain)
        .forEach((header, place) => found.get(header)?.push(place) ?? found.set(header, [place]));
      yield { delimiter: DELIMITERS[k], row, rows, found };
    }
  }
}

/** The headers of a file of which no model has said anything: the row above the first number, under the separator that finds the most. */
export function headersIn(text: string): string[] {
  const best = new Map<string, { headers: string[]; numbers: number }>();
  const isNumber = (cell: string) => !Number.isNaN(decimalOf(tidied(cell).replace(",", ".")));
  for (const candidate of candidatesIn(text)) {
    const { delimiter, row, rows } = candidate;
    const numbers = rows[row + 1]?.filter(isNumber).length;
    if (numbers && !best.has(delimiter)) best.set(delimiter, { headers: wordsOf(candidate), numbers });
  }
  return [...best.values()].toSorted((a, b) => b.headers.length - a.headers.length)[0]?.headers ?? [];
}

export function layoutOf(file: DataFile, wanted: readonly Header[]): Dialect {
  const headers = new Set(wanted.map(({ header }) => plain(header)));
  let likeliest: { candidate: Candidate; score: number } | undefined;
  for (const candidate of candidatesIn(file.text)) {
    const { delimiter, row, rows, found } = candidate;
    const hits = [...found.keys()].filter((header) => headers.has(header)).length;
    if (hits === headers.size) {
      const places = wanted.map((column) => placeOf(column, candidate, file));
      const named = rows[row].findLastIndex((cell) => tidied(cell) !== "") + 1;
      return { delimiter, row, width: rows[row].length, named, places, sample: rows.slice(row + 1) };
    }
    // The likeliest header row has the most headers that are wanted, and then the most words.
    const score = hits - 1 / (1 + wordsOf(candidate).length);
    if (!likeliest || score > likeliest.score) likeliest = { candidate, score };
  }
  if (!likeliest) throw file.site.mistake(`${file.name} is empty.`);
  const { found } = likeliest.candidate;
  const { header, site } = wanted.find((column) => !found.has(plain(column.header)))!;
  throw site.mistake(
    `${file.name} has no column ${quoted(header)}. ${advice(header, wordsOf(likeliest.candidate))}`,
  );
}

/** Of headers that differ only in case, such as `T` and `t`, the one that is written as the model has it. */
function placeOf({ header, site }: Header, { rows, row, found }: Candidate, file: DataFile): number {
  const alike = found.get(plain(header))!;
  const same =
    alike.length > 1 ? alike.filter((place) => tidied(rows[row][place]) === tidied(header)) : alike;
  if (same.length === 1) return same[0];
  throw site.mistake(`${file.name} has two columns ${quoted(header)}. Rename one.`);
}

/** The line "sep=;" is a note to Excel. */
const wordsOf = ({ rows, row }: Candidate) =>
  rows[row].map(tidied).filter((cell) => /\p{L}/u.test(cell) && !/^sep=.?$/.test(cell));

function advice(header: string, headers: string[]): string {
  if (headers.length === 0) return "It needs a row of headers.";
  if (headers[0].includes("\0")) return "It is not plain text. Save it as UTF-8.";
  const swallowed = headers[0]
    .split("\n")
    .slice(1)
    .flatMap((line) => line.split(/[",;\t]/));
  if (swallowed.map(plain).includes(plain(header)))
    return "A quotation mark above the headers is not closed, or is misplaced. Remove it.";
  const words = plain(headers[0]).split(/[ |",;]+/);
  if (headers.length === 1 && words.length > 1 && words.includes(plain(header)))
    return `It has ${quoted(headers[0])} in one cell. Separate the columns by commas, semicolons or tabs, with no quotes around a whole row.`;
  const meant = nearest(header, headers);
  return meant ? `Did you mean ${quoted(meant)}?` : `It has ${listed(headers.map(quoted))}.`;
}
