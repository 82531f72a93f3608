/** The rows under a file's headers. One whose cells may not stand under the right headers is refused. */
import Papa from "papaparse";
import { decimalOf } from "../../formula/decimal.ts";
import { quoted } from "../../formula/wording.ts";
import type { DataFile } from "./cell.ts";
import { DELIMITERS, type Dialect } from "./layout.ts";

/** What spreadsheets and their users call a row that sums up the others. */
const SUMMARY =
  /^((grand |sub)?total[se]?|sum|mean|average|avg|median|summe|gesamt(ergebnis)?|mittelwert|somme|moyenne|suma|promedio|totaal|итого|合计|总计|合計|平均):?$/i;

const isFilled = (cell: string) => cell.trim() !== "";
const isSummary = (cells: string[]) => SUMMARY.test(cells[0].trim());

/** For a row that lacks a value. */
export function gapAdvice(cells: string[], { width }: Dialect): string {
  const drop = 'To skip such rows, add "missing: drop" to the table.';
  if (cells.length === 1 && width > 1) return `The row has only ${quoted(cells[0].trim())}. ${drop}`;
  return isSummary(cells) ? `If the row sums up the others, remove it. ${drop}` : drop;
}

function tooManyCells({ width }: Dialect): string {
  const commas =
    width === 1
      ? 'For decimal commas in a single column, put ";" after its header.'
      : "Decimal commas need semicolons between the columns.";
  return `has more cells than there are headers. Give each a header, and put quotes around a cell that has the separator in it. ${commas}`;
}

/** A row of data under another separator would pass for a note, and be dropped. */
function hasOtherSeparator(cells: string[], { named, places }: Dialect): boolean {
  if (cells.length > 1 || named === 1) return false;
  return DELIMITERS.map((other) => cells[0].split(other)).some(
    (pieces) => pieces.length === named && places.some((place) => !Number.isNaN(decimalOf(pieces[place]))),
  );
}

export function forEachRow(
  file: DataFile,
  layout: Dialect,
  use: (cells: string[], row: number) => void,
): void {
  const { width, named, places } = layout;
  const refuse = (at: number, reason: string): never => {
    throw file.site.mistake(`row ${at} of ${file.name} ${reason}`);
  };
  let [row, lastExemplar, mayEndEmpty] = [0, 0, false];
  let firstSummary: number | undefined;
  let firstLong: number | undefined;
  let firstShort: number | undefined;
  /** How many more rows reach the last header than stop before it. */
  let surplus = 0;
  Papa.parse<string[]>(file.text, {
    delimiter: layout.delimiter,
    newline: "\n",
    // That mode would first split the whole text into lines, which takes twice the time and memory.
    fastMode: false,
    step({ data: cells, errors }) {
      const lastFilled = cells.findLastIndex(isFilled);
      if (++row <= layout.row + 1 || lastFilled < 0) return;
      if (errors.length > 0) refuse(row, "has a quotation mark that is not closed, or is misplaced.");
      // A separator too many pushes the last value just past the headers. Further out, a cell is a note beside the table.
      if (lastFilled >= width || isFilled(cells[named] ?? "")) refuse(row, tooManyCells(layout));
      if (hasOtherSeparator(cells, layout))
        refuse(row, "has another separator than the headers. Use one throughout.");
      // Where the last column may be empty, a separator too many leaves only a longer row to show for it.
      if (cells.length > width && lastFilled === named - 1) firstLong ??= row;
      mayEndEmpty ||= cells.length === width && lastFilled < named - 1;
      if (firstLong && mayEndEmpty) refuse(firstLong, tooManyCells(layout));
      use(cells, row);
      if (lastFilled === 0) return;
      if (cells.length < named && places.every((place) => place < cells.length)) firstShort ??= row;
      surplus += cells.length < named ? -1 : 1;
      if (isSummary(cells)) firstSummary ??= row;
      else lastExemplar = row;
    },
  });
  // Where the last column is seldom left out, a short row has lost a cell, and it may be any of them.
  if (firstShort && surplus > 0 && !mayEndEmpty)
    refuse(
      firstShort,
      "has fewer cells than the other rows. If it is whole, end it with the separators that it lacks.",
    );
  // Anywhere but in the last rows alone, "Total" is the name of a category.
  if (firstSummary && lastExemplar > 0 && firstSummary > lastExemplar)
    refuse(
      firstSummary,
      "holds totals or means, which are no exemplar. Remove it, or else change its first cell.",
    );
}
