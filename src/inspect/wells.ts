/** The optima, with their cost and their noise: by a search in the range, or by a solve for an affine rule. */
import { axesOf, coefficientsAt, fieldOf, sideFor } from "../dynamics/drift-diffusion.ts";
import { polished, type Zero, zerosOfDrift } from "../dynamics/fixed-points.ts";
import { NOISE_FREE } from "../dynamics/noise-free-points.ts";
import { largestChange, type QuadratureErrors, refined } from "../estimate/refined-means.ts";
import { weightLabels } from "../model/step.ts";
import { mesh, total } from "../numerics/arrays.ts";
import { singularSystemOf } from "../numerics/decompositions.ts";
import { fromRows } from "../numerics/matrix.ts";
import type { Work } from "../numerics/work.ts";
import { asColumns, type Box, type FrozenStep, type Point, rowOf } from "../quadrature/frozen-step.ts";
import { type Means, meansOf, picksOf } from "../quadrature/products.ts";
import type { Optimum } from "../result/inspection.ts";
import { orNull } from "./point.ts";

/** The quadrature for the search must only show which zeros there are; that for the polish gives their digits. */
const SEARCH_TOLERANCE = 1e-4;
const POLISH_TOLERANCE = 1e-9;
/** About how many points the search needs at least, and the polish of one zero. */
const SEARCH_POINTS = 4000;
const POLISH_POINTS = 30;
/** The quadrature is tried, and the largest diffusion sought, at about this many points. */
const PROBES = 49;
/** The decomposition of this many takes a tenth of a second. */
const MOST_WEIGHTS = 128;
/** Beyond this, with J scaled to a unit diagonal, some direction is as good as flat, and no one point is the optimum. */
const WORST_CONDITION = 1e9;
/** The later steps of Newton's method remove the rounding of the first. */
const NEWTON_STEPS = 3;

interface Wells {
  readonly optima: Optimum[];
  /** The zeros of the drift, stable or not, at which the noise vanishes too. */
  readonly noiseFree: Zero[];
}

/** `work` is in nanoseconds, for each of the search and the polish. */
export function* wellsOf(frozen: FrozenStep, box: Box, work: number, errors: QuadratureErrors): Work<Wells> {
  const { step, kernels } = frozen;
  const fieldAt = fieldOf(frozen, box.length);
  const probes = mesh(axesOf(box, sideFor(PROBES, box.length, 3, PROBES)));
  const search = yield* refined(fieldAt, probes, probes[0].length, {
    tolerance: SEARCH_TOLERANCE,
    work: work / SEARCH_POINTS,
  });
  // The refinement ends one level beyond the first that is good enough.
  const found = zerosOfDrift(step, box, kernels, { refinement: Math.max(1, search.refinement / 2), work });
  yield work;
  if (found.length === 0) return { optima: [], noiseFree: [] };

  const aim = { tolerance: POLISH_TOLERANCE, work: work / (POLISH_POINTS * found.length) };
  const polish = yield* refined(fieldAt, asColumns(found.map(({ at }) => at)), found.length, aim);
  const zeros = found.map((zero) =>
    zero.stable && polish.refinement > 1 ? polished(zero, polish.means, box) : zero,
  );
  const points = asColumns(zeros.map(({ at }) => at));
  const costs =
    step.loss &&
    (yield* refined(meansOf(frozen, { factors: [step.loss], picks: [[0]] }), points, zeros.length, aim));
  errors.note("the drift at the optima", largestChange(polish));
  if (costs) errors.note("the cost at the optima", largestChange(costs));

  const largest = Math.max(...noiseAt(search.means, probes).filter(Number.isFinite));
  const isNoiseFree = noiseAt(polish.means, points).map((noise) => noise <= NOISE_FREE * largest);
  const optima = zeros.map(({ at, flat }, i) => ({
    at,
    cost: orNull(costs?.values[0][i] ?? NaN),
    noiseFree: isNoiseFree[i],
    flat,
  }));
  return {
    optima: optima.filter((_, i) => zeros[i].stable),
    noiseFree: zeros.filter((_, i) => isNoiseFree[i]),
  };
}

/** The trace of the diffusion. */
function noiseAt(field: Means, points: readonly Float64Array[]): number[] {
  const { diffusion } = coefficientsAt(field, points);
  return Array.from(points[0], (_, k) => total(diffusion.map((row, i) => row[i][k])));
}

/**
 * The optimum of an affine rule, in more weights than a search can cover: its drift A + J (w − start) has one zero.
 * The mean must be stable at some rate. Undefined unless the means are exact, and within `work` nanoseconds.
 */
export function* soleOptimum(frozen: FrozenStep, work: number): Work<Optimum | undefined> {
  const { H, loss } = frozen.step;
  const count = weightLabels(frozen.step).length;
  if (count > MOST_WEIGHTS) return undefined;
  const singles = picksOf(count, 1);
  const drift = meansOf(frozen, { factors: H, picks: singles })(1);
  const noise = meansOf(frozen, { factors: H, picks: singles.map(([i]) => [i, i]) })(1);
  const cost = loss && meansOf(frozen, { factors: [loss], picks: [[0]] })(1);
  if (!drift.isExact || drift.work * count > work) return undefined;

  const at = zeroOf(drift, frozen.start.slice(0, count));
  yield drift.work * count;
  if (!at) return undefined;
  const [there, away] = meansAt(noise, [at, at.map((x, k) => x + k + 1)]).map(total);
  return {
    at,
    cost: cost?.isExact ? orNull(meansAt(cost, [at])[0][0]) : null,
    noiseFree: there <= NOISE_FREE * away,
    flat: false,
  };
}

function meansAt(means: Means, points: readonly Point[]): number[][] {
  const { values } = means.at(asColumns(points), points.length);
  return points.map((_, i) => rowOf(values, i));
}

function zeroOf(drift: Means, start: Point): number[] | undefined {
  const [first, ...shifted] = meansAt(drift, [start, ...start.map((x, k) => start.with(k, x + 1))]);
  const slope = (i: number, k: number) => shifted[k][i] - first[i];
  // Columns of data in their own units differ by many powers of ten.
  const scales = first.map((_, i) => Math.sqrt(Math.abs(slope(i, i))) || 1);
  const slopes = fromRows(scales.map((row, i) => scales.map((column, k) => slope(i, k) / column / row)));
  if (!slopes.values.every(Number.isFinite)) return undefined;
  const decomposition = singularSystemOf(slopes);
  if (!(decomposition.condition < WORST_CONDITION)) return undefined;

  let point = [...start];
  for (let count = 0; count < NEWTON_STEPS; count++) {
    const step = decomposition.solve(meansAt(drift, [point])[0].map((x, i) => x / scales[i]));
    point = point.map((x, k) => x - step[k] / scales[k]);
  }
  return point;
}
