/** A look at a few walkers, since nothing else says beforehand how much work a passage is. */
import type { Kernels } from "../../kernel/kernels.ts";
import { ALLOWANCE } from "../../numerics/costs.ts";
import type { EnsembleJob } from "../walkers.ts";
import { LEAST_BLOCK } from "./blocks.ts";
import { stepsOf } from "./legs.ts";

/** The walker-steps that a run will take of its `budget`, if passage times are about exponential. */
export function likelySteps(job: EnsembleJob, walkers: number, budget: number, kernels: Kernels): number {
  const ensemble = kernels.ensemble(job.step, job);
  const block = ensemble.start(0, Math.min(walkers, LEAST_BLOCK));
  const steps = Math.ceil(
    Math.min(budget / walkers, ALLOWANCE.pilot.passage / (LEAST_BLOCK * ensemble.passageWork)),
  );
  const { times } = ensemble.pass(block, steps);
  if (times.length === 0) return budget;
  const exposure = stepsOf(times, 0, steps) + block.count * steps;
  return Math.min(budget, (walkers * exposure) / times.length);
}
