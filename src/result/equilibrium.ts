/** What kind of equilibrium a result holds, which decides how it is told and drawn. */
import { listed } from "../formula/wording.ts";
import { circulationOf } from "./circulation.ts";
import { answersOf } from "./parts.ts";
import { formatEstimate, formatNumber } from "./text/format.ts";
import type { Equilibrium, EquilibriumResult } from "./types.ts";

/** Whether every method that can tell finds a single point. */
export function isPoint(part: EquilibriumResult): boolean {
  const findings = answersOf(part).flatMap(({ answer }) => answer.isPoint ?? []);
  return findings.length > 0 && findings.every(Boolean);
}

export function isSingular({ warnings }: EquilibriumResult): boolean {
  return warnings.some(({ code }) => code === "singular-density");
}

function findingOf({ exists, isPoint: point, mean, current }: Equilibrium): string | undefined {
  if (exists === false) return "there is no equilibrium";
  if (exists === null) return "it is not known whether the weights settle";
  const circulation = circulationOf(current);
  if (circulation > 0)
    return `probability circulates: its current is ${formatNumber(100 * circulation, 2)} % of what the drift alone would carry`;
  if (!point) return undefined;
  const place = Object.entries(mean).map(([weight, value]) => `${weight} = ${formatEstimate(value)}`);
  return `all learners end on one point, where no exemplar moves them: ${place.join(", ")}`;
}

/** What the numbers do not say. Methods that find the same share a sentence. */
export function findingsOf(part: EquilibriumResult): string[] {
  const findings = answersOf(part).map(({ method, answer }) => ({ method, text: findingOf(answer) }));
  return [...new Set(findings.flatMap(({ text }) => text ?? []))].map((text) => {
    const methods = findings.filter((finding) => finding.text === text).map(({ method }) => method);
    return `By ${listed(methods)}, ${text}.`;
  });
}
