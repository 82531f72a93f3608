/** A sweep as the terminal shows it: a row for each point and method, and as many measures as fit. */
import type { SweepResult } from "../../index.ts";
import { LOOKS } from "../../plot/theme.ts";
import { oneLine, wrapped } from "../../result/text/format.ts";
import { barrierFindings, type Column, sweepPreface, sweepTable } from "../../result/text/sweep-summary.ts";
import { aligned, GAP, widest } from "./columns.ts";
import type { Style } from "./style.ts";

const MOST_ROWS = 60;
const LONGEST_HEADING = 28;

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
