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
  const components = columnsOf(box.length, count ** box.length);
  const volume = product(spacings);
  const least = 1e-9 / space.size;
  const share = (axis: number, index: number, flux: number, from: number, to: number): void => {
    if (axis === box.length) {
      for (let a = 0; a < axis; a++)
        components[a][index] += flux * (coordinates[a][to] - coordinates[a][from]);
      return;
    }
    const place = ((coordinates[axis][from] + coordinates[axis][to]) / 2 - box[axis][0]) / spacings[axis];
    const below = Math.floor(place);
    if (below >= 0 && below < count)
      share(axis + 1, index * count + below, flux * (1 + below - place), from, to);
    if (below >= -1 && below < count - 1)
      share(axis + 1, index * count + below + 1, flux * (place - below), from, to);
  };
  for (let node = 0; node < space.size; node++) {
    if (!(Math.abs(mass[node]) > least)) continue;
    eachEntry(generator, node, (next, index) => {
      if (generator.values[index] !== 0)
        share(0, 0, (mass[node] * generator.values[index]) / volume, node, next);
    });
  }
  return { axes: box.map(([low, high]) => evenly(low, high, count)), components };
}
