/**
 * Russian roulette for the far tails of a product rule, which hold most of its points and next to none of its weight. A point
 * of weight w below θ survives with the probability w / θ, and then weighs θ. That keeps the mean of any f, and adds at most
 * θ E f² to its variance. The points of a grid each have a turn of their own, so their errors average out.
 */
import { columnsOf, withRoom } from "../numerics/arrays.ts";
import type { Cubature } from "../numerics/cubature.ts";
import { GOLDEN } from "../numerics/random.ts";

export interface Roulette {
  /** θ */
  readonly lightest: number;
  readonly turn: number;
}

export interface Room {
  weights: Float64Array;
  readonly columns: Float64Array[];
}

export const emptyRoom = (columns: number): Room => ({
  weights: new Float64Array(0),
  columns: columnsOf(columns, 0),
});

/** By systematic sampling. `room` may be the rule's own. */
export function survivorsOf(
  { size, weights, columns }: Cubature,
  { lightest, turn }: Roulette,
  room: Room,
): Cubature {
  const kept = (room.weights = withRoom(room.weights, size));
  columns.forEach((_, k) => (room.columns[k] = withRoom(room.columns[k], size)));
  // The size sets the rules of one point apart.
  let owed = lightest * ((GOLDEN * turn + Math.SQRT2 * size) % 1);
  let count = 0;
  for (let i = 0; i < size; i++) {
    let weight = weights[i];
    if (weight < lightest) {
      if ((owed += weight) < lightest) continue;
      owed -= weight = lightest;
    }
    for (let k = 0; k < columns.length; k++) room.columns[k][count] = columns[k][i];
    kept[count++] = weight;
  }
  return { size: count, weights: kept, columns: room.columns };
}
