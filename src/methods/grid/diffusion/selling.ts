/** Selling's decomposition of a positive definite matrix into diffusions along three vectors of whole numbers. */

export type Vector = readonly [number, number];

/** The entries (0, 0), (0, 1) and (1, 1) of a symmetric matrix. */
export type Symmetric = readonly [number, number, number];

export interface Direction {
  readonly vector: Vector;
  readonly weight: number;
}

/**
 * The matrix is Σ weight · vector vectorᵀ, with no weight negative. Three vectors that sum to 0 and span the lattice
 * are exchanged, one at a time, until each two make an obtuse angle under the matrix. The vectors' length grows with
 * the root of its condition number at worst.
 */
export function selling([xx, xy, yy]: Symmetric): Direction[] {
  const inner = (u: Vector, v: Vector) =>
    xx * u[0] * v[0] + xy * (u[0] * v[1] + u[1] * v[0]) + yy * u[1] * v[1];
  let u: Vector = [1, 0];
  let v: Vector = [0, 1];
  let w: Vector = [-1, -1];
  const directions: Direction[] = [];
  while (directions.length < 3) {
    const weight = -inner(u, v);
    if (weight >= 0) {
      directions.push({ vector: [-w[1], w[0]], weight });
      [u, v, w] = [v, w, u];
    } else {
      directions.length = 0;
      [u, w] = [
        [-u[0], -u[1]],
        [u[0] - v[0], u[1] - v[1]],
      ];
    }
  }
  return directions;
}
