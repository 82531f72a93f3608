/** The figures of an inspection. */
import type { InspectResult } from "../../result/types.ts";
import type { Composition } from "../figure.ts";
import { coefficientFigure } from "./coefficients.ts";
import { higherTermsFigure } from "./higher-terms.ts";
import { potentialFigure } from "./potential.ts";

export function inspectionFigures(result: InspectResult): Composition[] {
  // A result that was saved from `--json` has no arrays.
  if (result.sections.length === 0) return [];
  return [...coefficientFigure(result), ...potentialFigure(result), ...higherTermsFigure(result)];
}
