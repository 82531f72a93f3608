/** Files that are brought to the page. One that the model names goes straight in, and any other table is shown first. */
import { useState } from "preact/hooks";
import { areNamesakes, fileNamed, keysOf, pathsIn, usedBy } from "../files.ts";
import type { DataFile, Edit } from "../protocol.ts";
import { kept, type KeptFile, type Setup } from "./address.ts";
import type { Catalogue } from "./catalogue.ts";
import { lessonIn } from "./lesson.ts";
import { refitted } from "./settings.ts";
import type { Studio } from "./studio.ts";
import type { SetupControl } from "./use-setup.ts";

const MODEL_FILE = /\.(ya?ml|json)$/i;
/** The library's limit on a data file, in bytes. */
const LARGEST_FILE = 200e6;

export interface Files {
  open: (files: File[]) => void;
  /** Gives the model a file that it names. */
  supply: (file: DataFile) => void;
  /** The table whose columns are being chosen. */
  previewed: DataFile | undefined;
  preview: (file: DataFile) => void;
  dismiss: () => void;
  /** Takes the model that reads the previewed table. */
  adopt: (edit: Required<Edit>, isNewRule: boolean) => void;
}

/** What the model read until now stays, for an undo. A new file takes the place of its namesake. */
function withFiles(setup: Setup, added: KeptFile[]): Setup {
  const old = usedBy(setup.text, setup.data);
  const others = old.filter(({ name }) => !added.some((file) => areNamesakes(file.name, name)));
  return { ...setup, data: [...added, ...others], caveat: undefined };
}

const namesOf = (files: DataFile[]) => new Intl.ListFormat("en").format(files.map(({ name }) => name));

export function useFiles(
  { setup, leap }: SetupControl,
  catalogue: Catalogue,
  { quick }: Studio,
  notify: (message: string) => void,
): Files {
  const [previewed, preview] = useState<DataFile>();
  const dismiss = () => preview(undefined);

  async function read(file: File): Promise<DataFile> {
    if (file.size > LARGEST_FILE)
      throw new Error(`${file.name} is larger than 200 MB, the most that can be read.`);
    const bytes = new Uint8Array(await file.arrayBuffer());
    return quick.call<DataFile>((bench) => bench.fileOf(file.name, bytes));
  }

  /** A table that would replace a sound one may only share its name. */
  async function isAwaited(file: DataFile, { text, data }: Setup): Promise<boolean> {
    if (usedBy(text, [file]).length === 0) return false;
    return !fileNamed(file.name, data) || quick.call((bench) => bench.hasColumns(text, file));
  }

  async function open(given: File[]): Promise<void> {
    const files = await Promise.all(given.map(read));
    const models = files.filter(({ name, text }) => MODEL_FILE.test(name) && text !== undefined);
    if (models.length > 1) return notify(`${namesOf(models)} are models. Open one at a time.`);
    const model = models.at(0);
    const tables = [...files.filter((file) => file !== model), ...(model && previewed ? [previewed] : [])];
    // A model of the user's reads the user's files, whatever example was open.
    const isTheirs = (file: DataFile) =>
      !catalogue.data.includes(file) && !tables.some(({ name }) => areNamesakes(name, file.name));
    const base = model
      ? { text: model.text!, data: setup.data.filter(isTheirs), settings: lessonIn(model.text!) }
      : setup;
    const verdicts = await Promise.all(tables.map((file) => isAwaited(file, base)));
    const [awaited, [next, ...left]] = [true, false].map((is) => tables.filter((_, k) => verdicts[k] === is));
    const added = await Promise.all(awaited.map(kept));
    if (model || added.length > 0) leap((old) => withFiles(model ? base : old, added));
    // A model that still lacks a file asks for it, and is not to be rewritten for another.
    const isLacking = model && pathsIn(base.text).some((path) => !fileNamed(path, [...added, ...base.data]));
    preview(isLacking ? undefined : next);
    const unused = isLacking && next ? [next, ...left] : left;
    const news = [
      ...(added.length > 0 ? [`The model now reads ${namesOf(added)}.`] : []),
      ...(unused.length > 0 ? [`The model does not name ${namesOf(unused)}.`] : []),
    ];
    if (news.length > 0) notify(news.join(" "));
  }

  async function adopt({ text, notice }: Required<Edit>, isNewRule: boolean): Promise<void> {
    const added = await kept(previewed!);
    leap((old) => ({
      text,
      data: withFiles(old, [added]).data,
      settings: refitted(old.settings, isNewRule, keysOf(text)?.target !== undefined),
    }));
    dismiss();
    notify(notice);
  }

  return {
    open: (files) => void open(files).catch((error: Error) => notify(error.message)),
    supply: (file) => leap((old) => withFiles(old, [file])),
    previewed,
    preview,
    dismiss,
    adopt: (edit, isNewRule) => void adopt(edit, isNewRule),
  };
}
