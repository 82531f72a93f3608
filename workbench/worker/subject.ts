/** The model that a worker has open, and what is worked out once for it. */
import {
  type BinaryData,
  checkModel,
  decodeFile,
  describeModel,
  type Model,
  type ModelDescription,
  ModelError,
  parseModel,
} from "weightspace";
import type { Mistake } from "weightspace";
import { fileNamed } from "../files.ts";
import type { DataFile, Settings, Source } from "../protocol.ts";

export interface Subject {
  readonly file: string;
  readonly model: Model;
  /** As written, before any setting. */
  readonly written: ModelDescription;
}

/** The model under the user's settings. */
export interface Variant extends Subject {
  readonly changes: Pick<Settings, "set" | "start" | "order">;
  readonly description: ModelDescription;
  readonly measure?: Settings["measure"];
}

export type Reader = (path: string) => string | BinaryData;

/** Name → the last binary file that had it. Each edit of the model sends the files anew, and a workbook is slow to read. */
const decoded = new Map<string, { bytes: Uint8Array; content: Promise<string | BinaryData> }>();

export async function contentOf({ name, text, bytes }: DataFile): Promise<string | BinaryData> {
  if (!bytes) return text;
  const old = decoded.get(name)?.bytes;
  if (old?.length !== bytes.length || old.some((byte, i) => byte !== bytes[i]))
    decoded.set(name, { bytes, content: decodeFile(bytes, name) });
  return decoded.get(name)!.content;
}

/** Only files that are in memory can be named, so a model cannot make the page fetch anything. */
export async function readerOf({ data, faults = [] }: Source): Promise<Reader> {
  const contents = await Promise.allSettled(data.map(contentOf));
  const paths = new Map<DataFile, string>();
  return (path) => {
    const [file, fault] = [fileNamed(path, data), faults.find(({ name }) => name === path)];
    if (!file)
      throw new ModelError(
        fault?.reason ?? `the page does not have ${JSON.stringify(path)}. Drop that file on it.`,
      );
    const [own, first = own] = [path.replace(/^\.\//, ""), paths.get(file)];
    if (first !== own)
      throw new ModelError(
        fault?.reason ??
          `the page knows no folders, and cannot tell ${JSON.stringify(path)} from ${JSON.stringify(first)}. Rename one.`,
      );
    paths.set(file, own);
    const content = contents[data.indexOf(file)];
    if (content.status === "rejected") throw content.reason;
    return content.value;
  };
}

export async function subjectOf(source: Source): Promise<Subject | Mistake[]> {
  const options = { readFile: await readerOf(source) };
  try {
    const model = parseModel(source.text, options);
    return { file: source.file, model, written: describeModel(model) };
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    const mistakes = checkModel(source.text, options);
    return mistakes.length > 0 ? mistakes : [{ reason: error.reason }];
  }
}

const picked = (values: Record<string, number>, names: string[]) =>
  Object.fromEntries(Object.entries(values).filter(([name]) => names.includes(name)));

/** A move of a slider asks for the same one twice, and making it is a good part of the wait for a picture. */
const latest = new WeakMap<Subject, Variant>();

/** Settings for names that an edit has removed are passed over. */
export function variantOf(subject: Subject, settings: Settings): Variant {
  const set = picked(settings.set, Object.keys(subject.written.scalars));
  const order = subject.written.table && settings.order;
  const kept = latest.get(subject);
  if (kept && JSON.stringify(kept.changes) === JSON.stringify({ set, order, start: settings.start }))
    return kept;
  const isAsWritten = Object.keys(set).length === 0 && !order;
  const unmoved = isAsWritten ? subject.written : describeModel(subject.model, { set, order });
  const changes = { set, order, start: picked(settings.start, unmoved.weights) };
  const description = Object.keys(changes.start).length > 0 ? describeModel(subject.model, changes) : unmoved;
  const variant = { ...subject, changes, description };
  latest.set(subject, variant);
  return variant;
}

export function passOverRefusal(error: unknown): undefined {
  if (!(error instanceof ModelError)) throw error;
}

/** What `work` returns, or undefined if the library refuses it. */
export function unlessRefused<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    return passOverRefusal(error);
  }
}
