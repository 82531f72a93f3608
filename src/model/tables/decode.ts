/** A file's bytes → text, sheets or an array. A format is known by its first bytes, and its reader is loaded only then. */
import { ModelError } from "../error.ts";
import { DATA_FILE_TOO_LONG, LONGEST_DATA_FILE } from "../limits.ts";

declare const decoded: unique symbol;

/** A workbook, an array or a recording, as `decodeFile` gives it. */
export interface BinaryData {
  readonly [decoded]: true;
}

export interface Workbook {
  /** Name → rows. */
  readonly sheets: ReadonlyMap<string, readonly (string | number)[][]>;
}

export interface NumberArray {
  /** Of two dimensions at most. */
  readonly shape: readonly number[];
  readonly at: (row: number, column: number) => number;
}

export type Content = string | Workbook | NumberArray;

const AS_CSV = "Save the table as CSV.";
/** Extensions → the format, and the way out. */
const UNREAD: readonly [RegExp, format: string, remedy: string][] = [
  [/\.xlsb?$/i, "an Excel workbook in a binary format", "Save it as .xlsx or as CSV."],
  [/\.xls[xm]$/i, "a workbook that is damaged, or has a password", "Save it again as .xlsx or as CSV."],
  [/\.(ods|numbers)$/i, "an OpenDocument or Numbers spreadsheet", "Save it as .xlsx or as CSV."],
  [/\.npz$/i, "a NumPy archive of several arrays", "Save one of them with numpy.save."],
  [/\.(parquet|pq)$/i, "a Parquet file", AS_CSV],
  [/\.(feather|arrow)$/i, "an Arrow file", AS_CSV],
  [/\.(h5|hdf5?|nc)$/i, "an HDF5 or NetCDF file", AS_CSV],
  [/\.mat$/i, "a MATLAB file", "Save the matrix with writematrix."],
  [/\.(rds|rda|rdata)$/i, "an R data file", "Save the table with write.csv."],
  [/\.(pkl|pickle|pt|pth)$/i, "a Python pickle", "Save the table as CSV, or with numpy.save."],
  [/\.(sav|dta|sas7bdat)$/i, "an SPSS, Stata or SAS file", AS_CSV],
  [/\.(sqlite3?|db)$/i, "a database", AS_CSV],
  [/\.(zip|tar|tgz|7z|rar|bz2|xz|zst|z)$/i, "an archive", "Unpack it first."],
  [/\.(mp3|flac|ogg|opus|m4a|aiff?)$/i, "a recording in another format than WAV", "Convert it to .wav."],
];
/** A binary format has a control character within this many bytes. Text under such a name is read as text. */
const OPENING = 1024;

/** UTF-8, or UTF-16 after a byte-order mark. Stray bytes become U+FFFD. */
export async function decodeText(bytes: Uint8Array): Promise<string> {
  const { legacyHookDecode } = await import("@exodus/bytes/encoding-lite.js");
  return legacyHookDecode(bytes);
}

/** Stops as soon as there is too much. */
async function gunzipped(bytes: Uint8Array, name: string): Promise<Uint8Array> {
  const packed = new Blob([bytes as Uint8Array<ArrayBuffer>]).stream();
  const reader = packed.pipeThrough(new DecompressionStream("gzip")).getReader();
  const damaged = () => {
    throw new ModelError(`${name} cannot be unpacked: it is damaged, or cut short.`);
  };
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  for (let length = 0; length <= LONGEST_DATA_FILE; length += chunks.at(-1)!.length) {
    const { value } = await reader.read().catch(damaged);
    if (!value) return new Uint8Array(await new Blob(chunks).arrayBuffer());
    chunks.push(value);
  }
  await reader.cancel();
  throw new ModelError(`${name}, unpacked: ${DATA_FILE_TOO_LONG}`);
}

async function contentOf(given: Uint8Array, name: string): Promise<Content> {
  if (given.length > LONGEST_DATA_FILE) throw new ModelError(`${name}: ${DATA_FILE_TOO_LONG}`);
  const bytes = given[0] === 0x1f && given[1] === 0x8b ? await gunzipped(given, name) : given;
  const opening = String.fromCharCode(...bytes.subarray(0, OPENING));
  if (opening.startsWith("\x93NUMPY")) return (await import("./formats/npy.ts")).readNpy(bytes, name);
  if (/^(RIF[FX]|RF64)....WAVE/s.test(opening))
    return (await import("./formats/wav.ts")).readWav(bytes, name);
  const [, format, remedy] = UNREAD.find(([ending]) => ending.test(name.replace(/\.gz$/i, ""))) ?? [];
  if (opening.startsWith("PK\x03\x04")) {
    const workbook = await (await import("./formats/xlsx.ts")).readXlsx(bytes, name);
    if (workbook) return workbook;
    if (!format) throw new ModelError(`${name} is a zip archive, which cannot be read. Unpack it first.`);
  }
  const text = await decodeText(bytes);
  if (format && /[^\P{Cc}\t\n\r]/u.test(text.slice(0, OPENING)))
    throw new ModelError(`${name} is ${format}, which cannot be read. ${remedy}`);
  return text;
}

/**
 * What `readFile` is to give for a file with these bytes: text, or the contents of an `.xlsx`, `.npy` or `.wav` file.
 * Each may be packed with gzip. `name` is the file's, for messages.
 * @throws ModelError if the file is damaged, too large, or of another binary format.
 */
export async function decodeFile(bytes: Uint8Array, name: string): Promise<string | BinaryData> {
  if (!(bytes instanceof Uint8Array)) throw new ModelError("A file's bytes must be a Uint8Array.");
  return (await contentOf(bytes, name)) as string | BinaryData;
}
