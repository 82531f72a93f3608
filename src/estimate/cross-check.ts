/**
 * The cross-check: walkers with a fixed seed, and tests of what an answer claims against them. Each test returns its
 * evidence, which exceeds L with a probability under e^−L if the claim is true, however heavy the tails and however
 * rare the events. No number of an answer comes from the walkers unless they contradict it.
 */
import type { Block, Ensemble } from "../kernel/ensemble.ts";
import type { Kernels } from "../kernel/kernels.ts";
import { withFreshDigits } from "../kernel/walk/fresh-digits.ts";
import { advanceTo } from "../kernel/walk/processor.ts";
import type { Step } from "../model/step.ts";
import { total } from "../numerics/arrays.ts";
import { ALLOWANCE } from "../numerics/costs.ts";
import type { Work } from "../numerics/work.ts";

/** How often a right answer may be contradicted. */
const FALSE_ALARMS = 1e-4;
/** A probability is granted this much beside its error, so that a single walker contradicts nothing. */
const LEAST_SHARE = 1e-4;
/** The shares of its capital that `excessEvidence` bets. */
const STAKES = [0.8, 0.4, 0.1, 0.025];

/** The evidence that contradicts an answer, of which so many tests were made. Bonferroni's rule, for two sides. */
export const decisiveEvidence = (tests: number): number => Math.log((2 * tests) / FALSE_ALARMS);

/** Against a probability between `low` and `high`. Chernoff's bound: the count times the relative entropy. */
export function shareEvidence(hits: number, count: number, low: number, high: number): number {
  const seen = hits / count;
  const nearest = Math.min(Math.max(seen, low - LEAST_SHARE), high + LEAST_SHARE);
  const term = (p: number, q: number) => (p > 0 ? p * Math.log(p / q) : 0);
  return count > 0 ? count * (term(seen, nearest) + term(1 - seen, 1 - nearest)) : 0;
}

/**
 * Against a mean between `low` and `high`, with at most this `variance`. Catoni's influence function
 * ψ(x) = ln(1 + x + x²/2) has E exp ψ(λ(X − m)) ≤ 1 + λ²σ²/2, so one far value counts only by its logarithm.
 */
export function meanEvidence(values: Float64Array, low: number, high: number, variance: number): number {
  const evidence = decisiveEvidence(1);
  const scale = Math.sqrt((2 * evidence) / values.length / variance);
  let [above, below] = [0, 0];
  const influence = (x: number) => Math.sign(x) * Math.log1p(Math.abs(x) + (x * x) / 2);
  for (const x of values) {
    above += influence(scale * (x - high));
    below += influence(scale * (low - x));
  }
  return Math.max(above, below) - evidence || 0;
}

/**
 * Against a mean of at most `high`, of values that are never negative: the gain from betting on larger ones (Markov's
 * inequality). No sample can show that such a mean is too large, since values that it has not seen may carry it.
 */
export function excessEvidence(values: Float64Array, high: number): number {
  const gains = STAKES.map((stake) => total(values.map((x) => Math.log1p(stake * (x / high - 1)))));
  return Math.max(...gains) - Math.log(STAKES.length) || 0;
}

export const checkingEnsemble = (step: Step, kernels: Kernels): Ensemble =>
  kernels.ensemble(withFreshDigits(step, ALLOWANCE.twins, kernels), { precision: "f64", seed: 0 });

/** Takes a block on to the step `until`. */
export function* advanced(ensemble: Ensemble, block: Block, until: number): Work<void> {
  let before = block.n;
  for (const n of advanceTo(ensemble, block, until)) {
    yield (n - before) * block.count * ensemble.work;
    before = n;
  }
}
