import type { Span } from "../../result/binning.ts";
import { formatNumber } from "../../result/text/format.ts";

/** Columns from one tick to the next, at least. */
const SPACING = 9;

/** At most `count` multiples of 1, 2 or 5 times a power of ten. */
function roundValues([low, high]: Span, count: number, least = 0): number[] {
  const rough = Math.max(least, (high - low) / count);
  const power = 10 ** Math.floor(Math.log10(rough));
  const stride = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / stride);
  return Array.from({ length: Math.floor(high / stride) - first + 1 }, (_, k) => (first + k) * stride);
}

/** A rule of `columns` characters with ticks at round values, and their labels below it. */
export function axisLines(span: Span, columns: number, log: boolean): string[] {
  const [low, high] = log ? span.map(Math.log10) : span;
  const rule = Array.from({ length: columns }, () => "─");
  let labels = "";
  for (const tick of roundValues([low, high], Math.max(2, columns / SPACING), log ? 1 : 0)) {
    const column = Math.min(columns - 1, Math.floor(((tick - low) / (high - low)) * columns));
    const label = formatNumber(log ? 10 ** tick : tick, 12);
    const start = Math.max(0, column - Math.floor((label.length - 1) / 2));
    if (labels !== "" && start <= labels.length) continue;
    rule[column] = "┬";
    labels = labels.padEnd(start) + label;
  }
  return [rule.join(""), labels];
}
