/** Numbers with decimal points or decimal commas, and with marks between their thousands. */
import { decimalOf, decimalWith, isAmbiguous, type Mark } from "../../formula/decimal.ts";
import {
  type Cell,
  cellMistake,
  type DataFile,
  isNumber,
  isTruth,
  SAVE_AS_UTF8,
  STRAY,
  tidied,
} from "./cell.ts";
import type { Layout } from "./layout.ts";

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

const LETTERS = "A".charCodeAt(0);
/** An address, a date or a section's number. Some are also numbers with points between their thousands. */
const DOTTED = /^\d+(\.\d+){2,}$/;
/** A list such as 1,2,3, whose column may also hold 100,200,300. */
const isList = (text: string) => /^\d+(,\d+){2,}$/.test(text) && !isNumber(text);

export class NumberReader {
  readonly #file: DataFile;
  readonly #layout: Layout;
  readonly #thousands: Mark | undefined;
  readonly #evidence = new Evidence();
  /** For each mark, the first cell in which it is ambiguous. */
  readonly #doubts = new Map<Mark, Cell>();
  #isPointInDoubt = false;

  /** An ambiguous mark is taken to be decimal, unless it is `thousands`. */
  constructor(file: DataFile, layout: Layout, thousands?: Mark) {
    this.#file = file;
    this.#layout = layout;
    this.#thousands = thousands;
  }

  tryToRead(cell: Cell): number {
    const { text } = cell;
    if (text.charCodeAt(0) >= LETTERS && isTruth(text)) return Number(text.length === "true".length);
    if (this.#file.decimal) return decimalWith(this.#file.decimal, text);
    const mark = text[text.length - 4];
    if ((mark !== "." && mark !== ",") || !isAmbiguous(text)) return this.#evidence.read(text);
    if (!this.#doubts.has(mark)) this.#doubts.set(mark, cell);
    return decimalOf(text.replace(mark, mark === this.#thousands ? "" : "."));
  }

  read(cell: Cell): number {
    const value = this.tryToRead(cell);
    if (Number.isFinite(value)) return value;
    throw cellMistake(this.#file, cell, `That is not a number. ${this.#remedy(cell)}`);
  }

  /** Once all is read: the ambiguous mark that sets off thousands, if one does. Throws if that stays in doubt. */
  thousandsMark(): Mark | undefined {
    if (this.#doubts.size === 0) return undefined;
    // The columns that the model does not use may hold anything, so they are heard only where the others are silent.
    if (this.#evidence.decimal.size + this.#evidence.thousands.size === 0) this.#hearOtherColumns();
    let found: Mark | undefined;
    for (const [mark, cell] of this.#doubts) {
      if (this.#setsOffThousands(mark) && !found) found = mark;
      else if (!this.#isDecimal(mark)) throw this.#twoWays(mark, cell);
    }
    return found;
  }

  /** A column of codes or lists settles nothing. If all its dotted codes could be numbers, it leaves a point in doubt. */
  #hearOtherColumns(): void {
    const { grid, headers, sample } = this.#layout;
    for (const place of headers.keys()) {
      const texts = sample
        .map(({ cells }) => tidied(cells[place] ?? ""))
        .filter((text) => !isAmbiguous(text));
      if (texts.some(isList)) continue;
      const dotted = texts.filter((text) => DOTTED.test(text));
      if (dotted.length === 0 || texts.some((text) => text.includes(",")))
        for (const text of texts) this.#evidence.read(text);
      else if (grid.separator !== "," && dotted.every((text) => decimalWith(",", text) >= 0))
        this.#isPointInDoubt = true;
    }
  }

  #setsOffThousands(mark: Mark): boolean {
    const { decimal, thousands } = this.#evidence;
    const isAsExcelWrites = mark === this.#layout.grid.separator && decimal.has(".");
    return !decimal.has(mark) && (thousands.has(mark) || isAsExcelWrites);
  }

  #isDecimal(mark: Mark): boolean {
    const { decimal, thousands } = this.#evidence;
    if (thousands.has(mark) || decimal.has(OTHER[mark])) return false;
    // Semicolons are the separator of countries with a decimal comma.
    return (
      decimal.has(mark) ||
      thousands.has(OTHER[mark]) ||
      (mark === "." && !this.#isPointInDoubt && this.#layout.grid.separator !== ";")
    );
  }

  #twoWays(mark: Mark, cell: Cell): Error {
    const readings = `${cell.text.replace(mark, ".")} or ${cell.text.replace(mark, "")}`;
    const advice = `Say which mark is the decimal one: add 'decimal: "${mark}"' or 'decimal: "${OTHER[mark]}"' beside "file".`;
    return cellMistake(this.#file, cell, `That could be read two ways: ${readings}. ${advice}`);
  }

  #remedy({ text, row, column: { header } }: Cell): string {
    const { decimal, role } = this.#file;
    if (text.includes(STRAY)) return SAVE_AS_UTF8;
    if (decimal && Number.isFinite(decimalWith(OTHER[decimal], text)))
      return `The model gives "${decimal}" as the decimal mark.`;
    if (text.toLowerCase() === header.toLowerCase()) return "The headers are repeated here; remove the row.";
    const plain = "Write it as a plain, finite number, such as 1234.5";
    if (role === "constant") return row === 1 ? 'If it is a header, name it under "column".' : `${plain}.`;
    const other = /\d|^[+-]?inf/i.test(text) ? plain : `For 1 or 0, write { column: ${header}, equals: … }`;
    const headers = row === 1 ? ' If it is a header, remove "header: false".' : "";
    return `${other}; or empty the cell and add "missing: drop".${headers}`;
  }
}
