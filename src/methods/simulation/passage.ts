/**
 * How long an ensemble takes to arrive. All walkers under way have always taken the same number of steps, so that
 * the share that has arrived is P(T ≤ steps). The first segment spreads the budget evenly; later ones give what is left
 * of it to the stragglers.
 */
import { pilotOf, unlessUndefined } from "../../dynamics/pilot.ts";
import { AMPLIFIED } from "../../estimate/twins.ts";
import type { Block } from "../../kernel/ensemble.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { GENERATOR_WORDS } from "../../kernel/library/generator.ts";
import { joinedBlock, LEAST_BLOCK } from "../../kernel/walk/block.ts";
import { passageWork } from "../../kernel/work.ts";
import { hasDrawnStart, stateSize, type Step } from "../../model/step.ts";
import { total } from "../../numerics/arrays.ts";
import { ALLOWANCE } from "../../numerics/costs.ts";
import { resultOf } from "../../numerics/work.ts";
import type { Answer, Host, Method, Question, Update } from "../method.ts";
import { effortOf, ensembleJob, type EnsembleJob } from "../walkers.ts";
import { Arrivals } from "./arrivals.ts";
import { blockSize, milestones, type Runner, runnerFor, spans, WALKER_STEP, withAdapter } from "./blocks.ts";
import { pathsOf } from "./paths.ts";
import { meanwhile, Probes } from "./probes.ts";
import { decidesPassage, passageStretch } from "./rounding.ts";
import { type Segment, segmentsTask } from "./segments.ts";
import { isOverflowTransient } from "./tails.ts";
import { type Missed, missedTime } from "./traps.ts";

/** The numbers that stragglers may hold between segments. If they need more, the first segment is the last. */
const STRAGGLER_NUMBERS = 2 ** 23;
/** A segment that would lengthen the run by less than this share is not worth taking. */
const LEAST_GAIN = 0.01;
/** The steps that the host is told to expect of a walker. It calls in more threads if that proves too few. */
const SHORT_PASSAGE = 100;
/** The last few walkers of a block leave most lanes idle, at the cost of some 200 more, so blocks are large. */
const BLOCKS = { perRoot: 15, largest: 8192 };

/** Twins of an orbit that has not arrived are followed for so many steps at most. */
const TWIN_STEPS = 2 ** 16;

function budgetOf({ steps, walkers, budget }: Question): number {
  return steps === undefined ? budget / WALKER_STEP : steps * walkers;
}

export const passage: Method<"passage"> = {
  plan: (step, question) => ({ work: budgetOf(question) * passageWork(step) }),
  async *solve(step, question, host) {
    const job = jobOf({ ...step, expectations: [] }, question, host.kernels);
    const runner = await runnerFor(job, host);
    try {
      yield* new PassageRun(job, question, host, runner).solve();
    } finally {
      runner.close();
    }
  },
};

function jobOf(step: Step, question: Question, kernels: Kernels): EnsembleJob {
  const budget = budgetOf(question);
  const steps = question.backend === "auto" ? likelySteps(step, question.walkers, budget, kernels) : budget;
  return ensembleJob(step, question, kernels, { call: "pass", work: steps * passageWork(step) });
}

/**
 * The walker-steps that a run will take of its `budget`, which decide whether native code is worth compiling. For
 * exponential passage times, the mean is the pilot's time at risk divided by its number of exits.
 */
function likelySteps(step: Step, walkers: number, budget: number, kernels: Kernels): number {
  const horizon = Math.ceil(budget / walkers);
  const pilot = resultOf(unlessUndefined(pilotOf(step, [], horizon, kernels, ALLOWANCE.pilot.passage)));
  if (!pilot) return 0;
  const unarrived = pilot.walkers - pilot.arrivalTimes.length;
  const timeAtRisk = total(pilot.arrivalTimes) + unarrived * Math.min(horizon, pilot.reach);
  return Math.min(budget, (walkers * timeAtRisk) / (pilot.walkers - pilot.underWay));
}

class PassageRun {
  readonly #question: Question;
  readonly #host: Host;
  readonly #job: EnsembleJob;
  readonly #arrivals: Arrivals;
  readonly #budget: number;
  #stretch: number;
  readonly #runner: Runner;
  /** Undefined if the first segment is the last. */
  #stragglers: Block[] | undefined;
  #underWay = 0;
  #spent = 0;
  /** The step that the present segment runs to, and the last at which a walker was running. */
  #until: number;
  #longest = 0;
  #missed: Missed = { error: 0 };

  constructor(job: EnsembleJob, question: Question, host: Host, runner: Runner) {
    this.#question = question;
    this.#host = host;
    this.#budget = budgetOf(question);
    this.#job = job;
    this.#runner = runner;
    this.#stretch = passageStretch(job, question.steps ?? Infinity, host.kernels);
    this.#until =
      question.steps ?? Math.max(1, Math.floor(this.#budget / Math.max(question.walkers, LEAST_BLOCK)));
    this.#stragglers = question.steps === undefined ? [] : undefined;
    this.#arrivals = new Arrivals(
      job.step.targets.map(({ name }) => name),
      question.at,
      this.#budget,
    );
  }

  async *solve(): AsyncGenerator<Update<"passage">> {
    const { walkers, paths, isWatched } = this.#question;
    const size = this.#blockSize(walkers);
    const due = milestones(walkers, this.#budget * passageWork(this.#job.step));
    let count = 0;
    for await (const news of this.#segment(
      spans(walkers, size),
      walkers * Math.min(this.#until, SHORT_PASSAGE),
    )) {
      if (news) {
        yield news;
        continue;
      }
      count = Math.min(walkers, count + size);
      // If none is under way this segment is the last; if all are, it spends the whole budget.
      const done = this.#underWay > 0 ? this.#spent / this.#budget : (0.9 * count) / walkers;
      yield { done, answer: isWatched && due(count) ? this.#answer(count) : undefined };
    }
    yield* this.#followStragglers();
    const { mean } = this.#arrivals;
    const { step } = this.#job;
    if (this.#arrivals.lost > 0 && (yield* meanwhile(isOverflowTransient(step, this.#host.kernels)))) {
      this.#missed = { error: Infinity, isTransient: true };
    } else if (this.#underWay === 0 && mean) {
      const probes = new Probes(this.#job, this.#host.kernels);
      this.#missed = yield* meanwhile(missedTime(probes, { walkers, mean, longest: this.#arrivals.latest }));
    }
    const hasOneOrbit = step.data.draws.length === 0 && !hasDrawnStart(step) && this.#arrivals.lost === 0;
    const isAmplified =
      hasOneOrbit &&
      (yield* meanwhile(
        decidesPassage(new Probes(this.#job, this.#host.kernels), mean, Math.min(this.#longest, TWIN_STEPS)),
      ));
    if (isAmplified) this.#stretch = Infinity;
    const { result, warnings: own } = this.#answer(walkers);
    const warnings = isAmplified ? [...own.filter(({ code }) => code !== AMPLIFIED.code), AMPLIFIED] : own;
    const wanted = {
      count: paths,
      steps: Math.min(this.#longest, Math.ceil(this.#budget / paths)),
      heedsTargets: true,
    };
    yield {
      done: 1,
      answer: { result: { ...result, ...(await pathsOf(this.#job, wanted, this.#host)) }, warnings },
    };
  }

  /** Each segment at most doubles the run, so that the few that are left are gathered into full blocks again. */
  async *#followStragglers(): AsyncGenerator<Update<"passage">> {
    while (this.#stragglers && this.#underWay > 0) {
      const lanes = Math.max(this.#underWay, LEAST_BLOCK);
      const steps = Math.min(this.#until, Math.floor((this.#budget - this.#spent) / lanes));
      if (steps < Math.max(1, LEAST_GAIN * this.#until)) return;
      yield { done: this.#spent / this.#budget, answer: this.#answer(this.#question.walkers) };
      const blocks = gathered(this.#stragglers, this.#blockSize(this.#underWay));
      // Idle lanes cost as much as busy ones.
      this.#spent += (lanes - this.#underWay) * steps;
      [this.#stragglers, this.#underWay, this.#until] = [[], 0, this.#until + steps];
      for await (const news of this.#segment(blocks, lanes * steps))
        yield news ?? { done: this.#spent / this.#budget };
    }
  }

  /** Runs blocks to the step `#until`. Yields nothing after each, and the share of the budget spent during a long one. */
  async *#segment(
    starts: Iterable<Segment["from"]>,
    walkerSteps: number,
  ): AsyncGenerator<Update<"passage"> | void> {
    const work = walkerSteps * passageWork(this.#job.step);
    for await (const news of this.#runner.follow(segmentsTask, this.#job, this.#segmentsFrom(starts), work)) {
      if ("reached" in news) {
        yield { done: (this.#spent + news.reached) / this.#budget };
        continue;
      }
      const { exits, underWay, n, rest, spent } = news.output;
      if (underWay > this.#room) this.#stragglers = undefined;
      if (rest) this.#stragglers?.push(rest);
      this.#arrivals.add(exits);
      this.#spent += spent;
      this.#underWay += underWay;
      const overflowed = exits.times.includes(Infinity);
      this.#longest = Math.max(this.#longest, underWay > 0 || overflowed ? n : this.#arrivals.latest);
      yield;
    }
  }

  /** A thread may take its segment early, when `room` is larger than it will be, so the room is tested again at its end. */
  *#segmentsFrom(starts: Iterable<Segment["from"]>): Generator<Segment> {
    for (const from of starts) yield { from, until: this.#until, room: this.#room };
  }

  /** How many more stragglers can be kept. */
  get #room(): number {
    if (!this.#stragglers) return 0;
    return STRAGGLER_NUMBERS / (stateSize(this.#job.step) + GENERATOR_WORDS) - this.#underWay;
  }

  #blockSize(walkers: number): number {
    return (
      this.#runner.capacity ??
      blockSize(walkers, stateSize(this.#job.step), passageWork(this.#job.step), BLOCKS)
    );
  }

  #answer(walkers: number): Answer<"passage"> {
    const { passage: answer, warnings } = this.#arrivals.read(
      walkers,
      this.#longest,
      this.#stretch,
      this.#missed,
    );
    const result = { ...answer, effort: effortOf(this.#job, walkers, this.#longest) };
    return withAdapter({ result, warnings }, this.#runner);
  }
}

/** The same walkers, with small blocks joined up to about `size`. */
function* gathered(blocks: readonly Block[], size: number): Generator<Block> {
  let [first, count] = [0, 0];
  for (const [i, block] of blocks.entries()) {
    count += block.count;
    if (count < size && i < blocks.length - 1) continue;
    yield joinedBlock(blocks.slice(first, i + 1));
    [first, count] = [i + 1, 0];
  }
}
