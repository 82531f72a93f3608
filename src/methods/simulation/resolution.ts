/** How well single precision holds a walker's steps. A step of a few last digits is rounded the same way each time. */
import type { Kernels } from "../../kernel/kernels.ts";
import { largestMagnitude } from "../../numerics/arrays.ts";
import { ALLOWANCE } from "../../numerics/costs.ts";
import type { EnsembleJob } from "../walkers.ts";
import { EPSILON } from "./estimates.ts";

const WALKERS = 16;

/**
 * The share by which rounding may stretch or shorten a passage of up to `steps`: half the last digit of a variable
 * against its step, both at their largest along a few paths in f64.
 */
export function stretchOf({ step, precision, seed }: EnsembleJob, steps: number, kernels: Kernels): number {
  if (precision === "f64") return 0;
  const ensemble = kernels.ensemble(step, { precision: "f64", seed });
  const block = ensemble.start(0, WALKERS);
  const seen = block.state.map(() => ({ size: 0, move: 0 }));
  const last = Math.min(steps, ALLOWANCE.resolution / (WALKERS * ensemble.passageWork));
  for (ensemble.pass(block, 0); block.count > 0 && block.n <= last; ensemble.pass(block, block.n)) {
    const before = block.state.map((column) => column.slice(0, block.count));
    ensemble.advance(block, 1);
    seen.forEach((most, i) => {
      const moves = before[i].map((value, walker) => block.state[i][walker] - value);
      most.size = Math.max(most.size, largestMagnitude(before[i]));
      most.move = Math.max(most.move, largestMagnitude(moves.filter(Number.isFinite)));
    });
  }
  const share = Math.max(...seen.map(({ size, move }) => (move > 0 ? (EPSILON.f32 * size) / (2 * move) : 0)));
  if (share < EPSILON.f32) return 0;
  return share < 1 ? share / (1 - share) : Infinity;
}
