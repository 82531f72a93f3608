/** One call of the library: a model lowered under checked options, and a host to work on. */
import { listed, withCommas } from "../formula/wording.ts";
import type { QuestionHost } from "../host/pool.ts";
import type { Question, QuestionKind } from "../methods/method.ts";
import { describe } from "../model/describe.ts";
import { ModelError } from "../model/error.ts";
import { listedWeights, MOST_ROWS } from "../model/limits.ts";
import { lower, ruleWith } from "../model/lower/lower.ts";
import { checkSchedule } from "../model/lower/pace.ts";
import type { Model } from "../model/model.ts";
import { stateSize, type Step, weightLabels } from "../model/step.ts";
import { DEFAULT_BUDGET } from "../numerics/costs.ts";
import { type MethodName, type ModelRecord, PRODUCT, type Settings } from "../result/types.ts";
import { type CheckedOptions, gridFor } from "./check.ts";
import { drawsSamples, METHODS, traitsOf } from "./methods.ts";

export const WALKERS = 100_000;
/** Of a grid method: for one state variable, and for more. */
const TOLERANCES = [1e-3, 1e-2];
const SAMPLING_TOLERANCE = 0.1;

export interface Inquiry {
  readonly model: Model;
  readonly options: CheckedOptions;
  readonly step: Step;
  readonly record: ModelRecord;
  readonly host: QuestionHost;
}

/** What can be known without a host. */
type Lowered = Pick<Inquiry, "model" | "options" | "step">;

export function inquire(model: Model, given: CheckedOptions, host: QuestionHost): Inquiry {
  const options = withGpuDefaults(given);
  return { model, options, host, step: lower(model, options), record: describe(model, options) };
}

export function headerOf<Command extends string>(command: Command, { record }: Inquiry) {
  return { version: 1 as const, command, product: { ...PRODUCT }, model: record };
}

/** Why no method could answer this question of this model. */
export function misfit(kind: QuestionKind, step: Step): string | undefined {
  if (kind === "passage" && step.targets.length === 0) {
    return 'A passage needs a target, and this model has none. Give a condition such as "abs(w) < 0.1" as the key target of the model, or as the option target.';
  }
  if (kind === "equilibrium" && step.scheduled) {
    return "A model that uses n has no equilibrium, since its rule keeps changing. Use evolve to see where the weights are at a late step.";
  }
  return undefined;
}

/** In nanoseconds. */
export function budgetOf({ budget }: CheckedOptions): number {
  return budget === undefined ? DEFAULT_BUDGET : 1e9 * budget;
}

/** With the defaults filled in, and the whole of the budget. */
export function questionOf<K extends QuestionKind>(
  kind: K,
  inquiry: Lowered,
  at: readonly number[],
): Question<K> {
  const { options, step } = inquiry;
  const variables = stateSize(step);
  if (kind === "equilibrium") refuseGpu(kind, options);
  if (kind === "evolve") checkSnapshots(at, listedWeights(weightLabels(step).length, at.length));
  checkRate(inquiry, (kind === "evolve" ? undefined : options.steps) ?? at.at(-1) ?? 0);
  return {
    kind,
    at: kind === "equilibrium" ? [] : at,
    paths: options.paths ?? 0,
    isWatched: options.onResult !== undefined,
    sparesSections: options.sections === false,
    maps: kind === "passage" && (options.maps ?? false),
    steps: kind === "evolve" ? undefined : options.steps,
    tolerance: options.tolerance ?? TOLERANCES[variables > 1 ? 1 : 0],
    samplingTolerance: options.tolerance ?? SAMPLING_TOLERANCE,
    grid: options.grid && gridFor(options.grid, variables),
    walkers: options.walkers ?? WALKERS,
    seed: options.seed ?? 1,
    backend: options.backend ?? "auto",
    precision: options.precision ?? "f64",
    budget: budgetOf(options),
  };
}

/** Throws if a schedule goes wrong within so many steps. */
export function checkRate({ model, options, step }: Lowered, steps: number): void {
  checkSchedule(ruleWith(model, options), step, steps);
}

function checkSnapshots(at: readonly number[], weights: number): void {
  if (!at.every(Number.isSafeInteger)) {
    throw new ModelError(
      "evolve counts steps up to 2^53 − 1, about 9e15. For the long run, use equilibrium.",
    );
  }
  if (at.length * weights > MOST_ROWS) {
    throw new ModelError(
      `With ${withCommas(weights)} weights, at takes at most ${withCommas(Math.floor(MOST_ROWS / weights))} steps.`,
    );
  }
}

export function settingsOf({ options }: Inquiry, question: Question, method: MethodName[]): Settings {
  const { at, paths, maps, steps, tolerance, grid, walkers, seed, backend, precision } = question;
  const hasOwnTolerance = method.some((name) => traitsOf(name).basis === "weighted-ensemble");
  return {
    method,
    set: options.set ?? {},
    start: options.start ?? {},
    ...(options.target !== undefined && { target: options.target }),
    ...(options.order && { order: options.order }),
    ...(at.length > 0 && { at: [...at] }),
    expect: options.expect ?? [],
    ...(options.coordinate !== undefined && { coordinate: options.coordinate }),
    paths,
    ...(maps && { maps }),
    ...(options.decibels && { decibels: true }),
    ...(steps !== undefined && { steps }),
    ...((options.tolerance !== undefined || !hasOwnTolerance) && { tolerance }),
    ...(options.budget !== undefined && { budget: options.budget }),
    ...(grid && { grid: [...grid] }),
    walkers,
    seed,
    backend,
    precision,
  };
}

/** The back end `gpu` implies its method and the precision `f32`. It never gives way to the processor in silence. */
function withGpuDefaults(options: CheckedOptions): CheckedOptions {
  if (options.backend !== "gpu") return options;
  const able = METHODS.filter(({ runsOnGpu }) => runsOnGpu).map(({ name }) => name);
  const { method = able.slice(0, 1), precision = "f32" } = options;
  if (precision !== "f32") {
    throw new ModelError(
      "The back end gpu computes in f32 only. Leave out precision, or use the back end auto.",
    );
  }
  // Methods that draw no samples have no back end, and may come along.
  const samplers = method.filter((name) => drawsSamples(traitsOf(name)));
  const other = samplers.length > 0 ? samplers.find((name) => !able.includes(name)) : method[0];
  if (other) {
    throw new ModelError(
      `The back end gpu runs the method ${listed(able, "or")}, and not ${other}. Change the method, or use the back end auto.`,
    );
  }
  return { ...options, method, precision };
}

export function refuseGpu(command: string, { backend }: Pick<CheckedOptions, "backend">): void {
  if (backend !== "gpu") return;
  throw new ModelError(
    `The back end gpu answers evolve and passage, and not ${command}. Ask one of those, or use the back end auto.`,
  );
}
