/** The result of a sweep: one question, answered at every combination of some settings. */
import { formatNumber } from "./text/format.ts";
import {
  type Answers,
  type Comparison,
  type Estimate,
  type Header,
  inOrder,
  type MethodName,
  type QuestionKind,
  type Results,
  type Settings,
  type Warning,
} from "./types.ts";

/** This many digits tell apart all but the finest steps of a sweep. */
const DIGITS = 6;

/** Swept name → its value. */
export type PointSettings = Record<string, number>;

interface PointHeader {
  settings: PointSettings;
  warnings: Warning[];
  comparison?: Partial<Record<MethodName, Comparison>>;
}

interface AnsweredPoint<Answer, M extends MethodName> extends PointHeader {
  results: Results<Answer, M>;
  failure?: undefined;
}

interface FailedPoint<M extends MethodName> extends PointHeader {
  results: Partial<Record<M, undefined>>;
  /** What the single question would have thrown. */
  failure: string;
}

export type SweepPoint<Q extends QuestionKind = QuestionKind, M extends MethodName = MethodName> =
  | AnsweredPoint<Answers[Q], M>
  | FailedPoint<M>;

/** Kramers' law, E[T] = prefactor / rate · exp(barrier / rate), fitted to one method's mean passage times. */
export interface Barrier {
  method: MethodName;
  /** The values of the other swept names. */
  settings: PointSettings;
  /** The limit of rate · ln E[T] as the rate falls. */
  barrier: Estimate;
  prefactor: number;
  /** The least and the greatest of those fitted. */
  rates: [number, number];
}

/** The options that all points share. Without `method` or `tolerance`, each point has its own default. */
export interface SweepSettings extends Omit<Settings, "method"> {
  over: Record<string, number[]>;
  method?: MethodName[];
  arrays?: boolean;
}

export interface SweepResult<
  Q extends QuestionKind = QuestionKind,
  M extends MethodName = MethodName,
> extends Header<"sweep"> {
  question: Q;
  settings: SweepSettings;
  /** The last name in `over` changes fastest. */
  points: SweepPoint<Q, M>[];
  /** For a passage against the rate: one for each method and each combination of the other names, if it has three usable rates. */
  barriers: Barrier[];
}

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
