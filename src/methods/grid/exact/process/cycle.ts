/** A table that is read in its own order is a periodic schedule: its place in the epoch is n mod the period. */
import {
  add,
  binary,
  div,
  element,
  mul,
  reshape,
  scalar,
  select,
  stack,
  sub,
  unary,
} from "../../../../formula/build.ts";
import type { Expr } from "../../../../formula/graph.ts";
import { dependsOn, substitute } from "../../../../formula/rewrite.ts";
import { linesOf } from "../../../../model/process/autonomous.ts";
import { POSITION } from "../../../../model/process/epochs.ts";
import { withFormulas, withState } from "../../../../model/process/rewrite.ts";
import { type Epochs, type Observable, type Step, variablesOf } from "../../../../model/step.ts";

/** The same rule with formulas of n in the place of the epoch's state, and of the delay lines that only the table feeds. */
export function asSchedule(step: Step, { period }: Epochs): Step {
  const { n, data, startDraws } = step;
  const epoch = unary("floor", div(add(n, scalar(0.5)), scalar(period)));
  const values = new Map<string, Expr>([[POSITION.name, sub(n, mul(scalar(period), epoch))]]);
  const unknown = [...variablesOf(step), ...[...data.draws, ...startDraws].map(({ variable }) => variable)];
  for (const { variable, taps } of linesOf(step)) {
    if (!taps) continue;
    const { start } = step.state.find((own) => own.variable === variable)!;
    const sources = substitute(
      taps.map(({ source }) => source),
      values,
    );
    if (dependsOn([start, ...sources], unknown)) continue;
    const elements = taps.map(({ lag }, i) => {
      const earlier = binary("max", sub(n, scalar(lag)), scalar(0));
      const [value] = substitute([sources[i]], new Map([[n.name, earlier]]));
      return select(binary("lt", n, scalar(lag)), element(start, i), value);
    });
    values.set(variable.name, reshape(stack(elements), variable.shape));
  }
  const read = ({ name, value }: Observable) => ({ name, value: substitute([value], values)[0] });
  const rewritten = withFormulas(step, (formulas) => substitute(formulas, values));
  return {
    ...withState(rewritten, (own) => !values.has(own.variable.name)),
    scheduled: true,
    // The exemplars of a batch have different rows, so none of them stands for the others.
    data: { batch: 1, draws: data.draws },
    targets: step.targets.map(read),
    expectations: step.expectations.map(read),
  };
}
