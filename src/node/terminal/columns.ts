/** A table in fixed-width text. */
import { LOOKS } from "../../plot/theme.ts";
import { oneLine } from "../../result/text/format.ts";
import type { Table } from "../../result/text/table.ts";
import type { Style } from "./style.ts";

export const GAP = "   ";
const LONGEST_LABEL = 40;

export const widest = (texts: string[]) => Math.max(0, ...texts.map((text) => text.length));

/** A column's cells, flush right in one `width` of at least `least`, with their ± signs one above another. */
export function aligned(cells: string[], least: number, style: Style): { width: number; lines: string[] } {
  const parts = cells.map((cell) => {
    const [value, error] = cell.split(" ± ");
    return { value, error: error === undefined ? "" : ` ± ${error}` };
  });
  const right = widest(parts.map(({ error }) => error));
  const width = Math.max(least, widest(parts.map(({ value }) => value)) + right);
  const lines = parts.map(
    ({ value, error }) => value.padStart(width - right) + style.paint("dim", error.padEnd(right)),
  );
  return { width, lines };
}

/** The table has at least one row. */
export function tableLines({ methods, rows }: Table, style: Style): string[] {
  const steps = ["step", ...rows.map(({ step = "" }) => step)];
  const labels = ["", ...rows.map(({ label }) => oneLine(label, LONGEST_LABEL))];
  const columns = [
    labels.map((label) => label.padEnd(widest(labels))),
    ...methods.map((method, j) => {
      const cells = rows.map((row) => row.cells[j]);
      const { width, lines } = aligned(cells, method.length, style);
      const heading = method.padStart((width + method.length) / 2).padEnd(width);
      return [style.paint(LOOKS[method].terminal, heading), ...lines];
    }),
  ];
  if (rows[0].step !== undefined) {
    columns.unshift(
      steps.map((step, i) => style.paint(i === 0 ? "dim" : "bold", step.padStart(widest(steps)))),
    );
  }
  return labels.map((_, i) =>
    columns
      .map((column) => column[i])
      .join(GAP)
      .trimEnd(),
  );
}
