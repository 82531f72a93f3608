/** One of the papers' figures, with the words that must travel with it. */
import type { Entry, Laboratory } from "../../papers/laboratory.ts";
import { paragraph, space, stacked } from "../blocks.ts";
import { type Composition, draw } from "../figure.ts";
import { Markup } from "../markup.ts";
import { FAINT_INK, INK } from "../theme.ts";
import type { Figure } from "../types.ts";

/** Narrower than other figures, so that the type can be read from the back of a room. */
const WIDTH = 800;

export interface Paper {
  /** Starts the names of its figures' files. */
  id: string;
  authors: string;
  title: string;
}

export interface Drawing extends Omit<Composition, "id"> {
  /** Which of its settings are our reconstruction. */
  settings: string;
}

export interface Recipe {
  paper: Paper;
  /** In the paper. */
  number: number;
  draw: (laboratory: Laboratory) => Promise<Drawing>;
}

export interface Plate extends Figure, Pick<Recipe, "paper" | "number">, Pick<Drawing, "settings"> {
  /** The questions behind it. */
  notebook: Entry[];
}

export const idOf = ({ paper, number }: Recipe) => `${paper.id}-${number}`;

export async function plateOf(recipe: Recipe, laboratory: Laboratory): Promise<Plate> {
  const { settings, ...layout } = await recipe.draw(laboratory);
  const figure = draw({ ...layout, id: idOf(recipe) }, WIDTH);
  return { ...figure, paper: recipe.paper, number: recipe.number, settings, notebook: laboratory.notebook };
}

/** An SVG document that can stand alone, as on a slide. */
export function slideOf({ paper, number, title, caption, settings, svg, width, height }: Plate): string {
  const blocks = [
    ...paragraph(title, 20, INK, 600, width),
    space(8),
    { height, drawing: new Markup(svg) },
    space(10),
    ...paragraph(caption, 12, INK, 400, width),
    space(4),
    ...paragraph(`After ${paper.authors} (1992), figure ${number}. ${settings}`, 11, FAINT_INK, 400, width),
  ];
  return stacked(title, blocks, width);
}
