/** The result of tuning: the settings, or the schedule of rates, under which a mean is least or greatest. */
import type { Estimate, Header, Known, MethodName, QuestionKind, Settings } from "./types.ts";

/** The forms that a free schedule is compared with. `inverse` is c / (n + n0). */
export const BASELINES = ["constant", "linear", "cosine", "inverse"] as const;
export type BaselineName = (typeof BASELINES)[number];

/** A schedule and its objective at some of the steps, as the search saw them. The last step has no rate, and holds NaN. */
export interface LearningCurve {
  steps: Float64Array;
  rates: Float64Array;
  objective: Float64Array;
}

export interface Tuned {
  /** An error spans the values that cannot be told from the best, whatever the other settings are. */
  settings: Record<string, Estimate>;
  /** The answer of the ordinary question for exactly these values, on random numbers that the search did not use. */
  objective: Known;
  /** Of a schedule. */
  curve?: LearningCurve;
}

export interface Best extends Tuned {
  /** The settings that lie on an end of their range. */
  onBound: Record<string, "low" | "high">;
  /** With the option `schedule`: the rate of each step, from n = 0. `settings` is then empty. */
  schedule?: number[];
}

export interface Baseline extends Tuned {
  /** Its rate, as a model file would have it. */
  formula: string;
}

/** Every combination that the search tried, in turn. One that diverged or had no bound has NaN for its value. */
export interface Trials {
  settings: Record<string, Float64Array>;
  values: Float64Array;
  errors: Float64Array;
}

export interface Search {
  /** `settings` for the option `over`. A schedule has each rate free by an `adjoint`, or else a few `knots`. */
  by: "settings" | "adjoint" | "knots";
  method: MethodName;
  evaluations: number;
  /** Those of them that diverged or had no bound, with the option `over`. */
  failures?: number;
  /** Of each evaluation, if it was simulated. */
  walkers?: number;
}

/** Without `method`, the search and the final answer each have their default. */
export interface TuneSettings extends Omit<Settings, "method"> {
  over?: Record<string, [number, number]>;
  schedule?: [number, number];
  /** It has one of the two. */
  minimize?: string;
  maximize?: string;
  method?: MethodName[];
}

export interface TuneResult<Q extends QuestionKind = QuestionKind> extends Header<"tune"> {
  question: Q;
  settings: TuneSettings;
  /** The method that gave the objective of `best`. */
  method: MethodName;
  search: Search;
  best: Best;
  /** With the option `schedule`: the best of each form within the same range. A form that always diverges is missing. */
  baselines?: Partial<Record<BaselineName, Baseline>>;
  /** With the option `over`. */
  trials?: Trials;
}

/** The keys that give a model these rates. Past their end it keeps the last. */
export function scheduleKeys(rates: readonly number[], definition: Record<string, unknown>) {
  // Any name of the model stands somewhere in its definition as a key or as a column.
  const text = JSON.stringify(definition);
  let constant = "schedule";
  for (let k = 2; text.includes(`"${constant}"`); k++) constant = `schedule${k}`;
  return { constant, rate: `${constant}[min(n, ${rates.length - 1})]` };
}
