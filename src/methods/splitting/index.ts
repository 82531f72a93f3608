/**
 * Finds how long and how many the replicas must be. A few are run, afresh and twice as long each time, until they
 * settle. Then more of that length are added until the mean is within the tolerance, and are tested again with it.
 * Work is counted in nanoseconds of one core.
 */
import { expectationWork, passageWork } from "../../kernel/work.ts";
import { stateSize, type Step } from "../../model/step.ts";
import { total } from "../../numerics/arrays.ts";
import { COST } from "../../numerics/costs.ts";
import { randomWords } from "../../numerics/random.ts";
import type { Answer, Host, Question, Solvers, Update } from "../method.ts";
import { effortOf } from "../walkers.ts";
import { noMean, overflows, passageOf, probabilityOf, tooWide } from "./answer.ts";
import { MOST_WALKERS } from "./bins.ts";
import { OVERFLOW, PassageLaw } from "./law.ts";
import { measuresOf } from "./measures.ts";
import { type ReplicaJob, replicasTask } from "./replica.ts";
import { marksUpTo, type Tally } from "./tally.ts";
import { type Verdict, verdictOn } from "./verdict.ts";

/** Their tallies are all kept, and their walkers' numbers must stay below 2^53. */
const MOST_REPLICAS = 4096;
/** The replicas grow by a factor between these at a time, and by this much more than the error seems to ask for. */
const [LEAST_GROWTH, MOST_GROWTH, MARGIN] = [1.25, 4, 1.15];
/** Relative. Beyond it the mean is too far from normal for its error to hold. */
const WIDEST_ERROR = 0.3;
/** Replicas run side by side, so they may spend this much more than a method on one core. */
const SIDE_BY_SIDE = 4 / 3;
/** The replicas that try a length, and the fewest that give an answer. */
const [PILOT_REPLICAS, FEWEST_REPLICAS] = [8, 32];
const FIRST_STEPS = 64;
/** A costly rule gets fewer walkers, so that the budget still pays for replicas this long. */
const USUAL_STEPS = 2048;
/** With fewer walkers in a replica, the calls of the kernel would cost more than its work. */
const USUAL_WALKERS = 512;
/** It gets more if a usual bin would have fewer than this. But they grow slowly, since early on there are most bins. */
const [WALKERS_PER_BIN, WIDENING] = [20, 1.4];
/** A replica with fewer would have no walker to split. */
const LEAST_WALKERS = 32;
/** An interval makes about this many arrays beside those of the state. */
const ARRAYS = 40;

export class SplittingRun {
  readonly #question: Question;
  readonly #host: Host;
  readonly #budget: number;
  #job: ReplicaJob;
  #tallies: Tally[] = [];
  /** The work of one replica. */
  #cost = 0;
  #spent = 0;

  constructor(step: Step, question: Question, host: Host) {
    this.#question = question;
    this.#host = host;
    this.#budget = budgetOf(question);
    this.#job = firstJob(step, question);
  }

  async *solve(): AsyncGenerator<Update<"passage">> {
    for (let wanted = PILOT_REPLICAS; ;) {
      yield* this.#runUpTo(wanted);
      const law = new PassageLaw(this.#tallies, this.#job);
      const verdict = verdictOn(law);
      if (verdict.kind !== "settled" && this.#lengthen(law.steps, verdict)) {
        wanted = PILOT_REPLICAS;
        continue;
      }
      const more = this.#replicasFor(verdict);
      if (more <= wanted) return yield { done: 1, answer: this.#answer(law, verdict) };
      if (wanted >= FEWEST_REPLICAS)
        yield { done: wanted / (more + FEWEST_REPLICAS), answer: this.#answer(law, verdict) };
      wanted = more;
    }
  }

  async *#runUpTo(count: number): AsyncGenerator<Update<"passage">> {
    const first = this.#tallies.length;
    const indices = Array.from({ length: count - first }, (_, i) => first + i);
    this.#place(indices.length);
    for await (const tally of this.#host.map(replicasTask, this.#job, indices, indices.length * this.#cost)) {
      this.#tallies.push(tally);
      this.#spent += tally.work;
      // Until the first answer nothing says how many more replicas it will take.
      const own = count < FEWEST_REPLICAS ? 0 : this.#tallies.length / (count + FEWEST_REPLICAS);
      yield { done: Math.max(own, this.#spent / this.#budget) };
    }
    this.#cost = total(this.#tallies.map(({ work }) => work)) / count;
  }

  /** Chooses the back end for so many more replicas. What has been compiled for earlier ones is kept. */
  #place(replicas: number): void {
    const { step, backend, walkers, marks, work } = this.#job;
    if (backend === "native") return;
    const load = { call: "pass", work: replicas * walkers * marks[marks.length - 1] * work.step } as const;
    this.#job = { ...this.#job, backend: this.#host.kernels.backendFor(step, this.#question, load) };
  }

  /** Starts again with longer replicas, if that could help and enough of them can still be paid for. */
  #lengthen(steps: number, { kind }: Verdict): boolean {
    const longer = Math.min(2 * steps, this.#question.steps ?? Infinity);
    const job = longerJob(this.#job, this.#tallies, longer, kind === "dominated", this.#question);
    const cost = this.#cost * (longer / steps) * (job.walkers / this.#job.walkers);
    const isOver = this.#tallies.every(({ survival }) => survival === 0);
    if (longer === steps || isOver || this.#spent + FEWEST_REPLICAS * cost > this.#budget) return false;
    [this.#job, this.#tallies, this.#cost] = [job, [], cost];
    return true;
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
    const affordable = count + Math.floor((this.#budget - this.#spent) / this.#cost);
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
        ...(mean ? tooWide(mean, samplingTolerance) : [noMean(verdict, law.steps)]),
        ...overflows(probabilityOf(mean ? law.ever(OVERFLOW) : law.seen(OVERFLOW), law)),
      ],
    };
  }
}

export const budgetOf = ({ budget }: Question): number => SIDE_BY_SIDE * budget;

function allowedWalkers(wanted: number, work: ReplicaJob["work"], question: Question): number {
  const affordable = budgetOf(question) / (USUAL_STEPS * work.step);
  const allowed = Math.min(question.walkers, affordable) / FEWEST_REPLICAS;
  return Math.max(LEAST_WALKERS, Math.floor(Math.min(wanted, allowed, MOST_WALKERS)));
}

/** Longer replicas, fitted to what the shorter ones found. They are also larger if a few walkers dominated those. */
function longerJob(
  job: ReplicaJob,
  tallies: readonly Tally[],
  steps: number,
  isDominated: boolean,
  question: Question,
): ReplicaJob {
  const wanted = (WALKERS_PER_BIN * total(tallies.map(({ need }) => need))) / tallies.length;
  const [{ cuts }] = tallies.toSorted((a, b) => b.survival - a.survival);
  return {
    ...job,
    // Replicas that were dropped for what they showed must not come back as the first steps of the new ones.
    seed: randomWords(job.seed)() * 2 ** 21 + Math.floor(job.seed / 2 ** 32),
    marks: marksUpTo(steps, question.at),
    cuts,
    walkers: allowedWalkers(
      Math.min(WIDENING * job.walkers, isDominated ? Infinity : Math.max(USUAL_WALKERS, wanted)),
      job.work,
      question,
    ),
  };
}

export function firstJob(original: Step, question: Question): ReplicaJob {
  const expectations = measuresOf(original).map((value) => ({ name: "progress", value }));
  const step = { ...original, expectations };
  const { walker, measure, element, array } = COST.resampling;
  const work = {
    step: passageWork(step),
    resampling: walker + measure * expectations.length + element * stateSize(step) + expectationWork(step),
    interval: array * (ARRAYS + stateSize(step)),
  };
  return {
    step,
    seed: question.seed,
    // A rare escape would magnify what f32 rounds off its steps.
    precision: "f64",
    marks: marksUpTo(Math.min(FIRST_STEPS, question.steps ?? Infinity), question.at),
    cuts: [],
    walkers: allowedWalkers(USUAL_WALKERS, work, question),
    work,
  };
}

/** The work of the shortest run that gives an answer. */
export function leastWork({ work }: ReplicaJob): number {
  return FEWEST_REPLICAS * LEAST_WALKERS * FIRST_STEPS * (work.step + work.resampling);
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
