/** Lyapunov's equation C = J C Jᵀ + N, whose solution Σ Jᵏ N Jᵏᵀ is all that a steady noise N leaves behind. */
import type { Algebra } from "../../kernel/linear/algebra.ts";
import { addScaled, dot, largestMagnitude } from "../../numerics/arrays.ts";
import { COST } from "../../numerics/costs.ts";
import { eigensystemOf } from "../../numerics/decompositions.ts";
import {
  applied,
  diagonalOf,
  identity,
  isDiagonal,
  magnitudesOf,
  type Matrix,
  normOf,
  plus,
  plusIdentity,
  traceBound,
  transposed,
} from "../../numerics/matrix.ts";
import type { Work } from "../../numerics/work.ts";
import { type Linear, ROUNDING, spreadChange, symmetric } from "./linear.ts";

/** The orders at which eigenvectors pay. Below, doubling is as quick, and keeps small entries accurate too. */
const BY_MODES = { least: 48, most: 768 };
/** Eigenvectors serve where the diagonal spans less than the first factor, and the eigenvalues less than the second. */
const SPAN = { diagonal: 100, modes: 1e11 };
/** An entry of a power that has fallen to this share of its peak leaves nothing of its square. */
const FADED = 1e-9;
/** Once rounding may have changed a power by this share, the sign of its growth is not known. */
const BLURRED = 0.25;
/** The size of a power that has grown beyond doubt. */
export const GROWN = 1e12;

/** From N to C. */
export type Lyapunov = (noise: Matrix) => Work<Matrix>;

/** For powers that decay. */
export function* lyapunovOf({ levels }: Powers, algebra: Algebra): Work<Lyapunov> {
  // The last power is too small to add anything to a square.
  return (yield* byModes(levels[0], algebra)) ?? byDoubling(levels.slice(0, -1), algebra);
}

/** For a G that is diagonal, or large and symmetric, and all of whose modes clearly fade. */
export function* byModes(drift: Matrix, algebra: Algebra): Work<Lyapunov | undefined> {
  if (isDiagonal(drift)) return byEntries(diagonalOf(drift));
  const { rows: size } = drift;
  if (size < BY_MODES.least || size > BY_MODES.most || !isWithin(diagonalOf(drift), SPAN.diagonal))
    return undefined;
  if (normOf(plus(drift, transposed(drift), -1)) > 16 * Number.EPSILON * normOf(drift)) return undefined;
  algebra.charge(COST.covariance.modes * size ** 3);
  yield algebra.bill();
  const { re, vectors } = eigensystemOf(drift, true);
  const [inverse, solve] = [transposed(vectors), byEntries(Float64Array.from(re))];
  if (!solve || !isWithin(Float64Array.from(re), SPAN.modes)) return undefined;
  return function* (noise) {
    return symmetric(algebra.sandwich(vectors, yield* solve(algebra.sandwich(inverse, noise))));
  };
}

function isWithin(values: Float64Array, span: number): boolean {
  const least = largestMagnitude(values) / span;
  return values.every((x) => Math.abs(x) > least);
}

/** For J = I + diag(g). */
function byEntries(g: Float64Array): Lyapunov | undefined {
  if (!g.every((x) => x < 0 && x > -2)) return undefined;
  return function* (noise) {
    const sum = symmetric(noise);
    for (let i = 0, k = 0; i < g.length; i++)
      for (let j = 0; j < g.length; j++) sum.values[k++] /= -(g[i] + g[j] + g[i] * g[j]);
    yield 10 * sum.values.length;
    return sum;
  };
}

function byDoubling(levels: readonly Matrix[], algebra: Algebra): Lyapunov {
  return function* (noise) {
    let sum = symmetric(noise);
    for (const level of levels) {
      sum = plus(spreadChange(level, sum, algebra), sum, 2);
      yield algebra.bill();
    }
    return sum;
  };
}

/** The powers J, J², J⁴ … of J = I + G, which give sums over all time by doubling (Smith, 1968). */
export interface Powers {
  /** Jⁿ tends to 0; grows; or does neither for as long as rounding lets it be followed, as in a cycle. */
  readonly behaviour: "decays" | "grows" | "undecided";
  /** Entry k is J^(2^k) − I. */
  readonly levels: readonly Matrix[];
  /** The last power. */
  readonly limit: Matrix;
  /** The relative error that the rounding of G leaves in sums over them. */
  readonly rounding: number;
}

/** (I + G)² − I */
export const doubled = (change: Matrix, algebra: Algebra): Matrix =>
  plus(algebra.product(change, change), change, 2);

/** I + `level`, without what is only the rounding of that sum. */
export function powerOf(level: Matrix): Matrix {
  const power = plusIdentity(level);
  for (let k = 0; k < power.values.length; k += power.rows + 1)
    if (Math.abs(power.values[k]) <= ROUNDING.step) power.values[k] = 0;
  return power;
}

/** The size of a power, in any units. It is about its largest eigenvalue, if that stands out. */
export const sizeOfPower = (power: Matrix): number => Math.sqrt(traceBound(power, power));

/**
 * The relative error of P = Jⁿ, over n. An error δG moves the modes that are left in P by tr(P δG), so a slow mode is
 * blurred only by the entries of G that it is made of, and not by those of faster ones.
 */
export function blurOf(power: Matrix, drift: Matrix, stored?: Float64Array): number {
  const ofOne = stored ? dot(stored, diagonalOf(power).map(Math.abs)) : 0;
  return (4 * ROUNDING.step * (traceBound(power, drift) + ofOne / 4)) / Math.max(1, sizeOfPower(power));
}

/** For a G that is not singular. */
export function* powersOf({ drift, stored }: Linear, algebra: Algebra): Work<Powers> {
  const levels = [drift];
  const peaks = identity(drift.rows).values;
  for (let [steps, rounding] = [1, ROUNDING.first]; ; steps *= 2) {
    const last = levels[levels.length - 1];
    const limit = powerOf(last);
    let hasFaded = true;
    for (let k = 0; k < peaks.length; k++) {
      peaks[k] = Math.max(peaks[k], Math.abs(limit.values[k]));
      hasFaded &&= Math.abs(limit.values[k]) <= FADED * peaks[k];
    }
    if (!(sizeOfPower(limit) < GROWN)) return { behaviour: "grows", levels, limit, rounding };
    if (hasFaded) return { behaviour: "decays", levels, limit, rounding };
    rounding += steps * blurOf(limit, drift, stored);
    if (!(rounding < BLURRED)) return { behaviour: "undecided", levels, limit, rounding };
    levels.push(doubled(last, algebra));
    yield algebra.bill() + 20 * peaks.length;
  }
}

/** About Σ |Jᵏ| r over the steps that the levels span: how far errors of size r in each step can add up. */
export function piledUp(levels: readonly Matrix[], errors: Float64Array): Float64Array {
  const sum = errors.slice();
  levels.forEach((level, k) => addScaled(sum, 2 ** k, applied(magnitudesOf(powerOf(level)), errors)));
  return sum;
}

/** Σ Jᵏ r */
export function summed({ levels }: Powers, first: Float64Array): Float64Array {
  return levels.reduce((sum, level) => {
    const next = applied(level, sum);
    addScaled(next, 2, sum);
    return next;
  }, first);
}
