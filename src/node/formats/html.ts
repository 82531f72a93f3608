/** A result, or the papers' figures, as one page that needs nothing else. */
import temml from "temml";
import { stringify } from "yaml";
import type { InspectResult, MethodName, Result, SweepResult, TuneResult, Warning } from "../../index.ts";
import { type Figure, figures } from "../../plot/index.ts";
import { markup, Markup } from "../../plot/markup.ts";
import type { Plate } from "../../plot/papers/plate.ts";
import { LOOKS } from "../../plot/theme.ts";
import type { Scales } from "../../plot/types.ts";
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
import {
  tuneEffort,
  tuneFindings,
  tuneHeading,
  tunePreface,
  tuneRows,
} from "../../result/text/tune-summary.ts";
import { PRODUCT } from "../../result/types.ts";

const ROOM: Room = { steps: 4, weights: 3, detailed: 2 };
const SWEEP_ROWS = 200;
const MODEL_FILE = "model.yaml";
/** The browser itself then refuses any script or request. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
const PAPERS_TITLE = "Weight Space Probability Densities in Stochastic Learning";

/** The figures of one section. */
type Pictures = (result: Result) => Markup[];

export function formulas({ model }: Pick<Result, "model">): Markup {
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

function section(part: Part, pictures: Pictures): Markup {
  return markup`<section id="${part.command}"><h2>${HEADINGS[part.command]}</h2>
${prefaceOf(part).map((text) => markup`<p>${text}</p>`)}
${table(tableOf(part, ROOM))}
<p class="aside">${effortsOf(part).join(" · ")}</p>
${comparisonsOf(part).map(verdict)}
${pictures(part)}</section>\n`;
}

function inspectionSection(result: InspectResult, pictures: Pictures): Markup {
  const items = findingsOfRule(result, false).map(
    ([label, text]) => markup`<dt>${label}</dt><dd>${text}</dd>`,
  );
  return markup`<section id="inspect"><h2>${INSPECTION_HEADING}</h2>
<dl>${items}</dl>
${stabilityVerdicts(result).map(verdict)}
${pictures(result)}</section>\n`;
}

function sweepSection(sweep: SweepResult, pictures: Pictures): Markup {
  const { settings, methods, measures, notes, omitted } = sweepTable(sweep, SWEEP_ROWS);
  const row = (method: MethodName | undefined, k: number) =>
    markup`<tr>${settings.map(({ cells }) => markup`<th>${cells[k]}</th>`)}<th>${method}</th>${measures.map(({ cells }) => cell(cells[k]))}<td class="error">${notes[k]}</td></tr>\n`;
  return markup`<section id="sweep"><h2>${sweepHeading(sweep)}</h2>
${[...sweepPreface(sweep), ...barrierFindings(sweep)].map((text) => markup`<p>${text}</p>`)}
${pictures(sweep)}<div class="wide"><table>
<thead><tr>${settings.map(({ heading }) => markup`<th>${heading}</th>`)}<td></td>${measures.map(({ heading }) => markup`<th colspan="2">${heading}</th>`)}<td></td></tr></thead>
<tbody>${methods.map(row)}</tbody>
</table></div>${omitted && markup`<p class="aside">${omitted}.</p>`}</section>\n`;
}

function tuneSection(result: TuneResult, pictures: Pictures): Markup {
  const rows = tuneRows(result).map(
    ([label, estimate, remark]) =>
      markup`<tr><th>${label}</th>${cell(estimate)}<td class="error">${remark}</td></tr>\n`,
  );
  return markup`<section id="tune"><h2>${tuneHeading(result)}</h2>
${[...tunePreface(result), ...tuneFindings(result)].map((text) => markup`<p>${text}</p>`)}
<div class="wide"><table><tbody>${rows}</tbody></table></div><p class="aside">${tuneEffort(result)}</p>
${pictures(result)}</section>\n`;
}

export function sections(result: Result, pictures: Pictures): Markup[] {
  if (result.command === "sweep") return [sweepSection(result, pictures)];
  if (result.command === "tune") return [tuneSection(result, pictures)];
  const rule = inspectionsOf(result).map((inspection) => inspectionSection(inspection, pictures));
  const answers = partsOf(result).map((part) => section(part, pictures));
  const isExpecting = partsOf(result).some(({ settings }) => settings.expect.length > 0);
  return isExpecting ? [...answers, ...rule] : [...rule, ...answers];
}

function reproduction(result: Result): Markup {
  const { definition, table: data } = result.model;
  return markup`<section><h2>To reproduce it</h2>
<pre>${commandsOf(result, MODEL_FILE).join("\n\n")}</pre>
<details><summary>${MODEL_FILE}</summary><pre>${stringify(definition, { lineWidth: 0 })}</pre></details>
${data && markup`<p class="aside">The table has ${counted(data.rows, "row")}, with the checksum ${data.checksum}.</p>`}</section>`;
}

function page(title: string, body: Markup): string {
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

export function html(result: Result, scales: Scales = {}): string {
  // A report's figures are drawn at once, since a scale need only suit some of them.
  const drawn = figures(result, scales);
  const pictures: Pictures = ({ command }) =>
    drawn.filter(({ id }) => id.startsWith(`${command}-`)).map(figure);
  const { description } = result.model;
  const body = markup`<header><h1>${titleOf(result)}</h1>
${description && markup`<p class="lead">${description}</p>`}
<p class="aside">${factsOf(result).join(" · ")}</p>
${crossCheckOf(result).map(verdict)}${result.warnings.map(warning)}</header>
<main><section><h2>The model</h2>${formulas(result)}</section>
${sections(result, pictures)}${reproduction(result)}</main>
<footer>Computed by ${result.product.name} ${result.product.version}. The true answer of a method's equation lies within its value ± error at least 95 times in 100.</footer>`;
  return page(titleOf(result), body);
}

function plateFigure({ id, number, title, caption, settings, svg, notebook }: Plate): Markup {
  const commands = notebook.flatMap(({ example, result }) => commandsOf(result, example));
  return markup`<figure id="${id}"><h3>Figure ${number}. ${title}</h3>
<div class="wide">${new Markup(svg)}</div>
<figcaption><p>${caption}</p><p class="aside">${settings}</p></figcaption>
<details><summary class="aside">The commands behind it</summary><pre>${commands.join("\n\n")}</pre>
${notebook.flatMap(({ result }) => result.warnings.map(warning))}</details></figure>\n`;
}

export function papersPage(plates: Plate[]): string {
  const sections = [...new Set(plates.map(({ paper }) => paper))].map(
    (paper) => markup`<section id="${paper.id}"><h2>${paper.authors}: ${paper.title}</h2>
${plates.filter((plate) => plate.paper === paper).map(plateFigure)}</section>\n`,
  );
  const body = markup`<header><h1>${PAPERS_TITLE}</h1>
<p class="lead">Figures of two papers from 1992, computed anew.</p>
<p class="note fair"><b>Some settings are our reconstruction.</b> The papers give neither the lines and the plane that they cut through the XOR network's weights, nor most rates. We fitted those slices to show what the text says, the success and the failure of the diffusion approximation included. So the XOR figures illustrate the papers and do not confirm them. Each figure says which of its settings are ours.</p></header>
<main>${sections}</main>
<footer>Computed by ${PRODUCT.name} ${PRODUCT.version}, with <code>weightspace figures --out DIR</code>.</footer>`;
  return page(PAPERS_TITLE, body);
}

/** In the dark, figures are inverted with their hues kept. */
const PAGE_STYLE = `
:root { color-scheme: light dark; --paper: #fff; --ink: #1f2630; --faint: #626c7a; --rule: #dfe3e8; --tint: #f5f7f9;
  --good: #00795a; --fair: #a86f00; --poor: #c2410c; }
@media screen and (prefers-color-scheme: dark) {
  :root { --paper: #141414; --ink: #e4e7eb; --faint: #9aa4b1; --rule: #32363c; --tint: #1e2023;
    --good: #4cc9a0; --fair: #e6b450; --poor: #ff8a5c; }
  figure svg { filter: invert(0.92) hue-rotate(180deg); }
}
* { box-sizing: border-box; }
body { max-width: 1008px; margin: 0 auto; padding: 48px 24px; background: var(--paper); color: var(--ink);
  font: 15px/1.55 Inter, system-ui, "Helvetica Neue", Arial, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 30px; line-height: 1.2; font-weight: 650; letter-spacing: -0.015em; }
h2 { margin: 48px 0 12px; padding-bottom: 6px; border-bottom: 1px solid var(--rule); font-size: 20px; font-weight: 600; }
p { margin: 8px 0; }
.lead { max-width: 46em; font-size: 17px; }
.aside, figcaption span, footer { color: var(--faint); font-size: 13.5px; }
.note { margin: 12px 0; padding: 9px 14px; border-left: 3px solid var(--grade); background: var(--tint); }
.note b { color: var(--grade); font-weight: 600; }
.good { --grade: var(--good); } .fair { --grade: var(--fair); } .poor { --grade: var(--poor); }
.wide { overflow-x: auto; }
table { margin: 12px 0; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { padding: 3px 28px 3px 0; font-weight: 400; text-align: left; }
thead th, thead td { border-bottom: 1px solid var(--faint); font-weight: 600; }
thead th[colspan] { text-align: center; }
thead i { display: inline-block; width: 9px; height: 9px; margin-right: 7px; border-radius: 50%; }
tr.opens:not(:first-child) > * { border-top: 1px solid var(--rule); }
td.value { padding-right: 0.3em; text-align: right; }
td.error { color: var(--faint); }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 0 28px; align-items: baseline; }
dt { color: var(--faint); font-size: 13.5px; }
dd { margin: 0; padding: 3px 0; overflow: auto hidden; }
math { font: 17px "Latin Modern Math", "STIX Two Math", "Cambria Math", math; math-style: normal; }
figure { margin: 28px 0; break-inside: avoid; }
figcaption { margin-bottom: 8px; }
figcaption b { display: block; font-weight: 600; }
figure svg { display: block; width: 100%; min-width: 640px; height: auto; }
pre { margin: 12px 0; padding: 12px 14px; background: var(--tint); font: 13px/1.55 ui-monospace, Menlo, Consolas, monospace;
  white-space: pre-wrap; }
summary { cursor: pointer; }
footer { margin-top: 40px; }
`;
