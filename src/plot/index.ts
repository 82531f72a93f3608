/** `weightspace/plot`: a result's figures, as SVG. It works in Node and in browsers. */
import type { Result } from "../index.ts";
import { isPoint, isSingular } from "../result/equilibrium.ts";
import { inspectionsOf, type Part, partsOf } from "../result/parts.ts";
import { type Composition, draw } from "./figure.ts";
import { cumulativeFigure, currentFigure, modeFigure, pointFigure } from "./figures/equilibrium.ts";
import { mapFigure } from "./figures/maps.ts";
import { passageFigure } from "./figures/passage.ts";
import { pathFigure } from "./figures/paths.ts";
import { tailFigure } from "./figures/tail.ts";
import { costFigure, densityMapFigure, expectationFigure, spreadFigure } from "./figures/trends.ts";
import { survivorFigure, weightFigures } from "./figures/weights.ts";
import { coefficientFigure } from "./inspection/coefficients.ts";
import { higherTermsFigure } from "./inspection/higher-terms.ts";
import { potentialFigure } from "./inspection/potential.ts";
import { inScheme } from "./scheme.ts";
import { sweepFigures } from "./sweep/index.ts";
import { tuneFigures } from "./tune.ts";
import { checkFigureOptions, type Figure, type FigureOptions, type Scheme } from "./types.ts";

export { type Palette, palette } from "./scheme.ts";
export type { Figure, FigureOptions, Scheme };

function questionFigures(part: Part, only: readonly string[] | undefined): (Composition | undefined)[] {
  // Some figures take long to lay out, and are laid out only if they are wanted.
  const isWanted = (...ids: string[]) => !only || ids.some((id) => only.includes(`${part.command}-${id}`));
  if (part.command === "passage")
    return [passageFigure(part), mapFigure(part), isWanted("survivors") ? survivorFigure(part) : undefined];
  const weights = () => (isWanted("profile", "joint", "densities") ? weightFigures(part) : []);
  if (part.command === "evolve") {
    const densityMap = isWanted("density-map") ? densityMapFigure(part) : undefined;
    return [costFigure(part), ...weights(), densityMap, spreadFigure(part), expectationFigure(part)];
  }
  if (isPoint(part)) return [pointFigure(part)];
  if (isSingular(part)) return [cumulativeFigure(part), tailFigure(part)];
  return [...weights(), currentFigure(part), tailFigure(part), modeFigure(part)];
}

/** The figures that suit the result, in the order in which to read them. */
export function figures(result: Result, options: FigureOptions = {}): Figure[] {
  const { only, width, scheme = "light" } = checkFigureOptions(options);
  // An inspection that was saved from `--json` has no arrays.
  const rules = inspectionsOf(result).filter(({ sections }) => sections.length > 0);
  const layouts = [
    ...rules.flatMap((rule) => [coefficientFigure(rule), potentialFigure(rule), higherTermsFigure(rule)]),
    ...partsOf(result).flatMap((part) => [...questionFigures(part, only), pathFigure(part)]),
    ...(result.command === "sweep" ? sweepFigures(result) : []),
    ...(result.command === "tune" ? tuneFigures(result) : []),
  ];
  return layouts
    .filter((layout) => layout !== undefined)
    .filter(({ id, panels }) => panels.length > 0 && (only?.includes(id) ?? true))
    .map((layout) => inScheme(draw(layout, width), scheme));
}
