/** What a Krylov space tells of its map. Import it late, like the decompositions that it uses. */
import { indices } from "./arrays.ts";
import { solvedByLu } from "./decompositions.ts";
import { eigenpairsOf } from "./hessenberg.ts";
import type { KrylovSpace } from "./krylov.ts";
import { identity, plus } from "./matrix.ts";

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

/** None if there is no product, or if one has overflowed. */
function decomposed(space: KrylovSpace) {
  const map = space.reduced();
  if (space.size === 0 || !map.values.every(Number.isFinite)) return [];
  const scale = space.scale || 1;
  const pairs = eigenpairsOf({ ...map, values: map.values.map((x) => x / scale) }) ?? [];
  return pairs.map(({ value: [re, im], vector, weight }) => {
    // The arithmetic is complex, so an eigenvalue is real if no other is nearer to its conjugate.
    const isPaired = pairs.some(({ value }) => (value[0] - re) ** 2 + (value[1] + im) ** 2 < 3 * im * im);
    const residual = space.remainder * Math.hypot(...vector.subarray(-2));
    /** The real part of its vector times a + b i. */
    const realPart = (a: number, b: number) =>
      indices(space.size).map((k) => a * vector[2 * k] - b * vector[2 * k + 1]);
    return { re: scale * re, im: isPaired ? scale * im : 0, residual, vector, weight, realPart };
  });
}

/** The outer ones, by descending real part. */
export function eigenvaluesOf(space: KrylovSpace): Eigenvalue[] {
  return decomposed(space)
    .map(({ re, im, residual, vector, realPart }) => {
      // Turned so that its largest entry is real.
      const sizes = indices(space.size).map((k) => Math.hypot(vector[2 * k], vector[2 * k + 1]));
      const k = sizes.indexOf(Math.max(...sizes));
      return {
        re,
        im,
        residual,
        coordinates: realPart(vector[2 * k] / sizes[k], -vector[2 * k + 1] / sizes[k]),
      };
    })
    .sort((a, b) => b.re - a.re);
}

/** The starting vector as a sum of eigenvectors. */
export function componentsOf(space: KrylovSpace): Component[] {
  return decomposed(space)
    .filter(({ im }) => im >= 0)
    .map(({ re, im, residual, weight, realPart }) => {
      const members = im === 0 ? 1 : 2;
      const along = realPart(members * weight[0], members * weight[1]);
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
