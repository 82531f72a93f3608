/**
 * The moments of z jointly with a data process obey a linear recursion, x ← T x. It is block triangular: the moments of
 * the process alone (order 0) feed those of order 1 in z, and both feed those of order 2. So the growth rate of each order
 * is the spectral radius of its own block, and the long run is solved one order after the other, in Krylov spaces.
 */
import type { Parameter } from "../../../model/step.ts";
import { addScaled, largestMagnitude, lengthOf } from "../../../numerics/arrays.ts";
import { KrylovSpace } from "../../../numerics/krylov.ts";
import { randomWords } from "../../../numerics/random.ts";
import { eigenvaluesOf, fixedPointOf } from "../../../numerics/ritz.ts";
import type { Work } from "../../../numerics/work.ts";
import { ROUNDING } from "../linear.ts";
import type { Order } from "./plan.ts";

/** E[y] and E[y yᵀ] for y = z − origin, over all states of the process. */
export interface RawMoments {
  readonly origin: Float64Array;
  readonly first: Float64Array;
  readonly second: Float64Array;
}

/** T over a whole number of epochs, with the process in its long-run law. */
export interface Cycle {
  readonly steps: number;
  /** The moments of learners that are all at the origin. */
  readonly atOrigin: Float64Array;
  /** For each moment, the variables of z in it, or −1; and the size of its factor from the process. */
  readonly factors: readonly [Int32Array, Int32Array];
  readonly units: Float64Array;
  apply(x: Float64Array): Work<Float64Array>;
  /** The mean over the steps that follow x. */
  average(x: Float64Array): Work<RawMoments>;
}

export interface Recursion {
  /** Whether a finer quadrature would give the same, for all that has been asked so far. */
  isExact(): boolean;
  /** The mean of the start. */
  readonly start: Float64Array;
  /** `sizes` are the largest that the terms of each mean have been. */
  follow(
    at: readonly number[],
    visit: (raw: RawMoments, sizes: Float64Array, n: number) => Work<void>,
  ): Work<void>;
  /** `changed` holds other values for the parameters that the recursion was told are free. */
  cycle(origin: Float64Array, order: Order, changed?: readonly Parameter[]): Work<Cycle>;
}

/** A cycle has at least so many steps, in which what the process soon forgets dies out. */
export const stepsOfCycle = (period: number): number => period * Math.ceil(6 / period);

/** The sizes at which a Krylov space is looked at. */
const LOOKS = [1, 2, 3, 4, 6, 8, 12, 18, 27, 40, 60, 90, 135];
/** An eigenvalue is found once its residual is this share of its distance from 1, or is rounding. */
const SETTLED = { share: 1e-6, rounding: 1e-14 };
const MOST_RESTARTS = 8;

/** How far each variable gets from the origin in one cycle, which gives it a unit. It is `still` for one that stays. */
export function* reachOf(cycle: Cycle, still = 1): Work<Float64Array> {
  const { first, second } = yield* cycle.average(cycle.atOrigin);
  return first.map((_, i) => {
    const reach = second.length > 0 ? Math.sqrt(second[i * (first.length + 1)]) : Math.abs(first[i]);
    return reach <= 1e-100 ? still : reach < 1e100 ? reach : 1;
  });
}

/** The moments of one order, each in its own unit. */
function blockOf(cycle: Cycle, order: Order, scales: Float64Array) {
  const [left, right] = cycle.factors;
  const places = Int32Array.from(left.keys()).filter(
    (k) => Number(left[k] >= 0) + Number(right[k] >= 0) === order,
  );
  const units = Float64Array.from(places, (k) => cycle.units[k] * scales[left[k]] * (scales[right[k]] ?? 1));
  const taken = (x: Float64Array) => units.map((unit, i) => x[places[i]] / unit);
  const placed = (own: Float64Array) => {
    const x = new Float64Array(left.length);
    for (let i = 0; i < own.length; i++) x[places[i]] = own[i] * units[i];
    return x;
  };
  return {
    size: places.length,
    taken,
    placed,
    /** Grows the space up to each size of `LOOKS` in turn, until it is `enough`. False if a product overflows. */
    *grow(space: KrylovSpace, enough: () => boolean): Work<boolean> {
      for (const size of LOOKS) {
        while (!space.isClosed && space.size < size) {
          const image = taken(yield* cycle.apply(placed(space.newest)));
          if (!(largestMagnitude(image) < 1e140) || image.some(Number.isNaN)) return false;
          yield space.extend(image);
        }
        yield 30 * space.size ** 3;
        if (enough() || space.isClosed) break;
      }
      return true;
    },
  };
}

export interface Growth {
  /** The factor by which the moments of one order grow in a cycle, and its error. */
  readonly factor: number;
  readonly error: number;
  /** Moments along which they do so. */
  readonly shape?: () => Float64Array;
}

export function* growthOf(cycle: Cycle, order: Order, scales: Float64Array): Work<Growth> {
  const block = blockOf(cycle, order, scales);
  const random = randomWords(1);
  const space = new KrylovSpace(new Float64Array(block.size).map(() => 0.5 + random() / 2 ** 32));
  let growth: Growth = { factor: NaN, error: Infinity };
  const isFinite = yield* block.grow(space, () => {
    const size = ({ re, im }: { re: number; im: number }) => Math.hypot(re, im);
    const [top] = eigenvaluesOf(space).sort((a, b) => size(b) - size(a));
    if (!top) return false;
    const factor = size(top);
    const error = 10 * top.residual + 16 * ROUNDING.step * cycle.steps * Math.max(factor, space.scale);
    growth = { factor, error, shape: () => block.placed(space.vectorAt(top.coordinates)) };
    return top.residual <= SETTLED.share * Math.abs(1 - factor) + SETTLED.rounding;
  });
  return isFinite ? growth : { factor: Infinity, error: 0 };
}

/** Whether the moments die out. Null if they may stay as they are. */
export const decays = ({ factor, error }: Growth): boolean | null =>
  Math.abs(factor - 1) > error ? factor < 1 : null;

/**
 * Brings the moments of one order in `x` to their fixed point, given the lower ones. Returns the size of the last residual
 * and of the rounding in it, in the units of `scales`. Over the block's distance from 1, that bounds the error.
 */
export function* settle(cycle: Cycle, order: Order, scales: Float64Array, x: Float64Array): Work<number> {
  const block = blockOf(cycle, order, scales);
  for (let [round, last] = [0, Infinity]; ; round++) {
    const [own, residual] = [block.taken(x), block.taken(yield* cycle.apply(x))];
    addScaled(residual, -1, own);
    const [left, rounding] = [lengthOf(residual), ROUNDING.step * cycle.steps * largestMagnitude(own)];
    if (!(left > rounding && left < last / 2) || round === MOST_RESTARTS) return left + rounding;
    last = left;
    const space = new KrylovSpace(residual);
    let found = fixedPointOf(space);
    const goal = Math.max(SETTLED.rounding, rounding / left / 8);
    yield* block.grow(space, () => (found = fixedPointOf(space)).residual <= goal);
    if (found.coordinates.length === 0) return Infinity;
    addScaled(x, 1, block.placed(space.vectorAt(found.coordinates)));
  }
}
