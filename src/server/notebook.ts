/** A result or a model as the output of a notebook's cell. */
import type { ModelDescription, Result } from "../index.ts";
import { formulas, sections, warning } from "../node/formats/html.ts";
import { figures } from "../plot/index.ts";
import { markup, Markup } from "../plot/markup.ts";
import { factsOf, titleOf } from "../result/text/summary.ts";

const FIGURE_WIDTH = 720;

/** Text takes the notebook's own colours, so that it suits a dark theme too. */
const STYLE = `
.weightspace h2 { margin: 0.8em 0 0.3em !important; font-size: 1.1em; }
.weightspace p { margin: 0.3em 0; }
.weightspace table { margin: 0.5em 0; table-layout: auto; font-variant-numeric: tabular-nums; white-space: nowrap; }
.weightspace th, .weightspace td { padding: 0.15em 0.7em; text-align: left; font-weight: 400; }
.weightspace thead th { text-align: center; font-weight: 600; }
.weightspace thead i { display: inline-block; width: 9px; height: 9px; margin-right: 7px; border-radius: 50%; }
.weightspace td.value { padding-right: 0.15em; text-align: right; }
.weightspace td.error { padding-left: 0.15em; }
.weightspace td.error, .weightspace dt, .weightspace .aside { opacity: 0.7; }
.weightspace dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 0.3em 2em; }
.weightspace dt, .weightspace dd { float: none; width: auto; margin: 0; padding: 0; }
.weightspace .wide { overflow-x: auto; }
.weightspace .note { padding-left: 0.8em; border-left: 3px solid #e69f00; }
.weightspace .good { border-color: #009e73; }
.weightspace .poor { border-color: #d55e00; }
.weightspace img { max-width: 100%; background: #fff; }
`;

/** The other two classes keep MathJax away from a dollar sign in users' text. */
const cell = (body: Markup) =>
  markup`<div class="weightspace tex2jax_ignore mathjax_ignore"><style>${new Markup(STYLE)}</style>${body}</div>`
    .text;

/** As an image, so that the ids within one figure cannot meet those of another on the page. */
function leadingFigure(result: Result): Markup[] {
  return figures(result, { width: FIGURE_WIDTH })
    .slice(0, 1)
    .map(({ title, caption, svg }) => {
      const source = `data:image/svg+xml;base64,${Buffer.from(svg).toString("base64")}`;
      return markup`<p><b>${title}</b> <span class="aside">${caption}</span></p><img alt="${title}" src="${source}">`;
    });
}

export function resultCell(result: Result): string {
  return cell(markup`<p><b>${titleOf(result)}</b> <span class="aside">${factsOf(result).join(" · ")}</span></p>
${result.warnings.map(warning)}${sections(result, leadingFigure)}`);
}

export function modelCell(model: ModelDescription): string {
  return cell(markup`<p><b>${model.name}</b> ${model.description}</p>${formulas({ model })}`);
}
