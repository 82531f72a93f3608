/**
 * Where an ensemble settles. A pilot doubles its run until its halves agree. Then all the walkers run twice as long,
 * since they will show a smaller drift, and double again until theirs do. Each run begins afresh, which keeps memory
 * flat and at most doubles the work. Halves that agree do not show that the walkers have mixed: `findings.ts` tests that.
 */
import { withCommas } from "../../formula/wording.ts";
import { expectationWork, stepWork } from "../../kernel/work.ts";
import { staggered } from "../../model/process/epochs.ts";
import { stateSize, type Step, weightLabels } from "../../model/step.ts";
import type { Host, Method, Question, Update } from "../method.ts";
import { ensembleJob } from "../walkers.ts";
import { blockSize, shareDone, spans, WALKER_STEP } from "./blocks.ts";
import { clockPeriod } from "./clocks.ts";
import { costingOf } from "./cost.ts";
import { drivenIn, findingsOf, hopelessRun, type Mixing, mixingOf, type Verdict } from "./findings.ts";
import { halvesTask } from "./halves.ts";
import { resolutionFor } from "./histograms.ts";
import { LongRun } from "./long-run.ts";
import { pathsOf } from "./paths.ts";
import { meanwhile, Probes } from "./probes.ts";
import { longPeriod } from "./warnings.ts";

/** The pilot's walkers, even when fewer are asked for: it takes this many to see a slow drift. */
const PILOT_WALKERS = 1024;
/** How often each half is sampled. Many short periods divide both numbers. Short runs and costly formulas get the fewer. */
const MANY_LOOKS = 60;
const FEW_LOOKS = 12;
const SHORTEST_RUN = 3 * FEW_LOOKS;
const FIRST_RUN = 3 * MANY_LOOKS;
/** A run this long that has not settled is asked whether it ever will. */
const PATIENCE = 2 ** 6 * FIRST_RUN;
/** The numbers that a walker holds for each series: its start, its sample, and two averages for each half. */
const NUMBERS_A_SERIES = 6;

/** Walkers that wait for their place in a period must all be under way early in the burn-in. */
const firstRunAfter = (wait: number) => Math.max(FIRST_RUN, 6 * wait);

export const equilibrium: Method<"equilibrium"> = {
  plan(step, { steps, walkers, budget }) {
    if (steps !== undefined && steps < SHORTEST_RUN) {
      return {
        refusal: `A simulation needs at least ${SHORTEST_RUN} steps to show that it has settled. Allow more, or use evolve.`,
      };
    }
    const first = firstRunAfter(staggered(step).wait);
    if (first > FIRST_RUN && (steps ?? budget / WALKER_STEP / PILOT_WALKERS) < first) {
      return {
        refusal: `An equilibrium is the average over an epoch, so a simulation needs at least ${withCommas(first)} steps here. Allow them with --steps, or use evolve.`,
      };
    }
    if (steps === undefined && budget / WALKER_STEP < PILOT_WALKERS * FIRST_RUN) {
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
    const clock = clockPeriod(step, host.kernels);
    const needed = firstRunAfter(staggered(step, clock).wait);
    const canSpread = needed <= Math.min(longest, left / PILOT_WALKERS);
    const { step: spread, wait } = staggered(step, canSpread ? clock : 1);
    const period = wait || step.data.epochs?.period;
    let [walkers, steps, piloting] = [PILOT_WALKERS, Math.min(firstRunAfter(wait), longest), true];
    let run: LongRun;
    let mixing: Mixing | undefined;
    let verdict: Verdict | undefined;
    const work = () => 2 * steps * question.walkers * stepWork(step);
    // A doubling pilot takes twice its last run, and the ensemble's run is twice as long again.
    const canWait = (needed: number) => needed <= longest && 4 * needed * PILOT_WALKERS <= left;
    for (;;) {
      run = yield* runFor(spread, question, host, { walkers, steps, piloting, period });
      left -= walkers * steps;
      if (run.lost === walkers) break;
      const probes = new Probes({ ...run.job, step }, host.kernels);
      let settled = run.changing.length === 0;
      settled &&= !(yield* meanwhile(drivenIn(probes, run))).includes(true);
      if (settled && piloting) {
        mixing = yield* meanwhile(mixingOf(probes, run, work()));
        const needed = Math.max(mixing.slow, mixing.wells.needed);
        if (needed > 0 && canWait(needed)) [settled, mixing] = [false, undefined];
        else if (mixing.slow > 0) break;
      } else if (!settled && piloting && steps >= PATIENCE) {
        verdict = yield* meanwhile(hopelessRun(probes, run, canWait));
        if (verdict) break;
      }
      if (settled ? !piloting : steps === longest) break;
      if (settled && question.isWatched)
        yield { done: 0, answer: run.answer(yield* meanwhile(findingsOf(probes, run, mixing, work()))) };
      piloting &&= !settled;
      steps = Math.min(2 * steps, longest);
      // When the budget is short, a longer run is worth more than a full ensemble. Half is kept for another.
      walkers = piloting
        ? PILOT_WALKERS
        : Math.min(question.walkers, Math.max(PILOT_WALKERS, Math.floor(left / (2 * steps))));
      if (walkers * steps > left) break;
    }
    const probes = new Probes({ ...run.job, step }, host.kernels);
    const { result, warnings } = run.answer(
      yield* meanwhile(findingsOf(probes, run, mixing, work(), verdict)),
    );
    const wanted = { count: question.paths, steps: run.job.steps, heedsTargets: false };
    const paths = await pathsOf({ ...run.job, step }, wanted, host);
    const advice = clock > 1 && !canSpread && result.exists === null ? [longPeriod(clock, needed)] : [];
    yield { done: 1, answer: { result: { ...result, ...paths }, warnings: [...advice, ...warnings] } };
  },
};

async function* runFor(
  step: Step,
  question: Question,
  host: Host,
  {
    walkers,
    steps,
    piloting,
    period,
  }: { walkers: number; steps: number; piloting: boolean; period?: number },
): AsyncGenerator<Update<"equilibrium">, LongRun> {
  const weights = weightLabels(step).length;
  const [stepping, looking] = [steps * stepWork(step), 2 * expectationWork(step)];
  const looks = steps >= FIRST_RUN && MANY_LOOKS * looking <= stepping ? MANY_LOOKS : FEW_LOOKS;
  const resolution = resolutionFor(weights, 1, walkers, weights);
  const costing = costingOf({ ...question, walkers }, 2, walkers * stepping);
  const placed = ensembleJob(step, question, host.kernels, { call: "advance", work: walkers * stepping });
  const roles = step.state.flatMap(({ role, labels, isFading }) => labels.map(() => !isFading && role));
  const watched = piloting ? roles.flatMap((role, i) => (role === "state" ? [i] : [])) : [];
  const job = { ...placed, steps, looks, period, binned: resolution.weights, watched, costing };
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
    yield { done: done * (piloting ? (PILOT_WALKERS * steps) / (question.budget / WALKER_STEP) : 0.9) };
  }
  return run;
}
