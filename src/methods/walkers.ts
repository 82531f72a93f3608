/** What the methods that run walkers share. */
import type { Formulas } from "../kernel/backend.ts";
import type { Block, Ensemble, EnsembleOptions } from "../kernel/ensemble.ts";
import { notANumber } from "../model/lower/not-a-number.ts";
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

/** A replay uses one lane of the kernel, so only a few of a block's walkers get one. */
export const REPLAYS = 2;

/** Throws if one of the first of these walkers, all lost within `steps`, became NaN with no overflow to blame. */
export function checkLost(
  step: Step,
  ensemble: Ensemble,
  walkers: Float64Array,
  steps: number,
  place?: (block: Block) => void,
): void {
  for (const walker of walkers.subarray(0, REPLAYS)) {
    const breakdown = ensemble.breakdown(walker, steps, place);
    if (!breakdown?.after.some(Number.isNaN)) continue;
    const mistake = notANumber(step, breakdown.before, breakdown.n, breakdown.draws);
    if (mistake) throw mistake;
  }
}
