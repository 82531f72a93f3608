/** The model file that runs with the result of a tuning: the user's own, with its comments, and the changes put in. */
import { realpathSync } from "node:fs";
import { dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { Document, isMap, isScalar, parseDocument, visit } from "yaml";
import { quoted } from "../../formula/wording.ts";
import type { Model } from "../../model/checked.ts";
import { ModelError } from "../../model/error.ts";
import { LONGEST_MODEL, MODEL_TOO_LONG } from "../../model/limits.ts";
import { isRecord } from "../../model/record.ts";
import { scheduleKeys, type TuneResult } from "../../result/tune.ts";
import { SOURCES } from "../inputs.ts";

type Path = readonly string[];

/** Names that look alike are one name. */
const keyIn = (record: unknown, name: string) =>
  Object.keys(record ?? {}).find((key) => key.normalize("NFKC") === name.normalize("NFKC"));

/** A number or a formula keeps its comment. */
function put(document: Document, path: Path, value: unknown): void {
  const [old, node] = [document.getIn(path, true), document.createNode(value, { flow: true })];
  if (isScalar(old)) Object.assign(node, { comment: old.comment, commentBefore: old.commentBefore });
  if (path.length > 1 && !isMap(document.getIn(path.slice(0, -1))))
    document.setIn(path.slice(0, -1), document.createNode({}));
  document.setIn(path, node);
}

/** With `part` at these subscripts. A number stands for all elements of that `shape`. */
function withPart(whole: unknown, shape: number[], [index, ...rest]: number[], part: unknown): unknown {
  if (index === undefined && shape.length === 0) return part;
  const items = Array.isArray(whole) ? whole : Array<unknown>(shape[0]).fill(whole);
  return items.map((item, k) =>
    index === undefined || k === index ? withPart(item, shape.slice(1), rest, part) : item,
  );
}

function putStart(document: Document, { model }: TuneResult, label: string, value: number | string): void {
  const subscriptsOf = (text: string) =>
    text
      .replace(/^[^[]*/, "")
      .match(/\d+/g)
      ?.map(Number) ?? [];
  const written = label.split("[")[0].trim();
  const section = keyIn(model.definition.weights, written) ? "weights" : "state";
  const name = keyIn(model.definition[section], written)!;
  const old: unknown = document.toJS()[section][name];
  const declared = isRecord(old) ? old : { start: old };
  const shape = subscriptsOf(model.weights.findLast((own) => own.split("[")[0] === name) ?? "").map(
    (k) => k + 1,
  );
  const subscripts = subscriptsOf(label);
  const isPlain = (start: unknown) => typeof start === "number" || Array.isArray(start);
  const isWritable =
    subscripts.length === 0
      ? section === "weights" || !Array.isArray(declared.start) || "size" in declared
      : section === "weights" &&
        isPlain(declared.start) &&
        (subscripts.length === shape.length || typeof value === "number");
  if (!isWritable)
    throw new ModelError(
      `the start of ${quoted(label)} cannot be put into the model's. Write it in the model file, and tune again.`,
    );
  const start = subscripts.length > 0 ? withPart(declared.start, shape, subscripts, value) : value;
  const size =
    shape.length > 0 &&
    subscripts.length === 0 &&
    !("size" in declared) &&
    (shape.length > 1 ? shape : shape[0]);
  if (!isRecord(old)) return put(document, [section, name], size ? { size, start } : start);
  put(document, [section, name, "start"], start);
  if (size) put(document, [section, name, "size"], size);
}

/** Where a definition names its data files. */
function filePaths({ table, constants }: Record<string, unknown>): Path[] {
  const files = Object.entries(constants ?? {}).flatMap(([name, value]) =>
    isRecord(value) ? [["constants", name, "file"]] : [],
  );
  if (!isRecord(table) || typeof table.file !== "string") return files;
  const test =
    table.test === undefined ? [] : [isRecord(table.test) ? ["table", "test", "file"] : ["table", "test"]];
  return [...files, ["table", "file"], ...test];
}

/** So that a change does not reach the other users of an anchor, each alias gets a copy of its own. */
function withoutAliases(document: Document): Document {
  visit(document, {
    Alias(_, alias) {
      const value: unknown = alias.resolve(document)?.toJS(document);
      return Object.assign(document.createNode(value, { flow: true }), { comment: alias.comment });
    },
  });
  return document;
}

/** Without the `model` as it was read there are no comments, and the folder of its data files is not known. */
export function tunedModel(result: TuneResult, path: string, model: Model | undefined): string {
  const { definition, table } = result.model;
  const source = model && SOURCES.get(model);
  const document = source
    ? withoutAliases(parseDocument(source.text, { schema: "core", stringKeys: true }))
    : new Document(definition, { aliasDuplicateObjects: false });
  const given = definition.table as { rows?: unknown; file?: unknown } | undefined;
  if (table && !given?.rows && !given?.file)
    throw new ModelError("the model's table is in memory, and a model file could not name it.");
  for (const place of filePaths(definition)) {
    const name = String(document.getIn(place));
    if (isAbsolute(name)) continue;
    if (!source)
      throw new ModelError(
        `a result does not say which folder the data file ${quoted(name)} is in. Write the model as you tune, or pass it as the option model.`,
      );
    const [from, to] = [dirname(path), dirname(source.file)].map((folder) => realpathSync(folder));
    if (from !== to) put(document, place, relative(from, resolve(to, name)).replaceAll(sep, "/"));
  }

  const { settings, best } = result;
  const chosen = Object.entries(best.settings).map(([name, { value }]) => [name, value] as const);
  for (const [name, value] of [...Object.entries(settings.set), ...chosen]) {
    const constant = keyIn(definition.constants, name);
    put(document, constant ? ["constants", constant] : [name], value);
  }
  for (const [label, value] of Object.entries(settings.start)) putStart(document, result, label, value);
  if (settings.target !== undefined) put(document, ["target"], settings.target);
  if (settings.order && table) put(document, ["table", "order"], settings.order);
  if (best.schedule) {
    const { constant, rate } = scheduleKeys(best.schedule, definition);
    put(document, ["constants", constant], best.schedule);
    put(document, ["rate"], rate);
  }
  const text = document.toString({ lineWidth: 0, flowCollectionPadding: false });
  if (text.length > LONGEST_MODEL) throw new ModelError(MODEL_TOO_LONG);
  return text;
}
