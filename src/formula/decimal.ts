/** A number on its own, as in a cell of a data file or in a flag. */
import { plainText } from "./typography.ts";

const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const [MINUS, POINT, ZERO] = ["-", ".", "0"].map((character) => character.charCodeAt(0));
/** With no more digits than this, both they and their power of ten are exact. */
const EXACT_DIGITS = 15;

/**
 * NaN unless it is in plain or scientific notation. Most cells are a few digits and a point, and for those one
 * division is correctly rounded (Clinger, 1990), in a fifth of the time that `Number` takes.
 */
export function decimalOf(text: string): number {
  const isNegative = text.charCodeAt(0) === MINUS;
  let [whole, digits, scale] = [0, 0, 0];
  for (let i = Number(isNegative); i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code === POINT && scale === 0) scale = 1;
    else if (code >= ZERO && code <= ZERO + 9 && digits++ < EXACT_DIGITS) {
      whole = 10 * whole + (code - ZERO);
      scale *= 10;
    } else return NUMBER.test(text) ? Number(text) : NaN;
  }
  return digits === 0 ? NaN : (isNegative ? -whole : whole) / (scale || 1);
}

export type Mark = "." | ",";

const THOUSANDS = {
  ".": /^[+-]?[1-9]\d{0,2}([, '_])\d{3}(\1\d{3})*(\.\d*)?$/,
  ",": /^[+-]?[1-9]\d{0,2}([. '_])\d{3}(\1\d{3})*(,\d*)?$/,
};
/** The largest double has 309 digits. */
const LONGEST_GROUPED = 500;

/** Where `mark` is the decimal one, and the other, a space or an apostrophe may set off the thousands. Or NaN. */
export function decimalWith(mark: Mark, text: string): number {
  const separator = text.length <= LONGEST_GROUPED && THOUSANDS[mark].exec(text)?.[1];
  const digits = separator ? text.replaceAll(separator, "") : text;
  if (mark === ".") return decimalOf(digits);
  return digits.includes(".") ? NaN : decimalOf(digits.replace(",", "."));
}

/** `1,234` and `1.234`: the mark may be the decimal one, or set off the thousands. */
export const isAmbiguous = (text: string): boolean => /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/.test(text);

/**
 * The number that a person typed or pasted, or NaN.
 * A `whole` number has no decimal mark, so `100,000`, `100.000` and `100 000` then all mean the same.
 */
export function parseNumber(text: string, { whole = false }: { whole?: boolean } = {}): number {
  const plain = plainText(text).trim();
  return whole ? decimalWith(/^\d+(\.\d{3})+$/.test(plain) ? "," : ".", plain) : decimalOf(plain);
}
