/**
 * Without noise nothing hides rounding, and a rule that stretches distances amplifies it. The tent map shifts one bit
 * out at each step and a 0 in, so that every orbit in floating point ends on 0, and next to no real one does. The digits
 * that rounding drops are therefore taken to be random. Under a continuous start they are, and its atoms take them on.
 * A single start is followed as it is, beside twins that take them on, and how far those stray is its rounding error.
 */
import type { Cloud } from "../../estimate/atoms.ts";
import { sumOfErrors } from "../../estimate/error-terms.ts";
import type { Quantities } from "../../estimate/quantity.ts";
import { valuesAt } from "../../estimate/state.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { type Step, weightLabels } from "../../model/step.ts";
import { largestMagnitude } from "../../numerics/arrays.ts";
import { QUANTILES } from "../../result/types.ts";

const TWINS = 16;
/** The true orbit is one more twin, and is taken to stray no more than this many times as far as any of them. */
const SAFETY = 2;
/** A value moves by up to so many last digits. */
const JITTER = 2 * Number.EPSILON;

export const twinsOf = ({ columns }: Cloud): Cloud => ({
  columns: columns.map(([x]) => new Float64Array(TWINS).fill(x)),
  weights: new Float64Array(TWINS).fill(1 / TWINS),
});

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

/** Adds to the errors of the `quantities` of a single atom at step n. Returns whether any is then short of its digits. */
export function addAmplifiedRounding(
  { atom, twins, n }: { atom: Cloud; twins: Cloud; n: number },
  quantities: Quantities,
  { step, tolerance }: { step: Step; tolerance: number },
  kernels: Kernels,
): boolean {
  const add = (key: string, [own]: Float64Array, others: Float64Array) => {
    const quantity = quantities.get(`${n} ${key}`)!;
    const distances = others.map((x) => (Object.is(x, own) ? 0 : Math.abs(x - own)));
    const isWhole = others.length === TWINS && !distances.includes(NaN);
    const rounding = isWhole ? SAFETY * largestMagnitude(distances) : Infinity;
    quantities.set(`${n} ${key}`, { ...quantity, errors: sumOfErrors(quantity.errors, { rounding }) });
    return rounding > tolerance * Math.abs(own);
  };
  step.expectations.forEach(({ value }, k) => {
    const [own, others] = [atom, twins].map(({ columns }) => valuesAt(step, value, columns, n, kernels));
    add(`expect ${k}`, own, others);
  });
  return weightLabels(step)
    .flatMap((_, a) =>
      ["mean", ...QUANTILES].map((key) => add(`${a} ${key}`, atom.columns[a], twins.columns[a])),
    )
    .includes(true);
}

export const AMPLIFIED = {
  code: "rounding",
  message:
    "The rule has no noise, and amplifies rounding until it decides where the weights are. The errors show it. Ask for fewer steps, or give the start a distribution.",
};
