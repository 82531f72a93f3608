/**
 * Finds how long and how many the replicas must be, and what they must follow. A few are run, afresh and twice as long
 * each time, until they settle. A survey then looks for routes and traps that their measures ignore, and they start
 * again with any that it finds. Last, more are added until the mean is within the tolerance, and are tested again.
 */
import { stateSize, type Step } from "../../model/step.ts";
import { indices, total } from "../../numerics/arrays.ts";
import type { Answer, Host, Question, Solvers } from "../method.ts";
import { effortOf } from "../walkers.ts";
import { noMean, overflows, passageOf, probabilityOf, tooWide } from "./answer.ts";
import { type Direction, waysOut } from "./directions.ts";
import {
  budgetOf,
  type Change,
  FEWEST_REPLICAS,
  firstJob,
  leastWork,
  nextJob,
  PILOT_REPLICAS,
  surveyJob,
} from "./job.ts";
import { OVERFLOW, PassageLaw } from "./law.ts";
import { memoryVerdict } from "./memory.ts";
import { jumpVerdict, type Runner, type Running, trapVerdict } from "./probes.ts";
import { type ReplicaJob, replicasTask } from "./replica.ts";
import { directionsNeeded } from "./survey.ts";
import type { Tally } from "./tally.ts";
import { trapsOf } from "./traps.ts";
import { isExhausted, type Verdict, verdictOn } from "./verdict.ts";

/** Their tallies are all kept, and their walkers' numbers must stay below 2^53. */
const MOST_REPLICAS = 4096;
/** The replicas grow by a factor between these at a time, and by this much more than the error seems to ask for. */
const [LEAST_GROWTH, MOST_GROWTH, MARGIN] = [1.25, 4, 1.15];
/** Relative. Beyond it the mean is too far from normal for its error to hold. */
const WIDEST_ERROR = 0.3;
/** Replicas that have not settled are surveyed from this length on, and again when they are so many times as long. */
const [LONG, SURVEY_SPACING] = [4096, 4];
/** With nothing arriving and nothing changing, a run ends when it has spent this share of the budget. */
const PATIENCE = 1 / 32;

class SplittingRun {
  readonly #question: Question;
  readonly #host: Host;
  readonly #budget: number;
  /** One learner's whole state. */
  readonly #start: readonly number[];
  readonly #traps: readonly Direction[];
  #job: ReplicaJob;
  #tallies: Tally[] = [];
  /** The work of one walker's step, with its share of resampling. */
  #stepWork = 0;
  #spent = 0;
  /** The length of the last survey. */
  #surveyed = 0;
  /** What a second look has found against the present replicas. */
  #objection: Verdict | undefined;
  readonly #runAnew: Runner = (job, count) => this.#run(job, [], count);

  constructor(step: Step, question: Question, host: Host) {
    this.#question = question;
    this.#host = host;
    this.#budget = budgetOf(question);
    const job = (this.#job = firstJob(step, question));
    const { state } = host.kernels.ensemble(job.step, job).start(0, 1);
    this.#start = state.map(([x]) => x);
    this.#traps = trapsOf(step, job.elements, this.#start, host.kernels);
  }

  async *solve(): Running<void> {
    for (let wanted = PILOT_REPLICAS; ;) {
      this.#place(wanted - this.#tallies.length);
      yield* this.#run(this.#job, this.#tallies, wanted);
      const law = new PassageLaw(this.#tallies, this.#job);
      const own = (yield* trapVerdict(law, this.#runAnew)) ?? verdictOn(law);
      const directions = this.#wantsSurvey(law, own) ? yield* this.#survey(law) : [];
      // It takes the replicas of an answer to tell, and once is enough.
      if (own.kind === "settled" && wanted === FEWEST_REPLICAS && !isExhausted(law))
        this.#objection ??= yield* memoryVerdict(law, own.mean.value, this.#runAnew);
      const verdict = this.#objection ?? own;
      const change = this.#changeFor(law, verdict, directions);
      const job =
        change && nextJob(this.#job, this.#tallies, change, this.#budget - this.#spent, this.#question);
      if (job) {
        [this.#job, this.#tallies, wanted] = [job, [], PILOT_REPLICAS];
        this.#objection = undefined;
        continue;
      }
      const more = this.#replicasFor(verdict);
      if (more <= wanted) return yield { done: 1, answer: this.#answer(law, verdict) };
      if (wanted >= FEWEST_REPLICAS)
        yield { done: wanted / (more + FEWEST_REPLICAS), answer: this.#answer(law, verdict) };
      wanted = more;
    }
  }

  /** Adds to `tallies` until there are `count`. */
  async *#run(job: ReplicaJob, tallies: Tally[], count: number): Running<PassageLaw> {
    const pieces = indices(count).slice(tallies.length);
    const size = job.walkers * job.marks.at(-1)!;
    for await (const tally of this.#host.map(
      replicasTask,
      job,
      pieces,
      pieces.length * size * this.#stepWork,
    )) {
      tallies.push(tally);
      this.#spent += tally.work;
      // Until the first answer nothing says how many more replicas it will take.
      const own = count < FEWEST_REPLICAS ? 0 : tallies.length / (count + FEWEST_REPLICAS);
      yield { done: Math.min(1, Math.max(own, this.#spent / this.#budget)) };
    }
    if (tallies === this.#tallies) this.#stepWork = total(tallies.map(({ work }) => work)) / count / size;
    return new PassageLaw(tallies, job);
  }

  /** Chooses the back end for so many more replicas. What has been compiled for earlier ones is kept. */
  #place(replicas: number): void {
    const { step, backend, walkers, marks, work } = this.#job;
    if (backend === "native") return;
    const load = { call: "pass", work: replicas * walkers * marks[marks.length - 1] * work.step } as const;
    this.#job = { ...this.#job, backend: this.#host.kernels.backendFor(step, this.#question, load) };
  }

  /** Every answer has one. Before that, it may find what keeps the replicas from settling. */
  #wantsSurvey(law: PassageLaw, { kind }: Verdict): boolean {
    if (kind === "settled") return this.#surveyed < law.steps;
    if (kind === "trapped" || law.steps < SURVEY_SPACING * this.#surveyed) return false;
    if (kind === "dominated" || kind === "stalled" || law.steps >= LONG) return true;
    return this.#traps.length > 0 && law.isRoughlyKnown();
  }

  /** Probes the rare outcomes, and finds the directions that the replicas must follow and do not yet. */
  async *#survey(law: PassageLaw): Running<Direction[]> {
    const { step, elements, directions: followed } = this.#job;
    this.#surveyed = law.steps;
    if (law.mean().value === 0) return [];
    this.#objection = yield* jumpVerdict(law, this.#start, this.#host.kernels, this.#runAnew);
    if (this.#objection) return [];
    // Once nearly all have arrived, no route can have been missed.
    const clouds = isExhausted(law) ? [] : law.tallies.flatMap(({ cloud }) => cloud ?? []);
    const directions = [...waysOut(step, elements, this.#start, clouds), ...this.#traps].filter(
      ({ name }) => !followed.some((other) => other.name === name),
    );
    if (directions.length === 0) return [];
    const survey = yield* this.#runAnew(surveyJob(this.#job, law.tallies, directions), PILOT_REPLICAS);
    const needed = directionsNeeded(law, survey, directions);
    if (needed.length > 0) this.#objection = { kind: "unfollowed", along: needed[0].name };
    return needed;
  }

  /** How to start again, if that could help. */
  #changeFor(law: PassageLaw, verdict: Verdict, directions: readonly Direction[]): Change | undefined {
    const isDominated = verdict.kind === "dominated" || verdict.kind === "jumps";
    if (directions.length > 0) return { steps: law.steps, directions, isDominated };
    const steps = Math.min(2 * law.steps, this.#question.steps ?? Infinity);
    const isOver =
      verdict.kind === "settled" ||
      verdict.kind === "unfollowed" ||
      ("isFinal" in verdict && verdict.isFinal) ||
      (verdict.kind === "stalled" && this.#spent > PATIENCE * this.#budget) ||
      law.tallies.every(({ survival }) => survival === 0);
    return isOver || steps === law.steps ? undefined : { steps, directions, isDominated };
  }

  #replicasFor(verdict: Verdict): number {
    const count = this.#tallies.length;
    if (count < FEWEST_REPLICAS) return FEWEST_REPLICAS;
    if (verdict.kind !== "settled") return count;
    const allowed = Math.min(this.#question.samplingTolerance, WIDEST_ERROR) * verdict.mean.value;
    if (verdict.mean.error <= allowed) return count;
    const growth = Math.min(
      MOST_GROWTH,
      Math.max(LEAST_GROWTH, MARGIN * (verdict.mean.error / allowed) ** 2),
    );
    const cost = total(this.#tallies.map(({ work }) => work)) / count;
    const affordable = count + Math.floor((this.#budget - this.#spent) / cost);
    return Math.min(Math.ceil(growth * count), affordable, MOST_REPLICAS);
  }

  #answer(law: PassageLaw, verdict: Verdict): Answer<"passage"> {
    const { at, seed, samplingTolerance } = this.#question;
    const mean =
      verdict.kind === "settled" && verdict.mean.error <= WIDEST_ERROR * verdict.mean.value
        ? verdict.mean
        : null;
    const targets = this.#job.step.targets.map(({ name }) => name);
    const effort = effortOf({ ...this.#job, seed }, law.walkers, law.steps);
    return {
      result: { ...passageOf(law, mean, targets, at), effort: { ...effort, replicas: law.tallies.length } },
      warnings: [
        ...(mean
          ? tooWide(mean, samplingTolerance)
          : [noMean(verdict, law.steps, stateSize(this.#job.step))]),
        ...overflows(probabilityOf(mean ? law.ever(OVERFLOW) : law.seen(OVERFLOW), law)),
      ],
    };
  }
}

const SCHEDULED =
  "The method splitting needs a rule that does not change with n, since it carries a steady rate of escape on to all later steps. Use simulation or exact, or fix the rate with --set rate=….";
const TOO_COSTLY =
  "One step of this model, with the test of its targets, is too costly for splitting to finish within its budget. Raise --budget, or use simulation with few walkers.";

/** Rare passages, by weighted ensembles. docs/splitting.md says how it works, and what its errors cover. */
export const splitting: Solvers = {
  passage: {
    plan(step, question) {
      if (step.scheduled) return { refusal: SCHEDULED };
      const work = budgetOf(question);
      return leastWork(firstJob(step, question)) > work ? { refusal: TOO_COSTLY } : { work };
    },
    solve: (step, question, host) => new SplittingRun(step, question, host).solve(),
  },
};
