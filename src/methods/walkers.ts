/** What the methods that run walkers share. */
import type { Formulas } from "../kernel/backend.ts";
import type { EnsembleOptions } from "../kernel/ensemble.ts";
import type { Step } from "../model/step.ts";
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

export function ensembleJob(step: Step, { precision, seed }: Question): EnsembleJob {
  return { step, precision, seed };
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
