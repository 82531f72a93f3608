/**
 * How long an ensemble takes to arrive. All walkers under way have always taken the same number of steps, so that
 * the share that has arrived is P(T ≤ steps). The first leg spreads the budget evenly; later ones give what is left
 * of it to the stragglers.
 */
import type { Block } from "../../kernel/ensemble.ts";
import { GENERATOR_WORDS } from "../../kernel/library/generator.ts";
import type { DeviceEnsemble } from "../../kernel/wgsl/ensemble.ts";
import { passageWork } from "../../kernel/work.ts";
import { stateSize, type Step } from "../../model/step.ts";
import type { Answer, Host, Method, Question, Update } from "../method.ts";
import { effortOf, ensembleJob, type EnsembleJob } from "../walkers.ts";
import { Arrivals } from "./arrivals.ts";
import { blockSize, joinedBlock, LEAST_BLOCK, spans } from "./blocks.ts";
import { legsOnGpu } from "./legs-on-gpu.ts";
import { type Leg, legsTask } from "./legs.ts";
import { pathsOf } from "./paths.ts";
import { likelySteps } from "./pilot.ts";
import { stretchOf } from "./resolution.ts";
import { milestones } from "./run.ts";
import { WALKER_STEP } from "./work.ts";

/** The numbers that stragglers may hold between legs. If they need more, the first leg is the last. */
const STRAGGLER_NUMBERS = 2 ** 23;
/** A leg that would lengthen the run by less than this share is not worth taking. */
const LEAST_GAIN = 0.01;
/** The steps that the host is told to expect of a walker. It calls in more threads if that proves too few. */
const SHORT_PASSAGE = 100;
/** The last few walkers of a block leave most lanes idle, at the cost of some 200 more, so blocks are large. */
const BLOCKS = { perRoot: 15, largest: 8192 };

function budgetOf({ steps, walkers, budget }: Question): number {
  return steps === undefined ? budget / WALKER_STEP : steps * walkers;
}

export const passage: Method<"passage"> = {
  plan: (step, question) => ({ work: budgetOf(question) * passageWork(step) }),
  solve: (step, question, host) => new PassageRun(step, question, host).solve(),
};

class PassageRun {
  readonly #question: Question;
  readonly #host: Host;
  readonly #job: EnsembleJob;
  readonly #arrivals: Arrivals;
  readonly #budget: number;
  readonly #stretch: number;
  #gpu: DeviceEnsemble | undefined;
  /** Undefined if the first leg is the last. */
  #stragglers: Block[] | undefined;
  #underWay = 0;
  #spent = 0;
  /** The step that the present leg runs to, and the last at which a walker was running. */
  #until: number;
  #longest = 0;

  constructor(step: Step, question: Question, host: Host) {
    this.#question = question;
    this.#host = host;
    this.#budget = budgetOf(question);
    const job = ensembleJob(step, question);
    const isOpen = question.backend === "auto";
    const steps = isOpen ? likelySteps(job, question.walkers, this.#budget, host.kernels) : this.#budget;
    const load = { call: "pass", work: steps * passageWork(step) } as const;
    this.#job = { ...job, backend: host.kernels.backendFor(step, question, load) };
    this.#stretch = stretchOf(job, question.steps ?? Infinity, host.kernels);
    this.#until =
      question.steps ?? Math.max(1, Math.floor(this.#budget / Math.max(question.walkers, LEAST_BLOCK)));
    this.#stragglers = question.steps === undefined ? [] : undefined;
    this.#arrivals = new Arrivals(
      step.targets.map(({ name }) => name),
      question.at,
      this.#budget,
    );
  }

  async *solve(): AsyncGenerator<Update<"passage">> {
    const { step, seed, backend } = this.#job;
    if (backend === "gpu")
      this.#gpu = await this.#host.kernels.gpu.ensemble({ ...step, expectations: [] }, seed);
    try {
      yield* this.#run();
    } finally {
      this.#gpu?.close();
    }
  }

  async *#run(): AsyncGenerator<Update<"passage">> {
    const { walkers, paths, isWatched } = this.#question;
    const size = this.#blockSize(walkers);
    const due = milestones(walkers, this.#budget * passageWork(this.#job.step));
    let count = 0;
    for await (const news of this.#leg(
      spans(walkers, size),
      walkers * Math.min(this.#until, SHORT_PASSAGE),
    )) {
      if (news) {
        yield news;
        continue;
      }
      count = Math.min(walkers, count + size);
      // If none is under way this leg is the last; if all are, it spends the whole budget.
      const done = this.#underWay > 0 ? this.#spent / this.#budget : (0.9 * count) / walkers;
      yield { done, answer: isWatched && due(count) ? this.#answer(count) : undefined };
    }
    yield* this.#followStragglers();
    const { result, warnings } = this.#answer(walkers);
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

  /** Each leg at most doubles the run, so that the few that are left are gathered into full blocks again. */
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
      for await (const news of this.#leg(blocks, lanes * steps))
        yield news ?? { done: this.#spent / this.#budget };
    }
  }

  /** Yields nothing after each block, and the share of the budget that is spent during a long one. */
  async *#leg(starts: Iterable<Leg["from"]>, walkerSteps: number): AsyncGenerator<Update<"passage"> | void> {
    const [job, until] = [this.#job, this.#until];
    function* legs(): Generator<Leg> {
      for (const from of starts) yield { from, until };
    }
    const [gpu, host] = [this.#gpu, this.#host];
    const running = gpu
      ? legsOnGpu(job, legs(), (more) => this.#keeps(more), { gpu, kernels: host.kernels })
      : host.follow(legsTask, job, legs(), walkerSteps * passageWork(job.step));
    for await (const news of running) {
      if ("reached" in news) {
        yield { done: (this.#spent + news.reached) / this.#budget };
        continue;
      }
      const { departures, underWay, n, rest, spent } = news.output;
      if (!this.#keeps(underWay)) this.#stragglers = undefined;
      if (rest && underWay > 0) this.#stragglers?.push(rest);
      this.#arrivals.add(departures);
      this.#spent += spent;
      this.#underWay += underWay;
      const overflowed = departures.times.includes(Infinity);
      this.#longest = Math.max(this.#longest, underWay > 0 || overflowed ? n : this.#arrivals.latest);
      yield;
    }
  }

  /** Whether there is room for so many more stragglers. */
  #keeps(more: number): boolean {
    const numbers = (this.#underWay + more) * (stateSize(this.#job.step) + GENERATOR_WORDS);
    return this.#stragglers !== undefined && numbers <= STRAGGLER_NUMBERS;
  }

  #blockSize(walkers: number): number {
    return (
      this.#gpu?.capacity ??
      blockSize(walkers, stateSize(this.#job.step), passageWork(this.#job.step), BLOCKS)
    );
  }

  #answer(walkers: number): Answer<"passage"> {
    const { passage: answer, warnings } = this.#arrivals.read(walkers, this.#longest, this.#stretch);
    return { result: { ...answer, effort: effortOf(this.#job, walkers, this.#longest) }, warnings };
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
