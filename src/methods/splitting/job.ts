/** How long and how large the replicas are, and what they follow. Work is counted in nanoseconds of one core. */
import { expectationWork, passageWork } from "../../kernel/work.ts";
import { stateSize, type Step } from "../../model/step.ts";
import { total } from "../../numerics/arrays.ts";
import { COST } from "../../numerics/costs.ts";
import { randomWords } from "../../numerics/random.ts";
import type { Question } from "../method.ts";
import { MOST_WALKERS } from "./bins.ts";
import { coastingOf, type Direction } from "./directions.ts";
import { influentialElements } from "./influence.ts";
import { measuresOf } from "./measures.ts";
import type { ReplicaJob } from "./replica.ts";
import { marksUpTo, type Tally } from "./tally.ts";

/** Replicas run side by side, so they may spend this much more than a method on one core. */
const SIDE_BY_SIDE = 4 / 3;
/** The replicas that try a length, and the fewest that give an answer. */
export const [PILOT_REPLICAS, FEWEST_REPLICAS] = [8, 32];
const FIRST_STEPS = 64;
/** A costly rule gets fewer walkers, so that the budget still pays for replicas this long. */
const USUAL_STEPS = 2048;
/** With fewer walkers in a replica, the calls of the kernel would cost more than its work. */
const USUAL_WALKERS = 512;
/** It gets more if a usual bin would have fewer than this. But they grow slowly, since early on there are most bins. */
const [WALKERS_PER_BIN, WIDENING] = [20, 1.4];
/** To pay for longer replicas, a usual bin may go down to this many. */
const FEWEST_PER_BIN = 5;
/** A replica with fewer would have no walker to split. */
const LEAST_WALKERS = 32;
/** A survey need not be accurate, so it has this share of the walkers of an answer with at most so many in a bin. */
const [SURVEY_SHARE, SURVEY_PER_BIN] = [0.5, 12];
/** An interval makes about this many arrays beside those of the state. */
const ARRAYS = 40;

export const budgetOf = ({ budget }: Question): number => SIDE_BY_SIDE * budget;

function allowedWalkers(wanted: number, work: ReplicaJob["work"], question: Question): number {
  const affordable = budgetOf(question) / (USUAL_STEPS * work.step);
  const allowed = Math.min(question.walkers, affordable) / FEWEST_REPLICAS;
  return Math.max(LEAST_WALKERS, Math.floor(Math.min(wanted, allowed, MOST_WALKERS)));
}

/** Replicas that were dropped for what they showed must not come back as the first steps of the new ones. */
const nextSeed = (seed: number) => randomWords(seed)() * 2 ** 21 + Math.floor(seed / 2 ** 32);

export function firstJob(original: Step, question: Question): ReplicaJob {
  const expectations = measuresOf(original).map((value) => ({ name: "progress", value }));
  const step = { ...original, expectations };
  const { walker, element, array } = COST.resampling;
  const work = {
    step: passageWork(step),
    resampling: walker + element * stateSize(step) + expectationWork(step),
    interval: array * (ARRAYS + stateSize(step)),
  };
  const roles = step.state.flatMap(({ role, labels }) => labels.map(() => role));
  return {
    step,
    seed: question.seed,
    // A rare escape would magnify what f32 rounds off its steps.
    precision: "f64",
    marks: marksUpTo(Math.min(FIRST_STEPS, question.steps ?? Infinity), question.at),
    cuts: [],
    directions: [],
    surveyed: 0,
    elements: influentialElements(step).filter((k) => roles[k] !== "momentum"),
    coasting: coastingOf(step),
    walkers: allowedWalkers(USUAL_WALKERS, work, question),
    work,
  };
}

/** The work of the shortest run that gives an answer. */
export function leastWork({ work }: ReplicaJob): number {
  const each = work.step + work.resampling + COST.resampling.measure;
  return FEWEST_REPLICAS * LEAST_WALKERS * FIRST_STEPS * each;
}

/** How the next replicas differ from the last. */
export interface Change {
  readonly steps: number;
  readonly directions: readonly Direction[];
  /** Whether a few walkers dominated the last, so that these should be larger. */
  readonly isDominated: boolean;
}

/** Fitted to what the last replicas found, and to the work that is `left`. Undefined if that is too little. */
export function nextJob(
  job: ReplicaJob,
  tallies: readonly Tally[],
  { steps, directions, isDominated }: Change,
  left: number,
  question: Question,
): ReplicaJob | undefined {
  const average = (part: (tally: Tally) => number) => total(tallies.map(part)) / tallies.length;
  const [need, more] = [average((tally) => tally.need), Math.sqrt(1 + directions.length)];
  const wanted = isDominated ? Infinity : Math.max(USUAL_WALKERS, WALKERS_PER_BIN * need);
  const widest = job.walkers * (directions.length > 0 ? 1 : WIDENING);
  const walkers = allowedWalkers(more * Math.min(widest, wanted), job.work, question);
  const walkerWork = (more * average(({ work }) => work) * (steps / job.marks.at(-1)!)) / job.walkers;
  const affordable = Math.floor(left / (FEWEST_REPLICAS * walkerWork));
  const least = Math.min(walkers, Math.max(USUAL_WALKERS / 4, FEWEST_PER_BIN * need));
  if (affordable < least) return undefined;
  const [{ cuts }] = tallies.toSorted((a, b) => b.survival - a.survival);
  return {
    ...job,
    seed: nextSeed(job.seed),
    marks: marksUpTo(steps, question.at),
    cuts,
    directions: [...job.directions, ...directions],
    // Half of what is left is kept for a survey, and for longer replicas still.
    walkers: Math.floor(Math.min(walkers, Math.max(least, affordable / 2))),
  };
}

/** As long, with further `directions`. */
export function surveyJob(job: ReplicaJob, tallies: readonly Tally[], directions: Direction[]): ReplicaJob {
  const need = total(tallies.map((tally) => tally.need)) / tallies.length;
  const usual = Math.min(job.walkers, Math.max(USUAL_WALKERS, SURVEY_PER_BIN * need));
  const walkers = usual * SURVEY_SHARE * Math.sqrt(1 + directions.length);
  return {
    ...job,
    seed: nextSeed(job.seed + 1),
    cuts: job.step.expectations.map((_, k) => job.cuts[k] ?? tallies[0].cuts[k] ?? new Float64Array(0)),
    directions: [...job.directions, ...directions],
    surveyed: directions.length,
    walkers: Math.max(LEAST_WALKERS, Math.min(MOST_WALKERS, Math.floor(walkers))),
  };
}
