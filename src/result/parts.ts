/** Ways into a result that do not depend on which question or methods made it. */
import type { SweepPoint, SweepResult } from "./sweep.ts";
import type { TuneResult } from "./tune.ts";
import {
  type EquilibriumResult,
  type EvolveResult,
  inOrder,
  type InspectResult,
  type MethodName,
  type PassageResult,
  type ReportResult,
} from "./types.ts";

export type Result =
  | EvolveResult
  | EquilibriumResult
  | PassageResult
  | InspectResult
  | ReportResult
  | SweepResult
  | TuneResult;

/** The result of a single question that methods answer. */
export type Part = EvolveResult | EquilibriumResult | PassageResult;

export function partsOf(result: Result): Part[] {
  if (result.command === "inspect" || result.command === "sweep" || result.command === "tune") return [];
  if (result.command !== "report") return [result];
  return [result.evolve, result.equilibrium, result.passage].filter((part) => part !== null);
}

/** One, or none. */
export function inspectionsOf(result: Result): InspectResult[] {
  if (result.command === "inspect") return [result];
  return result.command === "report" && result.inspect ? [result.inspect] : [];
}

interface ByMethod<Answer> {
  method: MethodName;
  answer: Answer;
}

export function answersOf<P extends Pick<Part | SweepPoint, "results">>(
  part: P,
): ByMethod<NonNullable<P["results"][MethodName]>>[] {
  const results: Partial<Record<MethodName, P["results"][MethodName]>> = part.results;
  const methods = inOrder(Object.keys(results) as MethodName[]);
  return methods.flatMap((method) => (results[method] ? [{ method, answer: results[method] }] : []));
}

/** At most `count` items, evenly spread, and always the last. */
export function spreadOver<T>(items: readonly T[], count: number): T[] {
  if (items.length <= count) return [...items];
  const stride = (items.length - 1) / Math.max(1, count - 1);
  return Array.from(
    { length: count },
    (_, k) => items[Math.round(items.length - 1 - (count - 1 - k) * stride)],
  );
}
