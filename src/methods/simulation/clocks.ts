/**
 * A clock is state that no data reaches, such as `mod(t + 1, 32)`. All learners share its phase, so an ensemble is
 * stationary only once they are spread over its period, which is found here by Brent's method.
 */
import { degreeIn } from "../../formula/measure.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { formulaWork } from "../../kernel/work.ts";
import { autonomousAmong, upstreamOf } from "../../model/process/autonomous.ts";
import type { StateVariable, Step } from "../../model/step.ts";
import { lcm } from "../../numerics/arrays.ts";
import { ALLOWANCE, COST } from "../../numerics/costs.ts";

/** The least common period of the clocks that come round. It is 1 if there are none. */
export function clockPeriod(step: Step, kernels: Kernels): number {
  const draws = step.data.draws.map(({ variable }) => variable);
  const free = autonomousAmong(step.state, [...draws, step.n]);
  // An affine scalar that reads only itself counts, decays or flips, and every run sees both phases of a flip.
  const isPlain = (own: StateVariable) =>
    own.labels.length === 1 &&
    upstreamOf([own.next], free).every((other) => other === own) &&
    degreeIn(own.next, [own.variable]) <= 1;
  const clocks = free.filter((own) => own.role !== "process" && !isPlain(own));
  return clocks.map((own) => periodOf(step, upstreamOf([own.variable], free), kernels)).reduce(lcm, 1);
}

function periodOf(step: Step, clock: readonly StateVariable[], kernels: Kernels): number {
  const outputs = clock.map(({ next }) => next);
  const inputs = clock.map(({ variable }) => variable);
  const tick = kernels.evaluator({ inputs, outputs, parameters: step.parameters });
  const isOwn = step.state.flatMap((own) => own.labels.map(() => clock.includes(own)));
  const { state } = kernels.ensemble(step, { precision: "f64", seed: 0 }).start(0, 1);
  let now = state.filter((_, i) => isOwn[i]).map((column) => column.slice(0, 1));
  let [spare, marked] = [now.map((column) => column.slice()), now.map(([x]) => x)];
  const ticks = ALLOWANCE.clock / (COST.call + formulaWork(outputs));
  for (let [n, mark] = [1, 0]; n < ticks; n++) {
    tick(now, 1, spare);
    [now, spare] = [spare, now];
    if (now.every((column, i) => column[0] === marked[i])) return n - mark;
    if (n > 2 * mark) [marked, mark] = [now.map(([x]) => x), n];
  }
  return 1;
}
