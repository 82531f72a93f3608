/** What a Krylov space tells of its map. Import it late, like the decompositions that it uses. */
import { eigensystemOf, solvedByLu, solvedByQr } from "./decompositions.ts";
import type { KrylovSpace } from "./krylov.ts";
import { columnOf, identity, plus } from "./matrix.ts";

export interface Eigenvalue {
  readonly re: number;
  readonly im: number;
  /** |A x − λ x| for its vector x of length 1. */
  readonly residual: number;
  /** The real part of that vector, in the basis. */
  readonly coordinates: readonly number[];
}

/** A real eigenvalue, or the upper one of a conjugate pair. */
export interface Component extends Omit<Eigenvalue, "coordinates"> {
  /** The share of the starting vector that lies along it, by length. */
  readonly amplitude: number;
  /** That part of the starting vector, over its whole length. */
  readonly part: () => Float64Array;
}

/** The starting vector over its length, in the basis of the space. */
const firstUnit = ({ size }: KrylovSpace) => new Float64Array(size).fill(1, 0, 1);

/** Undefined if there is no product, or if one has overflowed. */
function decomposed(space: KrylovSpace) {
  const { size } = space;
  const map = space.reduced();
  if (size === 0 || !map.values.every(Number.isFinite)) return undefined;
  const scale = space.scale || 1;
  const found = eigensystemOf({ ...map, values: map.values.map((x) => x / scale) });
  const { vectors } = found;
  const pairs = found.re.map((re, k) => {
    const im = found.im[k];
    const places = im === 0 ? [k] : [k, k + Math.sign(im)];
    const columns = places.map((place) => [...columnOf(vectors, place)]);
    const tail = Math.hypot(...columns.map((column) => column[size - 1])) / Math.hypot(...columns.flat());
    return { re: scale * re, im: scale * im, residual: space.remainder * tail, places, columns };
  });
  return { vectors, pairs };
}

/** The outer ones, by descending real part. */
export function eigenvaluesOf(space: KrylovSpace): Eigenvalue[] {
  return (decomposed(space)?.pairs ?? [])
    .map(({ re, im, residual, columns }) => ({ re, im, residual, coordinates: columns[0] }))
    .sort((a, b) => b.re - a.re);
}

/** The starting vector as a sum of eigenvectors. None if those do not span the space. */
export function componentsOf(space: KrylovSpace): Component[] {
  const found = decomposed(space);
  const weights = found && solvedByQr(found.vectors, firstUnit(space));
  if (!found || !weights) return [];
  return found.pairs
    .filter(({ im }) => im >= 0)
    .map(({ re, im, residual, places, columns }) => {
      const along = columns[0].map((_, row) =>
        places.reduce((sum, place, j) => sum + weights[place] * columns[j][row], 0),
      );
      return { re, im, residual, amplitude: Math.hypot(...along), part: () => space.vectorAt(along) };
    });
}

/** The x of x = A x + start, with its residual against the start. That is infinite where there is no x. */
export function fixedPointOf(space: KrylovSpace): { coordinates: number[]; residual: number } {
  const { size } = space;
  if (size === 0) return { coordinates: [], residual: 0 };
  const unit = solvedByLu(plus(identity(size), space.reduced(), -1), firstUnit(space));
  if (!unit) return { coordinates: [], residual: Infinity };
  return {
    coordinates: unit.map((x) => x * space.length),
    residual: space.remainder * Math.abs(unit[size - 1]),
  };
}
