/**
 * Rows for two state variables. Counted in cells, D is split into diffusions along three lines of nodes. The oblique
 * ones take their share of the drift, and the axes take the rest, with what the uneven cells add to it.
 */
import { indexAlong } from "../../../chain/space.ts";
import { type ActiveRegion, type AddMove, addPair } from "./active-region.ts";
import { centredRates, type Rates } from "./rates.ts";

/** On N by N nodes, the noise's correlation is at most 1 − this / N, and its slope in cells at most 1 + N / that. */
const [DECORRELATION, NODES_PER_REACH] = [2, 16];
/** Past this squared correlation the lines are long and nearly parallel, and the diffusion that fitting adds is large. */
const MOST_FITTED = 0.8;
/** The Péclet number up to which centred rates need no added diffusion. */
const MOST_PECLET = 2;

export function planeRows(domain: ActiveRegion, usualRates: Rates) {
  const { space, axes, coefficients } = domain;
  return (node: number, add: AddMove): void => {
    const move = (axis: number, offset: number) =>
      axes[axis].displacement(indexAlong(space, axis, node), offset);
    const widths = [(move(0, 1) - move(0, -1)) / 2, (move(1, 1) - move(1, -1)) / 2];
    const [xx, xy, yy] = coefficients.diffusion;
    const matrix = tamed(
      [xx[node] / widths[0] ** 2, xy[node] / (widths[0] * widths[1]), yy[node] / widths[1] ** 2],
      Math.sqrt(space.size),
    );
    const rates = matrix[1] ** 2 > MOST_FITTED * matrix[0] * matrix[2] ? centredRates : usualRates;
    const directions = selling(matrix);
    const oblique = directions.filter(({ vector, weight }) => weight > 0 && !vector.includes(0));
    const drift = [coefficients.drift[0][node], coefficients.drift[1][node]];
    // On uneven cells two opposite moves do not cancel, and so carry a drift of their own.
    const [ax, ay] = drift.map(
      (wanted, axis) =>
        oblique.reduce(
          (rest, { vector, weight }) =>
            rest - weight * (move(axis, vector[axis]) + move(axis, -vector[axis])),
          wanted,
        ) / widths[axis],
    );
    for (const direction of oblique) {
      const { vector, weight } = direction;
      const arms = domain.arms(node, vector);
      const pair = rates(speedAlong(direction, matrix, [ax, ay]), weight, [arms[0].share, arms[1].share]);
      addPair(add, arms, pair);
      arms.forEach(({ share }, side) => {
        for (let axis = 0; axis < 2 && share > 0; axis++)
          drift[axis] -= pair[side] * share * move(axis, side ? -vector[axis] : vector[axis]);
      });
    }
    for (let axis = 0; axis < 2; axis++) {
      const weight = directions.find(({ vector }) => vector[1 - axis] === 0)?.weight ?? 0;
      const { arms, distances } = domain.alongAxis(node, axis);
      addPair(add, arms, rates(drift[axis], weight * widths[axis] ** 2, distances));
    }
  };
}

/**
 * A singular matrix has no decomposition, and a nearly singular one needs long lines. So its cross term is lowered,
 * by an amount that falls steadily with the cells' width: the refinement then sees this error as it does any other.
 */
function tamed([xx, xy, yy]: Symmetric, nodes: number): Symmetric {
  const most = Math.min(
    (1 - DECORRELATION / nodes) * Math.sqrt(xx) * Math.sqrt(yy),
    (1 + nodes / NODES_PER_REACH) * Math.min(xx, yy),
  );
  return [xx, Math.max(-most, Math.min(xy, most)), yy];
}

/** With g = D⁻¹ a, the drift is Σ weight (g · vector) vector. A line takes no more than it can without added diffusion. */
function speedAlong({ vector, weight }: Direction, [xx, xy, yy]: Symmetric, [ax, ay]: Vector): number {
  const [overX, overY] = [xy / xx, xy / yy];
  const slope = vector[0] * ((ax - overY * ay) / xx) + vector[1] * ((ay - overX * ax) / yy);
  return weight * Math.max(-MOST_PECLET, Math.min(slope / (1 - overX * overY) || 0, MOST_PECLET));
}

type Vector = readonly [number, number];

/** The entries (0, 0), (0, 1) and (1, 1) of a symmetric matrix. */
type Symmetric = readonly [number, number, number];

export interface Direction {
  readonly vector: Vector;
  readonly weight: number;
}

/**
 * Selling's decomposition of a positive definite matrix as Σ weight · vector vectorᵀ, with no weight negative.
 * Three vectors that sum to 0 and span the lattice are exchanged, one at a time, until each two make an obtuse angle
 * under the matrix. The vectors' length grows with the root of its condition number at worst.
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
      w = [u[0] - v[0], u[1] - v[1]];
      u = [-u[0], -u[1]];
    }
  }
  return directions;
}
