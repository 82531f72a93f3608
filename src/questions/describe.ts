/** What can be told of a model at once, without running it: for a program that lets people ask the questions. */
import { namesIn, type Syntax } from "../formula/syntax.ts";
import { expectationWork, passageWork } from "../kernel/work.ts";
import type { QuestionKind } from "../methods/method.ts";
import { describe, type ModelRecord } from "../model/describe.ts";
import { Constants } from "../model/lower/constants.ts";
import { lower, ruleWith } from "../model/lower/lower.ts";
import type { Model } from "../model/model.ts";
import type { Rule } from "../model/read/rule.ts";
import type { ModelOptions } from "../model/read/settings.ts";
import { stateSize } from "../model/step.ts";
import { METHOD_NAMES, type MethodName, QUESTION_KINDS } from "../result/types.ts";
import { checkOptions } from "./check.ts";
import { fitting } from "./choose.ts";
import { loweredWithCost } from "./cost.ts";
import { misfit, questionOf } from "./inquiry.ts";
import type { Options } from "./options.ts";
import { oneOf } from "./values.ts";

export interface ModelDescription extends ModelRecord {
  /** Name → value, for each single number that `set` can replace. A rate that follows a schedule is not one. */
  scalars: Record<string, number>;
  /** For each of `weights`, the model's `range`, if it has one. With `clip`, one end may be infinite. */
  ranges: ([low: number, high: number] | null)[];
  /** The scalars that a step changes: weights, momentum and state. */
  stateVariables: number;
  /** Roughly the nanoseconds that a step of one learner takes. It is counted, so it is the same on every machine. */
  stepWork: number;
  /** The same for the mean of the loss over a table, at one state. It is 0 without a table or a loss. */
  costWork: number;
}

export function describeModel(model: Model, given: ModelOptions = {}): ModelDescription {
  const options = checkOptions(given);
  const step = lower(model, options);
  const weights = step.state.filter(({ role }) => role === "weight");
  const record = describe(model, options);
  const costed = record.table && loweredWithCost({ model, options, step });
  return {
    ...record,
    scalars: scalarsOf(ruleWith(model, options)),
    ranges: weights.flatMap(({ labels, range }) => labels.map((_, i) => (range ? [...range[i]] : null))),
    stateVariables: stateSize(step),
    stepWork: passageWork(step),
    costWork: costed ? expectationWork(costed) : 0,
  };
}

function scalarsOf(rule: Rule): Record<string, number> {
  const constants = new Constants(rule);
  const { rate, batch, momentum } = rule;
  const pace = Object.entries({ rate, batch, momentum }).filter(
    ([, syntax]) => !namesIn(syntax).includes("n"),
  );
  // As in `set`, a constant called "batch" or "momentum" takes the place of the key.
  const settable = new Map<string, Syntax>([...pace, ...rule.constants]);
  return Object.fromEntries(
    [...settable].flatMap(([name, syntax]) => {
      const { shape, values } = constants.evaluate(syntax);
      return shape.length === 0 ? [[name, values[0]]] : [];
    }),
  );
}

/** Method → why it would refuse this question, or `null` if it fits. */
export function refusals(
  question: QuestionKind,
  model: Model,
  given: Options<MethodName, never> = {},
): Record<MethodName, string | null> {
  const kind = oneOf(QUESTION_KINDS)(question, "question");
  const options = checkOptions(given);
  const step = lower(model, options);
  const asked = questionOf(kind, { model, options, step }, options.at ?? (kind === "evolve" ? [1] : []));
  const refusalOf = (name: MethodName) => misfit(kind, step) ?? fitting(step, asked, [name]).refusals.at(0);
  const entries = METHOD_NAMES.map((name) => [name, refusalOf(name) ?? null]);
  return Object.fromEntries(entries) as Record<MethodName, string | null>;
}
