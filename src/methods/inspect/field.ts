/** The drift A = <H> and the diffusion B = <H Hᵀ> of Leen and Moody's eq. 8, over a few weights. */
import { div, elements, mul, sub } from "../../formula/build.ts";
import type { Expr } from "../../formula/graph.ts";
import type { Interval, Step } from "../../model/step.ts";
import { meansOf, type Subject } from "./means.ts";

/** Fields are mapped, and searched for zeros, over at most this many weights. */
export const MOST_MAPPED = 3;
/** A drift this small against the size of H is what rounding leaves of a sum that cancels. */
const CANCELLED = 1e-14;

export type Box = readonly Interval[];

/** One column for each weight, and for each pair of weights. */
export interface Coefficients {
  readonly drift: Float64Array[];
  readonly diffusion: Float64Array[][];
}

export interface Field {
  /** One column for each coordinate. */
  at(points: readonly Float64Array[]): Coefficients;
  readonly isExact: boolean;
  /** Of one point, in nanoseconds. */
  readonly work: number;
}

/** The scalars of H. With more `dimensions` than weights, those of the whole state's move over the rate. */
export function updateOf(step: Step, dimensions = 0): Expr[] {
  const H = step.H.flatMap(elements);
  if (dimensions <= H.length) return H;
  return step.state.flatMap(({ variable, next }) => elements(div(sub(next, variable), step.rate)));
}

export function fieldOf(subject: Subject, dimensions: number, fineness: number): Field {
  const H = updateOf(subject.step, dimensions);
  const products = H.flatMap((left, i) => H.slice(0, i + 1).map((right) => mul(left, right)));
  const means = meansOf(subject, [...H, ...products], fineness);
  return {
    isExact: means.isExact,
    work: means.work,
    at(points) {
      const columns = means.at(points, points[0].length);
      const lower = (i: number, j: number) => columns[H.length + (i * (i + 1)) / 2 + j];
      const diffusion = H.map((_, i) => H.map((__, j) => lower(Math.max(i, j), Math.min(i, j))));
      const drift = diffusion.map((row, i) =>
        columns[i].map((a, k) => (Math.abs(a) / Math.sqrt(row[i][k]) < CANCELLED ? 0 : a)),
      );
      return { drift, diffusion };
    },
  };
}

/** Points along each axis of a mesh that costs about `points` evaluations, within these bounds. */
export function sideFor(points: number, dimensions: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, Math.floor(points ** (1 / dimensions))));
}
