/** The drift A = <H> and the diffusion B = <H Hᵀ> of Leen and Moody's eq. 8, over a few weights. */
import { weightLabels } from "../model/step.ts";
import { evenly, indices } from "../numerics/arrays.ts";
import { type Box, type FrozenStep, updateOf } from "../quadrature/frozen-step.ts";
import { type Averages, type Means, meansOf, picksOf, type Products } from "../quadrature/products.ts";

/** One column for each weight, and for each pair of weights. */
export interface Coefficients {
  readonly drift: Float64Array[];
  readonly diffusion: Float64Array[][];
}

/** The products that `coefficientsOf` reads. */
export function fieldPicks(dimensions: number): Products["picks"] {
  return [...picksOf(dimensions, 1), ...picksOf(dimensions, 2)];
}

/** Over the weights, or with more `dimensions` than those, over the whole state. */
export function fieldOf(frozen: FrozenStep, dimensions: number): (refinement: number) => Means {
  const factors = updateOf(frozen.step, dimensions > weightLabels(frozen.step).length);
  return meansOf(frozen, { factors, picks: fieldPicks(dimensions) });
}

/** The rows of a symmetric matrix, from its entries in the order of `picksOf(size, 2)`. */
export function symmetric<T>(entries: readonly T[], size: number): T[][] {
  const upper = (i: number, j: number) => entries[i * size - (i * (i + 1)) / 2 + j];
  return indices(size).map((i) => indices(size).map((j) => upper(Math.min(i, j), Math.max(i, j))));
}

export function coefficientsOf({ values }: Averages, dimensions: number): Coefficients {
  return {
    drift: values.slice(0, dimensions),
    diffusion: symmetric(values.slice(dimensions), dimensions),
  };
}

/** `points` has one column for each dimension. */
export function coefficientsAt(field: Means, points: readonly Float64Array[]): Coefficients {
  return coefficientsOf(field.at(points, points[0].length), points.length);
}

/** Points along each axis of a mesh that has about `points` in all, within these bounds. */
export function sideFor(points: number, dimensions: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, Math.floor(points ** (1 / dimensions))));
}

export function axesOf(box: Box, side: number): Float64Array[] {
  return box.map(([low, high]) => evenly(low, high, side));
}
