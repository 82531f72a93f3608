/** A data file's cells, and the words for a mistake in one. Rows count from 1, as a spreadsheet shows them. */
import { plainText } from "../../formula/typography.ts";
import { quoted } from "../../formula/wording.ts";
import type { Site } from "../read/site.ts";

export interface DataFile {
  readonly name: string;
  /** Its lines end in "\n". A "\r" before that counts as an outer space. */
  readonly text: string;
  readonly site: Site;
}

/** A column that the model wants. */
export interface Header {
  readonly header: string;
  readonly site: Site;
}

export interface Cell {
  readonly text: string;
  readonly row: number;
  readonly column: Header;
}

/** Without outer spaces, nor the quotes that are left where a space follows the separator. */
export function tidied(cell: string): string {
  const text = plainText(cell.trimEnd()).trim();
  return text.length > 1 && text.startsWith('"') && text.endsWith('"') ? text.slice(1, -1).trim() : text;
}

export function cellMistake(file: DataFile, { text, row, column }: Cell, advice: string): Error {
  const holds = text === "" ? "is empty" : `holds ${quoted(text)}`;
  return column.site.mistake(
    `row ${row} of ${file.name} ${holds} in column ${quoted(column.header)}. ${advice}`,
  );
}
