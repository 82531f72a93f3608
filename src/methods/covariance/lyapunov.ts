/** Lyapunov's equation C = J C Jᵀ + N, whose solution Σ Jᵏ N Jᵏᵀ is all that a steady noise N leaves behind. */
import { EigenvalueDecomposition, Matrix as Plain } from "ml-matrix";
import type { Algebra } from "../../kernel/linear/algebra.ts";
import { largestMagnitude } from "../../numerics/arrays.ts";
import { COST } from "../../numerics/costs.ts";
import { diagonalOf, isDiagonal, type Matrix, normOf, plus, transposed } from "../../numerics/matrix.ts";
import type { Work } from "../../numerics/work.ts";
import { spreadChange, symmetric } from "./linear.ts";
import type { Powers } from "./powers.ts";

/** From N to C. */
export type Lyapunov = (noise: Matrix) => Work<Matrix>;

/** The orders at which eigenvectors pay. Below, doubling is as quick, and keeps small entries accurate too. */
const BY_MODES = { least: 48, most: 768 };

/** A mode slower than the fastest by this factor may be one that stands still. */
const SLOWEST = 1e-11;

export function* lyapunovOf({ fate, levels }: Powers, algebra: Algebra): Work<Lyapunov> {
  if (fate !== "fades") return byDoubling(levels, algebra);
  // The last power is too small to add anything to a square.
  return (yield* byModes(levels[0], algebra)) ?? byDoubling(levels.slice(0, -1), algebra);
}

/** For a G that is diagonal, or large and symmetric, and all of whose modes clearly fade. */
export function* byModes(drift: Matrix, algebra: Algebra): Work<Lyapunov | undefined> {
  if (isDiagonal(drift)) return byEntries(diagonalOf(drift));
  const { rows: size } = drift;
  if (size < BY_MODES.least || size > BY_MODES.most) return undefined;
  if (normOf(plus(drift, transposed(drift), -1)) > 16 * Number.EPSILON * normOf(drift)) return undefined;
  algebra.charge(COST.covariance.modes * size ** 3);
  yield algebra.bill();
  const modes = new EigenvalueDecomposition(Plain.from1DArray(size, size, drift.values), {
    assumeSymmetric: true,
  });
  const vectors = { ...drift, values: Float64Array.from(modes.eigenvectorMatrix.to1DArray()) };
  const [inverse, solve] = [transposed(vectors), byEntries(Float64Array.from(modes.realEigenvalues))];
  if (!solve) return undefined;
  return function* (noise) {
    return symmetric(algebra.sandwich(vectors, yield* solve(algebra.sandwich(inverse, noise))));
  };
}

/** For J = I + diag(g). */
function byEntries(g: Float64Array): Lyapunov | undefined {
  const least = SLOWEST * largestMagnitude(g);
  if (!g.every((x) => x < -least && x > -2)) return undefined;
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
