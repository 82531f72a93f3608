/** A result as the terminal shows it. */
import type { Result, Warning } from "../../index.ts";
import { oneLine, wrapped } from "../../result/format.ts";
import { type Part, partsOf } from "../../result/parts.ts";
import {
  comparisonsOf,
  crossCheckOf,
  effortsOf,
  factsOf,
  HEADINGS,
  targetOf,
  titleOf,
  type Verdict,
} from "../../result/summary.ts";
import { type Room, tableOf } from "../../result/table.ts";
import { chartLines } from "./charts.ts";
import { tableLines } from "./columns.ts";
import type { Style } from "./style.ts";

const INDENT = "  ";
const ONE_QUESTION: Room = { steps: 6, weights: 3, detailed: 3 };
const IN_A_REPORT: Room = { steps: 1, weights: 2, detailed: 0 };
const MARKS = { good: ["green", "✓"], fair: ["yellow", "~"], poor: ["red", "✗"] } as const;

function aside(text: string, style: Style): string[] {
  return wrapped(text, style.width - INDENT.length).map((line) => style.paint("dim", line));
}

function verdictLines({ grade, text }: Verdict, style: Style): string[] {
  const [colour, mark] = MARKS[grade];
  return wrapped(text, style.width - 4).map(
    (line, i) => `${i === 0 ? style.paint(colour, mark) : " "} ${line}`,
  );
}

function section(part: Part, room: Room, style: Style): string[] {
  const table = tableOf(part, room);
  const heading = HEADINGS[part.command];
  const body = [
    ...(part.command === "passage" ? aside(targetOf(part), style) : []),
    ...tableLines(table, style),
    ...(table.omitted ? aside(`${table.omitted}; --json has them all`, style) : []),
    ...chartLines(part, style),
    "",
    ...aside(effortsOf(part).join(" · "), style),
    ...comparisonsOf(part).flatMap((verdict) => verdictLines(verdict, style)),
  ];
  const rule = "─".repeat(Math.max(0, Math.min(style.width, 78) - heading.length - 1));
  return [
    "",
    `${style.paint("bold", heading)} ${style.paint("dim", rule)}`,
    ...body.map((line) => (INDENT + line).trimEnd()),
  ];
}

export function summaryText(result: Result, style: Style): string {
  const room = result.command === "report" ? IN_A_REPORT : ONE_QUESTION;
  const lines = [
    style.paint("bold", oneLine(titleOf(result), style.width)),
    ...aside(factsOf(result).join(" · "), style),
    ...partsOf(result).flatMap((part) => section(part, room, style)),
    ...crossCheckOf(result).flatMap((verdict) => ["", ...verdictLines(verdict, style)]),
  ];
  return `${lines.join("\n")}\n`;
}

export function warningText({ code, method, message }: Warning, style: Style): string {
  return `${style.paint("yellow", "warning")} (${method ? `${method}, ` : ""}${code}): ${oneLine(message)}\n`;
}
