/** All of a result's figures on one sheet, with their titles and captions. */
import type { Result } from "../index.ts";
import { oneLine, wrapped } from "../result/format.ts";
import { factsOf, titleOf } from "../result/summary.ts";
import { svgDocument } from "./figure.ts";
import { figures } from "./index.ts";
import { Markup, markup } from "./markup.ts";
import { CHARACTER_WIDTH, FAINT_INK, FIGURE_WIDTH, INK } from "./theme.ts";

const BORDER = 28;
/** In characters. Users' text must not make a picture of any height. */
const LONGEST_PARAGRAPH = 500;

interface Block {
  height: number;
  drawing: Markup;
}

function paragraph(text: string, size: number, colour: string, weight = 400): Block[] {
  return wrapped(oneLine(text, LONGEST_PARAGRAPH), Math.floor(FIGURE_WIDTH / (size * CHARACTER_WIDTH))).map(
    (line) => ({
      height: Math.round(1.45 * size),
      drawing: markup`<text y="${size}" font-size="${size}" font-weight="${weight}" fill="${colour}">${line}</text>`,
    }),
  );
}

const space = (height: number): Block => ({ height, drawing: markup`` });

export function sheet(result: Result): string {
  const drawn = figures(result);
  const blocks = [
    ...paragraph(titleOf(result), 22, INK, 600),
    ...paragraph(factsOf(result).join("  ·  "), 13, FAINT_INK),
    // A picture travels without the terminal that showed the warnings.
    ...result.warnings.flatMap(({ method, message }) =>
      paragraph(`Warning${method ? ` (${method})` : ""}: ${message}`, 13, INK),
    ),
    ...(drawn.length === 0 ? paragraph("This result has no distribution to draw.", 13, INK) : []),
    ...drawn.flatMap(({ title, caption, svg, height }) => [
      space(24),
      ...paragraph(title, 16, INK, 600),
      ...paragraph(caption, 13, FAINT_INK),
      space(8),
      { height, drawing: new Markup(svg) },
    ]),
  ];
  let y = BORDER;
  const placed = blocks.map(({ height, drawing }) => {
    y += height;
    return markup`<g transform="translate(${BORDER} ${y - height})">${drawing}</g>`;
  });
  return `${svgDocument(titleOf(result), FIGURE_WIDTH + 2 * BORDER, y + BORDER, markup`${placed}`)}\n`;
}
