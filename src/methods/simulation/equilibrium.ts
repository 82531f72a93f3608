/**
 * Where an ensemble settles. A pilot doubles its run until its halves agree. Then all the walkers run twice as long,
 * since they will show a smaller drift, and double again until theirs do. Each run begins afresh, which keeps memory
 * flat and at most doubles the work.
 */
import { expectationWork, stepWork } from "../../kernel/work.ts";
import { stateSize, type Step, weightLabels } from "../../model/step.ts";
import { isFiniteSample } from "../../numerics/moments.ts";
import type { State } from "../../result/types.ts";
import type { Answer, Host, Method, Question, Update } from "../method.ts";
import { effortOf, ensembleJob } from "../walkers.ts";
import { blockSize, shareDone, spans, WALKER_STEP } from "./blocks.ts";
import { allowingFor, costingOf, costOf } from "./cost.ts";
import { byName } from "./estimates.ts";
import { type Halves, type HalvesJob, halvesTask } from "./halves.ts";
import { type Resolution, resolutionFor, StateHistograms } from "./histograms.ts";
import { pathsOf } from "./paths.ts";
import {
  type Caveat,
  halvesAgree,
  isAtRest,
  mergedSeries,
  type Series,
  stationaryFormula,
  stationaryWeight,
  type StationaryWeight,
} from "./stationarity.ts";
import { diverges, dominated, powerTails, undefinedFormulas, unsettled } from "./warnings.ts";

/** The pilot's walkers, even when fewer are asked for: it takes this many to see a slow drift. */
const PILOT_WALKERS = 1024;
/** How often each half is sampled. Many short periods divide both numbers. Short runs and costly formulas get the fewer. */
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
    let [walkers, steps, piloting] = [PILOT_WALKERS, Math.min(FIRST_RUN, longest), true];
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
        ? PILOT_WALKERS
        : Math.min(question.walkers, Math.max(PILOT_WALKERS, Math.floor(left / (2 * steps))));
      if (walkers * steps > left) break;
    }
    const { result, warnings } = run.answer();
    const wanted = { count: question.paths, steps: run.job.steps, heedsTargets: false };
    const paths = await pathsOf(run.job, wanted, host);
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
  const placed = ensembleJob(step, question, host.kernels, { call: "advance", work: walkers * stepping });
  const job = { ...placed, steps, looks, binned: resolution.weights, costing };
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

/** The tally of one run towards equilibrium, and the answer that it gives. */
class LongRun {
  readonly job: HalvesJob;
  readonly #walkers: number;
  readonly #resolution: Resolution;
  readonly #histograms: StateHistograms;
  readonly #labels: readonly string[];
  readonly #formulas: readonly string[];
  /** For each weight, and then each formula. */
  #series: readonly Series[] = [];
  #lostLate = 0;
  readonly #costs: Halves["costs"][] = [];

  constructor(job: HalvesJob, walkers: number, resolution: Resolution) {
    this.job = job;
    this.#walkers = walkers;
    this.#resolution = resolution;
    this.#histograms = new StateHistograms(resolution);
    this.#labels = weightLabels(job.step);
    this.#formulas = job.step.expectations.map(({ name }) => name);
  }

  add({ series, columns, costs, lostLate }: Halves): void {
    this.#series = series.map((one, i) => (this.#series[i] ? mergedSeries(this.#series[i], one) : one));
    this.#histograms.add(columns);
    this.#costs.push(costs);
    this.#lostLate += lostLate;
  }

  get lost(): number {
    return this.#walkers - this.#series[0].mean.level.count;
  }

  /** The weights and formulas that are still changing. A formula with no value has nothing to settle. */
  get changing(): string[] {
    return [...this.#labels, ...this.#formulas].filter((_, i) => {
      const series = this.#series[i];
      if (this.#lostLate > 0) return true;
      if (i >= this.#labels.length && !isFiniteSample(series.mean.level)) return false;
      return !halvesAgree(series, this.#series.length) && !isAtRest(series);
    });
  }

  /** As for a weight, half of the change between the halves is added. Under a power tail the mean cost is left out. */
  #cost(weights: readonly StationaryWeight[]): Pick<State, "cost"> {
    const { costing, steps, precision } = this.job;
    if (!costing) return {};
    const blocks = weights.length > 0 ? this.#costs : [];
    const inHalf = (half: number) => blocks.map((costs) => costs[half]);
    const [early, late] = [0, 1].map((half) => costOf(inHalf(half), costing, steps, precision));
    const cost = allowingFor(late, early, "transient", 1 / 2);
    return { cost: weights.some(({ caveat }) => caveat === "power tail") ? { ...cost, mean: null } : cost };
  }

  answer(): Answer<"equilibrium"> {
    const { job, lost, changing } = this;
    const [labels, walkers] = [this.#labels, this.#walkers];
    const exists = lost === walkers ? false : changing.length === 0 || null;
    const series = exists ? this.#series : [];
    const weights = series.slice(0, labels.length).map((one) => stationaryWeight(one, job));
    const formulas = series.slice(labels.length).map((one) => stationaryFormula(one, job));
    const all = [...weights, ...formulas];
    const namesWith = (caveat: Caveat) =>
      [...labels, ...this.#formulas].filter((_, i) => all.at(i)?.caveat === caveat);
    const quantileErrors = weights.map((weight) => weight.quantileErrors);
    const histograms = exists ? this.#histograms : new StateHistograms(this.#resolution);
    return {
      result: {
        exists,
        mean: byName(labels, (i) => weights.at(i)?.mean),
        variance: byName(labels, (i) => weights.at(i)?.variance),
        expect: byName(this.#formulas, (i) => formulas.at(i)?.mean),
        ...this.#cost(weights),
        diverged: lost / walkers,
        ...histograms.read(labels, quantileErrors, job.precision),
        relaxation: null,
        tailIndex: null,
        effort: effortOf(job, walkers, job.steps),
      },
      warnings: [
        ...diverges(lost, walkers, job.steps),
        ...unsettled(exists === null ? changing : [], job.steps),
        ...powerTails(namesWith("power tail")),
        ...dominated(namesWith("dominated")),
        ...undefinedFormulas(namesWith("undefined")),
      ],
    };
  }
}
