import { extname } from "node:path";
import type { Model, Result } from "../index.ts";
import { ModelError } from "../model/error.ts";
import { checkFigureOptions, type FigureOptions, type Scales } from "../plot/types.ts";
import { checkNotInput } from "./inputs.ts";
import { checkWritable, replaceFile, writeEach } from "./replace-file.ts";

/** `width` is that of the figures in an `.svg` or a `.png`. The scales also hold for those of an `.html` page. */
export type WriteOptions = Pick<FigureOptions, "width" | "xScale" | "yScale"> & {
  /** The result's model, from `readModel`. No output then replaces its files, and a tuned model keeps its comments and data. */
  model?: Model;
};

type Content = string | Uint8Array | Promise<Uint8Array>;
type Document = (result: Result, scales: Scales) => Content;
type Picture = (svg: string) => Content;

/** In the name of a picture, it asks for one file for each figure, and stands for the figure's id. */
const EACH_FIGURE = "{figure}";

/** Each is loaded when it is needed: the plots alone take longer to load than a small question to answer. */
const DOCUMENTS = new Map<string, () => Promise<Document>>([
  [".json", async () => (await import("../result/files/json.ts")).wholeJson],
  [".csv", async () => (await import("../result/files/csv.ts")).csv],
  [".npz", async () => (await import("./formats/npz.ts")).npz],
  [".html", async () => (await import("./formats/html.ts")).html],
]);
/** From SVG. */
const PICTURES = new Map<string, () => Promise<Picture>>([
  [".svg", async () => (svg) => svg],
  [".png", async () => (await import("./formats/png.ts")).rasterised],
]);

/** For the result of `tune` alone. */
const MODELS = [".yaml", ".yml"];

const extensionOf = (path: string) => extname(path).toLowerCase();

/**
 * Throws now what `writeResult` would throw after the work is done.
 * Given a `model` from `readModel`, it also refuses to replace that model's file or its data.
 * The `command` that makes the result decides whether a model file can be written.
 */
export function checkOutput(
  path: string,
  { model, command, ...options }: WriteOptions & { command?: Result["command"] } = {},
): void {
  const documents = [...DOCUMENTS.keys(), ...(command === "tune" ? MODELS : [])];
  const known = [...(path.includes(EACH_FIGURE) ? [] : documents), ...PICTURES.keys()];
  if (!known.includes(extensionOf(path)))
    throw new ModelError(`cannot write ${path}: its name must end in one of ${known.join(", ")}.`);
  checkFigureOptions(options);
  checkWritable(path);
  if (model) checkNotInput(path, model);
}

/**
 * Writes a result as `.json`, `.csv`, `.npz`, `.html`, `.svg` or `.png`, by the extension of `path`, and returns the
 * paths written. A picture holds all figures; with `{figure}` in its name, each goes to a file of its own, bare.
 * That of `tune` can also be written as a `.yaml` model, which runs with its best.
 * A file that is there already is replaced whole or not at all.
 */
export async function writeResult(
  result: Result,
  path: string,
  options: WriteOptions = {},
): Promise<string[]> {
  checkOutput(path, { ...options, command: result.command });
  if (result.command === "tune" && MODELS.includes(extensionOf(path))) {
    const { tunedModel } = await import("./formats/tuned-model.ts");
    await replaceFile(path, tunedModel(result, path, options.model));
    return [path];
  }
  const { width, xScale, yScale } = options;
  const document = await DOCUMENTS.get(extensionOf(path))?.();
  if (document) {
    await replaceFile(path, await document(result, { xScale, yScale }));
    return [path];
  }
  const encode = await PICTURES.get(extensionOf(path))!();
  const pictures = await picturesOf(result, path, { width, xScale, yScale });
  await writeEach(pictures, async ([name, svg]) => replaceFile(name, await encode(svg)));
  return [...pictures.keys()];
}

/** Path → SVG. */
async function picturesOf(
  result: Result,
  path: string,
  options: FigureOptions,
): Promise<Map<string, string>> {
  if (!path.includes(EACH_FIGURE)) {
    const { sheet } = await import("../plot/sheet.ts");
    return new Map([[path, sheet(result, options)]]);
  }
  const { figures } = await import("../plot/index.ts");
  return new Map(figures(result, options).map(({ id, svg }) => [path.replaceAll(EACH_FIGURE, id), svg]));
}
