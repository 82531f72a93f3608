/** What the searches for a stable rate share. */
import { add, mul, variable } from "../../formula/build.ts";
import type { Expr } from "../../formula/graph.ts";
import type { Step } from "../../model/step.ts";

/** The digits of a rate that are sure. NaN if not even the first is. */
export function toSureDigits(value: number, error: number): number {
  if (value === 0 || value === Infinity || error === 0) return value;
  const digits = Math.min(Math.round(Math.log10(Math.abs(value / error))), 15);
  return digits >= 1 ? Number(value.toPrecision(digits)) : NaN;
}

/** The step at a constant rate, with no clipping. */
export function atRate(step: Step, value: number): Step {
  const rate = variable("stability:rate");
  const moved = (H: readonly Expr[], next: readonly Expr[]) =>
    step.state.map(({ role, variable: own }, i) =>
      role === "weight" ? add(own, mul(rate, next[H.length + i] ?? H[i])) : next[i],
    );
  const next = moved(
    step.H,
    step.state.map((own) => own.next),
  );
  return {
    ...step,
    rate,
    parameters: [...step.parameters, { variable: rate, values: Float64Array.of(value) }],
    state: step.state.map((own, i) => ({ ...own, next: next[i], walked: undefined, clipped: false })),
    open: { ...step.open, next: moved(step.open.variables, step.open.next) },
    targets: [],
    expectations: [],
  };
}
