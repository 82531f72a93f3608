import type { DataFile } from "./protocol.ts";

export const lastPart = (path: string) => path.split(/[/\\]/).at(-1)!;

/** A file that is dropped on the page has no folder, so the last parts of the paths are compared. */
export const fileNamed = (path: string, files: DataFile[]) =>
  files.find(({ name }) => lastPart(name) === lastPart(path));

/** The files of a model's constants, and then that of its table. */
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
