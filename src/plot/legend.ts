/** The legend above a figure's panels. */
import { rgb } from "d3-color";
import { type Drawn, markup, type Markup } from "./markup.ts";
import { CHARACTER_WIDTH, FILL_OPACITY, FONT_SIZE, LINE_WIDTH, LOOKS } from "./theme.ts";

/** An entry of a legend. */
export interface Key {
  label: string;
  colour: string;
  shape: "line" | "area" | "patch" | "marker" | "dot" | "ring";
  dash?: string;
}

/** An entry that explains shades: each colour with what it stands for. */
export interface Ramp {
  label: string;
  shades: { colour: string; label: string }[];
}

/** In pixels: the height of a row, the widths of a swatch and of a shade, and the gap between entries. */
const ROW = 22;
const SWATCH = 22;
const SHADE = 40;
const GAP = 18;

const textWidth = (text: string) => text.length * FONT_SIZE * CHARACTER_WIDTH;

/** Whether text on it should be white, by the luma of Rec. 601. */
function isDark(colour: string): boolean {
  const { r, g, b, opacity } = rgb(colour);
  return opacity * (255 - (0.3 * r + 0.59 * g + 0.11 * b)) > 128;
}

function swatch({ shape, colour, dash = "none" }: Key): Markup {
  const shapes = {
    line: markup`<path d="M0 0H${SWATCH}" stroke="${colour}" stroke-width="${LINE_WIDTH}" stroke-dasharray="${dash}"/>`,
    area: markup`<rect y="-6" width="${SWATCH}" height="12" fill="${colour}" fill-opacity="${FILL_OPACITY}"/>`,
    patch: markup`<rect y="-8" width="${SWATCH}" height="16" fill="${colour}"/>`,
    marker: markup`<path d="M15 -6l5 6l-5 6l-5 -6z" fill="${colour}"/>`,
    dot: markup`<circle cx="15" r="2.5" fill="${colour}"/>`,
    ring: markup`<circle cx="15" r="4" fill="none" stroke="${colour}" stroke-width="1.5"/>`,
  };
  return shapes[shape];
}

/** A ramp shrinks to `room`, and its label is then an entry of its own, which may begin the next row. */
function entriesOf(key: Key | Ramp, room: number): { width: number; drawing: Markup }[] {
  const label = (x: number) => markup`<text x="${x}" y="4">${key.label}</text>`;
  const labelled = (drawing: Markup, end: number) => ({
    width: end + 6 + textWidth(key.label),
    drawing: markup`${drawing}${label(end + 6)}`,
  });
  if (!("shades" in key)) return [labelled(swatch(key), SWATCH)];
  const shade = Math.min(SHADE, Math.floor(room / key.shades.length));
  const shades = markup`${key.shades.map(
    ({ colour, label: text }, k) =>
      markup`<rect x="${k * shade}" y="-8" width="${shade}" height="16" fill="${colour}"/><text x="${(k + 0.5) * shade}" y="3.5" font-size="10" text-anchor="middle" fill="${isDark(colour) ? "#fff" : "currentColor"}">${text}</text>`,
  )}`;
  const end = key.shades.length * shade;
  const whole = labelled(shades, end);
  if (whole.width <= room) return [whole];
  return [
    { width: end, drawing: shades },
    { width: textWidth(key.label), drawing: label(0) },
  ];
}

const alike = (a: Key | Ramp, b: Key | Ramp) => a.label === b.label && "shades" in a === "shades" in b;

/** The methods come first, always in the same order. */
function placeOf({ label }: Key | Ramp): number {
  const methods = Object.keys(LOOKS);
  return methods.includes(label) ? methods.indexOf(label) : methods.length;
}

/** The distinct keys, flowing in rows of at most `width`. */
export function legend(keys: (Key | Ramp)[], width: number): Drawn {
  const distinct = keys.filter((key, k) => keys.findIndex((other) => alike(key, other)) === k);
  let [x, y] = [0, ROW / 2];
  const entries = distinct
    .toSorted((a, b) => placeOf(a) - placeOf(b))
    .flatMap((key) => entriesOf(key, width))
    .map((item) => {
      if (x > 0 && x + item.width > width) [x, y] = [0, y + ROW];
      const placed = markup`<g transform="translate(${Math.round(x)} ${y})">${item.drawing}</g>`;
      x += item.width + GAP;
      return placed;
    });
  return { height: entries.length > 0 ? y + ROW / 2 + 4 : 0, drawing: markup`${entries}` };
}
