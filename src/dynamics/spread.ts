/** How far the noise spreads walkers in the long run. A direction that it does not reach has no tail, whatever its factors. */
import type { Kernels } from "../kernel/kernels.ts";
import { type Step, weightCount } from "../model/step.ts";
import { addScaled, dot, largestMagnitude, lengthOf } from "../numerics/arrays.ts";
import { ALLOWANCE } from "../numerics/costs.ts";
import type { Work } from "../numerics/work.ts";

/** Walkers run for so many relaxation times, in which a distance without noise shrinks to rounding. */
const RELAXATIONS = 50;
/** There are so many more walkers than weights. */
const SPARE = 64;
/** A variable is at rest if its spread is this share of the widest that it had, or the second share of its size. */
const [SHRUNK, ROUNDING] = [1e-10, 1e-13];
/** A weight follows from the others if they leave this share of it unexplained. */
const DEPENDENT = 1e-9;
/** Spreads are rounded to powers of this against the first, so that variables which are alike get the same one. */
const COARSE = 4;

/**
 * For each element of the state, about its interquartile range, or 0 if it comes to rest. Undefined if all weights do, or a
 * combination of them does, or the walkers overflow or take too long.
 */
export function* spreadOf(step: Step, relaxation: number, kernels: Kernels): Work<Float64Array | undefined> {
  const ensemble = kernels.ensemble(
    { ...step, targets: [], expectations: [] },
    { precision: "f64", seed: 0 },
  );
  const weights = weightCount(step);
  const block = ensemble.start(0, weights + SPARE);
  const last = RELAXATIONS * relaxation;
  if (block.count * (last * ensemble.work + weights ** 2) > ALLOWANCE.tailIndex.high) return undefined;
  const widest = new Float64Array(block.state.length);
  let spreads = widest;
  for (let n = 0; n < last;) {
    const steps = Math.ceil(Math.min(n + 1, last / 8));
    ensemble.advance(block, steps);
    n += steps;
    yield steps * block.count * ensemble.work;
    spreads = Float64Array.from(block.state, (column) => {
      const sorted = column.slice(0, block.count).sort();
      return sorted[(3 * block.count) >> 2] - sorted[block.count >> 2];
    });
    spreads.forEach((spread, k) => (widest[k] = Math.max(widest[k], spread)));
  }
  if (!spreads.every(Number.isFinite)) return undefined;
  const moving = spreads.map((spread, k) =>
    spread > Math.max(SHRUNK * widest[k], ROUNDING * Math.abs(block.state[k][0])) ? spread : 0,
  );
  const columns = block.state
    .filter((_, k) => k < weights && moving[k] > 0)
    .map((column) => column.slice(0, block.count));
  if (columns.length === 0 || !areIndependent(columns)) return undefined;
  const first = moving.find((spread) => spread > 0)!;
  return moving.map((spread) => first * COARSE ** Math.round(Math.log(spread / first) / Math.log(COARSE)));
}

/** Of the walkers' differences from the first, by Gram and Schmidt. Each is scaled by itself, as a few may be far out. */
function areIndependent(columns: readonly Float64Array[]): boolean {
  const differences = columns.map((column) => column.map((x) => x - column[0]));
  const sizes = differences[0].map(
    (_, i) => largestMagnitude(Float64Array.from(differences, (own) => own[i])) || 1,
  );
  const basis: Float64Array[] = [];
  return differences.every((difference) => {
    const left = difference.map((x, i) => x / sizes[i]);
    const whole = lengthOf(left);
    for (const unit of basis) addScaled(left, -dot(unit, left), unit);
    const rest = lengthOf(left);
    basis.push(left.map((x) => x / rest));
    return rest > DEPENDENT * whole;
  });
}
