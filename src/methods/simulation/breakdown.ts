/** Tells a rule that is not a number somewhere, which is a mistake, from one that overflows, which is an answer. */
import type { Block, Ensemble } from "../../kernel/ensemble.ts";
import type { Step } from "../../model/step.ts";
import { checkLost } from "../walkers.ts";
import { finitePlaces } from "./blocks.ts";

export function checkBlock(step: Step, ensemble: Ensemble, block: Block): void {
  if (finitePlaces(block).length === block.count) return;
  const isLost = (_: number, i: number) => block.state.some((column) => Number.isNaN(column[i]));
  checkLost(step, ensemble, block.walkers.subarray(0, block.count).filter(isLost), block.n);
}
