/** The options of the questions: the command line's flags, in camel case. */
import type { ModelOptions } from "../model/read/settings.ts";
import type { Result } from "../result/parts.ts";
import type { SweepResult } from "../result/sweep.ts";
import type { MethodName, QuestionKind } from "../result/types.ts";

export interface Progress {
  question: QuestionKind;
  method: MethodName;
  /** From 0 to 1, for this method. */
  done: number;
}

export interface EngineOptions {
  /** Default: all cores. It changes no digit of a result. */
  threads?: number;
}

export interface InspectOptions extends Pick<ModelOptions, "set" | "start" | "order"> {
  /** Beyond the default of 60 seconds, it allows more work in proportion. */
  budget?: number;
  signal?: AbortSignal;
}

export interface LandscapeOptions extends Pick<ModelOptions, "set" | "target"> {
  /** `[low, high]` for each weight. */
  range: readonly (readonly [low: number, high: number])[];
}

/** `start` chooses the point. */
export interface KramersMoyalOptions extends Omit<InspectOptions, "order"> {
  /** The last order of the series. Default: 4. */
  order?: number;
}

export interface Options<M extends MethodName = MethodName, R = Result> extends ModelOptions, EngineOptions {
  /** Default: the best one that fits. */
  method?: M | readonly M[];
  /** Steps: a list, or text as on the command line (`"10,100"`, `"0:5000:51"`, `"1:10000:13:log"`). */
  at?: number | readonly number[] | string;
  /** Formulas whose means to report as well; for a condition, its probability. */
  expect?: string | readonly string[];
  /** For `splitting`: a formula that grows on the way to a target. Default: the margins of the targets' conditions. */
  coordinate?: string;
  /** How many simulated paths to keep. */
  paths?: number;
  /** For `passage` by a grid method: also the mean time, and the probability of each target, from every start. */
  maps?: boolean;
  /** Tables and figures show the cost and the expectations as 10 log₁₀. The numbers of the result stay as they are. */
  decibels?: boolean;
  /** `false` spares the time that the result's `landscape` takes. Its figures then have no backdrop. */
  landscape?: boolean;
  /** `false` spares the time that the `sections` and `densities` of a report's inspection take, the `current` and `modes` of an equilibrium, and their figures. */
  sections?: boolean;
  /** The longest that a simulated passage or equilibrium runs. */
  steps?: number;
  /** The error to work towards. Default: 1e-3 for one state variable, 1e-2 for more; 0.1 for `splitting`. */
  tolerance?: number;
  /** The work after which a question gives up, in seconds of one core. It is counted, never timed. Default 60. */
  budget?: number;
  /** Fixes the nodes along each state variable. One number holds for all. */
  grid?: number | readonly number[];
  /** Default 100,000. */
  walkers?: number;
  /** Default 1. */
  seed?: number;
  /** Where a simulation runs. Default `auto`: `native` where it is at hand and pays, else `wasm`, with the same digits. */
  backend?: "auto" | "wasm" | "native" | "gpu";
  /** Of a simulation. Default `f64`; with the back end `gpu`, `f32`. */
  precision?: "f32" | "f64";
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** Called with provisional answers, as they improve. Methods that have not begun are missing from them. */
  onResult?: (result: R) => void;
}

export interface SweepProgress {
  finished: number;
  points: number;
  /** From 0 to 1, for the whole sweep. */
  done: number;
}

export interface SweepOptions<
  Q extends QuestionKind = QuestionKind,
  M extends MethodName = MethodName,
> extends Omit<Options<M, never>, "onProgress" | "onResult"> {
  /**
   * A constant, `rate`, `batch`, `momentum` or a start → its values: a list, or text as on the command line
   * (`"1,2,4"`, `"0:1:11"`, `"0.2:0.05:8:log"`). The points are all combinations, the last name changing fastest.
   */
  over: Readonly<Record<string, readonly number[] | Float64Array | string>>;
  /** Each point keeps its densities and curves, as it does with `paths` or `maps`. Default: only its numbers. */
  arrays?: boolean;
  onProgress?: (progress: SweepProgress) => void;
  /** Called with the points so far, as more are finished. */
  onResult?: (result: SweepResult<Q, M>) => void;
}

export interface TuneProgress {
  /** What it is doing, in words. */
  task: string;
  /** From 0 to 1. How long a search takes is not known beforehand, so it is a guess. */
  done: number;
}

/** It needs `over` or `schedule`, and for `evolve` one step as `at`. `budget` holds for the search, and again for each check. */
export interface TuneOptions extends Omit<
  Options<MethodName, never>,
  "expect" | "paths" | "maps" | "decibels" | "landscape" | "sections" | "onProgress" | "onResult"
> {
  /** The formula whose mean is to be least. Default: `cost`. For `passage` it is `T`, or the name of a target. */
  minimize?: string;
  maximize?: string;
  /** Up to four of the constants, `rate`, `batch` and `momentum` → `[low, high]`, or text as on the command line (`"0:1"`). */
  over?: Readonly<Record<string, readonly [low: number, high: number] | string>>;
  /** For `evolve`: frees the rate of every step, within this range. */
  schedule?: readonly [low: number, high: number] | string;
  onProgress?: (progress: TuneProgress) => void;
}
