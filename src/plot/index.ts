/** `weightspace/plot`: a result's figures, as SVG. It works in Node and in browsers. */
import type { Result } from "../index.ts";
import { type Part, partsOf } from "../result/parts.ts";
import type { Figure } from "./figure.ts";

import { densityMapFigure } from "./figures/density-map.ts";

import { passageFigure } from "./figures/passage.ts";
import { pathFigure } from "./figures/paths.ts";
import { expectationFigure, spreadFigure } from "./figures/trends.ts";
import { weightFigures } from "./figures/weights.ts";

export type { Figure };

function distributionFigures(part: Part): Figure[] {
  if (part.command === "passage") return passageFigure(part);

  if (part.command === "equilibrium") return weightFigures(part);
  return [
    ...weightFigures(part),
    ...densityMapFigure(part),
    ...spreadFigure(part),
    ...expectationFigure(part),
  ];
}

/** The figures that suit the result, in the order in which to read them. */
export function figures(result: Result): Figure[] {
  return partsOf(result).flatMap((part) => [...distributionFigures(part), ...pathFigure(part)]);
}
