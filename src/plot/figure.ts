/** SVG documents: panels in a grid under their legend, and figures with text on one sheet. */
import { oneLine, wrapped } from "../result/text/format.ts";
import type { Axis } from "./axis.ts";
import { legend } from "./legend.ts";
import { type Drawn, markup, Markup } from "./markup.ts";
import { drawPanel, MARGIN, type Panel } from "./panel.ts";
import { CHARACTER_WIDTH, FIGURE_WIDTH, FONT, FONT_SIZE, INK, PAPER } from "./theme.ts";
import type { Figure } from "./types.ts";

const MOST_COLUMNS = 4;
/** A panel's height, by the number of columns. */
const HEIGHTS = [330, 300, 240, 205];
/** Panels that would be narrower than this stand in two rows, or else one below another. */
const NARROWEST_PANEL = 190;
/** Of a lone panel's height to its width. */
const TALLEST = 0.7;
/** The width of an upright axis label, which a row of panels that share theirs needs only once. */
const LABEL = 20;
/** Around a sheet, in pixels. */
const BORDER = 28;
/** In characters. Users' text must not make a picture of any height. */
const LONGEST_PARAGRAPH = 500;

export interface Composition extends Pick<Figure, "id" | "title" | "caption"> {
  /** Row by row. A composition without any is not drawn. */
  panels: Panel[];
  /** Default: as many as leave the rows evenly filled, up to four. */
  columns?: number;
  /** For panels with a weight on each axis. */
  square?: boolean;
  /** For panels of a few points, which get a third of the width at most. */
  small?: boolean;
}

function svgDocument(title: string, width: number, height: number, content: Markup): string {
  return markup`<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img" aria-label="${title}" font-family="${FONT}" font-size="${FONT_SIZE}" color="${INK}" fill="currentColor"><rect width="${width}" height="${height}" fill="${PAPER}"/>${content}</svg>`
    .text;
}

function placePanels(
  { id, panels, columns, square, small }: Composition,
  room: number,
): Drawn & Pick<Figure, "frames"> {
  const wanted = columns ?? Math.ceil(panels.length / Math.ceil(panels.length / MOST_COLUMNS));
  const fitting = Math.floor(room / NARROWEST_PANEL);
  const across = [wanted, wanted / 2].find((count) => Number.isInteger(count) && count <= fitting) ?? 1;
  const isAlike = (a: Axis, b: Axis) => a.label === b.label && !a.log === !b.log;
  const shared = panels.every(({ y }, k) => isAlike(y, panels[k - (k % across)].y));
  const overlap = shared ? LABEL : 0;
  const slots = Math.max(across, small ? Math.min(3, fitting) : square && fitting > 2 ? 2 : 1);
  const pitch = Math.floor((room - overlap) / slots);
  const width = pitch + overlap;
  const height = square
    ? width - MARGIN.left - MARGIN.right + MARGIN.top + MARGIN.bottom
    : Math.min(HEIGHTS[slots - 1], slots === 1 ? Math.round(TALLEST * width) : Infinity);
  const drawn = panels.map((panel, k) => {
    const [row, column] = [Math.floor(k / across), k % across];
    const y = shared && column > 0 ? { ...panel.y, label: "" } : panel.y;
    const drawing = drawPanel({ ...panel, y }, `${id}-${k}`, { width, height });
    return markup`<g transform="translate(${column * pitch} ${row * height})">${drawing}</g>`;
  });
  const frames = panels.map(({ x, y }, k) => ({
    axes: [x, y].map(({ span, log = false }) => ({ span, log })),
    x: (k % across) * pitch + MARGIN.left,
    y: Math.floor(k / across) * height + MARGIN.top,
    width: width - MARGIN.left - MARGIN.right,
    height: height - MARGIN.top - MARGIN.bottom,
  }));
  return { height: Math.ceil(panels.length / across) * height, drawing: markup`${drawn}`, frames };
}

/** A narrower figure has larger type, once it is scaled to fill a slide. */
export function draw(layout: Composition, width = FIGURE_WIDTH): Figure {
  const { id, title, caption, panels } = layout;
  const keys = panels.flatMap(({ layers }) => layers.flatMap(({ key }) => key ?? []));
  const [above, grid] = [legend(keys, width - MARGIN.left), placePanels(layout, width)];
  const height = above.height + grid.height;
  const content = markup`<g transform="translate(${MARGIN.left} 0)">${above.drawing}</g><g transform="translate(0 ${above.height})">${grid.drawing}</g>`;
  const frames = grid.frames?.map((frame) => ({ ...frame, y: frame.y + above.height }));
  return { id, title, caption, svg: svgDocument(title, width, height, content), width, height, frames };
}

/** A paragraph, a figure, or a space of so many pixels. */
export type Block = { text: string; size: number; colour?: string; weight?: number } | Figure | number;

function linesOf(block: Block, width: number): Drawn[] {
  if (typeof block === "number") return [{ height: block, drawing: markup`` }];
  if ("svg" in block) return [{ height: block.height, drawing: new Markup(block.svg) }];
  const { text, size, colour = INK, weight = 400 } = block;
  const lines = wrapped(oneLine(text, LONGEST_PARAGRAPH), Math.floor(width / (size * CHARACTER_WIDTH)));
  return lines.map((line) => ({
    height: Math.round(1.45 * size),
    drawing: markup`<text y="${size}" font-size="${size}" font-weight="${weight}" fill="${colour}">${line}</text>`,
  }));
}

/** Text and figures, one below another. `width` is that of the blocks, without the border. */
export function stacked(title: string, blocks: Block[], width = FIGURE_WIDTH): string {
  let y = BORDER;
  const lines = blocks.flatMap((block) => linesOf(block, width));
  const placed = lines.map(({ height, drawing }) => {
    y += height;
    return markup`<g transform="translate(${BORDER} ${y - height})">${drawing}</g>`;
  });
  return `${svgDocument(title, width + 2 * BORDER, y + BORDER, markup`${placed}`)}\n`;
}
