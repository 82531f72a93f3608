/** The nine figures of the two papers, with the words that must travel with each. */
import type { Entry, Laboratory } from "../../papers/experiments.ts";
import { draw, stacked } from "../figure.ts";
import { FAINT_INK } from "../theme.ts";
import type { Figure } from "../types.ts";
import { drawCompetitiveLearning, drawLineTimes, drawSteepTimes } from "./hopping.ts";
import { drawEffectivePotential, drawLmsEquilibrium } from "./lms.ts";
import type { Drawing } from "./parts.ts";
import { drawLineDensities, drawPlaneDensities, drawSearchPath, drawSignRule } from "./xor.ts";

/** Narrower than other figures, so that the type can be read from the back of a room. */
const WIDTH = 800;

interface Paper {
  /** Starts the names of its figures' files. */
  id: string;
  authors: string;
  title: string;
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
export function slideOf(plate: Plate): string {
  const { paper, number, title, caption, settings, width } = plate;
  const blocks = [
    { text: title, size: 20, weight: 600 },
    8,
    plate,
    10,
    { text: caption, size: 12 },
    4,
    { text: `After ${paper.authors} (1992), figure ${number}. ${settings}`, size: 11, colour: FAINT_INK },
  ];
  return stacked(title, blocks, width);
}

function figuresOf(paper: Paper, drawings: Recipe["draw"][]): Recipe[] {
  return drawings.map((draw, k) => ({ paper, number: k + 1, draw }));
}

/** In the papers' order. */
export const RECIPES: readonly Recipe[] = [
  ...figuresOf({ id: "leen-moody", authors: "Leen and Moody", title: "I. Dynamics and Equilibria" }, [
    drawEffectivePotential,
    drawLmsEquilibrium,
    drawSignRule,
  ]),
  ...figuresOf({ id: "orr-leen", authors: "Orr and Leen", title: "II. Transients and Basin Hopping Times" }, [
    drawSearchPath,
    drawLineDensities,
    drawPlaneDensities,
    drawLineTimes,
    drawSteepTimes,
    drawCompetitiveLearning,
  ]),
];
