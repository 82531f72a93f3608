/** Where an ensemble is after n steps. */
import { tailIndicesAfter } from "../../dynamics/heavy-noise.ts";
import { AMPLIFIED } from "../../estimate/twins.ts";
import { isCondition } from "../../formula/measure.ts";
import { expectationWork, stepWork } from "../../kernel/work.ts";
import { stateSize, type Step, weightCount, weightLabels } from "../../model/step.ts";
import { stableError } from "../../numerics/confidence.ts";
import { COST } from "../../numerics/costs.ts";
import {
  isFiniteSample,
  merged,
  type Moments,
  NO_MOMENTS,
  standardDeviation,
} from "../../numerics/moments.ts";
import type { Known, Notice, Snapshot } from "../../result/types.ts";
import type { Answer, Method, Question } from "../method.ts";
import { effortOf, ensembleJob, type EnsembleJob } from "../walkers.ts";
import { blockSize, milestones, planFor, runnerFor, shareDone, spans, withAdapter } from "./blocks.ts";
import { costingOf, costMoments, costOf, type Costs } from "./cost.ts";
import {
  byName,
  expectationOf,
  isDominated,
  isHeavy,
  isIndicator,
  meanOf,
  shifted,
  varianceOf,
  widened,
} from "./estimates.ts";
import { type Resolution, resolutionFor, StateHistograms } from "./histograms.ts";
import { pathsOf } from "./paths.ts";
import { meanwhile, Probes } from "./probes.ts";
import { amplifiedRounding, roundingError, varianceShift } from "./rounding.ts";
import { type Look, runsAt, seenIn } from "./runs.ts";
import { type Sample, snapshotsTask } from "./snapshots.ts";
import { type Growth, growthOf, indexAfter, isOverflowTransient, leastIndices } from "./tails.ts";
import { spoiltByRounding } from "./underflow.ts";
import { costDoubtOf, isNotable, NOTHING, together, type Unseen, unseenAt } from "./unseen.ts";
import {
  diverges,
  dominated,
  infiniteVariances,
  unboundedMoments,
  undefinedFormulas,
  unseenCauses,
} from "./warnings.ts";

/** A share of a value. */
const NOTABLE_ROUNDING = 1e-3;

interface Tally {
  readonly n: number;
  /** For each weight, and then each expectation. */
  moments: readonly Moments[];
  /** For each expectation, the largest of the blocks'. */
  evaluationErrors: readonly number[];
  readonly histograms: StateHistograms;
  readonly costs: Costs[];
}

/** What is sought only once all the walkers have run. */
interface Findings {
  readonly growth?: Growth;
  readonly runs?: readonly Unseen[][];
  readonly isTransient?: boolean;
  readonly amplified?: readonly number[][];
  /** The formulas that only rounding keeps from being finite. */
  readonly spoilt?: readonly string[];
}

function resolutionOf(step: Step, { at, walkers }: Pick<Question, "at" | "walkers">): Resolution {
  const weights = weightCount(step);
  const affordable = (Math.max(1, at[at.length - 1]) * stepWork(step)) / (COST.sample.binning * at.length);
  return resolutionFor(weights, at.length, walkers, at.length > 1 ? affordable : weights);
}

export function evolveWork(step: Step, { at, walkers }: Pick<Question, "at" | "walkers">): number {
  const binning = COST.sample.binning * resolutionOf(step, { at, walkers }).weights;
  const looking = expectationWork(step) + COST.sample.summing * stateSize(step) + binning;
  return walkers * (at[at.length - 1] * stepWork(step) + at.length * looking);
}

export const evolve: Method<"evolve"> = {
  plan: (step, question) => planFor(evolveWork(step, question)),

  async *solve(step, question, host) {
    const { at, walkers } = question;
    const [steps, weights, work] = [at[at.length - 1], weightLabels(step).length, evolveWork(step, question)];
    const resolution = resolutionOf(step, question);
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
    const probes = new Probes(job, host.kernels);
    const unseen = question.isTrial
      ? at.map(() => Array<Unseen>(weights + step.expectations.length).fill(NOTHING))
      : yield* meanwhile(unseenAt(probes, at, walkers, work));
    const answer = (
      count: number,
      { growth, runs, isTransient, spoilt, amplified }: Findings = {},
    ): Answer<"evolve"> => {
      const doubts = tallies.map((tally, j) => ({
        unseen: unseen[j].map((own, i) => (runs ? together(own, runs[j][i]) : own)),
        ofCost: runs?.[j].at(unseen[j].length),
        spoilt,
        amplified: amplified?.[j] ?? [],
        ...(isTransient && tally.moments[0].count < count
          ? { indices: indicesOf(probes, tally, growth).fill(0), astray: 1 - tally.moments[0].count / count }
          : { indices: indicesOf(probes, tally, growth), astray: 0 }),
      }));
      return {
        result: {
          snapshots: tallies.map((tally, j) => snapshotOf(job, tally, doubts[j], count)),
          ...paths,
          effort: effortOf(job, count, steps),
        },
        warnings: warningsOf(step, tallies, doubts, count),
      };
    };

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
        // The searches that follow may take longer than a small run does.
        const isDue = due(count) || (count === walkers && question.isWatched);
        yield { done: count / walkers, answer: isDue ? withAdapter(answer(count), runner) : undefined };
      }
      const mayGrow = tallies.some(({ moments }) => moments.slice(0, weights).some(isHeavy));
      const growth = mayGrow ? yield* meanwhile(growthOf(step, host.kernels)) : undefined;
      const runs = question.isTrial ? undefined : yield* meanwhile(runsAt(probes, tallies.map(lookOf), work));
      const hasLost = tallies[tallies.length - 1].moments[0].count < walkers;
      const isTransient = hasLost && (yield* meanwhile(isOverflowTransient(step, host.kernels)));
      const infinite = step.expectations.flatMap((_, j) => {
        const first = tallies.find(
          ({ moments }) => moments[0].count > 0 && !isFiniteSample(moments[weights + j]),
        );
        return first ? [[j, first.n] as const] : [];
      });
      const spoilt = yield* meanwhile(spoiltByRounding(probes, infinite, walkers));
      const amplified = yield* meanwhile(amplifiedRounding(probes, tallies));
      const findings = { growth, runs, isTransient, spoilt, amplified };
      yield { done: 1, answer: withAdapter(answer(walkers, findings), runner) };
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

function lookOf({ n, moments, costs }: Tally): Look {
  return { n, seen: [...moments, ...(costs.length > 0 ? [costMoments(costs)] : [])].map(seenIn) };
}

/** What the sample does not show of one snapshot: for each weight and formula, and in `indices` also for the cost. */
interface Doubts {
  readonly unseen: readonly Unseen[];
  readonly ofCost: Unseen | undefined;
  readonly spoilt: Findings["spoilt"];
  readonly amplified: readonly number[];
  readonly indices: readonly number[];
  /** The share that overflowed and would have come back. It may be anywhere, so no moment has a bound. */
  readonly astray: number;
}

function indicesOf(probes: Probes, { n, moments }: Tally, growth: Growth | undefined): number[] {
  return leastIndices(probes, n, (i) =>
    growth && isHeavy(moments[i]) ? indexAfter(growth, n, moments[i].count) : Infinity,
  );
}

const sampleVariance = (sample: Moments) => standardDeviation(sample) ** 2;

function snapshotOf(
  { step, precision, costing }: EnsembleJob,
  { n, moments, evaluationErrors, histograms, costs }: Tally,
  { unseen, ofCost, indices, astray, spoilt, amplified }: Doubts,
  walkers: number,
): Snapshot {
  const [labels, formulas] = [weightLabels(step), step.expectations.map(({ name }) => name)];
  const run = { steps: n, precision };
  const roundings = moments.map((sample, i) =>
    Math.max(roundingError(sample, n, precision), amplified[i] ?? 0),
  );
  const known = tailIndicesAfter(step, n);
  const termsOf = (i: number) => ({
    rounding: roundings[i],
    sampling: stableError(moments[i], indices[i], 1),
    unseen: unseen[i].mean,
  });
  const mean = (estimate: Known, i: number) => widened(shifted(estimate, unseen[i].shift?.mean), termsOf(i));
  const spreading = ({ shift }: Unseen) => (shift?.square ? shift.square - shift.mean ** 2 : 0);
  const variance = (i: number) =>
    widened(shifted(varianceOf(moments[i]), spreading(unseen[i])), {
      rounding: varianceShift(standardDeviation(moments[i]), roundings[i]),
      sampling: stableError(moments[i], indices[i], 2),
      unseen: unseen[i].square,
    });
  // The interval of a proportion already allows for what was not drawn.
  const expectation = (i: number) =>
    isProportion(step, i)
      ? widened(expectationOf(moments[i]), { rounding: roundings[i], unseen: astray })
      : mean(expectationOf(moments[i]), i);
  const costDoubt = costDoubtOf(
    indices[moments.length],
    unseen.slice(0, labels.length),
    moments.map(sampleVariance),
    ofCost,
  );
  return {
    step: n,
    mean: byName(labels, (i) => (known[i] <= 1 ? null : mean(meanOf(moments[i]), i))),
    variance: byName(labels, (i) => (known[i] <= 2 ? { value: Infinity, error: 0 } : variance(i))),
    expect: byName(formulas, (i) =>
      spoilt?.includes(formulas[i]) && !isFiniteSample(moments[labels.length + i])
        ? null
        : widened(expectation(labels.length + i), { rounding: evaluationErrors[i] }),
    ),
    ...(costing && {
      cost: costOf(costs, costing, run, {
        ...costDoubt,
        astray: Math.max(astray, costDoubt.astray),
        ...(isAmplified(moments, amplified) && { unseen: Infinity, astray: 1 }),
      }),
    }),
    diverged: (walkers - moments[0].count) / walkers,
    ...histograms.read(
      labels,
      roundings.map((rounding) => ({ terms: { rounding }, astray })),
      run,
    ),
  };
}

/** Whether rounding is a notable share of the largest value. */
function isAmplified(moments: readonly Moments[], amplified: readonly number[]): boolean {
  const size = moments.reduce((most, { mean }) => Math.max(most, Math.abs(mean) || 0), 0);
  return amplified.some((error) => error > NOTABLE_ROUNDING * size);
}

/** Whether entry i of the weights and formulas is a condition. */
function isProportion(step: Step, i: number): boolean {
  const formula = step.expectations[i - weightLabels(step).length];
  return formula !== undefined && isCondition(formula.value);
}

function warningsOf(
  step: Step,
  tallies: readonly Tally[],
  doubts: readonly Doubts[],
  walkers: number,
): Notice[] {
  const labels = weightLabels(step);
  const names = [...labels, ...step.expectations.map(({ name }) => name)];
  const isWeight = (i: number) => i < labels.length;
  const ever = (i: number, test: (sample: Moments) => boolean) =>
    tallies.some(({ moments }) => moments[i].count > 0 && test(moments[i]));
  const last = tallies[tallies.length - 1];
  const known = tallies.map(({ n }) => tailIndicesAfter(step, n));
  const isInfinite = (i: number) => isWeight(i) && known.some((own) => own[i] <= 2);
  const isUnbounded = (i: number) =>
    !isInfinite(i) && doubts.some(({ indices }) => indices[i] <= (isWeight(i) ? 2 : 1));
  const isSwayed = (i: number) =>
    ever(i, (sample) =>
      isWeight(i)
        ? isDominated(sample, 1) || isDominated(sample, 2)
        : !isIndicator(sample) && isDominated(sample, 1),
    );
  const notable = doubts.flatMap(({ unseen }, j) =>
    unseen.flatMap((own, i) =>
      isNotable(own, sampleVariance(tallies[j].moments[i])) && !isProportion(step, i)
        ? [[names[i], own] as const]
        : [],
    ),
  );
  return [
    ...diverges(walkers - last.moments[0].count, walkers, last.n, doubts[doubts.length - 1].astray > 0),
    ...infiniteVariances(names.filter((_, i) => isInfinite(i))),
    ...unboundedMoments(names.filter((_, i) => isUnbounded(i))),
    ...dominated(names.filter((_, i) => !isInfinite(i) && !isUnbounded(i) && isSwayed(i))),
    ...unseenCauses(notable),
    ...(doubts.some(({ amplified }, j) => isAmplified(tallies[j].moments, amplified)) ? [AMPLIFIED] : []),
    ...undefinedFormulas(
      names.filter((_, i) => !isWeight(i) && ever(i, (sample) => !isFiniteSample(sample))),
      doubts[0].spoilt,
    ),
  ];
}
