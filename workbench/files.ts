/** Which of the page's files a model reads. */
import { parse } from "yaml";

export const lastPart = (path: string) => path.split(/[/\\]/).at(-1)!;

/** Systems differ in how they store accents, and the model's reader takes any space for a plain one. */
const plainName = (path: string) =>
  lastPart(path)
    .normalize()
    .replace(/\p{Zs}/gu, " ");

export const areNamesakes = (a: string, b: string) => plainName(a) === plainName(b);

/** A file that is dropped on the page has no folder, so it answers to any path that ends in its name. */
export function fileNamed<File extends { name: string }>(path: string, files: File[]): File | undefined {
  return files.find(({ name }) => name === path) ?? files.find(({ name }) => areNamesakes(name, path));
}

/** The files of a model's constants, and then those of its table. */
export function filesIn({ constants, table }: Record<string, unknown>): string[] {
  const test = (table as { test?: unknown } | null | undefined)?.test;
  const entries = [
    ...Object.values(constants ?? {}),
    table,
    typeof test === "string" ? { file: test } : test,
  ];
  const names = entries.map((entry) => (entry as { file?: unknown } | null)?.file);
  return [...new Set(names.filter((name) => typeof name === "string"))];
}

/** The keys of a model's text, if that is a map at all. It may have other mistakes. */
export function keysOf(text: string): Record<string, unknown> | undefined {
  try {
    const keys: unknown = parse(text, { logLevel: "error" });
    return keys?.constructor === Object ? (keys as Record<string, unknown>) : undefined;
  } catch {
    return undefined;
  }
}

export const pathsIn = (text: string) => filesIn(keysOf(text) ?? {});

/** While the text is no YAML, as in the middle of an edit, it keeps the files that it mentions. */
export function usedBy<File extends { name: string }>(text: string, files: File[]): File[] {
  if (files.length === 0) return [];
  const keys = keysOf(text);
  const named = keys && filesIn(keys).map((path) => fileNamed(path, files));
  return files.filter((file) => named?.includes(file) ?? text.includes(lastPart(file.name)));
}
