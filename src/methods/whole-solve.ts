/** A grid method's whole answer as one piece of work, so that several can be found side by side. */
import type { Kernels } from "../kernel/kernels.ts";
import type { Step } from "../model/step.ts";
import { fokkerPlanck, sde } from "./grid/diffusion/index.ts";
import { exact } from "./grid/exact/index.ts";
import { BeyondLimit } from "./grid/scheme.ts";
import {
  type Answer,
  type Host,
  isSliced,
  type Making,
  type Method,
  type Question,
  type QuestionKind,
  type Task,
} from "./method.ts";

const SOLVERS = { exact, "fokker-planck": fokkerPlanck, sde };

export interface Solve<K extends QuestionKind = QuestionKind> {
  readonly name: keyof typeof SOLVERS;
  readonly question: Question<K>;
}

export function isGridMethod(name: string): name is Solve["name"] {
  return Object.hasOwn(SOLVERS, name);
}

/** Its output is undefined where not even the first grid can be afforded. */
export const wholeSolve: Task<Step, Solve, Answer<QuestionKind> | undefined> = {
  name: "whole-solve",
  prepare: (step, kernels) =>
    async function* <K extends QuestionKind>({ name, question }: Solve<K>) {
      const method: Method<K> | undefined = SOLVERS[name][question.kind];
      let last: Answer<K> | undefined;
      try {
        for await (const { answer, done } of method?.solve(step, question, loneHost(kernels)) ?? []) {
          last = answer ?? last;
          yield done;
        }
      } catch (error) {
        if (!(error instanceof BeyondLimit)) throw error;
      }
      return last;
    },
};

/** Does every piece itself. */
function loneHost(kernels: Kernels): Host {
  async function* map<Job, Piece, Output>(
    task: Task<Job, Piece, Output>,
    job: Job,
    pieces: Iterable<Piece>,
  ): AsyncGenerator<Output> {
    const compute = task.prepare(job, kernels);
    for (const piece of pieces) yield await outputOf(compute(piece));
  }
  return {
    kernels,
    map,
    async *follow(task, job, pieces) {
      for await (const output of map(task, job, pieces)) yield { output };
    },
  };
}

async function outputOf<Output>(work: Making<Output>): Promise<Output> {
  if (!isSliced(work)) return work;
  for (;;) {
    const slice = await work.next();
    if (slice.done) return slice.value;
  }
}
