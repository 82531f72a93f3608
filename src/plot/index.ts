/** `weightspace/plot`: a result's figures, as SVG. It works in Node and in browsers. */
import type { EquilibriumResult, Result } from "../index.ts";
import { isPoint, isSingular } from "../result/equilibrium.ts";
import { inspectionsOf, type Part, partsOf } from "../result/parts.ts";
import type { Figure } from "./figure.ts";
import { currentFigure } from "./figures/current.ts";
import { densityMapFigure } from "./figures/density-map.ts";
import { mapFigure } from "./figures/maps.ts";
import { modeFigure } from "./figures/modes.ts";
import { cumulativeFigure, pointFigure } from "./figures/no-density.ts";
import { passageFigure } from "./figures/passage.ts";
import { pathFigure } from "./figures/paths.ts";
import { survivorFigure } from "./figures/survivors.ts";
import { tailFigure } from "./figures/tail.ts";
import { costFigure, expectationFigure, spreadFigure } from "./figures/trends.ts";
import { weightFigures } from "./figures/weights.ts";
import { inspectionFigures } from "./inspection/index.ts";

export type { Figure };

function equilibriumFigures(part: EquilibriumResult): Figure[] {
  if (isPoint(part)) return pointFigure(part);
  if (isSingular(part)) return [...cumulativeFigure(part), ...tailFigure(part)];
  return [...weightFigures(part), ...currentFigure(part), ...tailFigure(part), ...modeFigure(part)];
}

function distributionFigures(part: Part): Figure[] {
  if (part.command === "passage")
    return [...passageFigure(part), ...mapFigure(part), ...survivorFigure(part)];
  if (part.command === "equilibrium") return equilibriumFigures(part);
  return [
    ...costFigure(part),
    ...weightFigures(part),
    ...densityMapFigure(part),
    ...spreadFigure(part),
    ...expectationFigure(part),
  ];
}

/** The figures that suit the result, in the order in which to read them. */
export function figures(result: Result): Figure[] {
  return [
    ...inspectionsOf(result).flatMap(inspectionFigures),
    ...partsOf(result).flatMap((part) => [...distributionFigures(part), ...pathFigure(part)]),
  ];
}
