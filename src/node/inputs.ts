/** The files that a model was read from, which no output may replace. Both kinds may be `.json` or `.csv`. */
import { statSync } from "node:fs";
import type { Model } from "../model/checked.ts";
import { ModelError } from "../model/error.ts";

/** The model's own file comes first. */
export const INPUTS = new WeakMap<Model, readonly string[]>();

/** A model's file, and the text that it had. */
export const SOURCES = new WeakMap<Model, { readonly file: string; readonly text: string }>();

/** The same for every name and link of one file. */
function identity(path: string): string | undefined {
  const file = statSync(path, { bigint: true, throwIfNoEntry: false });
  return file?.isFile() ? `${file.dev}:${file.ino}` : undefined;
}

export function checkNotInput(output: string, model: Model): void {
  const target = identity(output);
  const which = (INPUTS.get(model) ?? []).map(identity).indexOf(target);
  if (!target || which < 0) return;
  throw new ModelError(
    `cannot write ${output}: it is the model's ${which > 0 ? "data" : "own"} file. Choose another name.`,
  );
}
