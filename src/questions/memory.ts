/** The refusals of methods that would give a wrong number for data with a memory: an order, `markov` or `delay`. */
import { degreeIn } from "../formula/measure.ts";
import type { Method, QuestionKind, Solvers } from "../methods/method.ts";
import { inputStateOf } from "../model/process/long-run.ts";
import { hasProcess, type Step } from "../model/step.ts";
import type { MethodName } from "../result/types.ts";

/** What a method takes for granted, and the steps of which that is not true. */
interface Premise {
  readonly words: string;
  readonly fails: (step: Step) => boolean;
}

export const WHITE_NOISE: Premise = {
  words: "replaces the data by noise that is independent from step to step",
  fails: hasProcess,
};

/** An input that is written as `state` would be held at its mean, where LMS, which is quadratic in it, learns nothing. */
export const SMALL_WHITE_NOISE: Premise = {
  ...WHITE_NOISE,
  fails(step) {
    const inputs = inputStateOf(step).map(({ variable }) => variable);
    return hasProcess(step) || step.H.some((update) => degreeIn(update, inputs) > 1);
  },
};

export const STEADY_RATE: Premise = {
  words: "needs a rate of escape that is the same at every step and for every learner",
  fails: ({ data }) => data.epochs !== undefined,
};

/** The end of a sentence that says why the data is not independent, and what would make it so. */
export function memoryInWords({ state, data: { epochs } }: Step): string {
  const kinds = state.flatMap(({ role, variable }) =>
    role === "process" ? variable.name.split(":", 1) : [],
  );
  if (kinds.length === 0 && !epochs) return "this model's state carries an input from step to step.";
  if (kinds.includes("markov") && !epochs) return "markov(…) makes each value depend on the last.";
  if (!epochs) return "delay(…) gives the same data to several steps.";
  const advice = kinds.every((kind) => kind === "epoch")
    ? " For rows drawn with replacement, add --order random."
    : "";
  return `under the order ${epochs.order} each row comes once in an epoch.${advice}`;
}

export function refusing(solvers: Solvers, name: MethodName, { words, fails }: Premise): Solvers {
  const guarded = <K extends QuestionKind>(method: Method<K>): Method<K> => ({
    plan: (step, question) =>
      fails(step)
        ? {
            refusal: `The method ${name} ${words}, and ${memoryInWords(step)} The method simulation takes the data as it is.`,
          }
        : method.plan(step, question),
    solve: (step, question, host) => method.solve(step, question, host),
  });
  return Object.fromEntries(Object.entries(solvers).map(([kind, method]) => [kind, guarded(method)]));
}
