/** The ways to make a model. Each checks it whole, so that a question can fail only by its own settings. */
import type { Model } from "./checked.ts";
import { type Mistake, ModelError } from "./error.ts";
import { lower, stepOf } from "./lower/lower.ts";
import type { ModelDefinition } from "./read/definition.ts";
import { ruleOf } from "./read/rule.ts";
import { type Outline, outlineOf } from "./read/schema.ts";
import { byPath, Site } from "./read/site.ts";
import { readYaml } from "./read/yaml.ts";
import type { BinaryData } from "./tables/decode.ts";

export type { Model } from "./checked.ts";
export type { ModelDefinition } from "./read/definition.ts";

export interface DefineOptions {
  /** Gives a data file that the model names: its text, or what `decodeFile` made of it. Undefined if there is none. */
  readonly readFile?: (name: string) => string | BinaryData | undefined;
}

export interface ParseOptions extends DefineOptions {
  /** The name of the model's file, for messages. */
  readonly file?: string;
}

/**
 * A model from an object with the model file's keys. It keeps a copy, so the object may change afterwards.
 * @throws ModelError at the first mistake.
 */
export function defineModel(definition: ModelDefinition, options: DefineOptions = {}): Model {
  return orThrow(examine(definition, new Site(byPath()), options));
}

/**
 * A model from the text of a model file, in YAML or JSON.
 * @throws ModelError at the first mistake.
 */
export function parseModel(text: string, options: ParseOptions = {}): Model {
  return orThrow(examineText(text, options));
}

/**
 * The mistakes in the text of a model file; none if it is sound. Those in keys, and in the way that names and
 * formulas are written, are found together, up to 20. Others come one at a time, as each may be the cause of the next.
 */
export function checkModel(text: string, options: ParseOptions = {}): Mistake[] {
  const plain = ({ reason, position }: ModelError) => ({ reason, ...(position && { position }) });
  try {
    const model = examineText(text, options);
    if (Array.isArray(model)) return model.map(plain);
    lower(model);
    return [];
  } catch (error) {
    if (error instanceof ModelError) return [plain(error)];
    throw error;
  }
}

function orThrow(model: Model | ModelError[]): Model {
  if (Array.isArray(model)) throw model[0];
  return model;
}

function examineText(text: string, options: ParseOptions): Model | ModelError[] {
  if (typeof text !== "string")
    throw new ModelError("A model's text must be a string. For an object, use defineModel.");
  const { value, site } = readYaml(text, options.file);
  return examine(value, site, options);
}

function examine(definition: unknown, site: Site, { readFile }: DefineOptions): Model | ModelError[] {
  const outline = outlineOf(definition, site);
  if (Array.isArray(outline)) return outline;
  const rule = ruleOf(outline, site, readFile);
  if (Array.isArray(rule)) return rule;
  // A NaN at the start is left to `lower`, since a setting may cure it.
  stepOf(rule, {});
  const [name, description] = [outline.name ?? undefined, outline.description ?? undefined];
  return { name, description, rule, definition: recorded(definition as ModelDefinition, outline) } as Model;
}

function recorded(definition: ModelDefinition, { table }: Outline): Record<string, unknown> {
  const hasArrays = table && !table.rows && table.file === undefined;
  const kept = {
    ...definition,
    ...(hasArrays && { table: { ...definition.table, columns: {}, ...(table.test && { test: {} }) } }),
  };
  return plainCopy(kept) as Record<string, unknown>;
}

/** Unlike `structuredClone`, it takes the proxies that reactive frameworks make, and leaves nothing that JSON loses. */
function plainCopy(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(plainCopy);
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return Object.fromEntries(entries.map(([key, inner]) => [key, plainCopy(inner)]));
}
