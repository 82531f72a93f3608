/**
 * Steps of nearly equal size leave a distribution in lumps, and grids that are too coarse to see them can agree with each other.
 * So each grid is checked against a sample as it is solved, and what is found makes it refine.
 */
import type { Kernels } from "../kernel/kernels.ts";
import type { Step } from "../model/step.ts";
import { countUpTo, evenly, indices } from "../numerics/arrays.ts";
import { COST } from "../numerics/costs.ts";
import { finiteCombinations } from "../numerics/cubature.ts";
import type { Work } from "../numerics/work.ts";
import { weightedMoments } from "../numerics/moments.ts";
import { lawsOf } from "../quadrature/nodes.ts";
import { hasDensity } from "../quadrature/switches.ts";
import { advanced, checkingEnsemble, decisiveEvidence, shareEvidence } from "./cross-check.ts";
import { ROUNDING } from "./error-terms.ts";
import type { Distribution } from "./state.ts";

/** For each state variable, the walkers' values in ascending order. */
export type Sample = readonly Float64Array[];

const WALKERS = 16_384;
const LEVELS = evenly(0.03, 0.97, 95);
/** The same evidence for all levels of a distribution function at once (Dvoretzky, Kiefer and Wolfowitz). */
const BAND = Math.sqrt(decisiveEvidence(10) / (2 * WALKERS));
/**
 * Any rule may have lumps up to the first of these steps. Later ones need few exemplars and a short memory, and are then the
 * same at every step, so the sample at the second stands in for all.
 */
const [LAST_EARLY, STAND_IN] = [64, 128];
/** Fewer exemplars than this leave lumps in a distribution, and large jumps in a time to go. */
export const FEWEST_BLURRING = 32;
/** Lumps are sought in windows of these many levels, within so much probability of a quantile. */
const [WINDOWS, NEAR] = [[1, 2], 0.045];
/** So many walkers on one place make a point mass. */
const TIED = 16;
/** How often a smooth density may seem to have lumps, which only widens an error. */
const LUMP_EVIDENCE = Math.log(1e4);
/** A stand-in must have a distribution's mean and deviation to this share of the deviation: five standard errors of the mean. */
const ALIKE = 5 / Math.sqrt(WALKERS);

/** For those of the ascending `steps` that may have lumps. An equilibrium is at an infinite one. */
export function* samplesAt(
  step: Step,
  steps: readonly number[],
  kernels: Kernels,
): Work<Map<number, Sample>> {
  const staysLumpy = !hasDensity(step) && finiteCombinations(lawsOf(step.data.draws)) < FEWEST_BLURRING;
  const checked = steps.filter((n) => n <= LAST_EARLY || staysLumpy);
  const samples = new Map<number, Sample>();
  if (checked.length === 0) return samples;
  const ensemble = checkingEnsemble(step, kernels);
  const block = ensemble.start(0, WALKERS);
  let columns: Sample | undefined;
  for (const n of checked) {
    if (block.n < STAND_IN) {
      yield* advanced(ensemble, block, n <= LAST_EARLY ? n : STAND_IN);
      columns = block.state.map((column) => column.slice(0, block.count).sort());
      yield block.count * COST.crossCheck.walker;
    }
    if (columns!.every((column) => column.every(Number.isFinite))) samples.set(n, columns!);
  }
  return samples;
}

/** The distribution at step n, with the lumps that the sample shows, and a discrepancy along each axis on which it contradicts it. */
export function crossChecked(
  distribution: Distribution,
  sample: Sample | undefined,
  finest: readonly number[],
  n: number,
): Distribution {
  if (!sample || (n > LAST_EARLY && !standsFor(sample, distribution))) return distribution;
  const lumps = (axis: number, p: number) =>
    hasAtomNear(p, sample[axis]) ? 0 : errorInLumps(p, sample[axis], (q) => distribution.quantile(axis, q));
  if (n > LAST_EARLY) return { ...distribution, lumps };
  const discrepancies = sample.map((values, axis) => {
    const seen = LEVELS.map((p) => values[Math.floor(p * WALKERS)]);
    const found = (shift: number) => LEVELS.map((p) => distribution.quantile(axis, p + shift));
    const [lows, middles, highs] = [found(-BAND), found(0), found(BAND)];
    const isOff = seen.some((x, k) => x < lows[k] - finest[axis] || x > highs[k] + finest[axis]);
    if (!isOff) return { distance: 0, mass: 0 };
    const masses = middles.map((x, k) => Math.abs(countUpTo(values, x) / WALKERS - LEVELS[k]));
    return { distance: Math.max(...seen.map((x, k) => Math.abs(x - middles[k]))), mass: Math.max(...masses) };
  });
  return { ...distribution, lumps, discrepancies };
}

function standsFor(sample: Sample, distribution: Distribution): boolean {
  const shares = new Float64Array(WALKERS).fill(1 / WALKERS);
  return sample.every((values, axis) => {
    const [own, other] = [distribution.moments(axis), weightedMoments(values, shares)];
    const deviation = Math.sqrt(own.variance);
    return (
      Math.max(Math.abs(other.mean - own.mean), Math.abs(Math.sqrt(other.variance) - deviation)) <=
      ALIKE * deviation
    );
  });
}

/** A point mass, as on a lattice or at a clip, is no lump: no window could hold a given share of it. */
function hasAtomNear(p: number, values: Float64Array): boolean {
  const near = values.subarray((p - NEAR) * WALKERS, (p + NEAR) * WALKERS);
  return near.some((x, k) => k >= TIED && x - near[k - TIED] <= ROUNDING * Math.abs(x));
}

/**
 * How far the quantile of p may be off, if narrow windows about it hold too many of the `values` or too few. That shows far smaller
 * lumps than the `BAND` does.
 */
function errorInLumps(p: number, values: Float64Array, quantile: (p: number) => number): number {
  const levels = LEVELS.filter((level) => Math.abs(level - p) < NEAR);
  const below = levels.map((level) => countUpTo(values, quantile(level)));
  const isLumpy = WINDOWS.some((width) =>
    indices(levels.length - width).some((k) => {
      const share = levels[k + width] - levels[k];
      return shareEvidence(below[k + width] - below[k], WALKERS, share, share) > LUMP_EVIDENCE;
    }),
  );
  if (!isLumpy) return 0;
  const margin = 2 * Math.sqrt(p * (1 - p) * WALKERS);
  const ends = [-margin, margin].map((shift) => values[Math.round(p * WALKERS + shift)]);
  return Math.max(...ends.map((end) => Math.abs(end - quantile(p))));
}
