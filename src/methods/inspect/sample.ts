/** The cost and the moments of H over a mesh of one or two weights, with any others at their start. */
import type { Work } from "../../chain/chain.ts";
import { concatenated, mesh } from "../../numerics/arrays.ts";
import { type Doubts, IN_A_PICTURE } from "./doubts.ts";
import { axesOf, type Coefficients, coefficientsOf, fieldPicks, sideFor } from "./field.ts";
import { type Averages, type Means, meansOf, type Products } from "./means.ts";
import { largestChange, refined } from "./refinement.ts";
import { type Box, scalarsOf, type Subject } from "./subject.ts";

/** Points along each axis, for one weight and for two: always odd, so that the middle is one of them. */
const LEAST_SIDES = [17, 17];
const MOST_SIDES = [2001, 101];
/** The rule for the data is refined only while this many points can be afforded, and is tried at this many. */
const ENOUGH_POINTS = [200, 2500];
const PROBE_SIDES = [7, 4];
const TOLERANCE = 1e-6;
/** In nanoseconds: the work between two pauses. */
const SLICE = 5e7;

export interface Sample extends Coefficients {
  readonly axes: Float64Array[];
  readonly cost: Float64Array | undefined;
  /** <Hᵢ³> and <Hᵢ⁴>, for each weight. */
  readonly cubes: Float64Array[];
  readonly fourths: Float64Array[];
}

/** Samples the weights from `first` on, one for each interval of `box`. `work` is in nanoseconds. */
export function* sampleOf(
  subject: Subject,
  first: number,
  box: Box,
  work: number,
  doubts: Doubts,
): Work<Sample> {
  const { H, loss } = subject.step;
  const m = box.length;
  const factors = scalarsOf(H).slice(first, first + m);
  const pointsOf = (axes: Float64Array[]) => [...subject.start.slice(0, first), ...mesh(axes)];
  function* settled(products: Products) {
    const side = PROBE_SIDES[m - 1];
    const aim = { tolerance: TOLERANCE, work: work / ENOUGH_POINTS[m - 1] };
    const found = yield* refined(meansOf(subject, products), pointsOf(axesOf(box, side)), side ** m, aim);
    return { means: found.means, change: largestChange(found) };
  }

  // Each is averaged apart, as a lower degree may have an exact rule where a higher has none.
  const field = yield* settled({ factors, picks: fieldPicks(m) });
  const higher = yield* settled({
    factors,
    picks: [3, 4].flatMap((order) => factors.map((_, i) => Array<number>(order).fill(i))),
  });
  const cost = loss && (yield* settled({ factors: [loss], picks: [[0]] }));
  doubts.note("the arrays over the range", Math.max(field.change, cost?.change ?? 0), IN_A_PICTURE);
  doubts.note("the higher terms", higher.change, 10 * IN_A_PICTURE);

  const each = field.means.work + higher.means.work + (cost?.means.work ?? 0);
  const axes = axesOf(box, sideFor(work / each, m, LEAST_SIDES[m - 1], MOST_SIDES[m - 1]) | 1);
  const over = (means: Means) => inSlices(means, pointsOf(axes), axes[0].length ** m);
  const { values } = yield* over(higher.means);
  return {
    axes,
    ...coefficientsOf(yield* over(field.means), m),
    cost: cost && (yield* over(cost.means)).values[0],
    cubes: values.slice(0, m),
    fourths: values.slice(m),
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
