/** Tells a rule that is not a number somewhere, which is a mistake, from one that overflows, which is an answer. */
import type { Block, Ensemble } from "../../kernel/ensemble.ts";
import { notANumber } from "../../model/not-a-number.ts";
import type { Step } from "../../model/step.ts";
import { finitePlaces } from "./blocks.ts";

/** A replay uses one lane of the kernel, so only a few of a block's walkers get one. */
const REPLAYS = 2;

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

export function checkBlock(step: Step, ensemble: Ensemble, block: Block): void {
  if (finitePlaces(block).length === block.count) return;
  const isLost = (_: number, i: number) => block.state.some((column) => Number.isNaN(column[i]));
  checkLost(step, ensemble, block.walkers.subarray(0, block.count).filter(isLost), block.n);
}
