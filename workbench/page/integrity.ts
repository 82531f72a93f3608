/**
 * Whether a link has arrived whole. Mail and chat programs cut long ones, and part of a table would give another answer.
 * So a link begins with a digest of its model and data, and ends in a mark. Its settings may be edited by hand.
 */

const [FIRST, LAST] = ["check", "end"];
const CONTENTS = ["model", "file", "data", "kept"];

/** Two multiply-and-shift hashes of 32 bits. It tells of accidents, and is no defence against a forger. */
export function digestOf(content: string | Uint8Array): string {
  let [a, b] = [1, content.length];
  for (const byte of typeof content === "string" ? new TextEncoder().encode(content) : content) {
    a = Math.imul(a ^ byte, 0x9e3779b1);
    a ^= a >>> 15;
    b = Math.imul(b ^ a, 0x85ebca6b);
    b ^= b >>> 13;
  }
  return [a, b].map((word) => (word >>> 0).toString(36)).join("");
}

function digestOfContents(fields: URLSearchParams): string {
  return digestOf(JSON.stringify([...fields].filter(([field]) => CONTENTS.includes(field))));
}

export function sealed(fields: string[][]): string {
  const check = digestOfContents(new URLSearchParams(fields));
  return new URLSearchParams([[FIRST, check], ...fields, [LAST, "1"]]).toString();
}

export const isSealed = (fields: URLSearchParams) => fields.has(FIRST);

/** Whether a text stops within a row of data. A footnote has fewer cells too, but only one, and that is no number. */
function stopsWithinRow(text: string): boolean {
  const lines = text.split(/\r\n?|\n/).slice(-4);
  const last = lines.pop()!;
  if (last === "" || lines.length === 0) return false;
  const countIn = (line: string, mark: string) => line.split(mark).length - 1;
  if (countIn(text, '"') % 2 === 1 && countIn(last, '"') % 2 === 1) return true;
  const rows = [...lines, last].map((line) => line.replace(/"[^"]*"/g, ""));
  const separator = ["\t", ";", "|", ","].find((mark) => rows[0].includes(mark));
  if (!separator) return false;
  const counts = rows.map((row) => countIn(row, separator));
  const own = counts.pop()!;
  return (
    counts.every((count) => count === counts[0]) && own < counts[0] && (own > 0 || /^[-+.\d]+$/.test(last))
  );
}

/** A link without a digest, as one written by hand, can be judged only by the way it ends. */
function endsAbruptly(query: string, fields: URLSearchParams): boolean {
  const [field, value] = [...fields].at(-1) ?? [];
  if (field === undefined) return false;
  const isWithinField = !query.split("&").findLast(Boolean)!.includes("=");
  const isWithinLetter = /%[\dA-F]?$|%[CD].$|%E.(%..)?$|%F.(%..){0,2}$/.test(query);
  const lacksData =
    fields.getAll("file").length > fields.getAll("data").length + fields.getAll("kept").length;
  const isData = field === "data";
  return isWithinField || isWithinLetter || lacksData || (isData && (value === "" || stopsWithinRow(value!)));
}

/** `query` is the part of the address after "#". */
export function isDamaged(query: string): boolean {
  const fields = new URLSearchParams(query);
  if (!isSealed(fields)) return endsAbruptly(query, fields);
  return !fields.has(LAST) || fields.get(FIRST) !== digestOfContents(fields);
}

/** The table of a link without a digest, if nothing shows that it is whole. */
export function doubtfulFile(fields: URLSearchParams): string | undefined {
  const [field, value = ""] = [...fields].at(-1) ?? [];
  const isOpen = !isSealed(fields) && field === "data" && !/[\r\n]$/.test(value);
  return isOpen ? fields.getAll("file").at(-1) : undefined;
}
