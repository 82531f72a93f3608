/**
 * The page's whole state, in the part of its address after "#", which no server sees. A link is a stranger's text:
 * whatever in it is not understood is passed over.
 */
import { get, set } from "idb-keyval";
import type { DataFile, Settings } from "../protocol.ts";
import { MOST_STEPS, VIEW_NAMES, VIEWS } from "../views.ts";
import { type Catalogue, examplesOf } from "./catalogue.ts";

/** `key` is where this browser keeps it, if it does not fit in a link. */
export type KeptFile = DataFile & { key?: string };

export interface Setup {
  text: string;
  data?: KeptFile[];
  settings: Settings;
  /** The step at which the film is paused. */
  pausedAt?: number;
}

const FIRST_EXAMPLE = "double-well";
/** In characters. Mail and chat programs cut longer links. */
const LONGEST_LINKED_FILE = 20_000;

export const NO_SETTINGS: Settings = { set: {}, start: {} };

export const fitsInLink = ({ text }: DataFile) => text !== undefined && text.length <= LONGEST_LINKED_FILE;

/** So that a reload finds it again. Where the browser will not store it, it lasts as long as the page. */
export async function kept(file: DataFile): Promise<KeptFile> {
  if (fitsInLink(file)) return file;
  const key = `${file.name} ${crypto.getRandomValues(new Uint32Array(1))[0]}`;
  await set(key, file.text ?? file.bytes).catch(() => {});
  return { ...file, key };
}

export function addressOf({ text, data = [], settings, pausedAt }: Setup, catalogue: Catalogue): string {
  const example = examplesOf(catalogue).find((each) => each.text === text);
  const prefixed = (prefix: "set" | "start") =>
    Object.entries(settings[prefix]).map(([name, value]) => [`${prefix}.${name}`, value]);
  const fields = [
    ["example", example?.name],
    ["view", settings.view],
    ...prefixed("set"),
    ...prefixed("start"),
    ["steps", settings.steps],
    ["methods", settings.methods?.join(" ")],
    ["at", pausedAt],
    ["model", example ? undefined : text],
    ...data.flatMap((file) => [
      ["file", file.name],
      fitsInLink(file) ? ["data", file.text] : ["kept", file.key],
    ]),
  ];
  const given = fields.filter(([, value]) => value !== undefined).map((field) => field.map(String));
  return `#${new URLSearchParams(given).toString()}`;
}

function numberIn(text: string | null, isAllowed: (value: number) => boolean): number | undefined {
  return text?.trim() && isAllowed(Number(text)) ? Number(text) : undefined;
}

function settingsIn(fields: URLSearchParams): Settings {
  const prefixed = (prefix: string) =>
    Object.fromEntries(
      [...fields].flatMap(([key, text]) => {
        const value = key.startsWith(prefix) ? numberIn(text, Number.isFinite) : undefined;
        return value === undefined ? [] : [[key.slice(prefix.length), value]];
      }),
    );
  const methods = fields.get("methods")?.split(" ");
  const known = new Set(Object.values(VIEWS).flatMap((view) => view.methods));
  return {
    view: VIEW_NAMES.find((name) => name === fields.get("view")),
    set: prefixed("set."),
    start: prefixed("start."),
    steps: numberIn(
      fields.get("steps"),
      (steps) => Number.isInteger(steps) && steps >= 1 && steps <= MOST_STEPS,
    ),
    methods: methods && [...known].filter((method) => methods.includes(method)),
  };
}

/** Each `file` has its `data`, or the key under which it is `kept`, in the same order. */
async function dataIn(fields: URLSearchParams): Promise<KeptFile[]> {
  const values = [...fields].filter(([field]) => field === "data" || field === "kept");
  const files = fields.getAll("file").map(async (name, k): Promise<KeptFile[]> => {
    const [field, value] = values[k] ?? [];
    const key = field === "kept" ? value : undefined;
    const content = key ? await get<string | Uint8Array>(key).catch(() => undefined) : value;
    if (!name || !content) return [];
    return [typeof content === "string" ? { name, text: content, key } : { name, bytes: content, key }];
  });
  return (await Promise.all(files)).flat();
}

export async function setupAt(address: string, catalogue: Catalogue): Promise<Setup> {
  const fields = new URLSearchParams(address.slice(1));
  const example = (name: string | null) => examplesOf(catalogue).find((each) => each.name === name)?.text;
  const named = fields.get("model") ?? example(fields.get("example"));
  const served = named === undefined ? catalogue.served : null;
  const linked = await dataIn(fields);
  return {
    text: named ?? served?.text ?? example(FIRST_EXAMPLE)!,
    data: linked.length > 0 ? linked : served?.data.filter(fitsInLink),
    settings: settingsIn(fields),
    pausedAt: numberIn(fields.get("at"), Number.isInteger),
  };
}
