/** Text and figures, one below another, as one SVG document. */
import { oneLine, wrapped } from "../result/text/format.ts";
import { svgDocument } from "./figure.ts";
import { markup, type Markup } from "./markup.ts";
import { CHARACTER_WIDTH, FIGURE_WIDTH } from "./theme.ts";

const BORDER = 28;
/** In characters. Users' text must not make a picture of any height. */
const LONGEST_PARAGRAPH = 500;

export interface Block {
  height: number;
  drawing: Markup;
}

export function paragraph(
  text: string,
  size: number,
  colour: string,
  weight = 400,
  width = FIGURE_WIDTH,
): Block[] {
  return wrapped(oneLine(text, LONGEST_PARAGRAPH), Math.floor(width / (size * CHARACTER_WIDTH))).map(
    (line) => ({
      height: Math.round(1.45 * size),
      drawing: markup`<text y="${size}" font-size="${size}" font-weight="${weight}" fill="${colour}">${line}</text>`,
    }),
  );
}

export const space = (height: number): Block => ({ height, drawing: markup`` });

/** `width` is that of the blocks, without the border. */
export function stacked(title: string, blocks: Block[], width = FIGURE_WIDTH): string {
  let y = BORDER;
  const placed = blocks.map(({ height, drawing }) => {
    y += height;
    return markup`<g transform="translate(${BORDER} ${y - height})">${drawing}</g>`;
  });
  return `${svgDocument(title, width + 2 * BORDER, y + BORDER, markup`${placed}`)}\n`;
}
