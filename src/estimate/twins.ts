/**
 * Without noise nothing hides rounding, and a rule that stretches distances amplifies it. The digits that rounding drops
 * are taken to be random: a single orbit is followed beside twins that redraw theirs at each step, and how far those stray
 * is its rounding error.
 */
import { largestMagnitude } from "../numerics/arrays.ts";
import type { Cloud } from "./atoms.ts";

export const TWINS = 16;
/** The true orbit is one more twin, and is taken to stray no more than this many times as far as any of them. */
const SAFETY = 2;
/** A value moves by up to so many last digits. */
const JITTER = 2 * Number.EPSILON;
/** A share of a variable's size. */
const PARTED = 1e-6;

/**
 * Redraws the last digits of each value. A short one, such as a whole number or a wall, is taken to be meant exactly.
 * The rounding of several steps is some `times` as large.
 */
export function jitter(
  { columns }: Pick<Cloud, "columns">,
  randomWord: () => number,
  times = 1,
  isChosen?: (place: number) => boolean,
): void {
  for (const column of columns)
    for (let i = 0; i < column.length; i++)
      if (Math.fround(column[i]) !== column[i] && isChosen?.(i) !== false)
        column[i] += column[i] * times * JITTER * (randomWord() / 2 ** 31 - 1);
}

/** The rounding error of an orbit's `own` value. It has no bound if a twin is lost. */
export function strayOf(own: number, twins: Float64Array): number {
  const distances = twins.map((x) => (Object.is(x, own) ? 0 : Math.abs(x - own)));
  return twins.length === TWINS && !distances.includes(NaN) ? SAFETY * largestMagnitude(distances) : Infinity;
}

/** Whether two orbits are further apart than rounding that merely adds up could take them, against each variable's size. */
export const haveParted = (a: readonly number[], b: readonly number[], sizes: readonly number[]): boolean =>
  a.some((x, k) => Math.abs(x - b[k]) > PARTED * sizes[k]);

export const AMPLIFIED = {
  code: "rounding",
  message:
    "The rule has no noise, and amplifies rounding until it decides where the weights are. The errors show it. Ask for fewer steps, or give the start a distribution.",
};
