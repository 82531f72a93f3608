/** For methods whose only approximation is the quadrature over the data: it is refined until nothing changes. */
import { keepsGrowing } from "../estimate/convergence.ts";
import { diagnosis, totalError } from "../estimate/error-terms.ts";
import type { Estimates, Quantities } from "../estimate/quantity.ts";
import { type Level, Levels, refinements } from "../estimate/refinement.ts";
import { ModelError } from "../model/error.ts";
import { Meter, type Work } from "../numerics/work.ts";
import type { Answer, Question, QuestionKind, Update } from "./method.ts";

export interface Run<K extends QuestionKind> {
  readonly quantities: Quantities;
  /** Whether a finer quadrature would give the same. */
  readonly isExact: boolean;
  answer(known: Estimates): Answer<K>;
}

export const EFFORT = { backend: "wasm", precision: "f64" } as const;
const MOST_LEVELS = 7;
/** A level may cost this many times all before it: a sampled quadrature has four times the points of the last. */
const GROWTH = 3;

const UNSETTLED = {
  code: "not-converged",
  message: `The tolerance was not reached, as the errors show. ${diagnosis({ quadrature: 1 })}`,
};
const GROWING = {
  code: "not-converged",
  message:
    "Some values keep growing as the mean over the data is refined, so they have no bound. They may be infinite, as when a formula divides by something that can be near 0. For quantiles, use --method simulation.",
};

/** `tooMuch` is the refusal where not even the first run ends within the budget. */
export async function* refined<K extends QuestionKind>(
  runAt: (refinement: number) => Work<Run<K>>,
  { budget }: Question,
  tooMuch: string,
): AsyncGenerator<Update<K>> {
  const meter = new Meter(budget);
  const levels = new Levels<Run<K> & Level>("quadrature", { ratio: 2 });
  const errorRatio = () => levels.errorRatio(false);
  const canAfford = () => meter.left > GROWTH * meter.spent;
  for (const refinement of refinements({ ratio: 2, mostLevels: MOST_LEVELS, errorRatio, canAfford })) {
    const run = yield* meter.run(runAt(refinement));
    if (!run) break;
    // These methods know from the formulas what has no value, so that is not waiting for a finer quadrature.
    for (const [key, quantity] of run.quantities)
      if (Number.isNaN(quantity.value)) run.quantities.set(key, { ...quantity, isOptional: true });
    levels.all.push({ ...run, isFinal: run.isExact, work: meter.spent });
  }
  if (levels.all.length === 0) throw new ModelError(tooMuch);
  const growing = [...levels.last.quantities].filter(
    ([key, { kind, goal }]) =>
      (kind === "real" || kind === "size") &&
      !levels.last.isFinal &&
      totalError(levels.errorsOf(key)) > goal &&
      keepsGrowing(levels.all.map(({ quantities }) => quantities.get(key)?.value ?? NaN)),
  );
  for (const [key, quantity] of growing)
    levels.last.quantities.set(key, { ...quantity, unresolved: { quadrature: Infinity } });
  const { result, warnings } = levels.last.answer(levels.estimates);
  const doubts = growing.length > 0 ? [GROWING] : errorRatio() <= 1 ? [] : [UNSETTLED];
  yield { done: 1, answer: { result, warnings: [...warnings, ...doubts] } };
}
