/** Cells that shrink in proportion to their distance from a point, beside which the density is a power of it. */
import { closestTo, type Need } from "./mesh.ts";

/** A point inside the range, towards which cells are logarithmic as far as this share of the way from the start. */
export interface Focus {
  readonly at: number;
  readonly depth: number;
}

/** Logarithmic cells are one step wide, but they cover the way to a focus in no more than so many, and to an edge in no narrower ones. */
const [MOST_CELLS, LEAST_SHARE] = [200, 0.08];

/**
 * Logarithmic cells from `at + reach` in to `depth` times that distance, and even ones within. `share` is the size of a
 * step there against the distance, and `slope` the most that a cell may have.
 */
export function logarithmicNeed(
  at: number,
  reach: number,
  depth: number,
  share: number,
  slope: number,
): Need {
  const least = Math.max(depth * Math.abs(reach), closestTo(at, reach));
  const length = Math.log(Math.abs(reach) / least);
  const relative = Math.min(Math.max(share || 0, depth > 0 ? length / MOST_CELLS : 0, LEAST_SHARE), slope);
  const distances = [least];
  for (let distance = Math.abs(reach), k = 0; distance > least; distance /= ++k < 10 ? 2 : 1024)
    distances.splice(1, 0, distance);
  const knots = [[at, least], ...distances.map((distance) => [at + Math.sign(reach) * distance, distance])];
  if (reach < 0) knots.reverse();
  return { places: knots.map(([place]) => place), widths: knots.map(([, distance]) => relative * distance) };
}
