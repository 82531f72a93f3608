/** For methods whose only approximation is the rule for the mean over the data: it is refined until nothing changes. */
import { estimateOf, lastResortError, levelsError, type Quantities } from "../estimate/convergence.ts";
import { ModelError } from "../model/error.ts";
import { Meter, type Work } from "../numerics/work.ts";
import type { Known } from "../result/types.ts";
import type { Answer, Question, QuestionKind, Update } from "./method.ts";

export interface Run<K extends QuestionKind> {
  readonly quantities: Quantities;
  /** Whether a finer rule would give the same. */
  readonly isExact: boolean;
  answer(known: (key: string) => Known): Answer<K>;
}

export const EFFORT = { backend: "wasm", precision: "f64" } as const;
const MOST_LEVELS = 7;
/** A level may cost this many times all before it: a sampled rule has four times the points of the last. */
const GROWTH = 3;

const UNSETTLED = {
  code: "not-converged",
  message: "The means over the data are not known well enough to reach the tolerance. The errors show it.",
};

/** `tooMuch` is the refusal where not even the first run ends within the limit on work. */
export async function* refined<K extends QuestionKind>(
  runAt: (refinement: number) => Work<Run<K>>,
  { budget }: Question,
  tooMuch: string,
): AsyncGenerator<Update<K>> {
  const meter = new Meter(budget);
  const runs: Run<K>[] = [];
  const valuesOf = (key: string) => runs.map((run) => run.quantities.get(key)?.value ?? NaN);
  const errorOf = (key: string) => {
    const levels = runs.map((run) => run.quantities);
    // What every rule leaves unknown, or makes infinite, is not waiting for a finer one.
    const isBeyond = runs.length > 2 && !valuesOf(key).slice(-3).some(Number.isFinite);
    return runs.at(-1)!.isExact || isBeyond ? 0 : levelsError(key, levels, { ratio: 2 });
  };
  let isSettled = false;
  while (!isSettled && runs.length < MOST_LEVELS && meter.left > GROWTH * meter.spent) {
    const run = yield* meter.run(runAt(2 ** runs.length));
    if (!run) break;
    runs.push(run);
    isSettled = [...run.quantities].every(([key, { goal }]) => errorOf(key) === 0 || errorOf(key) <= goal);
  }
  const last = runs.at(-1);
  if (!last) throw new ModelError(tooMuch);
  const { result, warnings } = last.answer((key) => {
    const quantity = last.quantities.get(key)!;
    const error = errorOf(key);
    const creep = error > quantity.goal ? lastResortError(valuesOf(key)) : 0;
    return estimateOf(quantity, quantity.error + Math.max(error, creep));
  });
  yield { done: 1, answer: { result, warnings: isSettled ? warnings : [...warnings, UNSETTLED] } };
}
