// The first two moments of an affine rule. With z = (w, 1), a step is z ← z + G(x) z, so M = E z zᵀ changes by
// <G> M + M <G>ᵀ + <G M Gᵀ>. The Fokker–Planck equation has that as its rate of change; the SDE, less <G> M <G>ᵀ.
import { Matrix } from "ml-matrix";
import { range } from "./calculus.js";

/** Long enough for any of the models to settle. */
const FOR_EVER = 2 ** 15;

function exponentialOf(matrix) {
  const [small, one] = [Matrix.div(matrix, 16), Matrix.eye(matrix.rows)];
  return range(20, (k) => 20 - k)
    .reduce((series, k) => small.mmul(series).div(k).add(one), one)
    .mpow(16);
}

/** `outcomes` are { chance, move }, where `move` is G without its last row. Gives each weight's mean and variance. */
export function momentsAfter({ outcomes, start }, method, steps) {
  const size = start.length + 1;
  const meanOf = (f) =>
    outcomes
      .map(({ chance, move }) => Matrix.mul(f(new Matrix([...move, range(size, () => 0)])), chance))
      .reduce((a, b) => a.add(b));
  const [drift, one] = [meanOf((move) => move), Matrix.eye(size)];
  const change = meanOf((move) => move.kroneckerProduct(move))
    .add(drift.kroneckerProduct(one))
    .add(one.kroneckerProduct(drift));
  if (method === "sde") change.sub(drift.kroneckerProduct(drift));
  const step = method === "exact" ? change.add(Matrix.eye(size ** 2)) : exponentialOf(change);
  const z = Matrix.columnVector([...start, 1]);
  const moments = step.mpow(Math.min(steps, FOR_EVER)).mmul(z.kroneckerProduct(z)).to1DArray();
  return start.map((_, i) => {
    const mean = moments[i * size + size - 1];
    return { mean, variance: moments[i * size + i] - mean ** 2 };
  });
}
