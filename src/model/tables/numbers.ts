/** Numbers with decimal points or decimal commas, and with marks between their thousands. */
import { decimalOf, decimalWith, isAmbiguous, type Mark } from "../../formula/decimal.ts";
import { type Cell, cellMistake, type DataFile, tidied } from "./cell.ts";
import type { Dialect } from "./layout.ts";

const OTHER = { ".": ",", ",": "." } as const;

/** What the cells that can be read in only one way show of the two marks. */
class Evidence {
  readonly decimal = new Set<Mark>();
  readonly thousands = new Set<Mark>();

  /** The number in text that is not ambiguous, or NaN. */
  read(text: string): number {
    const plain = decimalOf(text);
    if (!Number.isNaN(plain)) {
      if (!this.decimal.has(".") && text.includes(".")) this.decimal.add(".");
      return plain;
    }
    for (const mark of [",", "."] as const) {
      const value = decimalWith(mark, text);
      if (Number.isNaN(value)) continue;
      if (text.includes(mark)) this.decimal.add(mark);
      if (text.includes(OTHER[mark])) this.thousands.add(OTHER[mark]);
      return value;
    }
    return NaN;
  }
}

export class NumberReader {
  readonly #file: DataFile;
  readonly #layout: Dialect;
  readonly #thousands: Mark | undefined;
  readonly #evidence = new Evidence();
  /** For each mark, the first cell in which it is ambiguous. */
  readonly #doubts = new Map<Mark, Cell>();

  /** An ambiguous mark is taken to be decimal, unless it is `thousands`. */
  constructor(file: DataFile, layout: Dialect, thousands?: Mark) {
    this.#file = file;
    this.#layout = layout;
    this.#thousands = thousands;
  }

  tryToRead(cell: Cell): number {
    const { text } = cell;
    const mark = text[text.length - 4];
    if ((mark !== "." && mark !== ",") || !isAmbiguous(text)) return this.#evidence.read(text);
    if (!this.#doubts.has(mark)) this.#doubts.set(mark, cell);
    return decimalOf(text.replace(mark, mark === this.#thousands ? "" : "."));
  }

  read(cell: Cell): number {
    const value = this.tryToRead(cell);
    if (Number.isFinite(value)) return value;
    throw cellMistake(this.#file, cell, `That is not a number. ${remedy(cell)}.`);
  }

  /** Once all is read: the ambiguous mark that sets off thousands, if one does. Throws if that stays in doubt. */
  thousandsMark(): Mark | undefined {
    if (this.#doubts.size === 0) return undefined;
    const evidence = this.#evidence;
    // The columns that the model does not use may hold anything, so they are heard only where the others are silent.
    if (evidence.decimal.size + evidence.thousands.size === 0) {
      for (const text of this.#layout.sample.flat().map(tidied)) if (!isAmbiguous(text)) evidence.read(text);
    }
    let found: Mark | undefined;
    for (const [mark, cell] of this.#doubts) {
      if (this.#setsOffThousands(mark) && !found) found = mark;
      else if (!this.#isDecimal(mark)) throw this.#twoWays(mark, cell);
    }
    return found;
  }

  #setsOffThousands(mark: Mark): boolean {
    const { decimal, thousands } = this.#evidence;
    const isAsExcelWrites = mark === this.#layout.delimiter && decimal.has(".");
    return !decimal.has(mark) && (thousands.has(mark) || isAsExcelWrites);
  }

  #isDecimal(mark: Mark): boolean {
    const { decimal, thousands } = this.#evidence;
    if (thousands.has(mark) || decimal.has(OTHER[mark])) return false;
    // Semicolons are the separator of countries with a decimal comma.
    return (
      decimal.has(mark) || thousands.has(OTHER[mark]) || (mark === "." && this.#layout.delimiter !== ";")
    );
  }

  #twoWays(mark: Mark, cell: Cell): Error {
    const readings = `${cell.text.replace(mark, ".")} or ${cell.text.replace(mark, "")}`;
    const advice =
      "Save the file with commas between the columns, decimal points, and no marks between the thousands.";
    return cellMistake(this.#file, cell, `That could be read two ways: ${readings}. ${advice}`);
  }
}

function remedy({ text, column: { header } }: Cell): string {
  if (text.toLowerCase() === header.toLowerCase()) return "The headers are repeated here; remove the row";
  const other = /\d|^[+-]?inf/i.test(text)
    ? "Write it as a plain, finite number, such as 1234.5"
    : `For 1 or 0, write { column: ${header}, equals: … }`;
  return `${other}; or empty the cell and add "missing: drop"`;
}
