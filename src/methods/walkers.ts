/** What the methods that run walkers share. */
import type { Formulas } from "../kernel/backend.ts";
import type { EnsembleOptions, Load } from "../kernel/ensemble.ts";
import type { Kernels } from "../kernel/kernels.ts";
import { withFreshDigits } from "../kernel/walk/fresh-digits.ts";
import { forF32, type Step } from "../model/step.ts";
import type { Effort } from "../result/types.ts";
import type { Question } from "./method.ts";

/** The cost under each quadrature over the data, and for how many of the first walkers it is wanted. */
export interface Costing {
  readonly rules: readonly Formulas[];
  readonly walkers: number;
}

/** What every task of a simulation needs to make its ensemble. */
export interface EnsembleJob extends EnsembleOptions {
  readonly step: Step;
  readonly costing?: Costing;
}

/** On the back end that suits the `load`. */
export function ensembleJob(asked: Step, question: Question, kernels: Kernels, load: Load): EnsembleJob {
  const { precision, seed } = question;
  const step = precision === "f32" ? forF32(asked) : withFreshDigits(asked, load.work, kernels);
  return { step, precision, seed, backend: kernels.backendFor(step, question, load) };
}

export function effortOf(job: EnsembleJob, walkers: number, steps: number): Effort {
  const { backend = "wasm", precision, seed, costing } = job;
  return {
    backend,
    precision,
    walkers,
    seed,
    steps,
    ...(costing && { costWalkers: Math.min(walkers, costing.walkers) }),
  };
}
