/** What the terminal and the page say about a result, as text without any styling. */
import { agreementsOf, type Belief, type Pair } from "../agreement.ts";
import { findingsOf } from "../equilibrium.ts";
import { answersOf, inspectionsOf, type Part, partsOf, type Result } from "../parts.ts";
import { labelOf } from "../quantities.ts";
import type { Effort, MethodName, Settings } from "../types.ts";
import { counted, formatCount, formatEstimate, formatNumber } from "./format.ts";

export const HEADINGS: Record<Part["command"], string> = {
  evolve: "Where the weights go",
  equilibrium: "Where they settle",
  passage: "How long they take to arrive",
};

export function titleOf({ model }: Result): string {
  return model.name ?? "Unnamed model";
}

function assignments(values: Settings["set"], prefix = ""): string[] {
  return Object.entries(values).map(([name, value]) => `${prefix}${name} = ${value}`);
}

/** `held` rows of the same file are kept for testing. */
function rowsText({ rows, dropped }: NonNullable<Result["model"]["table"]>, kind: string, held = 0): string {
  const others = dropped
    ? ` (${formatCount(rows + held + dropped)} read, ${formatCount(dropped)} dropped)`
    : "";
  return `${counted(rows, "row")} of ${kind}${others}`;
}

/** The model's size, rate, batch and momentum, and what was changed for this run. */
export function factsOf(result: Result): string[] {
  const { weights, table, definition } = result.model;
  const asked = result.command === "report" ? [...inspectionsOf(result), ...partsOf(result)].at(0) : result;
  const { set = {}, start = {} } = asked?.settings ?? {};
  const written = definition.table as { order?: string; holdout?: unknown } | undefined;
  const [order, isSplit] = [asked?.settings?.order ?? written?.order, written?.holdout !== undefined];
  const optimizer = definition.optimizer as string | { name: string } | undefined;
  const swept = {
    ...((result.command === "sweep" || result.command === "tune") && result.settings.over),
    ...(result.command === "tune" && result.settings.schedule && { rate: true }),
  };
  const pace = ["rate", "batch", "momentum"]
    .map((key) => [key, definition[key]] as [string, number | string])
    .filter(([key, value]) => value !== undefined && value !== null && !Object.hasOwn(swept, key));
  return [
    counted(weights.length, "weight"),
    ...(table ? [rowsText(table, "data", isSplit ? table.test?.rows : 0)] : []),
    ...(table?.test ? [rowsText(table.test, "test data")] : []),
    ...(table && order ? [`order = ${order}`] : []),
    ...(optimizer ? [`optimizer = ${typeof optimizer === "string" ? optimizer : optimizer.name}`] : []),
    ...assignments({ ...Object.fromEntries(pace), ...set }),
    ...assignments(start, "start "),
  ];
}

/** What T is. */
export function targetOf({ model }: Pick<Part, "model">): string {
  const targets = Object.entries(model.targets);
  if (targets.length === 1) return `T is the first step at which ${targets[0][1]}`;
  return `T is the first step in a target: ${targets.map(([name, condition]) => `${name} (${condition})`).join(" or ")}`;
}

/** What must be said before a question's numbers, or in place of them. */
export function prefaceOf(part: Part): string[] {
  if (part.command === "passage") return [`${targetOf(part)}.`];
  return part.command === "equilibrium" ? findingsOf(part) : [];
}

function effortText({ grid, walkers, replicas, steps, seed, precision }: Effort): string {
  const facts = [
    grid && `${grid.map(formatCount).join(" × ")} nodes`,
    walkers && counted(walkers, "learner"),
    replicas && counted(replicas, "replica"),
    steps && counted(steps, "step"),
    seed !== undefined && `seed ${seed}`,
    precision !== "f64" && precision,
  ];
  return facts.filter(Boolean).join(", ");
}

/** The methods that ran, and how hard each worked. */
export function effortsOf(part: Part): string[] {
  return answersOf(part).map(({ method, answer }) =>
    [method, effortText(answer.effort)].filter(Boolean).join(": "),
  );
}

/** How far one method bears out another. */
export interface Verdict {
  grade: "good" | "fair" | "poor";
  text: string;
}

export function comparisonsOf(part: Part): Verdict[] {
  return Object.entries(part.comparison ?? {}).map(([method, { against, distance, verdict }]) => ({
    grade: verdict,
    text: `${method} is a ${verdict} match for ${against}: their distribution functions differ by up to ${formatNumber(distance, 2)}.${missedTime(part, method as MethodName, against)}`,
  }));
}

/** Once two distributions of T lie apart, their distance is near 1 however far: the means tell how far. */
function missedTime(part: Part, method: MethodName, against: MethodName): string {
  if (part.command !== "passage") return "";
  const [own, truth] = [method, against].map((name) => part.results[name]?.mean);
  if (!own || !truth || !(Math.abs(own.value - truth.value) > own.error + truth.error)) return "";
  const ratio = own.value / truth.value;
  const factor = Math.max(ratio, 1 / ratio);
  if (!Number.isFinite(factor)) return "";
  const gap =
    factor < 2 ? `${formatNumber(100 * Math.abs(ratio - 1), 2)} %` : `${formatNumber(factor, 2)} times`;
  return ` Its mean of T is ${gap} too ${ratio < 1 ? "short" : "long"}.`;
}

/** A verdict for each two methods that claim the same truth. */
export function crossCheckOf(result: Result): Verdict[] {
  return agreementsOf(partsOf(result)).map(({ methods, compared, apart, conflict, open }) => {
    const both = methods.join(" and ");
    if (conflict) {
      const { pair, belief } = conflict;
      const matter = pair
        ? `${subjectOf(pair)}: ${pair.estimates.map(formatEstimate).join(" against ")}`
        : "whether there is an equilibrium";
      return { grade: "poor", text: `${both} disagree on ${matter}. ${advice(belief)}` };
    }
    const chance = apart === 0 ? "" : `; ${formatCount(apart)} just outside, as chance allows`;
    const count = `${counted(compared, "number")} compared${chance}`;
    if (!open) return { grade: "good", text: `${both} agree within their error bars (${count}).` };
    const verdict = open.belief ? advice(open.belief) : "Rely on neither for it: see the warnings.";
    const text = `${both} cannot confirm each other on ${subjectOf(open.pair)}. ${verdict} Where both have a bound, they show no conflict (${count}).`;
    return { grade: "fair", text };
  });
}

function subjectOf({ part, quantity }: Pair): string {
  return labelOf(quantity) + (part.command === "evolve" ? ` at step ${formatCount(quantity.step ?? 0)}` : "");
}

const advice = ({ method, reason }: Belief) => `Believe ${method}: ${reason}.`;
