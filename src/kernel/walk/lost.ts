/** Tells a mistake in the model from an overflow, by replaying the walkers that were lost. */
import { notANumber } from "../../model/lower/not-a-number.ts";
import type { Step } from "../../model/step.ts";
import type { Block, Ensemble } from "../ensemble.ts";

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
