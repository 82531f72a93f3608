/** `weightspace/plot`: a result's figures, as SVG. It works in Node and in browsers. */
import { quoted } from "../formula/wording.ts";
import type { Result } from "../index.ts";
import { ModelError } from "../model/error.ts";
import { isPoint, isSingular } from "../result/equilibrium.ts";
import { inspectionsOf, type Part, partsOf } from "../result/parts.ts";
import { FEW_WEIGHTS } from "../result/types.ts";
import { type Composition, draw } from "./figure.ts";
import { cumulativeFigure, currentFigure, modeFigure, pointFigure } from "./figures/equilibrium.ts";
import { asksOnlyCost, costFigure, expectationFigure, hasCost } from "./figures/expectations.ts";
import { mapFigure } from "./figures/maps.ts";
import { passageFigure } from "./figures/passage.ts";
import { pathFigure } from "./figures/paths.ts";
import { tailFigure } from "./figures/tail.ts";
import { densityMapFigure, spreadFigure } from "./figures/trends.ts";
import { momentsOf, survivorFigure, weightFigures } from "./figures/weights.ts";
import { coefficientFigure } from "./inspection/coefficients.ts";
import { higherTermsFigure } from "./inspection/higher-terms.ts";
import { potentialFigure } from "./inspection/potential.ts";
import type { Panel } from "./panel.ts";
import { inScheme } from "./scheme.ts";
import { sweepFigures } from "./sweep/index.ts";
import { tuneFigures } from "./tune.ts";
import {
  checkFigureOptions,
  type Figure,
  type FigureOptions,
  type Scale,
  type Scales,
  type Scheme,
} from "./types.ts";

export { type Palette, palette } from "./scheme.ts";
export type { Figure, FigureOptions, Scale, Scheme };

function questionFigures(part: Part, options: FigureOptions): (Composition | undefined)[] {
  // Some figures take long to lay out, and are laid out only if they are wanted.
  const isWanted = (...ids: string[]) =>
    ids.some((id) => options.only?.includes(`${part.command}-${id}`) ?? true);
  if (part.command === "passage") {
    const survivors = isWanted("survivors") ? survivorFigure(part, options) : undefined;
    return [passageFigure(part, options), mapFigure(part, options), survivors];
  }
  const means = [expectationFigure(part, options), costFigure(part, options)];
  const weights = () => (isWanted("profile", "joint", "densities") ? weightFigures(part, options) : []);
  if (part.command === "evolve") {
    const densityMap = isWanted("density-map") ? densityMapFigure(part, options) : undefined;
    return [...means, ...weights(), densityMap, spreadFigure(part, options)];
  }
  if (isPoint(part)) return [...means, pointFigure(part)];
  if (isSingular(part)) return [...means, cumulativeFigure(part, options), tailFigure(part)];
  return [...means, ...weights(), currentFigure(part), tailFigure(part), modeFigure(part)];
}

/** The ids of the figures that add little, and are drawn only if `only` names them. */
function spareIds(result: Result): string[] {
  const isLarge = result.model.weights.length > FEW_WEIGHTS;
  const ofParts = partsOf(result).flatMap((part) => {
    if (part.command === "passage") return [];
    const hasMeans = hasCost(part) || part.settings.expect.length > 0;
    // These show the first few weights, which say little of many. One row of them stays if there is nothing else.
    const single = hasMeans
      ? ["densities", "spread", "cumulative", "point"]
      : momentsOf(part, 2).length > 1
        ? ["densities"]
        : [];
    const names = [...(isLarge ? single : []), ...(asksOnlyCost(part) ? ["expectations"] : [])];
    return names.map((name) => `${part.command}-${name}`);
  });
  const ofRule = isLarge && result.command === "report" ? ["coefficients", "potential", "higher-terms"] : [];
  return [...ofParts, ...ofRule.map((name) => `inspect-${name}`)];
}

function layoutsOf(result: Result, options: FigureOptions): Composition[] {
  // An inspection that was saved from `--json` has no arrays.
  const rules = inspectionsOf(result).filter(({ sections }) => sections.length > 0);
  const spare = spareIds(result);
  const layouts = [
    ...rules.flatMap((rule) => [
      coefficientFigure(rule, options),
      potentialFigure(rule),
      higherTermsFigure(rule),
    ]),
    ...partsOf(result).flatMap((part) => [...questionFigures(part, options), pathFigure(part, options)]),
    ...(result.command === "sweep" ? sweepFigures(result, options) : []),
    ...(result.command === "tune" ? tuneFigures(result, options) : []),
  ]
    .filter((layout) => layout !== undefined)
    .filter(({ id, panels }) => panels.length > 0 && (options.only?.includes(id) ?? !spare.includes(id)));
  // In a report, too, what the user asked for leads.
  const isExpecting = partsOf(result).some(({ settings }) => settings.expect.length > 0);
  const isAsked = ({ id }: Composition) => isExpecting && /-(expectations|cost)$/.test(id);
  return [...layouts.filter(isAsked), ...layouts.filter((layout) => !isAsked(layout))];
}

/** The labels of the axes that could not be logarithmic, as they were asked to be. */
function refusing(panels: Panel[], sides: ("x" | "y")[]): string {
  const axes = panels.flatMap((panel) => sides.map((side) => panel[side]));
  const labels = new Set(axes.filter(({ refusesLog }) => refusesLog).map(({ label }) => quoted(label)));
  return [...labels].join(", ");
}

function checkScales(layouts: Composition[], scales: Scales): void {
  const panels = layouts.flatMap((layout) => layout.panels);
  for (const side of ["x", "y"] as const) {
    if (scales[`${side}Scale`] !== "log" || panels.length === 0 || panels.some((panel) => panel[side].log))
      continue;
    const labels = refusing(panels, [side]);
    const cause = labels
      ? `the values of ${labels} are not all positive`
      : "these figures have only names or a plane along it";
    throw new ModelError(
      `The ${side} axis cannot have a log scale: ${cause}. Leave the ${side} scale out, or make it linear.`,
    );
  }
}

/** The figures that suit the result, in the order in which to read them. */
export function figures(result: Result, options: FigureOptions = {}): Figure[] {
  const checked = checkFigureOptions(options);
  const layouts = layoutsOf(result, checked);
  // Decibels are a log scale already.
  const isInDecibels = (result.command === "sweep" ? [result] : partsOf(result)).some(
    ({ settings }) => settings.decibels,
  );
  checkScales(layouts, isInDecibels ? { xScale: checked.xScale } : checked);
  return layouts.map((layout) => {
    const labels = refusing(layout.panels, ["x", "y"]);
    const remark = labels && ` The scale of ${labels} stays linear where its values are not all positive.`;
    return inScheme(
      draw({ ...layout, caption: layout.caption + remark }, checked.width),
      checked.scheme ?? "light",
    );
  });
}
