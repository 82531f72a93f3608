/** The size of a run, by counted work: nanoseconds of one core. */
import type { Step } from "../../model/step.ts";
import { stateSize } from "../labels.ts";
import type { Question } from "../method.ts";
import { ensembleJob } from "../simulation/run.ts";
import { expectationWork, passageWork } from "../simulation/work.ts";
import { measuresOf } from "./measures.ts";
import { MOST_WALKERS } from "./order.ts";
import type { ReplicaJob } from "./replica.ts";
import { marksUpTo } from "./tally.ts";

/** About a minute on two cores, at worst. */
const BUDGET = 8e10;
/** The replicas that try a length, and the fewest that give an answer. */
export const [SCOUTS, FEWEST_REPLICAS] = [8, 32];
const FIRST_STEPS = 64;
/** A costly rule gets fewer walkers, so that the budget still pays for replicas this long. */
const USUAL_STEPS = 2048;
/** A replica with fewer would have no walker to split. */
const LEAST_WALKERS = 32;
/** Resampling one walker: a new stream and its bin, a sort for each measure, and three copies of its state. */
const [PER_WALKER, PER_MEASURE, PER_ELEMENT] = [120, 100, 8];

export const budgetOf = ({ share }: Question): number => BUDGET * share;

export function firstJob(original: Step, question: Question): ReplicaJob {
  const expectations = measuresOf(original).map((value) => ({ name: "progress", value }));
  const step = { ...original, expectations };
  const work = {
    step: passageWork(step),
    resampling:
      PER_WALKER + PER_MEASURE * expectations.length + PER_ELEMENT * stateSize(step) + expectationWork(step),
  };
  const affordable = budgetOf(question) / (USUAL_STEPS * work.step);
  const each = Math.floor(Math.min(question.walkers, affordable) / FEWEST_REPLICAS);
  return {
    ...ensembleJob(step, question),
    marks: marksUpTo(Math.min(FIRST_STEPS, question.steps ?? Infinity), question.at),
    cuts: [],
    mostWalkers: Math.min(MOST_WALKERS, Math.max(LEAST_WALKERS, each)),
    work,
  };
}

/** The work of the shortest run that gives an answer. */
export function leastWork({ work }: ReplicaJob): number {
  return FEWEST_REPLICAS * LEAST_WALKERS * FIRST_STEPS * (work.step + work.resampling);
}
