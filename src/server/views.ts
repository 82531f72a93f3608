/** A result as text and as a table, and the colours to draw it in. */
import type { Result } from "../index.ts";
import { summaryText } from "../node/terminal/summary.ts";
import { COST_COLOUR, FAINT_INK, INK, LOOKS, SCHEDULES } from "../plot/theme.ts";
import { tidy } from "../result/files/csv.ts";

const WIDTH = 88;

export const plainText = (result: Result): string =>
  summaryText(result, { width: WIDTH, paint: (_, text) => text }, false).trimEnd();

/** The table of the `.csv` file, column by column. A column of numbers has NaN in its empty cells. */
export function columnsOf(result: Result): [name: string, cells: unknown][] {
  const { fields, data } = tidy(result);
  return fields.map((field, j) => {
    const cells = data.map((row) => row[j]);
    const isNumeric = cells.every((cell) => cell === undefined || typeof cell === "number");
    return [field, isNumeric ? Float64Array.from(cells, (cell) => cell ?? NaN) : cells];
  });
}

export const looks = () => ({
  methods: LOOKS,
  schedules: SCHEDULES,
  ink: INK,
  faintInk: FAINT_INK,
  cost: COST_COLOUR,
});
