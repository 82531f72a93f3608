import { statSync } from "node:fs";
import { basename, dirname, extname, resolve } from "node:path";
import { nearest, quoted } from "../formula/wording.ts";
import { ModelError } from "../model/error.ts";
import { DATA_FILE_TOO_LONG, LONGEST_DATA_FILE, LONGEST_MODEL, MODEL_TOO_LONG } from "../model/limits.ts";
import { type Model, parseModel } from "../model/model.ts";
import { exampleNames, examplePath, shippedFile } from "./examples.ts";
import { INPUTS } from "./inputs.ts";
import { readText } from "./read-text.ts";

const DATA_FILE = /\.(csv|tsv|xlsx?)$/i;

/** A model's text, and what `parseModel` needs to go with it. */
export interface ModelSource {
  readonly file: string;
  readonly text: string;
  readonly readFile: (name: string) => string;
  /** The paths that were read so far. */
  readonly inputs: readonly string[];
}

/**
 * Reads a model file or, if there is none at `path`, the shipped example of that name.
 * A table's file is found relative to the model file. A model with no `name` takes its file's.
 * @throws ModelError at the first mistake.
 */
export async function readModel(path: string): Promise<Model> {
  const { text, file, readFile, inputs } = readSource(path);
  const parsed = parseModel(text, { file, readFile });
  const model = { ...parsed, name: parsed.name ?? basename(file, extname(file)) };
  INPUTS.set(model, inputs);
  return model;
}

export function readSource(path: string): ModelSource {
  if (DATA_FILE.test(path)) {
    throw new ModelError(
      `${path} is a data file. A model is a YAML file, which names its data under "table". For one to start from: weightspace examples engel > my.yaml`,
    );
  }
  const file = modelFile(path);
  const text = readText(file, LONGEST_MODEL, MODEL_TOO_LONG);
  if (text === undefined) throw noSuchModel(path);
  const inputs = [resolve(file)];
  function readFile(name: string): string {
    inputs.push(resolve(dirname(file), name));
    return readData(inputs.at(-1)!);
  }
  return { file, text, readFile, inputs };
}

/** `path`, or the shipped example that it names if it is no file. */
function modelFile(path: string): string {
  const example = examplePath(path);
  if (!example) return path;
  const own = statSync(path, { throwIfNoEntry: false });
  return own && !own.isDirectory() ? path : example;
}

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
    : `A table's file is found relative to the model file${basename(path).includes("\\") ? ', with "/" between the folders' : ""}.`;
  throw new ModelError(`there is no file ${path}. ${advice}`);
}
