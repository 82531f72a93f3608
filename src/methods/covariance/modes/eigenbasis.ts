/** Correlated normal inputs are independent in the eigenbasis of their covariance V Vᵀ = Q Λ Qᵀ, so Qᵀ w are modes. */
import type { Algebra } from "../../../kernel/linear/algebra.ts";
import { dot, largestMagnitude, scaled } from "../../../numerics/arrays.ts";
import { COST } from "../../../numerics/costs.ts";
import { eigensystemOf } from "../../../numerics/decompositions.ts";
import {
  applied,
  diagonalOf,
  identity,
  magnitudesOf,
  type Matrix,
  rescaled,
  transposed,
} from "../../../numerics/matrix.ts";
import type { Work } from "../../../numerics/work.ts";
import { type Moments, ROUNDING, symmetric } from "../linear.ts";
import { matrixOf } from "./slopes.ts";
import type { Correlated, Modes } from "./structure.ts";

/** Eigenvalues are known only against the largest. Where they span more than this factor, the basis is not used. */
const MOST_SPAN = 1e6;

export interface Eigenbasis {
  readonly modes: Modes;
  /** Q */
  readonly vectors: Matrix;
  /** Of the modes at the start. */
  readonly covariance: Matrix;
  /** From the moments of the modes after n steps to those of the weights. */
  ofWeights(moments: Moments, n: number): Moments;
}

export function* eigenbasisOf(given: Modes<Correlated>, algebra: Algebra): Work<Eigenbasis | undefined> {
  const { inputs, start } = given;
  const size = start.mean.length;
  yield COST.covariance.modes * size ** 3;
  const V = matrixOf(inputs.V, size, inputs.t.length);
  const { re, vectors: Q } = eigensystemOf(symmetric(algebra.across(V, V)), true);
  const span = Math.max(...re) / Math.min(...re);
  if (!(span > 0 && span <= MOST_SPAN)) return undefined;
  const inverse = transposed(Q);
  const v = Float64Array.from(re, Math.sqrt);
  // The modes' inputs are Λ^−½ Qᵀ V ξ. What the target has beside them is noise.
  const t = applied(inverse, applied(V, inputs.t)).map((x, i) => x / v[i]);
  const explained = applied(
    transposed(V),
    applied(
      Q,
      t.map((x, i) => x / v[i]),
    ),
  );
  const rest = inputs.t.map((x, j) => x - explained[j]);
  const first = symmetric(
    algebra.sandwich(inverse, rescaled(identity(size), start.variances.map(Math.sqrt))),
  );
  const modes = {
    ...given,
    offset: applied(inverse, given.offset),
    inputs: { u: scaled(v, inputs.ratio), v, t, excess: new Float64Array(size), floor: dot(rest, rest) },
    start: { mean: applied(inverse, start.mean), variances: diagonalOf(first) },
  };
  return {
    modes,
    vectors: Q,
    covariance: first,
    ofWeights(moments, n) {
      // A rotation gives each weight the errors of the largest mode. That of an eigenvalue adds up while its mode remembers.
      const blur = ROUNDING.step * Math.sqrt(size) * (size + Math.min(n, span));
      const share = moments.rounding + moments.unsolved + blur;
      const variances = diagonalOf(moments.covariance);
      const [mean, variance] = [Math.hypot(...moments.sizes, ...moments.mean), largestMagnitude(variances)];
      const everywhere = (error: number) => new Float64Array(size).fill(error);
      const covariance = symmetric(algebra.sandwich(Q, moments.covariance));
      // A weight that has a part in a mode without a variance has none.
      const parts = applied(
        magnitudesOf(Q),
        variances.map((x) => Number(x === Infinity)),
      );
      parts.forEach((part, i) => part > blur && (covariance.values[i * (size + 1)] = Infinity));
      return {
        ...moments,
        mean: applied(Q, moments.mean),
        covariance,
        sizes: everywhere(0),
        floor: {
          mean: everywhere(share * mean),
          covariance: everywhere(2 * share * variance + 2 * blur * mean * Math.sqrt(variance) || 0),
        },
      };
    },
  };
}
