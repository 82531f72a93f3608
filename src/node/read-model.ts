import { readFileSync, statSync } from "node:fs";
import { basename, dirname, extname, resolve } from "node:path";
import { nearest, quoted } from "../formula/wording.ts";
import { ModelError } from "../model/error.ts";
import { DATA_FILE_TOO_LONG, LONGEST_DATA_FILE, LONGEST_MODEL, MODEL_TOO_LONG } from "../model/limits.ts";
import type { Model } from "../model/model.ts";
import { parseModel } from "../model/model.ts";
import { exampleNames, examplePath, shippedFile } from "./examples.ts";

/**
 * Reads a model file or, if there is none at `path`, the shipped example of that name.
 * A table's file is found relative to the model file.
 * @throws ModelError at the first mistake.
 */
export async function readModel(path: string): Promise<Model> {
  const example = examplePath(path);
  const own = example && isFolder(path) ? undefined : readText(path, LONGEST_MODEL, MODEL_TOO_LONG);
  const file = own === undefined ? example : path;
  if (file === undefined) throw noSuchModel(path);
  const text = own ?? readFileSync(file, "utf8");
  return parseModel(text, { file, readFile: (name) => readData(resolve(dirname(file), name)) });
}

const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory();

function noSuchModel(path: string): ModelError {
  const meant = nearest(basename(path, extname(path)), exampleNames());
  const advice = meant
    ? `Did you mean the example ${quoted(meant)}?`
    : '"weightspace examples" lists the examples.';
  return new ModelError(`There is no file or example ${JSON.stringify(path)}. ${advice}`);
}

function readData(path: string): string {
  const text = readText(path, LONGEST_DATA_FILE, DATA_FILE_TOO_LONG);
  if (text !== undefined) return text;
  const shipped = shippedFile(basename(path));
  const advice = shipped
    ? `Copy the examples' one there, from ${shipped}.`
    : "A table's file is found relative to the model file.";
  throw new ModelError(`there is no file ${path}. ${advice}`);
}

/** Undefined if there is no such file. */
function readText(path: string, longest: number, tooLong: string): string | undefined {
  try {
    if (statSync(path).size > longest) throw new ModelError(`${path}: ${tooLong}`);
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === undefined) throw error;
    if (code === "ENOENT") return undefined;
    if (code === "ERR_ENCODING_INVALID_ENCODED_DATA")
      throw new ModelError(`${path} is not UTF-8 text. Save it as UTF-8.`);
    throw new ModelError(
      code === "EISDIR" ? `${path} is a folder, not a file.` : `${path} cannot be read (${message}).`,
    );
  }
}
