/** The size of a run, by counted work: nanoseconds of one core. */
import { expectationWork, passageWork } from "../../kernel/work.ts";
import { stateSize, type Step } from "../../model/step.ts";
import { total } from "../../numerics/arrays.ts";
import { randomWords } from "../../numerics/random.ts";
import type { Question } from "../method.ts";
import { ensembleJob } from "../walkers.ts";
import { measuresOf } from "./measures.ts";
import { MOST_WALKERS } from "./order.ts";
import type { ReplicaJob } from "./replica.ts";
import { marksUpTo, type Tally } from "./tally.ts";

/** Replicas run side by side, so they may spend this much more than a method on one core. */
const SIDE_BY_SIDE = 4 / 3;
/** The replicas that try a length, and the fewest that give an answer. */
export const [SCOUTS, FEWEST_REPLICAS] = [8, 32];
const FIRST_STEPS = 64;
/** A costly rule gets fewer walkers, so that the budget still pays for replicas this long. */
const USUAL_STEPS = 2048;
/** With fewer walkers in a replica, the calls of the kernel would cost more than its work. */
const USUAL_WALKERS = 512;
/** It gets more if a usual bin would have fewer than this. But they grow slowly, since early on there are most bins. */
const [WALKERS_PER_BIN, WIDENING] = [20, 1.4];
/** A replica with fewer would have no walker to split. */
const LEAST_WALKERS = 32;
/** Resampling one walker: a new stream and its bin, a sort for each measure, and three copies of its state. */
const [PER_WALKER, PER_MEASURE, PER_ELEMENT] = [120, 100, 8];
/** An interval makes about this many arrays beside those of the state, at this cost each. */
const [ARRAYS, PER_ARRAY] = [40, 800];

export const budgetOf = ({ budget }: Question): number => SIDE_BY_SIDE * budget;

function allowedWalkers(wanted: number, work: ReplicaJob["work"], question: Question): number {
  const affordable = budgetOf(question) / (USUAL_STEPS * work.step);
  const allowed = Math.min(question.walkers, affordable) / FEWEST_REPLICAS;
  return Math.max(LEAST_WALKERS, Math.floor(Math.min(wanted, allowed, MOST_WALKERS)));
}

/** Longer replicas, fitted to what the shorter ones found. They are also larger if those were `thin`. */
export function longerJob(
  job: ReplicaJob,
  tallies: readonly Tally[],
  { steps, thin }: { steps: number; thin: boolean },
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
      Math.min(WIDENING * job.walkers, thin ? Infinity : Math.max(USUAL_WALKERS, wanted)),
      job.work,
      question,
    ),
  };
}

export function firstJob(original: Step, question: Question): ReplicaJob {
  const expectations = measuresOf(original).map((value) => ({ name: "progress", value }));
  const step = { ...original, expectations };
  const work = {
    step: passageWork(step),
    resampling:
      PER_WALKER + PER_MEASURE * expectations.length + PER_ELEMENT * stateSize(step) + expectationWork(step),
    interval: PER_ARRAY * (ARRAYS + stateSize(step)),
  };
  return {
    ...ensembleJob(step, question),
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
