/** A model of more than `MOST_WEIGHTS` weights is for one method, and for two questions. All else refuses it here. */
import { withCommas } from "../formula/wording.ts";
import type { Question, Refusal } from "../methods/method.ts";
import type { ModelRecord } from "../model/describe.ts";
import { ModelError } from "../model/error.ts";
import { listedWeights, MOST_ROWS, MOST_WEIGHTS } from "../model/limits.ts";
import { type Step, weightCount } from "../model/step.ts";
import type { Notice } from "../result/types.ts";
import type { Traits } from "./methods.ts";

export const hasManyWeights = (step: Step): boolean => weightCount(step) > MOST_WEIGHTS;

const tooMany = (subject: string, step: Step, advice: string) =>
  `${subject} takes ${withCommas(MOST_WEIGHTS)} weights at most, and this model has ${withCommas(weightCount(step))}. ${advice}`;

const INSTEAD = "Use fewer, or for least squares ask evolve --at or equilibrium with --method moments.";

export function sizeRefusal({ name, takesManyWeights }: Traits, step: Step): Refusal | undefined {
  return hasManyWeights(step) && !takesManyWeights
    ? { refusal: tooMany(`The method ${name}`, step, INSTEAD) }
    : undefined;
}

export function refuseManyWeights(subject: string, step: Step, advice = INSTEAD): void {
  if (hasManyWeights(step)) throw new ModelError(tooMany(subject, step, advice));
}

/** The record with the weights that an answer to this question lists, and a notice if those are not all. */
export function listingOf(
  record: ModelRecord,
  { at }: Pick<Question, "at">,
): { model: ModelRecord; notices: Notice[] } {
  const all = record.weights.length;
  const listed = listedWeights(all, at.length);
  if (listed === all) return { model: record, notices: [] };
  const message = `This lists the first ${listed} of ${withCommas(all)} weights. The cost and each --expect are over all of them. To list all, ask for at most ${withCommas(Math.floor(MOST_ROWS / all))} steps.`;
  return {
    model: { ...record, weights: record.weights.slice(0, listed) },
    notices: [{ code: "first-weights", message }],
  };
}
