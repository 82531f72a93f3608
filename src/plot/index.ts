/** `weightspace/plot`: a result's figures, as SVG. It works in Node and in browsers. */
import type { EquilibriumResult, EvolveResult, Result } from "../index.ts";
import { isPoint, isSingular } from "../result/equilibrium.ts";
import { inspectionsOf, type Part, partsOf } from "../result/parts.ts";
import { type Composition, draw } from "./figure.ts";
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
import { checkFigureOptions, type FigureOptions } from "./options.ts";
import { inScheme } from "./scheme.ts";
import { sweepFigures } from "./sweep/index.ts";
import type { Figure } from "./types.ts";

export { type Palette, palette, type Scheme } from "./scheme.ts";
export type { Figure, FigureOptions };

/** Whether any of the figures with these ids, after the question's name, is wanted. Some take long to lay out. */
type Wish = (...ids: string[]) => boolean;

const weightsIf = (isWanted: Wish, part: EquilibriumResult | EvolveResult) =>
  isWanted("profile", "joint", "densities") ? weightFigures(part) : [];

function equilibriumFigures(part: EquilibriumResult, isWanted: Wish): Composition[] {
  if (isPoint(part)) return pointFigure(part);
  if (isSingular(part)) return [...cumulativeFigure(part), ...tailFigure(part)];
  return [...weightsIf(isWanted, part), ...currentFigure(part), ...tailFigure(part), ...modeFigure(part)];
}

function distributionFigures(part: Part, only: readonly string[] | undefined): Composition[] {
  const isWanted: Wish = (...ids) => !only || ids.some((id) => only.includes(`${part.command}-${id}`));
  if (part.command === "passage")
    return [
      ...passageFigure(part),
      ...mapFigure(part),
      ...(isWanted("survivors") ? survivorFigure(part) : []),
    ];
  if (part.command === "equilibrium") return equilibriumFigures(part, isWanted);
  return [
    ...costFigure(part),
    ...weightsIf(isWanted, part),
    ...(isWanted("density-map") ? densityMapFigure(part) : []),
    ...spreadFigure(part),
    ...expectationFigure(part),
  ];
}

/** The figures that suit the result, in the order in which to read them. */
export function figures(result: Result, options: FigureOptions = {}): Figure[] {
  const { only, width, scheme = "light" } = checkFigureOptions(options);
  const layouts = [
    ...inspectionsOf(result).flatMap(inspectionFigures),
    ...partsOf(result).flatMap((part) => [...distributionFigures(part, only), ...pathFigure(part)]),
    ...(result.command === "sweep" ? sweepFigures(result) : []),
  ];
  return layouts
    .filter(({ id }) => only?.includes(id) ?? true)
    .map((layout) => inScheme(draw(layout, width), scheme));
}
