/** Where an ensemble is after n steps. */
import { tailIndicesAfter } from "../../dynamics/heavy-noise.ts";
import { expectationWork, stepWork } from "../../kernel/work.ts";
import { stateSize, type Step, weightLabels } from "../../model/step.ts";
import { COST } from "../../numerics/costs.ts";
import {
  isFiniteSample,
  merged,
  type Moments,
  NO_MOMENTS,
  standardDeviation,
} from "../../numerics/moments.ts";
import type { Notice, Snapshot } from "../../result/types.ts";
import type { Answer, Method, Question } from "../method.ts";
import { effortOf, ensembleJob, type EnsembleJob } from "../walkers.ts";
import { blockSize, milestones, planFor, runnerFor, shareDone, spans, withAdapter } from "./blocks.ts";
import { costingOf, costOf, type Costs } from "./cost.ts";
import { byName, expectationOf, isDominated, isIndicator, meanOf, varianceOf, widened } from "./estimates.ts";
import { resolutionFor, StateHistograms } from "./histograms.ts";
import { pathsOf } from "./paths.ts";
import { roundingError, varianceShift } from "./rounding.ts";
import { type Sample, snapshotsTask } from "./snapshots.ts";
import { diverges, dominated, infiniteVariances, undefinedFormulas } from "./warnings.ts";

interface Tally {
  readonly n: number;
  /** For each weight, and then each expectation. */
  moments: readonly Moments[];
  /** For each expectation, the largest of the blocks'. */
  evaluationErrors: readonly number[];
  readonly histograms: StateHistograms;
  readonly costs: Costs[];
}

export function evolveWork(step: Step, { at, walkers }: Pick<Question, "at" | "walkers">): number {
  const looking = expectationWork(step) + COST.sample.summing * stateSize(step) + COST.sample.binning;
  return walkers * (at[at.length - 1] * stepWork(step) + at.length * looking);
}

export const evolve: Method<"evolve"> = {
  plan: (step, question) => planFor(evolveWork(step, question)),

  async *solve(step, question, host) {
    const { at, walkers } = question;
    const [steps, weights, work] = [at[at.length - 1], weightLabels(step).length, evolveWork(step, question)];
    const affordable = (Math.max(1, steps) * stepWork(step)) / (COST.sample.binning * at.length);
    const resolution = resolutionFor(weights, at.length, walkers, at.length > 1 ? affordable : weights);
    const job = {
      ...ensembleJob(step, question, host.kernels, {
        call: "advance",
        work: walkers * steps * stepWork(step),
      }),
      at,
      binned: resolution.weights,
      costing: costingOf(question, at.length, work),
    };
    const histograms = at.map(() => new StateHistograms(resolution));
    const tallies = at.map((n, i): Tally => ({
      n,
      moments: [],
      evaluationErrors: [],
      histograms: histograms[i],
      costs: [],
    }));
    const paths = await pathsOf(job, { count: question.paths, steps, heedsTargets: false }, host);
    const answer = (count: number): Answer<"evolve"> => ({
      result: {
        snapshots: tallies.map((tally) => snapshotOf(job, tally, count)),
        ...paths,
        effort: effortOf(job, count, steps),
      },
      warnings: warningsOf(step, tallies, count),
    });

    const due = milestones(walkers, work);
    const runner = await runnerFor(job, host);
    try {
      const size =
        runner.capacity ?? blockSize(walkers, stateSize(step) + at.length * job.binned, work / walkers);
      const sent = runner.capacity ? { ...job, histograms } : job;
      let count = 0;
      for await (const news of runner.follow(snapshotsTask, sent, spans(walkers, size), work)) {
        if ("reached" in news) {
          yield { done: shareDone(walkers, size, count, news.reached / steps) };
          continue;
        }
        tallies.forEach((tally, i) => include(tally, news.output[i]));
        count = Math.min(walkers, count + size);
        const isDue = count === walkers || due(count);
        yield { done: count / walkers, answer: isDue ? withAdapter(answer(count), runner) : undefined };
      }
    } finally {
      runner.close();
    }
  },
};

function include(tally: Tally, { moments, columns, costs, evaluationErrors }: Sample): void {
  tally.moments = moments.map((sample, i) => merged(tally.moments[i] ?? NO_MOMENTS, sample));
  tally.evaluationErrors = evaluationErrors.map((error, i) =>
    Math.max(error, tally.evaluationErrors[i] ?? 0),
  );
  if (columns) tally.histograms.add(columns);
  if (costs) tally.costs.push(costs);
}

function snapshotOf(
  { step, precision, costing }: EnsembleJob,
  { n, moments, evaluationErrors, histograms, costs }: Tally,
  walkers: number,
): Snapshot {
  const [labels, formulas] = [weightLabels(step), step.expectations.map(({ name }) => name)];
  const errors = moments.map((sample) => ({ rounding: roundingError(sample, n, precision) }));
  const indices = tailIndicesAfter(step, n);
  const variance = (i: number) =>
    widened(varianceOf(moments[i]), {
      rounding: varianceShift(standardDeviation(moments[i]), errors[i].rounding),
    });
  const expectation = (i: number) => widened(expectationOf(moments[i]), errors[i]);
  return {
    step: n,
    mean: byName(labels, (i) => (indices[i] <= 1 ? null : widened(meanOf(moments[i]), errors[i]))),
    variance: byName(labels, (i) => (indices[i] <= 2 ? { value: Infinity, error: 0 } : variance(i))),
    expect: byName(formulas, (i) =>
      widened(expectation(labels.length + i), { rounding: evaluationErrors[i] }),
    ),
    ...(costing && { cost: costOf(costs, costing, n, precision) }),
    diverged: (walkers - moments[0].count) / walkers,
    ...histograms.read(labels, errors, precision),
  };
}

function warningsOf(step: Step, tallies: readonly Tally[], walkers: number): Notice[] {
  const [labels, formulas] = [weightLabels(step), step.expectations.map(({ name }) => name)];
  const ever = (i: number, test: (sample: Moments) => boolean) =>
    tallies.some(({ moments }) => moments[i].count > 0 && test(moments[i]));
  const last = tallies[tallies.length - 1];
  const indices = tallies.map(({ n }) => tailIndicesAfter(step, n));
  const isHeavy = (i: number) => indices.some((own) => own[i] <= 2);
  return [
    ...diverges(walkers - last.moments[0].count, walkers, last.n),
    ...infiniteVariances(labels.filter((_, i) => isHeavy(i))),
    ...dominated([
      ...labels.filter(
        (_, i) => !isHeavy(i) && ever(i, (sample) => isDominated(sample, 1) || isDominated(sample, 2)),
      ),
      ...formulas.filter((_, i) =>
        ever(labels.length + i, (sample) => !isIndicator(sample) && isDominated(sample, 1)),
      ),
    ]),
    ...undefinedFormulas(
      formulas.filter((_, i) => ever(labels.length + i, (sample) => !isFiniteSample(sample))),
    ),
  ];
}
