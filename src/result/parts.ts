/** Ways into a result that do not depend on which question or methods made it. */
import type { PointSettings, SweepPoint, SweepResult } from "./sweep.ts";
import { formatNumber } from "./text/format.ts";
import type {
  EquilibriumResult,
  EvolveResult,
  InspectResult,
  MethodName,
  PassageResult,
  ReportResult,
} from "./types.ts";

export type Result =
  | EvolveResult
  | EquilibriumResult
  | PassageResult
  | InspectResult
  | ReportResult
  | SweepResult;

/** The result of a single question that methods answer. */
export type Part = EvolveResult | EquilibriumResult | PassageResult;

export function partsOf(result: Result): Part[] {
  if (result.command === "inspect" || result.command === "sweep") return [];
  if (result.command !== "report") return [result];
  return [result.evolve, result.equilibrium, result.passage].filter((part) => part !== null);
}

/** One, or none. */
export function inspectionsOf(result: Result): InspectResult[] {
  if (result.command === "inspect") return [result];
  return result.command === "report" && result.inspect ? [result.inspect] : [];
}

export interface ByMethod<Answer> {
  method: MethodName;
  answer: Answer;
}

/** The methods that are no approximation, the more accurate first. */
const TRUTHS: readonly MethodName[] = ["exact", "simulation"];

/** Each once: the true ones first, then the rest as they were asked for. */
export function inOrder(methods: readonly MethodName[]): MethodName[] {
  return [...new Set([...TRUTHS.filter((method) => methods.includes(method)), ...methods])];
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

/** Ways into a sweep's points. */

/** Tells apart all but the finest steps of a sweep. */
const DIGITS = 6;

export const settingText = (value: number) => formatNumber(value, DIGITS);

/** "rate = 0.1, batch = 4". */
export function placeOf(settings: PointSettings): string {
  return Object.entries(settings)
    .map(([name, value]) => `${name} = ${settingText(value)}`)
    .join(", ");
}

/** Those that were asked for or that answered, in the order of a single result's table. */
export function methodsOf({ settings, points }: Pick<SweepResult, "settings" | "points">): MethodName[] {
  return inOrder(settings.method ?? points.flatMap(({ results }) => Object.keys(results) as MethodName[]));
}

export type Status = "ok" | "diverges" | "failed";

export function statusOf({ failure, warnings }: SweepPoint, method: MethodName | undefined): Status {
  if (failure !== undefined) return "failed";
  return warnings.some((warning) => warning.method === method && warning.code === "diverges")
    ? "diverges"
    : "ok";
}

/** Points that differ only in some names. `settings` has the others. */
export interface Slice {
  settings: PointSettings;
  points: SweepPoint[];
}

export function slicesAlong(points: readonly SweepPoint[], names: readonly string[]): Slice[] {
  const slices = new Map<string, Slice>();
  for (const point of points) {
    const others = Object.entries(point.settings).filter(([name]) => !names.includes(name));
    const key = others.join();
    if (!slices.has(key)) slices.set(key, { settings: Object.fromEntries(others), points: [] });
    slices.get(key)?.points.push(point);
  }
  return [...slices.values()];
}
