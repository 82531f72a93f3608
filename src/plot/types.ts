/** Apart from the drawing code, whose types would bring Observable Plot's and d3's into a user's program. */
import { listOf, oneOf, read, reader, text, whole } from "../questions/values.ts";

export type Scheme = "light" | "dark";
export type Scale = "linear" | "log";

/** One drawing of a result, with the words that go with it. */
export interface Figure {
  /** Such as `passage-times`. It starts with the question, and no other figure of the result has it. */
  id: string;
  title: string;
  /** How to read it, as plain text. */
  caption: string;
  /** A whole SVG document, with the legend but without the title and caption. */
  svg: string;
  /** In pixels. */
  width: number;
  height: number;
  /** For a program that draws on the figure, or takes clicks: each panel's box in pixels, and its x and y axes. */
  frames?: {
    x: number;
    y: number;
    width: number;
    height: number;
    axes: { span: readonly [low: number, high: number]; log: boolean }[];
  }[];
}

export interface FigureOptions {
  /** The ids of the figures to draw. Default: all that suit the result. */
  only?: readonly string[];
  /** In pixels. Panels that do not fit side by side stand one below another. Default 960. */
  width?: number;
  /** Default `light`. */
  scheme?: Scheme;
  /** Of the horizontal axes. One with negative values stays linear, and it is an error if all do. Default: by the values. */
  xScale?: Scale;
  /** The same for the upright axes. */
  yScale?: Scale;
}

/** The user's choice, where there is one. */
export type Scales = Pick<FigureOptions, "xScale" | "yScale">;

const scale = reader<Scale>('"linear" or "log"', (value) => value === "linear" || value === "log");

export function checkFigureOptions(options: unknown): FigureOptions {
  return read(
    {
      only: listOf(text),
      width: whole(240, 4000),
      scheme: oneOf(["light", "dark"] as const),
      xScale: (value) => scale(value, "The x scale"),
      yScale: (value) => scale(value, "The y scale"),
    },
    options,
  );
}
