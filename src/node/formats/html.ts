/** A result as one page that needs nothing else. */
import temml from "temml";
import { stringify } from "yaml";
import type { InspectResult, MethodName, Result, SweepResult, Warning } from "../../index.ts";
import { type Figure, figures } from "../../plot/index.ts";
import { markup, Markup } from "../../plot/markup.ts";
import { LOOKS } from "../../plot/theme.ts";
import { inspectionsOf, type Part, partsOf } from "../../result/parts.ts";
import { commandsOf } from "../../result/text/command.ts";
import { counted } from "../../result/text/format.ts";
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
import { barrierFindings, sweepHeading, sweepPreface, sweepTable } from "../../result/text/sweep-summary.ts";
import { type Room, type Row, type Table, tableOf } from "../../result/text/table.ts";
import { PAGE_STYLE } from "./page-style.ts";

const ROOM: Room = { steps: 4, weights: 3, detailed: 2 };
const SWEEP_ROWS = 200;
const MODEL_FILE = "model.yaml";
/** The browser itself then refuses any script or request. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

function formulas({ model }: Result): Markup {
  const items = model.formulas.map(
    ({ label, tex }, k, all) =>
      markup`<dt>${label === all[k - 1]?.label ? "" : label}</dt><dd>${new Markup(temml.renderToString(tex))}</dd>`,
  );
  return markup`<dl>${items}</dl>`;
}

function verdict({ grade, text }: Verdict): Markup {
  return markup`<p class="note ${grade}">${text}</p>`;
}

export function warning({ code, method, message }: Warning): Markup {
  return markup`<p class="note fair"><b>Warning</b> (${method && `${method}, `}${code}): ${message}</p>`;
}

function cell(estimate: string): Markup {
  const [value, error] = estimate.split(" ± ");
  return markup`<td class="value">${value}</td><td class="error">${error && `± ${error}`}</td>`;
}

function table({ methods, rows, omitted }: Table): Markup {
  if (rows.length === 0) return markup``;
  const timed = rows[0].step !== undefined;
  const heading = (method: MethodName) =>
    markup`<th colspan="2"><i style="background:${LOOKS[method].colour}"></i>${method}</th>`;
  const row = ({ step, label, cells }: Row) =>
    markup`<tr class="${step && "opens"}">${timed ? markup`<th>${step}</th>` : ""}<th>${label}</th>${cells.map(cell)}</tr>\n`;
  return markup`<div class="wide"><table>
<thead><tr>${timed ? markup`<th>step</th>` : ""}<td></td>${methods.map(heading)}</tr></thead>
<tbody>${rows.map(row)}</tbody>
</table></div>${omitted && markup`<p class="aside">${omitted}.</p>`}`;
}

function figure({ id, title, caption, svg }: Figure): Markup {
  return markup`<figure id="${id}"><figcaption><b>${title}</b> <span>${caption}</span></figcaption><div class="wide">${new Markup(svg)}</div></figure>\n`;
}

function section(part: Part): Markup {
  return markup`<section id="${part.command}"><h2>${HEADINGS[part.command]}</h2>
${prefaceOf(part).map((text) => markup`<p>${text}</p>`)}
${table(tableOf(part, ROOM))}
<p class="aside">${effortsOf(part).join(" · ")}</p>
${comparisonsOf(part).map(verdict)}
${figures(part).map(figure)}</section>\n`;
}

function inspectionSection(result: InspectResult): Markup {
  const items = findingsOfRule(result, false).map(
    ([label, text]) => markup`<dt>${label}</dt><dd>${text}</dd>`,
  );
  return markup`<section id="inspect"><h2>${INSPECTION_HEADING}</h2>
<dl>${items}</dl>
${stabilityVerdicts(result).map(verdict)}
${figures(result).map(figure)}</section>\n`;
}

function sweepSection(sweep: SweepResult): Markup {
  const { settings, methods, measures, notes, omitted } = sweepTable(sweep, SWEEP_ROWS);
  const row = (method: MethodName | undefined, k: number) =>
    markup`<tr>${settings.map(({ cells }) => markup`<th>${cells[k]}</th>`)}<th>${method}</th>${measures.map(({ cells }) => cell(cells[k]))}<td class="error">${notes[k]}</td></tr>\n`;
  return markup`<section id="sweep"><h2>${sweepHeading(sweep)}</h2>
${[...sweepPreface(sweep), ...barrierFindings(sweep)].map((text) => markup`<p>${text}</p>`)}
${figures(sweep).map(figure)}<div class="wide"><table>
<thead><tr>${settings.map(({ heading }) => markup`<th>${heading}</th>`)}<td></td>${measures.map(({ heading }) => markup`<th colspan="2">${heading}</th>`)}<td></td></tr></thead>
<tbody>${methods.map(row)}</tbody>
</table></div>${omitted && markup`<p class="aside">${omitted}.</p>`}</section>\n`;
}

function reproduction(result: Result): Markup {
  const { definition, table: data } = result.model;
  return markup`<section><h2>To reproduce it</h2>
<pre>${commandsOf(result, MODEL_FILE).join("\n\n")}</pre>
<details><summary>${MODEL_FILE}</summary><pre>${stringify(definition, { lineWidth: 0 })}</pre></details>
${data && markup`<p class="aside">The table has ${counted(data.rows, "row")}, with the checksum ${data.checksum}.</p>`}</section>`;
}

export function page(title: string, body: Markup): string {
  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<link rel="icon" href="data:,">
<style>${new Markup(PAGE_STYLE)}</style></head>
<body>${body}
</body></html>
`.text;
}

export function html(result: Result): string {
  const { description } = result.model;
  const body = markup`<header><h1>${titleOf(result)}</h1>
${description && markup`<p class="lead">${description}</p>`}
<p class="aside">${factsOf(result).join(" · ")}</p>
${crossCheckOf(result).map(verdict)}${result.warnings.map(warning)}</header>
<main><section><h2>The model</h2>${formulas(result)}</section>
${inspectionsOf(result).map(inspectionSection)}${partsOf(result).map(section)}${result.command === "sweep" ? sweepSection(result) : ""}${reproduction(result)}</main>
<footer>Computed by ${result.product.name} ${result.product.version}. The true answer of a method's equation lies within its value ± error at least 95 times in 100.</footer>`;
  return page(titleOf(result), body);
}
