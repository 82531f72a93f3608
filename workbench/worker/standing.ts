/** What is said above the picture: how far the answer can be trusted, and its main numbers. */
import { least } from "d3-array";
import { type MethodName, summarize, type Summary, type TuneResult, type Warning } from "weightspace";
import type { Picture, Standing } from "../protocol.ts";
import type { Part } from "./plan.ts";

type Verdicts = Summary["verdicts"];

/** The methods that answer for the rule itself. The others approximate it. */
const TRUTHS: MethodName[] = ["exact", "simulation", "moments", "splitting"];

/** The warnings after which the numbers do not mean what they seem to, the gravest first, each with its word. */
const GRAVE = {
  "starts-in-target": "Starts in a target",
  unstable: "Unstable",
  diverges: "Diverges",
  "not-a-number": "Not a number",
  contradicted: "Contradicted",
};

const APPROXIMATE: Warning = {
  code: "approximate",
  message:
    "The ticked methods only approximate the rule, and their errors leave that out. Tick the method exact or simulation to see by how much.",
};

/** `verdicts` is empty unless the answer is final. */
export function judged(
  part: Part | TuneResult,
  told: Warning[],
  verdicts: Verdicts,
): Pick<Picture, "standing" | "warnings" | "verdicts"> {
  const methods = part.command === "tune" ? [part.method] : (Object.keys(part.results) as MethodName[]);
  const isApproximate = !methods.some((method) => TRUTHS.includes(method));
  const warnings =
    isApproximate && part.settings.method?.length === methods.length ? [...told, APPROXIMATE] : told;
  const isOfRule = ({ method }: Warning) => !method || isApproximate || TRUTHS.includes(method);
  for (const [code, word] of Object.entries(GRAVE)) {
    const grave = warnings.find((warning) => warning.code === code && isOfRule(warning));
    if (!grave) continue;
    // That methods agree on a time of 0 says nothing of them.
    const isVoid =
      part.command === "passage" && Object.values(part.results).every(({ mean }) => mean?.value === 0);
    return {
      standing: { grade: "fair", word, alarm: grave.message },
      warnings: warnings.filter((warning) => warning !== grave),
      verdicts: isVoid ? [] : verdicts,
    };
  }
  // Without the comparisons, the verdicts are those between methods that claim the same truth.
  const checks =
    part.command === "tune" || verdicts.length === 0 ? [] : summarize({ ...part, comparison: {} }).verdicts;
  const conflict = checks.find(({ grade }) => grade === "poor")?.text;
  const isQualified = warnings.length > 0 || checks.some(({ grade }) => grade === "fair");
  const standing: Standing = conflict
    ? { grade: "poor", word: "Methods disagree", alarm: conflict }
    : isQualified
      ? { grade: "fair", word: warnings.length > 0 ? "Done, with" : "Done, not confirmed" }
      : { grade: "good", word: "Final" };
  return { standing, warnings, verdicts: verdicts.filter(({ text }) => text !== conflict) };
}

/** Label → what a headline calls it. */
const HEADS: [RegExp, string][] = [
  [/^rate$/, "best rate"],
  [/^mean of T$/, "mean time"],
  [/^P\((arrives.*|.* first)\)$/, "$&"],
  [/^E\[(.*)\]$/, "$1"],
  [/^mean of the cost$/, "cost"],
  [/^mean of the test cost$/, "test cost"],
];
const MOST_HEADS = 3;
const isTargetChance = ({ label }: { label: string }) => label.endsWith(" first)");

/** It is of one method: a true one if there is any, and of those the one with the least error. */
export function headlineOf({ methods, rows }: Pick<Summary, "methods" | "rows">): Picture["headline"] {
  const all = HEADS.flatMap(([pattern, words]) =>
    rows
      .filter(({ label }) => pattern.test(label))
      .map((row) => ({ ...row, label: row.label.replace(pattern, words) })),
  );
  const heads = all.filter(({ label }, k) => all.findIndex((other) => other.label === label) === k);
  if (heads.length === 0) return undefined;
  const truths = methods.filter((method) => TRUTHS.includes(method));
  const errorOf = (method: MethodName) => heads[0].cells[methods.indexOf(method)].estimate?.error ?? Infinity;
  const method = least(truths.length > 0 ? truths : methods, errorOf)!;
  const numbers = heads.flatMap(({ label, cells }) => {
    const { estimate, text } = cells[methods.indexOf(method)];
    // That all arrive goes without saying.
    if (!estimate || (label.startsWith("P(arrives") && estimate.value + estimate.error >= 1)) return [];
    return [{ label, text, value: estimate.value }];
  });
  // Where there is no room for every target, the least likely give way.
  const unlikely = numbers
    .filter(isTargetChance)
    .sort((a, b) => a.value - b.value)
    .slice(0, Math.max(0, numbers.length - MOST_HEADS));
  const shown = numbers
    .filter((number) => !unlikely.includes(number))
    .slice(0, MOST_HEADS)
    .map(({ label, text }) => ({ label, text }));
  return shown.length > 0 ? { method, step: heads[0].step, numbers: shown } : undefined;
}
