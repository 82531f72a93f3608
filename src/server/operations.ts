/**
 * What a client can ask for. Options go to the library as they come, and are checked there. Only models are kept here,
 * and the client holds all that is needed to make each again, so a new process can take over at any time.
 */
import { resolve } from "node:path";
import { stringify } from "yaml";
import * as library from "../index.ts";
import { isRecord } from "../model/record.ts";
import {
  listExamples,
  readResult,
  sweepInStore,
  sweepOnSlurm,
  type WriteOptions,
  writeResult,
} from "../node/index.ts";
import { INPUTS, SOURCES } from "../node/inputs.ts";
import { type ModelSource, modelOf, readSource, withInputs } from "../node/read-model.ts";
import { decode } from "./frames.ts";

export type Emit = (event: string, value: unknown) => void;

/** A model's keys, its text, or the path of its file. */
interface Given {
  definition?: library.ModelDefinition;
  text?: string;
  path?: string;
}

interface Recipe {
  key: string;
  /** The client's working folder when it first made the model. It need not exist any more. */
  folder: string;
  /** A frame that holds a `Given`. */
  given: Uint8Array;
  /** The files as they were read the first time. */
  found: { source?: ModelSource; files?: Record<string, Uint8Array> };
}

interface Asked {
  key: string;
  name: Exclude<keyof library.Engine, "close"> | "describe" | "refusals";
  /** Of `sweep`, `tune` and `refusals`. */
  question?: library.QuestionKind;
  options: Record<string, unknown>;
  /** The options that are callbacks. Each call of one is an event. */
  events: string[];
}

/** One closed form of an LMS filter, at many points. */
interface Evaluated {
  options: library.LmsOptions;
  name: keyof library.Lms;
  points: number[][];
}

/** A result comes back as the frame in which it went. */
interface Shown {
  frame: Uint8Array;
}

/** In milliseconds, between two reports of progress. */
const REPORT_EVERY = 100;

const engine = library.createEngine();
const models = new Map<string, library.Model>();

export const forget = (key: string): boolean => models.delete(key);
const resultIn = (frame: Uint8Array) => (decode(frame) as { value: library.Result }).value;
const views = () => import("./views.ts");

/** A model that has no file of its own finds its data in the working folder. */
async function unfiled({ definition, text }: Given, folder: string, files: Map<string, Uint8Array>) {
  const file = resolve(folder, "model.yaml");
  const { parsed: model, inputs } = await withInputs(
    { file, text: text ?? "" },
    (own, { readFile }) =>
      definition ? library.defineModel(definition, { readFile }) : library.parseModel(own, { readFile }),
    files,
  );
  INPUTS.set(model, ["", ...Array.from(inputs.values(), ({ path }) => path)]);
  if (text !== undefined || inputs.size > 0)
    SOURCES.set(model, { file, text: text ?? stringify(library.describeModel(model).definition) });
  return { model, inputs };
}

async function define({ key, folder, given: frame, found }: Recipe) {
  const given = decode(frame) as Given;
  const kept = new Map(Object.entries(found.files ?? {}));
  let { source } = found;
  if (!source && given.path !== undefined) {
    process.chdir(folder);
    source = await readSource(given.path);
  }
  const { model, inputs } = await (source ? modelOf(source, kept) : unfiled(given, folder, kept));
  source = source && SOURCES.get(model);
  models.set(key, model);
  // A Buffer would turn itself into JSON.
  const files = Object.fromEntries(Array.from(inputs, ([name, { bytes }]) => [name, new Uint8Array(bytes)]));
  return { name: model.name, description: model.description, source, files };
}

function listener(event: string, emit: Emit): (value: { done?: number }) => void {
  let due = 0;
  return (value) => {
    if (event === "onProgress" && value.done !== 1 && performance.now() < due) return;
    due = performance.now() + REPORT_EVERY;
    emit(event, value);
  };
}

/** The library takes a vector or a matrix in `set` and `start` as a formula. */
function withFormulas(values: unknown): unknown {
  if (!isRecord(values)) return values;
  const written = (value: unknown): string =>
    Array.isArray(value) ? `[${value.map(written).join(", ")}]` : String(value);
  const entries = Object.entries(values);
  return Object.fromEntries(
    entries.map(([name, value]) => [name, Array.isArray(value) ? written(value) : value]),
  );
}

function ask({ key, name, question, options: given, events }: Asked, emit: Emit): unknown {
  const model = models.get(key)!;
  const all = { ...given };
  for (const event of events) all[event] = listener(event, emit);
  for (const option of ["set", "start"]) if (option in all) all[option] = withFormulas(all[option]);
  const options = all as never;
  if (name === "describe") return library.describeModel(model, options);
  if (name === "refusals") return library.refusals(question!, model, options);
  if (name === "tune") return engine.tune(question!, model, options);
  if (name !== "sweep") return engine[name](model, options);
  const { slurm, ...rest } = all;
  const sweep = slurm ? sweepOnSlurm : "store" in rest ? sweepInStore : engine.sweep;
  return sweep(question!, model, rest as never);
}

function lms({ options, name, points }: Evaluated): Float64Array {
  const formula = library.lms(options)[name];
  return Float64Array.from(points.map((v) => formula(v)).flat(2));
}

export const OPERATIONS = {
  define,
  ask,
  lms,
  examples: listExamples,
  read: ({ path }: { path: string }) => readResult(path),
  write: ({ frame, path, key, options }: Shown & { path: string; key?: string; options: WriteOptions }) =>
    writeResult(resultIn(frame), path, {
      ...options,
      model: key === undefined ? undefined : models.get(key),
    }),
  part: ({ frame, name }: Shown & { name: library.QuestionKind | "inspect" }) =>
    (resultIn(frame) as library.ReportResult)[name],
  table: async ({ frame }: Shown) => (await views()).columnsOf(resultIn(frame)),
  text: async ({ frame }: Shown) => (await views()).plainText(resultIn(frame)),
  html: async ({ frame }: Shown) => (await import("./notebook.ts")).resultCell(resultIn(frame)),
  modelHtml: async ({ key }: { key: string }) =>
    (await import("./notebook.ts")).modelCell(library.describeModel(models.get(key)!)),
  looks: async () => (await views()).looks(),
} satisfies Record<string, (input: never, emit: Emit) => unknown>;
