/**
 * Rounding that a rule without noise amplifies. The tent map shifts one bit out at each step and a 0 in, so that every
 * orbit in floating point ends on 0, and next to no real one does. The atoms of a continuous start therefore take on
 * random last digits. A single start is followed as it is, beside twins that take them on.
 */
import type { Cloud } from "../../estimate/atoms.ts";
import { sumOfErrors } from "../../estimate/error-terms.ts";
import type { Quantities } from "../../estimate/quantity.ts";
import { valuesAt } from "../../estimate/state.ts";
import { strayOf, TWINS } from "../../estimate/twins.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { type Step, weightLabels } from "../../model/step.ts";
import { QUANTILES } from "../../result/types.ts";

export const twinsOf = ({ columns }: Cloud): Cloud => ({
  columns: columns.map(([x]) => new Float64Array(TWINS).fill(x)),
  weights: new Float64Array(TWINS).fill(1 / TWINS),
});

/** Adds to the errors of the `quantities` of a single atom at step n. Returns whether any is then short of its digits. */
export function addAmplifiedRounding(
  { atom, twins, n }: { atom: Cloud; twins: Cloud; n: number },
  quantities: Quantities,
  { step, tolerance }: { step: Step; tolerance: number },
  kernels: Kernels,
): boolean {
  const add = (key: string, [own]: Float64Array, others: Float64Array) => {
    const quantity = quantities.get(`${n} ${key}`)!;
    const rounding = strayOf(own, others);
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
