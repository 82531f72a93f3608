/** A data file's cells, and the words for a mistake in one. Rows count from 1, as a spreadsheet shows them. */
import { decimalWith, type Mark } from "../../formula/decimal.ts";
import { plainText } from "../../formula/typography.ts";
import { quoted } from "../../formula/wording.ts";
import type { Site } from "../read/site.ts";
import type { Content } from "./decode.ts";

/** A file, and what the model says about how to read it. */
export interface DataFile {
  readonly name: string;
  readonly content: Content;
  /** Of the table or the constant that has the key `file`. */
  readonly site: Site;
  readonly role: "table" | "constant";
  /** A file of test rows, which may lack a category. */
  readonly isTest?: boolean;
  readonly header?: boolean;
  readonly decimal?: Mark;
  readonly sheet?: string;
}

/** A column that the model wants. In a file without headers, it is the column's position. */
export interface Header {
  readonly header: string;
  readonly site: Site;
}

export interface Cell {
  readonly text: string;
  readonly row: number;
  readonly column: Header;
}

/** What stands for bytes that are not UTF-8. */
export const STRAY = "\uFFFD";
export const SAVE_AS_UTF8 = 'The file is not in UTF-8. Save it so; from a spreadsheet, as "CSV UTF-8".';

const MISSING = /^(|NA|N\/A|#N\/A|NaN|\?)$/i;

export const isMissing = (text: string): boolean => text.length <= "#N/A".length && MISSING.test(text);
export const isTruth = (text: string): boolean => /^(true|false)$/i.test(text);
export const isFilled = (cell: string): boolean => cell.trim() !== "";
export const isPosition = (header: string): boolean => /^\d+$/.test(header);

/** Without outer spaces, nor the quotes that are left where a space follows the separator. */
export function tidied(cell: string): string {
  const text = plainText(cell.trimEnd()).trim();
  return text.length > 1 && text.startsWith('"') && text.endsWith('"') ? text.slice(1, -1).trim() : text;
}

/** With either decimal mark. */
export function isNumber(cell: string): boolean {
  const text = tidied(cell);
  return !Number.isNaN(decimalWith(".", text)) || !Number.isNaN(decimalWith(",", text));
}

/** Whether a cell could not stand in a column of numbers. */
export function isWord(cell: string): boolean {
  const text = tidied(cell);
  return !(isNumber(text) || isMissing(text) || isTruth(text) || /^[+-]?inf(inity)?$/i.test(text));
}

export function fileMistake({ site }: DataFile, reason: string): Error {
  return site.at("file").mistake(reason);
}

export function cellMistake(file: DataFile, { text, row, column }: Cell, advice: string): Error {
  const holds = text === "" ? "is empty" : `holds ${quoted(text)}`;
  return column.site.mistake(
    `row ${row} of ${file.name} ${holds} in column ${quoted(column.header)}. ${advice}`,
  );
}
