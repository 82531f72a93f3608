/**
 * The page's whole state, in the part of its address after "#", which no server sees. A link is a stranger's text:
 * a setting in it that is not understood is passed over.
 */
import { get, set } from "idb-keyval";
import { areNamesakes, usedBy } from "../files.ts";
import type { DataFile, Settings } from "../protocol.ts";
import { type Catalogue, type Example, exampleOf, examplesOf, isShipped } from "./catalogue.ts";
import { digestOf, doubtfulFile, isDamaged, isSealed, sealed } from "./integrity.ts";
import { lessonIn } from "./lesson.ts";
import { fieldsOf, numberIn, settingsIn } from "./settings.ts";

/** `key` is where this browser keeps it, if it does not fit in a link. */
export type KeptFile = DataFile & { key?: string };

export interface Setup {
  text: string;
  /** All the files that the model may read. One that it no longer names stays for an undo, but out of the address. */
  data: KeptFile[];
  settings: Settings;
  /** The step at which the film is paused. */
  pausedAt?: number;
  /** What the link left in doubt about the data. */
  caveat?: string;
}

/** Why an address cannot be opened. */
export interface Refusal {
  refusal: string;
  /** An address that opens it all the same, where the damage is only inferred from the way that a link ends. */
  regardless?: string;
}

export const FIRST_EXAMPLE = "double-well";
/** In characters. Mail and chat programs cut longer links. */
const LONGEST_LINKED_FILE = 20_000;

export const NO_SETTINGS: Settings = { set: {}, start: {} };

const CUT_SHORT =
  "This link was cut short or changed on its way, so part of its model or data may be missing. Ask for the whole link, or for the model and its data as files.";

export const fitsInLink = ({ text }: DataFile) => text !== undefined && text.length <= LONGEST_LINKED_FILE;

const withKey = (file: DataFile): KeptFile =>
  fitsInLink(file) ? file : { ...file, key: digestOf(file.text ?? file.bytes) };

/** So that a reload finds it again. Where the browser will not store it, it lasts as long as the page. */
export async function kept(given: DataFile): Promise<KeptFile> {
  const file = withKey(given);
  if (file.key) await set(file.key, file.text ?? file.bytes).catch(() => {});
  return file;
}

export function setupOf({ text }: Example, { data }: Catalogue): Setup {
  return { text, data: usedBy(text, data), settings: lessonIn(text) };
}

export function addressOf({ text, data, settings, pausedAt }: Setup, catalogue: Catalogue): string {
  const example = exampleOf(text, data, catalogue);
  const contentOf = (file: KeptFile) =>
    isShipped(file, catalogue) ? ["shipped", 1] : fitsInLink(file) ? ["data", file.text] : ["kept", file.key];
  const fields = [
    ["example", example?.name],
    ...fieldsOf(settings),
    ["at", pausedAt],
    ["model", example ? undefined : text],
    ...(example ? [] : usedBy(text, data)).flatMap((file) => [["file", file.name], contentOf(file)]),
  ];
  const given = fields.filter(([, value]) => value !== undefined).map((field) => field.map(String));
  return `#${sealed(given)}`;
}

/** Each `file` has its `data`, the key under which it is `kept`, or the word that it is `shipped`, in the same order. */
async function dataIn(fields: URLSearchParams, { data, served }: Catalogue): Promise<KeptFile[]> {
  const values = [...fields].filter(([field]) => ["data", "kept", "shipped"].includes(field));
  const files = fields.getAll("file").map(async (name, k): Promise<KeptFile | undefined> => {
    const [field, value] = values[k] ?? [];
    if (field === "shipped") return data.find((file) => file.name === name);
    if (field !== "kept") return field ? { name, text: value } : undefined;
    const onDisk = served?.data.filter((file) => file.name === name).map(withKey)[0];
    if (onDisk?.key === value) return onDisk;
    const content = await get<string | Uint8Array>(value).catch(() => undefined);
    if (content === undefined) return undefined;
    return typeof content === "string"
      ? { name, text: content, key: value }
      : { name, bytes: content, key: value };
  });
  return (await Promise.all(files)).filter((file) => file !== undefined);
}

/** The model that an address names, and the files that go with it unless the address has others of their names. */
function modelIn(fields: URLSearchParams, catalogue: Catalogue): Omit<Setup, "settings"> | Refusal {
  const { served, refusal } = catalogue;
  const [text, name] = [fields.get("model"), fields.get("example")];
  if (text !== null && isSealed(fields)) return { text, data: [] };
  const onDisk = served?.data.map(withKey) ?? [];
  // A link without a digest need not list its files. A file that the command looked for is never the examples'.
  const shipped = catalogue.data.filter(
    (file) => !served?.faults?.some((own) => areNamesakes(own.name, file.name)),
  );
  if (text !== null) return { text, data: usedBy(text, [...onDisk, ...shipped]) };
  if (name === null && served) return { text: served.text, data: onDisk };
  if (name === null && refusal !== undefined) return { refusal };
  const example = examplesOf(catalogue).find((each) => each.name === (name ?? FIRST_EXAMPLE));
  if (example) return setupOf(example, catalogue);
  return { refusal: `There is no example ${JSON.stringify(name)}. The link may have been cut short.` };
}

function caveatOf(fields: URLSearchParams, implied: DataFile[], catalogue: Catalogue): string | undefined {
  const doubtful = doubtfulFile(fields);
  if (doubtful !== undefined)
    return `This link cannot show that it holds all of ${doubtful}, whose last row has no line end. Check the number of rows under the model.`;
  const borrowed = fields.has("model") && implied.find((file) => catalogue.data.includes(file));
  if (!borrowed) return undefined;
  return `This link does not say which ${borrowed.name} it means, so the examples' file is used. If you mean your own, drop it on the page.`;
}

export async function setupAt(address: string, catalogue: Catalogue): Promise<Setup | Refusal> {
  const fields = new URLSearchParams(address.slice(1));
  if (isDamaged(address.slice(1))) {
    const isInferred = !isSealed(fields) && fields.has("data");
    return { refusal: CUT_SHORT, regardless: isInferred ? `${address}&as=is` : undefined };
  }
  const model = modelIn(fields, catalogue);
  if ("refusal" in model) return model;
  const implied = model.data.filter(
    ({ name }) => !fields.getAll("file").some((own) => areNamesakes(own, name)),
  );
  return {
    text: model.text,
    data: [...(await dataIn(fields, catalogue)), ...implied],
    settings: [...fields.keys()].every((field) => field === "example")
      ? lessonIn(model.text)
      : settingsIn(fields),
    pausedAt: numberIn(fields.get("at"), Number.isInteger),
    caveat: caveatOf(fields, implied, catalogue),
  };
}
