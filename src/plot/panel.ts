/** One pair of axes, and the layers drawn in it. */
import { axisX, axisY, type Markish, plot, text } from "@observablehq/plot";
import { Document as XmlDocument, type Node as XmlNode, serializeToWellFormedString } from "slimdom";
import { oneLine } from "../result/text/format.ts";
import { type Axis, guideOf, scaleOf } from "./axis.ts";
import type { Key, Ramp } from "./legend.ts";
import { markup, Markup } from "./markup.ts";
import { CHARACTER_WIDTH, FAINT_INK, FONT_SIZE, PAPER } from "./theme.ts";

/** Something drawn, with its entry in the legend. */
export interface Layer {
  marks: Markish;
  key?: Key | Ramp;
  /** Its heights, if the panel's axis is to be fitted to them. */
  heights?: number[];
  /** Of the bins that have those heights, if they differ. */
  widths?: ArrayLike<number>;
  /** In small print, for a panel that has no remark of its own. */
  remark?: string;
}

export interface Panel {
  title?: string;
  /** In small print, opposite the title. */
  remark?: string;
  x: Axis;
  y: Axis;
  /** From back to front. */
  layers: Layer[];
  /** Written across a panel that would otherwise leave the reader wondering. */
  note?: string;
}

interface Size {
  width: number;
  height: number;
}

export const MARGIN = { top: 24, right: 20, bottom: 42, left: 62 };
const TICK_SPACING = { x: 70, y: 45 };

const SVG = "http://www.w3.org/2000/svg";

/** Neither Node nor a Web Worker has a DOM of its own, so Plot draws in a small one everywhere. */
function createDocument(): Document {
  return new XmlDocument().implementation.createDocument(SVG, "svg") as unknown as Document;
}

function plotted({ x, y, layers, note }: Panel, width: number, height: number, inner: Size): Element[] {
  const svg = plot({
    document: createDocument(),
    width,
    height,
    marginTop: MARGIN.top,
    marginRight: MARGIN.right,
    marginBottom: MARGIN.bottom,
    marginLeft: MARGIN.left,
    x: scaleOf(x),
    y: scaleOf(y),
    marks: [
      axisX({
        ...guideOf(x, Math.max(3, inner.width / TICK_SPACING.x), inner.width + 2 * MARGIN.right),
        labelOffset: 35,
      }),
      axisY({
        ...guideOf(y, Math.max(3, inner.height / TICK_SPACING.y), inner.height + 2 * MARGIN.top),
        labelOffset: MARGIN.left - 4,
      }),
      layers.map(({ marks }) => marks),
      note ? text([note], { frameAnchor: "middle", fill: FAINT_INK, fontSize: FONT_SIZE + 1 }) : null,
    ],
  });
  // Plot's style sheet would reach beyond the figure, on a page that holds it.
  return Array.from(svg.children).filter((child) => child.localName !== "style");
}

const isAxis = (element: Element) => /^[xy]-axis/.test(element.getAttribute("aria-label") ?? "");
const asMarkup = (element: Element) =>
  new Markup(serializeToWellFormedString(element as unknown as XmlNode).replace(` xmlns="${SVG}"`, ""));

/** `id` tells it from the other panels on a page. */
export function drawPanel(panel: Panel, id: string, { width, height }: Size): Markup {
  const inner = { width: width - MARGIN.left - MARGIN.right, height: height - MARGIN.top - MARGIN.bottom };
  const drawn = plotted(panel, width, height, inner);
  const title = oneLine(panel.title ?? "", Math.floor(inner.width / (FONT_SIZE * CHARACTER_WIDTH)));
  const frame = markup`x="${MARGIN.left}" y="${MARGIN.top}" width="${inner.width}" height="${inner.height}"`;
  const remark = panel.remark ?? panel.layers.find((layer) => layer.remark)?.remark;
  const clip = `${id}-${width}x${height}`;
  // The layers share one clipped group with their ground: resvg aborts on a clipped group that is wholly out of view.
  return markup`<text x="${MARGIN.left}" y="${MARGIN.top - 7}" font-weight="600">${title}</text>
<text x="${width - MARGIN.right}" y="${MARGIN.top - 7}" text-anchor="end" font-size="${FONT_SIZE - 1}" fill="${FAINT_INK}">${remark}</text>
<clipPath id="${clip}"><rect ${frame}/></clipPath>
<g text-anchor="middle" font-size="${FONT_SIZE - 1}">
<g clip-path="url(#${clip})"><rect ${frame} fill="${PAPER}"/>${drawn.filter((each) => !isAxis(each)).map(asMarkup)}</g>
<rect ${frame} fill="none" stroke="currentColor" stroke-opacity="0.3"/>${drawn.filter(isAxis).map(asMarkup)}
</g>`;
}
