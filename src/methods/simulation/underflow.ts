/**
 * Why a formula is not finite. A weight that shrinks for ever stays positive, and its logarithm finite, but a walker's
 * underflows to 0. One that nears 1 is rounded to it. So a probe is followed to the step that spoils the formula.
 */
import type { Block } from "../../kernel/ensemble.ts";
import { finitePlaces } from "../../kernel/walk/block.ts";
import type { Work } from "../../numerics/work.ts";
import { copyOf, type Probes, stateOf } from "./probes.ts";

const WALKERS = 1024;
/** A move is as small as rounding at this share of the largest size that its scalar has had. */
const LAST_DIGITS = 2 ** -40;

/** Whether value i of the weights and formulas is spoilt at step n, for one of the first `walkers`, by such moves alone. */
function* isSpoiltByRounding(probes: Probes, i: number, n: number, walkers: number): Work<boolean> {
  const block = yield* probes.run(probes.ensemble.start(0, Math.min(walkers, WALKERS)), n);
  const values = probes.look(block)[i];
  const walker = finitePlaces(block).find((k) => !Number.isFinite(values[k]));
  if (walker === undefined) return false;

  const isSound = (one: Block) => Number.isFinite(probes.look(one)[i][0]);
  let before = probes.ensemble.start(walker, 1);
  const sizes = stateOf(before, 0).map(Math.abs);
  if (!isSound(before)) return false;
  // Strides double until they overshoot, so the early sizes are seen too, and then the step is found by bisection.
  for (let spoilt = n; spoilt > before.n + 1;) {
    const next = Math.min(2 * before.n + 1, Math.floor((before.n + spoilt) / 2));
    const middle = yield* probes.run(copyOf(before), next);
    if (isSound(middle)) before = middle;
    else spoilt = next;
    stateOf(before, 0).forEach((x, j) => (sizes[j] = Math.max(sizes[j], Math.abs(x))));
  }
  const after = stateOf(yield* probes.run(copyOf(before), before.n + 1), 0);
  before.state.forEach((column, j) => {
    if (Math.abs(after[j] - column[0]) <= LAST_DIGITS * sizes[j]) column[0] = after[j];
  });
  return !isSound(before);
}

/** The names of those formulas, each given by its index and the step at which it is not finite. */
export function* spoiltByRounding(
  probes: Probes,
  spoilt: readonly (readonly [formula: number, n: number])[],
  walkers: number,
): Work<string[]> {
  const names: string[] = [];
  for (const [j, n] of spoilt)
    if (yield* isSpoiltByRounding(probes, probes.weights + j, n, walkers))
      names.push(probes.step.expectations[j].name);
  return names;
}
