/** The papers' figures, into a folder. */
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { listed, quoted } from "../formula/wording.ts";
import { createEngine, ModelError, parseModel, type Progress } from "../index.ts";
import { createLaboratory } from "../papers/experiments.ts";
import { idOf, type Plate, plateOf, type Recipe, RECIPES, slideOf } from "../plot/papers/plate.ts";
import { exampleText } from "./examples.ts";
import { papersPage } from "./formats/html.ts";
import { rasterised } from "./formats/png.ts";
import { causeOf, checkWritable, replaceFile, writeEach } from "./replace-file.ts";

const PAGE = "index.html";
/** A picture is then about 2,000 pixels wide, which fills a projector's screen. */
const ZOOM = 2.4;

/** `done` is the share of the figures that are drawn. */
type Watcher = (progress: { task: string; done: number }) => void;

/** In the papers' order. No names stand for all. */
function recipesFor(names: readonly string[]): readonly Recipe[] {
  const ids = RECIPES.map(idOf);
  const unknown = names.find((name) => !ids.includes(name));
  if (unknown !== undefined)
    throw new ModelError(`there is no figure ${quoted(unknown)}. The figures are ${listed(ids)}.`);
  return names.length === 0 ? RECIPES : RECIPES.filter((recipe) => names.includes(idOf(recipe)));
}

function prepare(folder: string, recipes: readonly Recipe[]): void {
  try {
    mkdirSync(folder, { recursive: true });
  } catch (error) {
    throw new ModelError(`cannot make the folder ${JSON.stringify(folder)}: ${causeOf(error)}.`);
  }
  const pictures = recipes.map(idOf).flatMap((id) => [`${id}.svg`, `${id}.png`]);
  for (const name of [PAGE, ...pictures]) checkWritable(join(folder, name));
}

async function drawPlates(recipes: readonly Recipe[], onProgress?: Watcher): Promise<Plate[]> {
  const engine = createEngine();
  const plates: Plate[] = [];
  try {
    for (const recipe of recipes) {
      const watch = ({ question, method }: Progress) =>
        onProgress?.({
          task: `${idOf(recipe)}: ${question} by ${method}`,
          done: plates.length / recipes.length,
        });
      plates.push(
        await plateOf(
          recipe,
          createLaboratory(engine, (name) => parseModel(exampleText(name)), watch),
        ),
      );
    }
    return plates;
  } finally {
    engine.close();
  }
}

/**
 * Writes the figures of these names, or all, as SVG and PNG and on one page, whose path it returns.
 * No file is touched until every one is ready.
 */
export async function writeFigures(
  folder: string,
  names: readonly string[],
  onProgress?: Watcher,
): Promise<string> {
  const recipes = recipesFor(names);
  prepare(folder, recipes);
  const plates = await drawPlates(recipes, onProgress);
  const files = new Map<string, string | Uint8Array>();
  for (const plate of plates) {
    const svg = slideOf(plate);
    files.set(`${plate.id}.svg`, svg).set(`${plate.id}.png`, await rasterised(svg, ZOOM));
  }
  files.set(PAGE, papersPage(plates));
  await writeEach(files, ([name, content]) => replaceFile(join(folder, name), content));
  return join(folder, PAGE);
}
