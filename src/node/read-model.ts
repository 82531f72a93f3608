import { statSync } from "node:fs";
import { basename, dirname, extname, resolve } from "node:path";
import { nearest, quoted } from "../formula/wording.ts";
import { ModelError } from "../model/error.ts";
import { DATA_FILE_TOO_LONG, LONGEST_DATA_FILE, LONGEST_MODEL, MODEL_TOO_LONG } from "../model/limits.ts";
import { type Model, parseModel, type ParseOptions } from "../model/model.ts";
import { type BinaryData, decodeFile } from "../model/tables/decode.ts";
import { exampleNames, examplePath, shippedFile } from "./examples.ts";
import { INPUTS, SOURCES } from "./inputs.ts";
import { readBytes, readText } from "./read-text.ts";

const DATA_FILE = /\.(csv|tsv|xlsx?|npy|wav|gz)$/i;

export interface ModelSource {
  readonly file: string;
  readonly text: string;
}

/** A data file that a model names. */
interface Input {
  readonly path: string;
  readonly bytes: Uint8Array;
  readonly content: string | BinaryData;
}

/** Thrown through the parser, which cannot wait for a file. */
class Unread {
  readonly name: string;
  constructor(name: string) {
    this.name = name;
  }
}

/**
 * Reads a model file or, if there is none at `path`, the shipped example of that name.
 * Data files are found relative to the model file. A model with no `name` takes its file's.
 * @throws ModelError at the first mistake.
 */
export async function readModel(path: string): Promise<Model> {
  return (await modelOf(await readSource(path))).model;
}

/** `kept` has the bytes of data files that are not to be read again. */
export async function modelOf(
  source: ModelSource,
  kept?: ReadonlyMap<string, Uint8Array>,
): Promise<{ model: Model; inputs: Map<string, Input> }> {
  const { parsed, inputs } = await withInputs(source, parseModel, kept);
  const model = { ...parsed, name: parsed.name ?? basename(source.file, extname(source.file)) };
  INPUTS.set(model, [resolve(source.file), ...Array.from(inputs.values(), (input) => input.path)]);
  SOURCES.set(model, { ...source, file: resolve(source.file) });
  return { model, inputs };
}

export async function readSource(path: string): Promise<ModelSource> {
  if (DATA_FILE.test(path)) {
    throw new ModelError(
      `${path} is a data file. A model is a YAML file, which names its data under "table". For one to start from: weightspace examples engel > my.yaml`,
    );
  }
  const file = modelFile(path);
  const text = await readText(file, LONGEST_MODEL, MODEL_TOO_LONG);
  if (text === undefined) throw noSuchModel(path);
  return { file, text };
}

/** Parses the model, and begins again each time that it asks for a file which is yet to be read. `failures` has the errors of those that cannot be. */
export async function withInputs<Parsed>(
  { file, text }: ModelSource,
  parse: (text: string, options: ParseOptions) => Parsed,
  kept?: ReadonlyMap<string, Uint8Array>,
): Promise<{ parsed: Parsed; inputs: Map<string, Input>; failures: Map<string, unknown> }> {
  const [inputs, failures] = [new Map<string, Input>(), new Map<string, unknown>()];
  function readFile(name: string): Input["content"] {
    if (inputs.has(name)) return inputs.get(name)!.content;
    throw failures.get(name) ?? new Unread(name);
  }
  for (;;) {
    try {
      return { parsed: parse(text, { file, readFile }), inputs, failures };
    } catch (error) {
      if (!(error instanceof Unread)) throw error;
      await readInput(resolve(dirname(file), error.name), error.name, kept?.get(error.name)).then(
        (input) => inputs.set(error.name, input),
        (failure: unknown) => failures.set(error.name, failure),
      );
    }
  }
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

async function readInput(path: string, name: string, kept?: Uint8Array): Promise<Input> {
  const bytes = kept ?? readBytes(path, LONGEST_DATA_FILE, DATA_FILE_TOO_LONG);
  if (bytes) return { path, bytes, content: await decodeFile(bytes, name) };
  const shipped = shippedFile(basename(path));
  const advice = shipped
    ? `Copy the examples' one there, from ${shipped}.`
    : `A data file is found relative to the model file${basename(path).includes("\\") ? ', with "/" between the folders' : ""}.`;
  throw new ModelError(`there is no file ${path}. ${advice}`);
}
