/**
 * One weighted ensemble (Huber and Kim, 1996). Its walkers take a few steps, those that arrive or overflow leave, and
 * the rest are resampled towards the target. Nothing is put back at the start, so its clock is the learners' own.
 */
import { type Departures, type Ensemble, OVERFLOWED } from "../../kernel/ensemble.ts";
import { checkLost } from "../../kernel/walk/processor.ts";
import { countUpTo, runningTotal, total } from "../../numerics/arrays.ts";
import { randomWords } from "../../numerics/random.ts";
import type { Sliced, Task } from "../method.ts";
import type { EnsembleJob } from "../walkers.ts";
import { binned, binsFor, Mobility, type Order, orderOf } from "./bins.ts";
import { type Cohort, firstCohort, nextCohort, Resampler, survivorsOf } from "./resample.ts";
import { addToProfile, cutsOf, type Quarter, type Tally } from "./tally.ts";

/** Each replica has this many walkers' numbers to itself. */
const NUMBERS_PER_REPLICA = 2 ** 40;
/** A run has at least this many resamplings. */
const FEWEST_INTERVALS = 32;
/** "Lately" is this share of a run, which is a fair part of the time that the way down from a barrier takes. */
const LATELY = 1 / 16;
/** How many times a replica looks whether an overflow was really a mistake in the model. A look is slow. */
const CHECKS = 2;

/** The step's expectations are the measures of progress. */
export interface ReplicaJob extends EnsembleJob {
  /** The last of them ends the run. */
  readonly marks: Float64Array;
  readonly cuts: readonly Float64Array[];
  readonly walkers: number;
  /** In nanoseconds: of one walker, and of an interval whatever its size. */
  readonly work: { readonly step: number; readonly resampling: number; readonly interval: number };
}

export const replicasTask: Task<ReplicaJob, number, Tally> = {
  name: "splitting/replicas",
  prepare(job, kernels) {
    const ensemble = kernels.ensemble(job.step, job);
    return (index) => new Replica(job, ensemble, index).run();
  },
};

class Replica {
  readonly #job: ReplicaJob;
  readonly #steps: number;
  readonly #ensemble: Ensemble;
  readonly #mobility: Mobility;
  readonly #resampler: Resampler;
  /** The probability of arriving by each mark, and not by the one before. */
  readonly #arrivals: Float64Array;
  readonly #sums = { time: 0, survival: 1, need: 0, work: 0 };
  #cohort: Cohort;
  #orders: Order[] = [];
  #checks = CHECKS;

  constructor(job: ReplicaJob, ensemble: Ensemble, index: number) {
    const measures = job.step.expectations.length;
    const words = randomWords(randomWords(job.seed)() + index);
    const need = (bin: number) => this.#mobility.need(bin);
    this.#job = job;
    this.#steps = job.marks[job.marks.length - 1];
    this.#ensemble = ensemble;
    this.#mobility = new Mobility(measures);
    this.#resampler = new Resampler(job.walkers, binsFor(measures), need, () => words() / 2 ** 32);
    this.#arrivals = new Float64Array(job.marks.length);
    this.#cohort = firstCohort(ensemble, index * NUMBERS_PER_REPLICA, job.walkers);
  }

  *run(): Sliced<Tally> {
    const { cuts, step } = this.#job;
    const quarters: Quarter[] = [];
    for (const end of [1, 2, 3, 4].map((k) => Math.ceil((k * this.#steps) / 4))) {
      const profiles = cuts.map(({ length }) => new Float64Array(length + 1));
      const quarter = { timeAtRisk: 0, lead: 0, exits: new Float64Array(step.targets.length + 1), profiles };
      quarters.push(quarter);
      while (this.#cohort.block.n < end && this.#sums.survival > 0) {
        const steps = Math.min(Math.round(this.#mobility.interval), end - this.#cohort.block.n);
        this.#record(this.#ensemble.pass(this.#cohort.block, steps), steps, quarter);
        this.#resample(steps, quarter);
        yield;
      }
    }
    return { ...this.#sums, arrived: runningTotal(this.#arrivals), quarters, cuts: this.#orders.map(cutsOf) };
  }

  /** Tallies those that left in the last `steps`. */
  #record({ walkers, times, targets }: Departures, steps: number, quarter: Quarter): void {
    const { step, marks, work } = this.#job;
    const { block, weights, first, place } = this.#cohort;
    this.#sums.work += work.interval + weights.length * (steps * work.step + work.resampling);
    walkers.forEach((walker, i) => {
      const weight = weights[walker - first] * this.#sums.survival;
      const isLost = targets[i] === OVERFLOWED;
      quarter.exits[isLost ? step.targets.length : targets[i]] += weight;
      quarter.timeAtRisk += weight * (isLost ? (steps + 1) / 2 : times[i] - (block.n - steps));
      if (isLost) return;
      this.#arrivals[countUpTo(marks, times[i] - 1)] += weight;
      this.#sums.time += weight * times[i];
    });
    if (!targets.includes(OVERFLOWED) || this.#checks-- <= 0) return;
    const lost = walkers.filter((_, i) => targets[i] === OVERFLOWED);
    checkLost(step, this.#ensemble, lost, steps, place);
  }

  #resample(steps: number, quarter: Quarter): void {
    const { weights, origins, kept } = survivorsOf(this.#cohort);
    const time = (this.#sums.survival *= kept) * steps;
    if (time === 0) return;
    const orders = (this.#orders = this.#ensemble.expectations(this.#cohort.block).map(orderOf));
    quarter.timeAtRisk += time;
    for (const { places } of orders) quarter.lead += time * weights[places[places.length - 1]];
    quarter.profiles.forEach((profile, i) =>
      addToProfile(profile, this.#job.cuts[i], orders[i], weights, time),
    );

    const bins = binned(orders, weights, this.#arrivedLately() / this.#sums.survival);
    this.#mobility.observe(origins, bins, steps, this.#steps / FEWEST_INTERVALS);
    const generation = this.#resampler.next(bins, weights, orders[0].places);
    this.#sums.need = generation.need;
    this.#cohort = nextCohort(this.#ensemble, this.#cohort, bins, generation);
  }

  #arrivedLately(): number {
    const { marks } = this.#job;
    const { n } = this.#cohort.block;
    return total(
      this.#arrivals.subarray(countUpTo(marks, n - LATELY * this.#steps), countUpTo(marks, n) + 1),
    );
  }
}
