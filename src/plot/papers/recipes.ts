/** The nine figures of the two papers, in their order. */
import { drawCompetitiveLearning, drawLineTimes, drawSteepTimes } from "./hopping.ts";
import { drawEffectivePotential, drawLmsEquilibrium } from "./lms.ts";
import type { Paper, Recipe } from "./plate.ts";
import { drawLineDensities, drawSignRule } from "./xor-line.ts";
import { drawPlaneDensities, drawSearchPath } from "./xor-plane.ts";

function figuresOf(paper: Paper, drawings: Recipe["draw"][]): Recipe[] {
  return drawings.map((draw, k) => ({ paper, number: k + 1, draw }));
}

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
