/** The papers' figures as one page that needs nothing else. */
import { markup, Markup } from "../../plot/markup.ts";
import type { Plate } from "../../plot/papers/plate.ts";
import { commandsOf } from "../../result/text/command.ts";
import { PRODUCT } from "../../result/types.ts";
import { page, warning } from "./html.ts";

const TITLE = "Weight Space Probability Densities in Stochastic Learning";

function figure({ id, number, title, caption, settings, svg, notebook }: Plate): Markup {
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
${plates.filter((plate) => plate.paper === paper).map(figure)}</section>\n`,
  );
  const body = markup`<header><h1>${TITLE}</h1>
<p class="lead">Figures of two papers from 1992, computed anew.</p>
<p class="note fair"><b>Some settings are our reconstruction.</b> The papers give neither the lines and the plane that they cut through the XOR network's weights, nor most rates. We fitted those slices to show what the text says, the success and the failure of the diffusion approximation included. So the XOR figures illustrate the papers and do not confirm them. Each figure says which of its settings are ours.</p></header>
<main>${sections}</main>
<footer>Computed by ${PRODUCT.name} ${PRODUCT.version}, with <code>weightspace figures --out DIR</code>.</footer>`;
  return page(TITLE, body);
}
