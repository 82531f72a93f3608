/** Tables in fixed-width text: of one question, of a sweep and of a tuning. */
import type { SweepResult, TuneResult } from "../../index.ts";
import { LOOKS } from "../../plot/theme.ts";
import { oneLine, wrapped } from "../../result/text/format.ts";
import { barrierFindings, type Column, sweepPreface, sweepTable } from "../../result/text/sweep-summary.ts";
import type { Table } from "../../result/text/table.ts";
import { tuneEffort, tuneFindings, tunePreface, tuneRows } from "../../result/text/tune-summary.ts";
import type { Style } from "./style.ts";

const GAP = "   ";
const LONGEST_LABEL = 40;
const MOST_ROWS = 60;
const LONGEST_HEADING = 28;

export const widest = (texts: string[]) => Math.max(0, ...texts.map((text) => text.length));

/** A column's cells, flush right in one `width` of at least `least`, with their ± signs one above another. */
function aligned(cells: string[], least: number, style: Style): { width: number; lines: string[] } {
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

interface Block {
  width: number;
  /** The heading first. */
  lines: string[];
}

function numberBlock({ heading, cells }: Column, style: Style): Block {
  const title = oneLine(heading, LONGEST_HEADING);
  const { width, lines } = aligned(cells, title.length, style);
  return { width, lines: [style.paint("dim", title.padStart(width)), ...lines] };
}

function textBlock(texts: string[], paint: (text: string, row: number) => string): Block {
  const width = widest(texts);
  return { width, lines: [" ".repeat(width), ...texts.map((text, row) => paint(text.padEnd(width), row))] };
}

const widthOf = (blocks: Block[]) => blocks.reduce((sum, { width }) => sum + width + GAP.length, 0);

/** A row for each point and method, and as many measures as fit. */
export function sweepLines(sweep: SweepResult, style: Style): string[] {
  const { settings, methods, measures, notes, omitted } = sweepTable(sweep, MOST_ROWS);
  const names = textBlock(
    methods.map((method) => method ?? ""),
    (text, row) => (methods[row] ? style.paint(LOOKS[methods[row]].terminal, text) : text),
  );
  const left = [...settings.map((column) => numberBlock(column, style)), names];
  const right = textBlock(notes, (text) => text.trim() && style.paint("yellow", text.trimEnd()));
  const numbers = measures
    .map((column) => numberBlock(column, style))
    .filter((_, k, all) => k === 0 || widthOf([...left, ...all.slice(0, k + 1), right]) <= style.width);
  const blocks = [...left, ...numbers, right];
  const paragraphs = (texts: string[]) => texts.flatMap((text) => wrapped(text, style.width - 2));
  const findings = paragraphs(barrierFindings(sweep));
  const isCut = omitted !== undefined || numbers.length < measures.length;
  const more = `${omitted ?? "Some columns are left out"}; --out sweep.csv has all numbers.`;
  return [
    ...paragraphs(sweepPreface(sweep)),
    "",
    ...names.lines.map((_, row) => blocks.map(({ lines }) => lines[row]).join(GAP)),
    ...paragraphs(isCut ? [more] : []).map((line) => style.paint("dim", line)),
    ...(findings.length > 0 ? ["", ...findings] : []),
  ];
}

export function tuneLines(result: TuneResult, style: Style): string[] {
  const rows = tuneRows(result);
  const labels = rows.map(([label]) => oneLine(label, LONGEST_LABEL));
  const { lines } = aligned(
    rows.map(([, estimate]) => estimate),
    0,
    style,
  );
  const paragraphs = (texts: string[]) => texts.flatMap((text) => wrapped(text, style.width - 2));
  return [
    ...paragraphs(tunePreface(result)),
    "",
    ...rows.map(([, , remark], k) =>
      [labels[k].padEnd(widest(labels)), lines[k], remark && style.paint("dim", oneLine(remark))].join(GAP),
    ),
    "",
    ...paragraphs(tuneFindings(result)),
    ...paragraphs([tuneEffort(result)]).map((line) => style.paint("dim", line)),
  ];
}
