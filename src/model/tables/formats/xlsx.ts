/** An `.xlsx` workbook: a zip archive of XML. A formula gives the value that was saved with it. */
import { strFromU8, unzipSync, zipSync } from "fflate";
import { ModelError } from "../../error.ts";
import { DATA_FILE_TOO_LONG, LONGEST_DATA_FILE } from "../../limits.ts";
import type { Workbook } from "../decode.ts";
import readWorkbook from "read-excel-file/universal";

/** The library fills each sheet's whole rectangle, however few of its cells hold anything. */
const MOST_AREA = 2 ** 25;
/** An empty row takes as much memory as this many cells. */
const ROW_AREA = 8;
const LAST_ROW = 2 ** 20;

function areaOf(xml: Uint8Array): number {
  let [rows, width] = [0, ROW_AREA];
  for (const [, letters, digits, end] of strFromU8(xml).matchAll(/\sr=["']([A-Z]*)(\d+)["'][^<>/]*(\/?)>/g)) {
    // A cell or a row that has only a style is not filled in.
    if (end && Number(digits) <= LAST_ROW) continue;
    rows = Math.max(rows, Number(digits));
    width = Math.max(
      width,
      Array.from(letters).reduce((sum, letter) => 26 * sum + parseInt(letter, 36) - 9, 0),
    );
  }
  return rows * width;
}

/** The XML files, if there is a workbook among them. Their sizes are checked before anything is unpacked. */
function partsOf(bytes: Uint8Array, name: string): Record<string, Uint8Array> | undefined {
  const isXml = (entry: { name: string }) => /\.xml(\.rels)?$/.test(entry.name);
  let [length, isWorkbook] = [0, false];
  unzipSync(bytes, {
    filter(entry) {
      if (isXml(entry)) length += entry.originalSize;
      isWorkbook ||= entry.name === "xl/workbook.xml";
      return false;
    },
  });
  if (!isWorkbook) return undefined;
  if (length > LONGEST_DATA_FILE) throw new ModelError(`${name}, unpacked: ${DATA_FILE_TOO_LONG}`);
  const parts = unzipSync(bytes, { filter: isXml });
  if (Object.values(parts).reduce((sum, xml) => sum + areaOf(xml), 0) > MOST_AREA)
    throw new ModelError(
      `the sheets of ${name} span too many cells. Clear stray cells far from the table, or save it as CSV.`,
    );
  return parts;
}

/** What starts an entry of a zip archive's directory, "PK\x01\x02", and how far from there its CRC-32 lies. */
const [ENTRY, CHECKSUM_AT] = [0x504b0102, 16];

/** The checksums in an archive's directory. Its packed bytes may add a few by chance, which does no harm. */
function checksumsIn(zip: Uint8Array): Set<number> {
  const [view, found] = [new DataView(zip.buffer, zip.byteOffset, zip.length), new Set<number>()];
  for (let at = 0; at + CHECKSUM_AT + 4 <= zip.length; at++)
    if (view.getUint32(at) === ENTRY) found.add(view.getUint32(at + CHECKSUM_AT));
  return found;
}

function valueOf(cell: unknown): string | number {
  if (cell instanceof Date) return (cell.toJSON() ?? "a date").replace("T00:00:00.000Z", "");
  return typeof cell === "number" ? cell : String((cell as string | boolean | null) ?? "");
}

/** Undefined if the archive is no workbook. */
export async function readXlsx(bytes: Uint8Array, name: string): Promise<Workbook | undefined> {
  const damaged = new ModelError(`${name} is damaged, or cut short. Save it again as .xlsx or as CSV.`);
  try {
    const parts = partsOf(bytes, name);
    if (!parts) return undefined;
    // Left to unpack them itself, the library would heed no limit, and start workers that a page may not allow.
    const repacked = zipSync(parts, { level: 0 });
    // fflate writes checksums but verifies none, and one wrong bit can turn 4.75 into 4275.
    const saved = checksumsIn(bytes);
    if ([...checksumsIn(repacked)].some((checksum) => !saved.has(checksum))) throw damaged;
    const sheets = await readWorkbook(repacked.buffer as ArrayBuffer);
    return { sheets: new Map(sheets.map(({ sheet, data }) => [sheet, data.map((row) => row.map(valueOf))])) };
  } catch (error) {
    throw error instanceof ModelError ? error : damaged;
  }
}
