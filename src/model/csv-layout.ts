/** The headers that a model wants settle a file's layout: the first row and separator under which all are found. */
import Papa from "papaparse";
import { listed, nearest, quoted } from "../formula/wording.ts";
import type { Site } from "./site.ts";

export interface DataFile {
  readonly name: string;
  /** Its lines end in "\n" alone. */
  readonly text: string;
  readonly site: Site;
}

export interface Header {
  readonly header: string;
  readonly site: Site;
}

export interface Layout {
  readonly delimiter: string;
  /** Of the headers, from 0. */
  readonly row: number;
  readonly cells: readonly string[];
  /** For each header wanted, its place in a row; −1 if it has none. */
  readonly places: readonly number[];
}

const DELIMITERS = [",", ";", "\t"];
/** The headers are looked for in this many characters, and rows, at the top. */
const HEAD_LENGTH = 2 ** 20;
const HEAD_ROWS = 1000;

const plain = (header: string) => header.trim().normalize().toLowerCase();

export function layoutOf(file: DataFile, wanted: readonly Header[]): Layout {
  const head = file.text.slice(0, HEAD_LENGTH);
  const headers = wanted.map(({ header }) => plain(header));
  const candidates = DELIMITERS.flatMap((delimiter) =>
    Papa.parse<string[]>(head, { delimiter, newline: "\n", preview: HEAD_ROWS }).data.map(
      (cells, row): Layout => {
        const found = cells.map(plain);
        return { delimiter, row, cells, places: headers.map((header) => found.indexOf(header)) };
      },
    ),
  ).sort((a, b) => a.row - b.row);
  const layout = candidates.find(({ places }) => !places.includes(-1));
  if (!layout) throw missingHeader(file, wanted, candidates);
  const found = layout.cells.map(plain);
  const twice = wanted.find((_, i) => found.lastIndexOf(headers[i]) !== layout.places[i]);
  if (twice) throw twice.site.mistake(`${file.name} has two columns ${quoted(twice.header)}. Rename one.`);
  return layout;
}

function missingHeader(file: DataFile, wanted: readonly Header[], candidates: Layout[]): Error {
  const wordsOf = ({ cells }: Layout) =>
    cells.map((cell) => cell.trim()).filter((cell) => /\p{L}/u.test(cell));
  // The likeliest header row has the most headers that are wanted, and then the most words.
  const score = (layout: Layout) =>
    layout.places.filter((place) => place >= 0).length - 1 / (1 + wordsOf(layout).length);
  const likeliest = candidates.reduce(
    (best, layout) => (score(layout) > score(best) ? layout : best),
    candidates[0],
  );
  if (!likeliest) return file.site.mistake(`${file.name} is empty.`);
  const { header, site } = wanted[likeliest.places.indexOf(-1)];
  const headers = wordsOf(likeliest);
  const meant = nearest(header, headers);
  const others = headers.length > 0 ? `It has ${listed(headers.map(quoted))}.` : "It needs a row of headers.";
  return site.mistake(
    `${file.name} has no column ${quoted(header)}. ${meant ? `Did you mean ${quoted(meant)}?` : others}`,
  );
}
