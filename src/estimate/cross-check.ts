/**
 * A cross-check of early snapshots. Steps of nearly equal size leave the first distributions in lumps, and grids that are too
 * coarse to see them can agree with each other. A sample sees them. It only ever adds to an error.
 */
import type { Kernels } from "../kernel/kernels.ts";
import type { Step } from "../model/step.ts";
import { countUpTo, evenly } from "../numerics/arrays.ts";
import { COST } from "../numerics/costs.ts";
import type { Work } from "../numerics/work.ts";
import type { Distribution } from "./state.ts";

/** For each state variable, the walkers' values in ascending order. */
export type Sample = readonly Float64Array[];

const WALKERS = 16_384;
const LAST_STEP = 64;
/** Kolmogorov's bound, which a right distribution passes in all but one case in 100,000. */
const BAND = 2.5 / Math.sqrt(WALKERS);
const LEVELS = evenly(0.03, 0.97, 95);

export function* earlySamples(
  step: Step,
  steps: readonly number[],
  kernels: Kernels,
): Work<Map<number, Sample>> {
  const samples = new Map<number, Sample>();
  const early = steps.filter((n) => n <= LAST_STEP);
  if (early.length === 0) return samples;
  const ensemble = kernels.ensemble({ ...step, expectations: [] }, { precision: "f64", seed: 0 });
  const block = ensemble.start(0, WALKERS);
  for (const n of early) {
    const work = WALKERS * (COST.crossCheck.walker + COST.crossCheck.step * (n - block.n));
    ensemble.advance(block, n - block.n);
    const columns = block.state.map((column) => column.slice(0, WALKERS).sort());
    if (columns.every((column) => column.every(Number.isFinite))) samples.set(n, columns);
    yield work;
  }
  return samples;
}

/** The distribution, with a discrepancy along each axis on which the sample contradicts it. */
export function crossChecked(
  distribution: Distribution,
  sample: Sample | undefined,
  finest: readonly number[],
): Distribution {
  const discrepancies = sample?.map((values, axis) => {
    const seen = LEVELS.map((p) => values[Math.floor(p * WALKERS)]);
    const found = (shift: number) => LEVELS.map((p) => distribution.quantile(axis, p + shift));
    const [lows, middles, highs] = [found(-BAND), found(0), found(BAND)];
    const isOff = seen.some((x, k) => x < lows[k] - finest[axis] || x > highs[k] + finest[axis]);
    if (!isOff) return { distance: 0, mass: 0 };
    const masses = middles.map((x, k) => Math.abs(countUpTo(values, x) / WALKERS - LEVELS[k]));
    return { distance: Math.max(...seen.map((x, k) => Math.abs(x - middles[k]))), mass: Math.max(...masses) };
  });
  return discrepancies ? { ...distribution, discrepancies } : distribution;
}
