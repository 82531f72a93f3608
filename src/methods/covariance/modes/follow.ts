/** The moments of modes at given steps. Every step is taken. */
import type { Step } from "../../../model/step.ts";
import { largestMagnitude } from "../../../numerics/arrays.ts";
import { SLICE } from "../../../numerics/costs.ts";
import { type Matrix, zeros } from "../../../numerics/matrix.ts";
import type { Work } from "../../../numerics/work.ts";
import { alongSteps, columnMatrix, exactly, LARGEST, type Moments, overflowed, ROUNDING } from "../linear.ts";
import type { Tools } from "../noise/terms.ts";
import type { Visit } from "../propagation.ts";
import type { Eigenbasis } from "./eigenbasis.ts";
import { advance, type ModeMoments, recursionOf, startOf } from "./recursion.ts";
import { stepWorkOf } from "./route.ts";
import type { Modes } from "./structure.ts";

const MOST_AT_ONCE = 1024;
/** Smaller numbers are set to 0 from time to time, since a processor is slow on those about to underflow. */
const SMALLEST = 1e-300;

export interface Followed {
  readonly modes: Modes;
  /** Whether the whole covariance is wanted, and not only the variances. */
  readonly hasPairs: boolean;
  readonly basis?: Eigenbasis;
}

/** `visit` sees the weights alone. The means over the data are exact. */
export function* followModes(
  step: Step,
  { modes, hasPairs, basis }: Followed,
  at: readonly number[],
  visit: Visit,
  { kernels }: Tools,
): Work<true> {
  const size = modes.slope.length;
  const recursion = recursionOf(modes);
  const moments = startOf(modes, hasPairs ? belowDiagonal(basis?.covariance ?? zeros(size)) : undefined);
  const work = stepWorkOf(modes, hasPairs);
  const most = Math.min(MOST_AT_ONCE, Math.ceil(SLICE.progress / work));
  const ratesFrom = alongSteps(step, [step.rate], most, kernels);
  /** The variances as they were marked when the first of them overflowed. The mean goes on alone. */
  let lost: Float64Array | undefined;
  let [n, hasOverflowed] = [0, false];
  for (const stop of at) {
    while (n < stop && !hasOverflowed) {
      const count = Math.min(most, stop - n);
      const [rates] = ratesFrom(n, count);
      for (let k = 0; k < count; k++)
        if (!(advance(recursion, moments, rates[k]) < size * LARGEST ** 2)) lost ??= markedOf(moments);
      n += count;
      hasOverflowed = !(largestMagnitude(moments.w) < LARGEST);
      if (count === most) flush(moments);
      yield count * work;
    }
    const unlessOverflowed = (values: Float64Array) => values.map((x) => (hasOverflowed ? NaN : x));
    const variances = lost ?? unlessOverflowed(moments.own.ww);
    const covariance = moments.pairs ? whole(variances, moments.pairs.ww) : columnMatrix(variances);
    const own: Moments = {
      ...exactly(unlessOverflowed(moments.w), covariance),
      hasOverflowed,
      sizes: moments.sizes.slice(),
      rounding: ROUNDING.first + n * ROUNDING.step,
      // That of the sum over the modes.
      unsolved: size * Number.EPSILON,
    };
    yield* visit(basis ? basis.ofWeights(own, n) : own, stop);
  }
  return true;
}

/** A mean that overflows with no noise leaves variances that are not numbers, and not infinite either. */
const markedOf = ({ own: { ww } }: ModeMoments) =>
  ww.some((x) => x >= LARGEST ** 2) ? overflowed(ww) : ww.map(() => NaN);

function flush({ w, p, sizes, own, pairs = own }: ModeMoments): void {
  for (const values of [w, p, sizes, ...[own, pairs].flatMap(({ ww, wp, pw, pp }) => [ww, wp, pw, pp])])
    for (let i = 0; i < values.length; i++) if (Math.abs(values[i]) < SMALLEST) values[i] = 0;
}

function belowDiagonal({ rows, values }: Matrix): Float64Array {
  const below = new Float64Array((rows * (rows - 1)) / 2);
  for (let i = 1, k = 0; i < rows; k += i++) below.set(values.subarray(i * rows, i * rows + i), k);
  return below;
}

function whole(variances: Float64Array, below: Float64Array): Matrix {
  const size = variances.length;
  const matrix = zeros(size);
  for (let i = 0, k = 0; i < size; i++) {
    for (let j = 0; j < i; j++) matrix.values[i * size + j] = matrix.values[j * size + i] = below[k++];
    matrix.values[i * size + i] = variances[i];
  }
  return matrix;
}
