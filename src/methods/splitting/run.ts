/**
 * Finds how long and how many the replicas must be. A few are run, afresh and twice as long each time, until they
 * settle. Then more of that length are added until the mean is within the tolerance, and are tested again with it.
 */
import type { Step } from "../../model/step.ts";
import { total } from "../../numerics/arrays.ts";
import type { Answer, Host, Question, Update } from "../method.ts";
import { effortOf } from "../walkers.ts";
import { passageOf, probabilityOf } from "./answer.ts";
import { budgetOf, FEWEST_REPLICAS, firstJob, longerJob, SCOUTS } from "./effort.ts";
import { OVERFLOW, PassageLaw } from "./law.ts";
import { type ReplicaJob, replicasTask } from "./replica.ts";
import type { Tally } from "./tally.ts";
import { type Verdict, verdictOn } from "./verdict.ts";
import { overflows, tooWide, untold } from "./warnings.ts";

/** Their tallies are all kept, and their walkers' numbers must stay below 2^53. */
const MOST_REPLICAS = 4096;
/** The replicas grow by a factor between these at a time, and by this much more than the error seems to ask for. */
const [LEAST_GROWTH, MOST_GROWTH, MARGIN] = [1.25, 4, 1.15];
/** Relative. Beyond it the mean is too far from normal for its error to hold. */
const WIDEST_ERROR = 0.3;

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
    for (let wanted = SCOUTS; ;) {
      yield* this.#runUpTo(wanted);
      const law = new PassageLaw(this.#tallies, this.#job);
      const verdict = verdictOn(law);
      if (verdict.kind !== "settled" && this.#lengthen(law.steps, verdict)) {
        wanted = SCOUTS;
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
    const job = longerJob(
      this.#job,
      this.#tallies,
      { steps: longer, thin: kind === "dominated" },
      this.#question,
    );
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
        ...(mean ? tooWide(mean, samplingTolerance) : [untold(verdict, law.steps)]),
        ...overflows(probabilityOf(mean ? law.ever(OVERFLOW) : law.seen(OVERFLOW), law)),
      ],
    };
  }
}
