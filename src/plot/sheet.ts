/** All of a result's figures on one sheet, with their titles and captions. */
import type { Result } from "../index.ts";
import { findingsOf } from "../result/equilibrium.ts";
import { type Part, partsOf } from "../result/parts.ts";
import { comparisonsOf, factsOf, HEADINGS, titleOf } from "../result/text/summary.ts";
import { barrierFindings } from "../result/text/sweep-summary.ts";
import { paragraph, space, stacked } from "./blocks.ts";
import { figures } from "./index.ts";
import { Markup } from "./markup.ts";
import { FAINT_INK, INK } from "./theme.ts";

function remarksOn(part: Part, isOfSeveral: boolean): string[] {
  const verdicts = comparisonsOf(part).map(({ text }) =>
    isOfSeveral ? `${HEADINGS[part.command]}: ${text}` : text,
  );
  return [...(part.command === "equilibrium" ? findingsOf(part) : []), ...verdicts];
}

export function sheet(result: Result, width?: number): string {
  const drawn = figures(result, { width });
  const lines = (text: string, size: number, colour: string, weight?: number) =>
    paragraph(text, size, colour, weight, width);
  const blocks = [
    ...lines(titleOf(result), 22, INK, 600),
    ...lines(factsOf(result).join("  ·  "), 13, FAINT_INK),
    // A picture travels without the terminal that showed the warnings.
    ...result.warnings.flatMap(({ method, message }) =>
      lines(`Warning${method ? ` (${method})` : ""}: ${message}`, 13, INK),
    ),
    ...partsOf(result)
      .flatMap((part) => remarksOn(part, result.command === "report"))
      .flatMap((text) => lines(text, 13, INK)),
    ...(result.command === "sweep" ? barrierFindings(result) : []).flatMap((text) => lines(text, 13, INK)),
    ...(drawn.length === 0 ? lines("This result has no distribution to draw.", 13, INK) : []),
    ...drawn.flatMap(({ title, caption, svg, height }) => [
      space(24),
      ...lines(title, 16, INK, 600),
      ...lines(caption, 13, FAINT_INK),
      space(8),
      { height, drawing: new Markup(svg) },
    ]),
  ];
  return stacked(titleOf(result), blocks, width);
}
