/** Apart from the drawing code, whose types would bring Observable Plot's and d3's into a user's program. */
import { listOf, oneOf, read, text, whole } from "../questions/values.ts";

export type Scheme = "light" | "dark";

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
}

export interface FigureOptions {
  /** The ids of the figures to draw. Default: all that suit the result. */
  only?: readonly string[];
  /** In pixels. Panels that do not fit side by side stand one below another. Default 960. */
  width?: number;
  /** Default `light`. */
  scheme?: Scheme;
}

export function checkFigureOptions(options: unknown): FigureOptions {
  return read(
    { only: listOf(text), width: whole(240, 4000), scheme: oneOf(["light", "dark"] as const) },
    options,
  );
}
