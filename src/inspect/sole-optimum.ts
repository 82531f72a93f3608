/** The optimum of an affine rule, in more weights than a search can cover: its drift A + J (w − start) has one zero. */
import { NOISE_FREE } from "../dynamics/noise-free-points.ts";
import { weightLabels } from "../model/step.ts";
import { total } from "../numerics/arrays.ts";
import { singularSystemOf } from "../numerics/decompositions.ts";
import { fromRows } from "../numerics/matrix.ts";
import type { Work } from "../numerics/work.ts";
import { asColumns, type FrozenStep, type Point, rowOf } from "../quadrature/frozen-step.ts";
import { type Means, meansOf, picksOf } from "../quadrature/products.ts";
import type { Optimum } from "../result/inspection.ts";
import { orNull } from "./point.ts";

/** The decomposition of this many takes a tenth of a second. */
const MOST_WEIGHTS = 128;
/** Beyond this, with J scaled to a unit diagonal, some direction is as good as flat, and no one point is the optimum. */
const WORST_CONDITION = 1e9;
/** The later steps of Newton's method remove the rounding of the first. */
const NEWTON_STEPS = 3;

/**
 * For a rule whose mean is known to be stable at some rate. Undefined unless the means over the data are exact, and
 * within `work` nanoseconds.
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
