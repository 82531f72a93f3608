/** The cost and the moments of H over a mesh of one or two weights, with any others at their start. */
import {
  axesOf,
  type Coefficients,
  coefficientsOf,
  fieldPicks,
  sideFor,
} from "../dynamics/drift-diffusion.ts";
import {
  IN_A_PICTURE,
  largestChange,
  type QuadratureErrors,
  refined,
  type Refined,
} from "../estimate/refined-means.ts";
import { elements } from "../formula/build.ts";
import { concatenated, mesh, total } from "../numerics/arrays.ts";
import type { Work } from "../numerics/work.ts";
import type { Box, FrozenStep } from "../quadrature/frozen-step.ts";
import { type Averages, type Means, meansOf } from "../quadrature/products.ts";

/** Points along each axis, for one weight and for two: always odd, so that the middle is one of them. */
const LEAST_SIDES = [17, 17];
const MOST_SIDES = [2001, 101];
/** The quadrature is refined only while this many points can be afforded, and is tried at this many. */
const ENOUGH_POINTS = [100, 1500];
const PROBE_SIDES = [7, 4];
const TOLERANCE = 1e-6;
/** The higher moments serve an estimate of size, but are left out if a finer quadrature changes them by this share. */
const ROUGHEST = 0.2;
/** In nanoseconds: the work between two pauses. */
const SLICE = 5e7;

export interface Sample extends Coefficients {
  readonly axes: Float64Array[];
  readonly cost: Float64Array | undefined;
  readonly higher: Higher | undefined;
}

/** <Hᵢ³> and <Hᵢ⁴>, for each weight. */
export interface Higher {
  readonly cubes: Float64Array[];
  readonly fourths: Float64Array[];
}

/** Samples the weights from `first` on, one for each interval of `box`. `work` is in nanoseconds. */
export function* sampleOf(
  frozen: FrozenStep,
  first: number,
  box: Box,
  work: number,
  errors: QuadratureErrors,
): Work<Sample> {
  const { H, loss } = frozen.step;
  const m = box.length;
  const factors = H.flatMap(elements).slice(first, first + m);
  const pointsOf = (axes: Float64Array[]) => [...frozen.start.slice(0, first), ...mesh(axes)];
  const aim = { tolerance: TOLERANCE, work: work / ENOUGH_POINTS[m - 1] };
  const probes = pointsOf(axesOf(box, PROBE_SIDES[m - 1]));
  const settled = (meansAt: (refinement: number) => Means) =>
    refined(meansAt, probes, PROBE_SIDES[m - 1] ** m, aim);

  // Each is averaged apart, as a lower degree may have an exact rule where a higher has none.
  const field = yield* settled(meansOf(frozen, { factors, picks: fieldPicks(m) }));
  const cost = loss && (yield* settled(meansOf(frozen, { factors: [loss], picks: [[0]] })));
  for (const found of cost ? [field, cost] : [field])
    errors.note("the arrays over the range", largestChange(found), IN_A_PICTURE);
  const powersAt = meansOf(frozen, {
    factors,
    picks: [3, 4].flatMap((order) => factors.map((_, i) => Array<number>(order).fill(i))),
  });
  const tried = powersAt(1).work * LEAST_SIDES[m - 1] ** m < work ? yield* settled(powersAt) : undefined;
  const powers = tried && largestChange(tried) < ROUGHEST ? tried : undefined;

  const each = total([field, cost, powers].map((found) => found?.means.work ?? 0));
  const axes = axesOf(box, sideFor(work / each, m, LEAST_SIDES[m - 1], MOST_SIDES[m - 1]) | 1);
  const over = ({ means }: Refined) => inSlices(means, pointsOf(axes), axes[0].length ** m);
  const higher = powers && (yield* over(powers)).values;
  return {
    axes,
    ...coefficientsOf(yield* over(field), m),
    cost: cost && (yield* over(cost)).values[0],
    higher: higher && { cubes: higher.slice(0, m), fourths: higher.slice(m) },
  };
}

function* inSlices(means: Means, points: readonly (number | Float64Array)[], count: number): Work<Averages> {
  const length = Math.ceil(SLICE / means.work);
  const slices: Averages[] = [];
  for (let from = 0; from < count; from += length) {
    const some = points.map((column) => (typeof column === "number" ? column : column.subarray(from)));
    slices.push(means.at(some, Math.min(length, count - from)));
    yield SLICE;
  }
  const joined = (part: keyof Averages) =>
    slices[0][part].map((_, k) => concatenated(slices.map((slice) => slice[part][k])));
  return { values: joined("values"), sizes: joined("sizes") };
}
