/**
 * Where an ensemble settles. A pilot doubles its run until its halves agree. Then all the walkers run twice as long,
 * since they will show a smaller drift, and double again until theirs do. Each run begins afresh, which keeps memory
 * flat and at most doubles the work.
 */
import { expectationWork, stepWork } from "../../kernel/work.ts";
import { stateSize, type Step, weightLabels } from "../../model/step.ts";
import type { Host, Method, Question, Update } from "../method.ts";
import { ensembleJob } from "../walkers.ts";
import { blockSize, shareDone, spans, WALKER_STEP } from "./blocks.ts";
import { costingOf } from "./cost.ts";
import { halvesTask } from "./halves.ts";
import { LongRun } from "./long-run.ts";
import { pathsOf } from "./paths.ts";
import { resolutionFor } from "./shapes.ts";

/** Even when fewer are asked for: it takes this many to see a slow drift. */
const PILOT = 1024;
/** Looks in each half: many short periods divide both. The fewer are for a short run, or costly formulas. */
const MANY_LOOKS = 60;
const FEW_LOOKS = 12;
const SHORTEST_RUN = 3 * FEW_LOOKS;
const FIRST_RUN = 3 * MANY_LOOKS;
/** The numbers that a walker holds for each series: its start, its sample, and two averages for each half. */
const NUMBERS_A_SERIES = 6;

export const equilibrium: Method<"equilibrium"> = {
  plan(step, { steps, walkers, budget }) {
    if (steps !== undefined && steps < SHORTEST_RUN) {
      return {
        refusal: `A simulation needs at least ${SHORTEST_RUN} steps to show that it has settled. Allow more, or use evolve.`,
      };
    }
    if (steps === undefined && budget / WALKER_STEP < PILOT * FIRST_RUN) {
      return {
        refusal:
          "The budget is too small for a simulation of this model to settle. Raise --budget, or give --steps.",
      };
    }
    return { work: stepWork(step) * (steps === undefined ? budget / WALKER_STEP : 2 * steps * walkers) };
  },

  async *solve(step, question, host) {
    const longest = question.steps ?? Infinity;
    let left = question.steps === undefined ? question.budget / WALKER_STEP : Infinity;
    let [walkers, steps, piloting] = [PILOT, Math.min(FIRST_RUN, longest), true];
    let run: LongRun;
    for (;;) {
      run = yield* runFor(step, question, host, { walkers, steps, piloting });
      left -= walkers * steps;
      const settled = run.changing.length === 0;
      if (run.lost === walkers || (settled ? !piloting : steps === longest)) break;
      if (settled) yield { done: 0, answer: run.answer() };
      piloting &&= !settled;
      steps = Math.min(2 * steps, longest);
      // When the budget is short, a longer run is worth more than a full ensemble. Half is kept for another.
      walkers = piloting
        ? PILOT
        : Math.min(question.walkers, Math.max(PILOT, Math.floor(left / (2 * steps))));
      if (walkers * steps > left) break;
    }
    const { result, warnings } = run.answer();
    const paths = await pathsOf(
      run.job,
      { count: question.paths, steps: run.job.steps, heedsTargets: false },
      host,
    );
    yield { done: 1, answer: { result: { ...result, ...paths }, warnings } };
  },
};

async function* runFor(
  step: Step,
  question: Question,
  host: Host,
  { walkers, steps, piloting }: { walkers: number; steps: number; piloting: boolean },
): AsyncGenerator<Update<"equilibrium">, LongRun> {
  const weights = weightLabels(step).length;
  const [stepping, looking] = [steps * stepWork(step), 2 * expectationWork(step)];
  const looks = steps >= FIRST_RUN && MANY_LOOKS * looking <= stepping ? MANY_LOOKS : FEW_LOOKS;
  const resolution = resolutionFor(weights, 1, walkers, weights);
  const costing = costingOf({ ...question, walkers }, 2, walkers * stepping);
  const backend = host.kernels.backendFor(step, question, { call: "advance", work: walkers * stepping });
  const job = { ...ensembleJob(step, question), backend, steps, looks, binned: resolution.weights, costing };
  const size = blockSize(
    walkers,
    NUMBERS_A_SERIES * (stateSize(step) + step.expectations.length),
    stepping + looks * looking,
  );
  const run = new LongRun(job, walkers, resolution);
  let count = 0;
  const work = walkers * (stepping + looks * looking);
  for await (const news of host.follow(halvesTask, job, spans(walkers, size), work)) {
    if ("output" in news) {
      run.add(news.output);
      count = Math.min(walkers, count + size);
    }
    const done = shareDone(walkers, size, count, "reached" in news ? news.reached / steps : 0);
    yield { done: done * (piloting ? (PILOT * steps) / (question.budget / WALKER_STEP) : 0.9) };
  }
  return run;
}
