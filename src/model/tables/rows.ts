/** The rows under a file's headers. One whose cells may not stand under the right headers is refused. */
import { decimalOf } from "../../formula/decimal.ts";
import { quoted } from "../../formula/wording.ts";
import { type DataFile, fileMistake, isFilled, isNumber, tidied } from "./cell.ts";
import type { Layout } from "./layout.ts";

/** What spreadsheets and their users call a row that sums up the others. */
const TOTAL =
  /^((grand |sub)?total[se]?|sum|mean|average|avg|median|summe|gesamt(ergebnis)?|mittelwert|somme|moyenne|suma|promedio|totaal|итого|合计|总计|合計|平均):?$/i;
/** And what pandas does, in its own spelling. */
const PANDAS = /^(All|count|std|var|sem|min|max)$/;
/** "Max" and "SD" are names as well, so these count only after one of the above, or after numbered rows. */
const SPREAD =
  /^(st(d|andard)?\.? ?(dev(iation)?)?\.?|sd|se|variance|min(imum)?|max(imum)?|count|n|\d\d%):?$/i;

const isSummary = (label: string) => TOTAL.test(label) || PANDAS.test(label);

/** For a row that lacks a value. */
export function gapAdvice(cells: string[], gap: string, remedy: string): string {
  if (cells.length === 1 && tidied(cells[0]) !== gap)
    return `The row has only ${quoted(cells[0].trim())}. ${remedy}`;
  return isSummary(tidied(cells[0])) ? `If the row sums up the others, remove it. ${remedy}` : remedy;
}

function tooManyCells({ headers, grid }: Layout): string {
  const commas =
    headers.length === 1
      ? `For decimal commas, add 'decimal: ","'.`
      : "Decimal commas need semicolons between the columns.";
  const advice = grid.separator
    ? `, and put quotes around a cell that has the separator in it. ${commas}`
    : ".";
  return `has more cells than there are headers. Give each a header${advice}`;
}

/** A row of data under another separator would pass for a note, and be dropped. */
function hasOtherSeparator(cells: string[], named: number, places: readonly number[]): boolean {
  if (cells.length > 1 || named === 1) return false;
  const hasNumber = (pieces: string[]) =>
    pieces.length === named && places.some((place) => !Number.isNaN(decimalOf(pieces[place])));
  const words = cells[0].trim().split(/ +/);
  return (
    [",", ";", "\t", "|"].some((other) => hasNumber(cells[0].split(other))) ||
    (words.length === named && words.every(isNumber))
  );
}

/** `places` are those of the columns that are used. It returns the number of rows of data that are commented out or empty. */
export function forEachRow(
  file: DataFile,
  layout: Layout,
  places: readonly number[],
  use: (cells: string[], row: number) => void,
): number {
  const { grid, headers, hasComments } = layout;
  const [width, named] = [headers.length, headers.findLastIndex(isFilled) + 1];
  /** Spaces cannot show which cell is empty, and without headers nothing else shows how many there should be. */
  const isStrict = grid.separator === " " || layout.row < 0;
  const refuse = (at: number, reason: string): never => {
    throw fileMistake(file, `row ${at} of ${file.name} ${reason}`);
  };
  const refuseSummary = (at: number, label: string) =>
    refuse(
      at,
      `holds totals or means (${quoted(label)}), which are no exemplar. Remove it, or else change its first cell.`,
    );
  let [row, used, commented, lastExemplar, mayEndEmpty] = [0, 0, 0, 0, false];
  const first: Partial<Record<"summary" | "long" | "short" | "commented", number>> = {};
  const gaps: number[] = [];
  let label = "";
  /** Whether each exemplar so far starts with a number. */
  let isNumbered = true;
  /** How many more rows reach the last header than stop before it. */
  let surplus = 0;
  grid.forEach(({ cells, isComment, isBroken, isQuoted }) => {
    const lastFilled = cells.findLastIndex(isFilled);
    if (++row <= layout.row + 1) return;
    if (lastFilled < 0) {
      // In a single column, a missing value leaves an empty row in a sheet, and "" in what pandas writes.
      if (width === 1 && used > 0 && (isQuoted || !grid.separator)) gaps.push(row);
      return;
    }
    if (gaps.length > 0 && file.role === "constant")
      refuse(gaps[0], "is empty. A constant needs every value.");
    if (isBroken) refuse(row, "has a quotation mark that is not closed, or is misplaced.");
    if (isComment && (hasComments || cells.length < width)) {
      const holdsNumber = (place: number) => isNumber(cells[place].replace("#", ""));
      // Octave's note "# rows: 2" has two cells, and is no row of data.
      const isData = cells.length === width && places.some(holdsNumber) && !cells[0].endsWith(":");
      if (isData && commented++ === 0) first.commented = row;
      return;
    }
    if (isStrict && (cells.length < width || lastFilled >= width))
      refuse(
        row,
        `has ${cells.length} cell${cells.length > 1 ? "s" : ""}, and the first has ${width}. Write NA for a missing value, put quotes around a cell that has the separator in it, and start a note with "#".`,
      );
    // A separator too many pushes the last value just past the headers. Further out, a cell is a note beside the table.
    if (lastFilled >= width || isFilled(cells[named] ?? "")) refuse(row, tooManyCells(layout));
    if (hasOtherSeparator(cells, named, places))
      refuse(row, "has another separator than the headers. Use one throughout.");
    // Where the last column may be empty, a separator too many leaves only a longer row to show for it.
    if (cells.length > width && lastFilled === named - 1) first.long ??= row;
    mayEndEmpty ||= cells.length === width && lastFilled < named - 1;
    if (first.long && mayEndEmpty) refuse(first.long, tooManyCells(layout));
    use(cells, row);
    used++;
    if (lastFilled === 0) return;
    if (cells.length < named && places.every((place) => place < cells.length)) first.short ??= row;
    surplus += cells.length < named ? -1 : 1;
    const text = grid.separator === " " ? tidied(cells[0]) : cells[0].trim();
    const followsNumbers = isNumbered && lastExemplar > 0;
    if (!Number.isNaN(decimalOf(text))) lastExemplar = row;
    else if (isSummary(text) || ((first.summary || followsNumbers) && SPREAD.test(text))) {
      // Among row numbers, such a label is no category, wherever it stands.
      if (followsNumbers) refuseSummary(row, text);
      if (!first.summary) [first.summary, label] = [row, text];
    } else [lastExemplar, isNumbered] = [row, false];
  });
  // Where the last column is seldom left out, a short row has lost a cell, and it may be any of them.
  if (first.short && surplus > 0 && !mayEndEmpty)
    refuse(
      first.short,
      "has fewer cells than the other rows. If it is whole, end it with the separators that it lacks.",
    );
  // Anywhere but in the last rows alone, "Total" is the name of a category. All rows of pandas' `describe` are summaries.
  if (first.summary && (lastExemplar > 0 || label === "count") && first.summary > lastExemplar)
    refuseSummary(first.summary, label);
  if (first.commented && commented > used)
    refuse(
      first.commented,
      'starts with "#", as most rows do. If they are comments, remove them; if they are data, put their first cells in quotes.',
    );
  return commented + gaps.length;
}
