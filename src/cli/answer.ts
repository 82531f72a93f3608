/** Asks the library, and sends the result where the flags say. */
import {
  equilibrium,
  evolve,
  inspect,
  type Model,
  passage,
  type QuestionKind,
  report,
  type Result,
  tune,
} from "../index.ts";
import { checkOutput, printResult, readModel } from "../node/index.ts";
import type { TuneFlags } from "./commands/tune.ts";
import { type Flags, type OutputFlags, splitFlags } from "./flags.ts";
import { progressBar } from "./progress.ts";

const QUESTIONS = { equilibrium, evolve, inspect, passage, report };

const SOONER = {
  exact: "A grid may take a minute. A larger --tolerance, or --method simulation, may be quicker.",
  simulation: "For a rougher answer sooner, use fewer learners, as in --walkers 1000.",
};

/** Refuses now the outputs that could not be written after the work. */
export async function modelFor(
  source: string,
  { out = [], width }: OutputFlags,
  command?: Result["command"],
): Promise<Model> {
  const model = await readModel(source);
  for (const path of out) checkOutput(path, { width, model, command });
  return model;
}

export async function answer(
  question: Exclude<Result["command"], "sweep" | "tune">,
  source: string,
  flags: Flags,
): Promise<void> {
  const [output, options] = splitFlags(flags);
  const model = await modelFor(source, output);
  const bar = progressBar(process.stderr, question === "report" ? {} : SOONER);
  // Only files show these.
  const spared = !output.out?.length && question !== "inspect" && { landscape: false, sections: false };
  const watched = { ...options, ...spared, onProgress: bar?.update };
  const asked: Promise<Result> = QUESTIONS[question](model, watched);
  const result = await asked.finally(bar?.clear);
  await printResult(result, output);
}

export async function answerTune(question: QuestionKind, source: string, flags: TuneFlags): Promise<void> {
  const [output, options] = splitFlags(flags);
  const model = await modelFor(source, output, "tune");
  const bar = progressBar(process.stderr);
  const result = await tune(question, model, { ...options, onProgress: bar?.update }).finally(bar?.clear);
  await printResult(result, { ...output, model });
}
