/** A result as the terminal shows it. */
import type { InspectResult, Result, Warning } from "../../index.ts";
import { inspectionsOf, type Part, partsOf } from "../../result/parts.ts";
import { oneLine, wrapped } from "../../result/text/format.ts";
import {
  findingsOfRule,
  INSPECTION_HEADING,
  stabilityVerdicts,
} from "../../result/text/inspection-summary.ts";
import {
  comparisonsOf,
  crossCheckOf,
  effortsOf,
  factsOf,
  HEADINGS,
  prefaceOf,
  titleOf,
  type Verdict,
} from "../../result/text/summary.ts";
import { sweepHeading } from "../../result/text/sweep-summary.ts";
import { type Room, tableOf } from "../../result/text/table.ts";
import { tuneHeading } from "../../result/text/tune-summary.ts";
import { chartsOf } from "./charts.ts";
import type { Style } from "./style.ts";
import { sweepLines, tableLines, tuneLines, widest } from "./tables.ts";

const INDENT = "  ";
const ONE_QUESTION: Room = { steps: 6, weights: 3, detailed: 3 };
const IN_A_REPORT: Room = { steps: 1, weights: 2, detailed: 0 };
const CHARTS_IN_A_REPORT = { evolve: 1, equilibrium: 0, passage: 1 };
const RULE = 78;
const MARKS = { good: ["green", "✓"], fair: ["yellow", "~"], poor: ["red", "✗"] } as const;

/** What a user is likely to want next. */
function suggestionsFor(result: Result, suggestsFiles: boolean): string[] {
  const { command } = result;
  const lacksOptima = command === "inspect" && result.optima === null;
  const isMomentsAlone =
    (command === "evolve" || command === "equilibrium") && result.settings.method.join() === "moments";
  return [
    lacksOptima &&
      "Optima are sought for up to three weights. To find the one that learners reach, use equilibrium.",
    isMomentsAlone &&
      "moments gives means and variances. For quantiles and densities, use --method simulation.",
    suggestsFiles && command === "inspect" && "To see all this over the range, add --out rule.png.",
    suggestsFiles && command === "tune" && "For a model that runs with this, add --out tuned.yaml.",
    suggestsFiles && command === "report" && "For more steps, weights and plots, add --out report.html.",
  ].filter((text) => text !== false);
}

function aside(text: string, style: Style): string[] {
  return wrapped(text, style.width - INDENT.length).map((line) => style.paint("dim", line));
}

function verdictLines({ grade, text }: Verdict, style: Style): string[] {
  const [colour, mark] = MARKS[grade];
  return wrapped(text, style.width - 4).map(
    (line, i) => `${i === 0 ? style.paint(colour, mark) : " "} ${line}`,
  );
}

/** A report is `brief`: the last step, and few plots. */
function section(part: Part, brief: boolean, style: Style): string[] {
  const table = tableOf(part, brief ? IN_A_REPORT : ONE_QUESTION);
  const charts = chartsOf(part, style).slice(0, brief ? CHARTS_IN_A_REPORT[part.command] : undefined);
  const body = [
    ...prefaceOf(part).flatMap((text) => wrapped(text, style.width - INDENT.length)),
    ...aside(effortsOf(part).join(" · "), style),
    ...(table.rows.length > 0 ? ["", ...tableLines(table, style)] : []),
    ...(table.omitted && !brief ? aside(`${table.omitted}; --json has them all`, style) : []),
    ...(part.settings.maps
      ? aside("--out draws the maps over all starts, or writes their numbers", style)
      : []),
    ...charts.flatMap((lines) => ["", ...lines]),
    ...comparisonsOf(part).flatMap((verdict, k) => [
      ...(k === 0 ? [""] : []),
      ...verdictLines(verdict, style),
    ]),
  ];
  return underHeading(HEADINGS[part.command], body, style);
}

function inspectionSection(result: InspectResult, brief: boolean, style: Style): string[] {
  const findings = findingsOfRule(result, brief);
  const margin = widest(findings.map(([label]) => label)) + INDENT.length;
  const lines = findings.flatMap(([label, text]) =>
    wrapped(text, Math.max(margin, style.width - margin - INDENT.length)).map(
      (line, i) => style.paint("dim", (i === 0 ? label : "").padEnd(margin)) + line,
    ),
  );
  const verdicts = stabilityVerdicts(result).flatMap((verdict) => ["", ...verdictLines(verdict, style)]);
  return lines.length > 0 ? underHeading(INSPECTION_HEADING, [...lines, ...verdicts], style) : [];
}

function underHeading(heading: string, body: string[], style: Style): string[] {
  const rule = "─".repeat(Math.max(0, Math.min(style.width, RULE) - heading.length - 1));
  return [
    "",
    `${style.paint("bold", heading)} ${style.paint("dim", rule)}`,
    ...body.map((line) => (INDENT + line).trimEnd()),
  ];
}

export function summaryText(result: Result, style: Style, suggestsFiles = true): string {
  const brief = result.command === "report";
  const suggestions = suggestionsFor(result, suggestsFiles).flatMap((text) => aside(text, style));
  const lines = [
    style.paint("bold", oneLine(titleOf(result), style.width)),
    ...aside(factsOf(result).join(" · "), style),
    ...inspectionsOf(result).flatMap((inspection) => inspectionSection(inspection, brief, style)),
    ...partsOf(result).flatMap((part) => section(part, brief, style)),
    ...(result.command === "sweep"
      ? underHeading(sweepHeading(result), sweepLines(result, style), style)
      : []),
    ...(result.command === "tune" ? underHeading(tuneHeading(result), tuneLines(result, style), style) : []),
    ...(suggestions.length > 0 ? ["", ...suggestions] : []),
    ...crossCheckOf(result).flatMap((verdict) => ["", ...verdictLines(verdict, style)]),
  ];
  return `${lines.join("\n")}\n`;
}

export function warningText({ code, method, message }: Warning, style: Style): string {
  return `${style.paint("yellow", "warning")} (${method ? `${method}, ` : ""}${code}): ${oneLine(message)}\n`;
}
