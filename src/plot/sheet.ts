/** All of a result's figures on one sheet, with their titles and captions. */
import type { Result } from "../index.ts";
import { findingsOf } from "../result/equilibrium.ts";
import { type Part, partsOf } from "../result/parts.ts";
import { comparisonsOf, factsOf, HEADINGS, titleOf } from "../result/text/summary.ts";
import { barrierFindings } from "../result/text/sweep-summary.ts";
import { type Block, stacked } from "./figure.ts";
import { type FigureOptions, figures } from "./index.ts";
import { FAINT_INK } from "./theme.ts";

function remarksOn(part: Part, isOfSeveral: boolean): string[] {
  const verdicts = comparisonsOf(part).map(({ text }) =>
    isOfSeveral ? `${HEADINGS[part.command]}: ${text}` : text,
  );
  return [...(part.command === "equilibrium" ? findingsOf(part) : []), ...verdicts];
}

export function sheet(result: Result, options: FigureOptions): string {
  const drawn = figures(result, options);
  const remarks = [
    // A picture travels without the terminal that showed the warnings.
    ...result.warnings.map(({ method, message }) => `Warning${method ? ` (${method})` : ""}: ${message}`),
    ...partsOf(result).flatMap((part) => remarksOn(part, result.command === "report")),
    ...(result.command === "sweep" ? barrierFindings(result) : []),
    ...(drawn.length === 0 ? ["This result has no distribution to draw."] : []),
  ];
  const blocks: Block[] = [
    { text: titleOf(result), size: 22, weight: 600 },
    { text: factsOf(result).join("  ·  "), size: 13, colour: FAINT_INK },
    ...remarks.map((text) => ({ text, size: 13 })),
    ...drawn.flatMap((figure) => [
      24,
      { text: figure.title, size: 16, weight: 600 },
      { text: figure.caption, size: 13, colour: FAINT_INK },
      8,
      figure,
    ]),
  ];
  return stacked(titleOf(result), blocks, options.width);
}
