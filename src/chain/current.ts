/**
 * The probability current of a chain's masses (Leen and Moody, eq. 9). Each move carries its mass over its
 * displacement, and is counted at its midpoint; so under detailed balance opposite moves cancel exactly.
 */
import { eachEntry } from "../kernel/linear/sparse.ts";
import { columnsOf, evenly, product } from "../numerics/arrays.ts";
import type { Current } from "../result/types.ts";
import type { Chain } from "./chain.ts";
import { coordinatesOf } from "./space.ts";

/** On an even mesh of `count` points along each side of `box`, smoothed over the mesh's spacing. */
export function currentOf(
  { space, generator }: Chain,
  mass: Float64Array,
  box: readonly (readonly [number, number])[],
  count: number,
): Current {
  const coordinates = coordinatesOf(space);
  const spacings = box.map(([low, high]) => (high - low) / (count - 1));
  const [components, drift] = [0, 1].map(() => columnsOf(box.length, count ** box.length));
  const volume = product(spacings);
  const least = 1e-9 / space.size;
  const [place, flux] = [new Float64Array(box.length), new Float64Array(box.length)];
  /** Shares `flux` among the mesh's points about `place`. */
  const share = (field: Float64Array[], axis: number, index: number, weight: number): void => {
    if (axis === box.length) return flux.forEach((amount, a) => (field[a][index] += weight * amount));
    const position = (place[axis] - box[axis][0]) / spacings[axis];
    const below = Math.floor(position);
    if (below >= 0 && below < count)
      share(field, axis + 1, index * count + below, weight * (1 + below - position));
    if (below >= -1 && below < count - 1)
      share(field, axis + 1, index * count + below + 1, weight * (position - below));
  };
  for (let node = 0; node < space.size; node++) {
    if (!(Math.abs(mass[node]) > least)) continue;
    const pull = new Float64Array(box.length);
    eachEntry(generator, node, (next, index) => {
      if (generator.values[index] === 0) return;
      for (let a = 0; a < box.length; a++) {
        pull[a] += flux[a] = generator.values[index] * (coordinates[a][next] - coordinates[a][node]);
        place[a] = (coordinates[a][next] + coordinates[a][node]) / 2;
      }
      share(components, 0, 0, mass[node] / volume);
    });
    flux.set(pull);
    coordinates.forEach((column, a) => (place[a] = column[node]));
    share(drift, 0, 0, mass[node] / volume);
  }
  return { axes: box.map(([low, high]) => evenly(low, high, count)), components, drift };
}
