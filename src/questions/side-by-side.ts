/** Much of a grid method runs on one core, so where several answers are wanted they are found side by side first. */
import type { Kernels } from "../kernel/kernels.ts";
import { BeyondLimit } from "../methods/grid/scheme.ts";
import {
  type Answer,
  type Host,
  isSliced,
  type Making,
  type Method,
  type QuestionKind,
  type Task,
  type Update,
} from "../methods/method.ts";
import type { Step } from "../model/step.ts";
import type { Chosen } from "./choose.ts";
import type { Inquiry } from "./inquiry.ts";

type Solve<K extends QuestionKind = QuestionKind> = Pick<Chosen<K>, "name" | "question">;

/** Returns a way to make a chosen method give the answer that has been found for it. It gives up if they turn out not `wanted`. */
export async function solveAhead(
  { step, host, options, record }: Inquiry,
  all: readonly Chosen<QuestionKind>[],
  wanted: Promise<boolean> = Promise.resolve(true),
): Promise<<K extends QuestionKind>(chosen: Chosen<K>) => Chosen<K>> {
  // The longest go first: passages on grids, and of those the one that is listed first.
  const isPassage = ({ question }: Chosen<QuestionKind>) => Number(question.kind === "passage");
  // A learning curve's costs are added to the question later, by each method in its own way.
  const isPlain = ({ question }: Chosen<QuestionKind>) => question.kind !== "evolve" || !record.table?.test;
  const grids = all.filter((chosen) => chosen.traits.basis === "grid" && isPlain(chosen));
  // Simulations share their own work among threads, but with few threads their serial parts leave more idle.
  const isCrowded =
    host.threads < grids.length && options.walkers === undefined && step.expectations.length === 0;
  const simulations = isCrowded
    ? all.filter((chosen) => chosen.traits.basis === "ensemble" && isPlain(chosen))
    : [];
  const solves = [...grids.toSorted((a, b) => isPassage(b) - isPassage(a)), ...simulations];
  const found = new Map<unknown, unknown>();
  // Provisional answers come only from the calling thread, and approximate means run each method twice.
  if (solves.length > 0 && !options.onResult && !step.approximateMeans) {
    const pieces = solves.map(({ name, question }) => ({ name, question }));
    let isWanted = true;
    const verdict = wanted.catch(() => false).then((answer) => (isWanted = answer));
    try {
      for await (const news of host.follow(wholeSolve, step, pieces, Infinity)) {
        if (!isWanted) break;
        if ("output" in news) found.set(solves[found.size], news.output);
        const next = pieces.at(found.size);
        // Only the first piece is sure to be the one on the calling thread, which says how far it has come.
        const done = "reached" in news && found.size === 0 ? news.reached : 0;
        if (next) options.onProgress?.({ question: next.question.kind, method: next.name, done });
      }
    } catch (error) {
      if (await verdict) throw error;
    }
  }
  return <K extends QuestionKind>(chosen: Chosen<K>) => {
    const answer = found.get(chosen) as Answer<K> | undefined;
    async function* solve(): AsyncGenerator<Update<K>> {
      if (!answer) throw new BeyondLimit();
      yield { done: 1, answer };
    }
    return found.has(chosen) ? { ...chosen, isSolved: true, method: { ...chosen.method, solve } } : chosen;
  };
}

/** A method's whole answer as one piece of work. It is undefined where not even the first grid can be afforded. */
export const wholeSolve: Task<Step, Solve, Answer<QuestionKind> | undefined> = {
  name: "whole-solve",
  isLong: true,
  prepare: (step, kernels) =>
    async function* <K extends QuestionKind>({ name, question }: Solve<K>) {
      // Most workers never need the methods themselves, and start sooner without them.
      const { traitsOf } = await import("./methods.ts");
      const method: Method<K> | undefined = traitsOf(name).solvers[question.kind];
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
