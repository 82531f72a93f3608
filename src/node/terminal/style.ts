/** Colour, where the stream is a terminal and the user has not turned it off. Nothing depends on it to be read. */
import { styleText } from "node:util";

type Format = Parameters<typeof styleText>[0];

export interface Style {
  /** Columns to fill. */
  width: number;
  paint(format: Format, text: string): string;
}

const WIDTH = { least: 40, most: 100, unknown: 100 };

export function styleOf(stream: NodeJS.WriteStream): Style {
  // `hasColors` heeds NO_COLOR and TERM=dumb.
  const coloured = stream.isTTY && stream.hasColors();
  return {
    width: Math.min(WIDTH.most, Math.max(WIDTH.least, stream.columns || WIDTH.unknown)),
    paint: (format, text) => (coloured ? styleText(format, text, { validateStream: false }) : text),
  };
}
