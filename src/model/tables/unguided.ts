/** The layout of a file where no header can settle it: the file has none, or the model names none. */
import { type DataFile, fileMistake, isFilled, isNumber, isTruth, isWord } from "./cell.ts";
import { type Grid, isBlank } from "./grid.ts";
import { differsFromData, type Layout, layoutAt } from "./layout.ts";

/** Where several cut a file equally well, the first is taken: the later ones are likelier to stand within a cell. */
const BY_RANK = ["\t", ";", "|", ",", " "];

/** The commonest number of cells in a row, and the share of the rows that have it. */
function usualWidth(grid: Grid): { grid: Grid; width: number; share: number } {
  const { sample } = layoutAt(grid, -1);
  const counts = new Map<number, number>();
  for (const { cells } of sample) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  const [width, count] = [...counts].reduce((best, each) => (each[1] >= best[1] ? each : best), [0, 0]);
  return { grid, width, share: count / sample.length };
}

const holdsNumbers = (cell: string) =>
  !isNumber(cell) && /\S\s+\S/.test(cell) && cell.trim().split(/\s+/).every(isNumber);

/** Whether each row could be one number, and some row, as 0,05 or -0,5, is no likely pair of whole numbers. */
function hasDecimalCommas(grid: Grid): boolean {
  const lines = layoutAt(grid, -1).sample.map(({ cells }) => cells.join().trim());
  return lines.every(isNumber) && lines.some((line) => /,0\d|^-0,/.test(line));
}

/** The separator that gives the most rows the same number of cells. */
function gridOf(file: DataFile, grids: readonly Grid[]): Grid {
  if (grids.length === 1) return grids[0];
  const allowed = BY_RANK.filter((separator) => separator !== file.decimal);
  const all = allowed.map((separator) => usualWidth(grids.find((grid) => grid.separator === separator)!));
  const [best] = all.filter(({ width }) => width > 1).toSorted((a, b) => b.share - a.share);
  // Of a single column, a row that has a comma all the same is to be refused, and not read as a number.
  if (!best) return all.at(-2)!.grid;
  const spaces = all.at(-1)!;
  const isMixed =
    spaces.share === best.share &&
    layoutAt(best.grid, -1).sample.some(({ cells }) => cells.some(holdsNumbers));
  if (isMixed && best.grid.separator === "\t") return spaces.grid;
  if (best.grid.separator === "," && !file.decimal && (isMixed || hasDecimalCommas(best.grid))) {
    const remedy = `Add 'decimal: ","' if its commas are decimal marks, or 'decimal: "."' if they separate the columns.`;
    throw fileMistake(file, `the commas in ${file.name} could be read two ways. ${remedy}`);
  }
  return best.grid;
}

export const withoutHeaders = (file: DataFile, grids: readonly Grid[]): Layout =>
  layoutAt(gridOf(file, grids), -1);

/** A number or a truth value, or else gaps alone, such as NA. */
const holdsValue = (cells: string[]) =>
  cells.some((cell) => isNumber(cell) || isTruth(cell.trim())) ||
  (cells.some(isFilled) && !cells.some(isWord));

/** The headers are taken to stand above the first row with a value, or in it if that is the first and names columns. */
export function likeliestLayout(file: DataFile, grids: readonly Grid[]): Layout {
  const grid = gridOf(file, grids);
  const [rows, { width }] = [grid.head(), usualWidth(grid)];
  const first = rows.findIndex(
    ({ cells, isComment }) => !isComment && cells.length >= width && holdsValue(cells),
  );
  if (first < 0)
    return layoutAt(
      grid,
      rows.findIndex((row) => !isBlank(row)),
    );
  const last = rows.slice(0, first).findLastIndex((row) => !isBlank(row));
  // The first rows of data may have gaps in place of all their numbers. Headers leave only an index unnamed.
  const full = rows
    .slice(0, first)
    .findLastIndex(
      ({ cells, isComment }) => !isComment && cells.length === width && cells.slice(1).every(isWord),
    );
  const above = width > 1 && full >= 0 && !rows[last].isComment ? full : last;
  const own = layoutAt(grid, first);
  const isHeaders = differsFromData(own);
  if (above < 0) return isHeaders || file.header ? own : layoutAt(grid, -1);
  // The row above the values may hold their units.
  const higher = layoutAt(grid, Math.max(0, above - 1));
  if (higher.row === above && higher.headers.filter(isFilled).length >= Math.max(2, width - 1) && above > 0)
    return higher;
  const named = layoutAt(grid, above);
  const isTitle =
    named.headers.length < width ||
    (rows[above].isComment && named.headers.length > width) ||
    (width > 2 && named.headers.filter(isFilled).length < 2);
  if (!isTitle) return named;
  return isHeaders || !rows[above].isComment ? own : layoutAt(grid, -1);
}
