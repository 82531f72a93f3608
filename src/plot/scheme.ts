/**
 * Figures are drawn for paper. For a dark ground each colour's luma is mirrored, which keeps its hue and its contrast
 * with the ground, and so the order of every ramp. The methods' colours stay, unless they are too dark to be seen.
 */
import { rgb } from "d3-color";
import type { MethodName } from "../index.ts";
import { COST_COLOUR, FAINT_INK, INK, LOOKS, PAPER, TARGET_COLOUR } from "./theme.ts";
import type { Figure, Scheme } from "./types.ts";

/** The figures' colours, as CSS. */
export interface Palette {
  paper: string;
  ink: string;
  faintInk: string;
  cost: string;
  target: string;
  methods: Record<MethodName, string>;
}

/** The weights of red, green and blue in Rec. 709. */
const LUMA = [0.2126, 0.7152, 0.0722];
/** What white becomes, in each channel. Black becomes white. */
const GROUND = [0.075, 0.09, 0.115];
/** Under this luma, a colour has less than 3:1 contrast with that ground. */
const DARKEST_KEPT = 0.35;

/** One row for each channel: the factors of red, green and blue, and a constant. */
const MIRROR = GROUND.map((ground, k) => [
  ...LUMA.map((share, j) => Number(j === k) - (2 - ground) * share),
  1,
]);
const FILTER = `<filter id="dark-scheme" color-interpolation-filters="sRGB"><feColorMatrix values="${MIRROR.map(([r, g, b, constant]) => `${r} ${g} ${b} 0 ${constant}`).join(" ")} 0 0 0 1 0"/></filter>`;

const NAMED = new Set([TARGET_COLOUR, ...Object.values(LOOKS).map(({ colour }) => colour)]);

function onDark(colour: string): string {
  const { r, g, b, opacity } = rgb(colour);
  const weighed = ([x, y, z, constant = 0]: number[]) => x * r + y * g + z * b + 255 * constant;
  if (NAMED.has(rgb(colour).formatHex()) && weighed(LUMA) >= 255 * DARKEST_KEPT) return colour;
  const [red, green, blue] = MIRROR.map(weighed);
  const mirrored = rgb(red, green, blue, opacity);
  return opacity < 1 ? mirrored.formatHex8() : mirrored.formatHex();
}

export function inScheme(figure: Figure, scheme: Scheme): Figure {
  if (scheme === "light") return figure;
  const svg = figure.svg
    .replace(/(?<= (?:fill|stroke|color)=")(?:#[\da-f]+|rgba?\([\d., ]+\))(?=")/g, onDark)
    .replaceAll("<image ", '<image filter="url(#dark-scheme)" ')
    .replace(/<\/svg>$/, `${FILTER}$&`);
  return { ...figure, svg };
}

/** For drawing beside the figures in their own colours. */
export function palette(scheme: Scheme = "light"): Palette {
  const shown = (colour: string) => (scheme === "dark" ? onDark(colour) : colour);
  const methods = Object.entries(LOOKS).map(([method, { colour }]) => [method, shown(colour)]);
  return {
    paper: shown(PAPER),
    ink: shown(INK),
    faintInk: shown(FAINT_INK),
    cost: shown(COST_COLOUR),
    target: shown(TARGET_COLOUR),
    methods: Object.fromEntries(methods) as Palette["methods"],
  };
}
