/**
 * One weighted ensemble (Huber and Kim, 1996). Its walkers take a few steps, those that arrive or overflow leave, and
 * the rest are resampled towards the target. Nothing is put back at the start, so its clock is the learners' own.
 */
import { type Departures, type Ensemble, OVERFLOWED } from "../../kernel/ensemble.ts";
import { checkLost } from "../../kernel/walk/processor.ts";
import { countUpTo, largestMagnitude, runningTotal, total } from "../../numerics/arrays.ts";
import { COST } from "../../numerics/costs.ts";
import { randomWords } from "../../numerics/random.ts";
import type { Sliced, Task } from "../method.ts";
import type { EnsembleJob } from "../walkers.ts";
import { binned, binsFor, Mobility, type Order, orderLike, orderOf } from "./bins.ts";
import {
  type Cloud,
  cloudOf,
  type Coasting,
  columnOf,
  type Direction,
  LEAST_WORTH,
  progressAlong,
} from "./directions.ts";
import { Lineages } from "./lineages.ts";
import { type Cohort, firstCohort, nextCohort, Resampler, survivorsOf, type Walkers } from "./resample.ts";
import { addToProfile, cutsOf, type Quarter, type Tally } from "./tally.ts";
import { Trails } from "./trails.ts";

/** Each replica has this many walkers' numbers to itself. */
const NUMBERS_PER_REPLICA = 2 ** 40;
/** A run has at least this many resamplings. */
const FEWEST_INTERVALS = 32;
/** "Lately" is this share of a run, which is a fair part of the time that the way down from a barrier takes. */
const LATELY = 1 / 16;
/** How many times a replica looks whether an overflow was really a mistake in the model. A look is slow. */
const CHECKS = 2;
/** A direction is followed to this share of the weight that has lately arrived. */
const DEPTH_ASIDE = 1 / 8;
/** So many replicas keep a trail, which holds some dozens of whole states. */
const TRAILED = 64;

/** The measures of progress are the step's expectations, which lead to the targets, and then the `directions`. */
export interface ReplicaJob extends EnsembleJob {
  /** The last of them ends the run. */
  readonly marks: Float64Array;
  /** For each expectation. The first replicas have none, and no directions. */
  readonly cuts: readonly Float64Array[];
  readonly directions: readonly Direction[];
  /** So many of the last directions are a survey's own. */
  readonly surveyed: number;
  /** The elements of the state that a direction may use. */
  readonly elements: readonly number[];
  readonly coasting: Coasting;
  /** To take the place of the model's start. There are at most `walkers` of them. */
  readonly start?: Walkers;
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
  readonly #cuts: readonly Float64Array[];
  readonly #lineages: Lineages;
  readonly #trails: Trails | undefined;
  #cohort: Cohort;
  #orders: Order[] = [];
  #checks = CHECKS;

  constructor(job: ReplicaJob, ensemble: Ensemble, index: number) {
    const measures = job.step.expectations.length + job.directions.length;
    const words = randomWords(randomWords(job.seed)() + index);
    const need = (bin: number) => this.#mobility.need(bin);
    this.#job = job;
    this.#steps = job.marks[job.marks.length - 1];
    this.#ensemble = ensemble;
    this.#mobility = new Mobility(measures);
    this.#resampler = new Resampler(job.walkers, binsFor(measures), need, () => words() / 2 ** 32);
    this.#arrivals = new Float64Array(job.marks.length);
    this.#cohort = firstCohort(ensemble, index * NUMBERS_PER_REPLICA, job.walkers, job.start);
    this.#cuts = [...job.cuts, ...job.directions.map(({ cuts }) => cuts)];
    this.#lineages = new Lineages(job.walkers, measures, job.surveyed);
    this.#trails = index < TRAILED ? new Trails() : undefined;
  }

  *run(): Sliced<Tally> {
    const { step } = this.#job;
    const quarters: Quarter[] = [];
    for (const end of [1, 2, 3, 4].map((k) => Math.ceil((k * this.#steps) / 4))) {
      const profiles = this.#cuts.map(({ length }) => new Float64Array(length + 1));
      const quarter = { timeAtRisk: 0, lead: 0, exits: new Float64Array(step.targets.length + 1), profiles };
      quarters.push(quarter);
      while (this.#cohort.block.n < end && this.#sums.survival > 0) {
        const steps = Math.min(Math.round(this.#mobility.interval), end - this.#cohort.block.n);
        this.#record(this.#ensemble.pass(this.#cohort.block, steps), steps, quarter);
        this.#resample(steps, quarter);
        yield;
      }
      if (quarters.length > 1 && this.#sums.survival > 0) this.#trails?.mark(this.#cohort);
    }
    const trail = this.#sums.survival > 0 ? this.#trails?.trail(this.#cohort) : undefined;
    return {
      ...this.#sums,
      arrived: runningTotal(this.#arrivals),
      quarters,
      brought: this.#lineages.brought,
      trail,
      cloud: this.#cloud(),
      cuts: this.#orders.slice(0, step.expectations.length).map(cutsOf),
    };
  }

  /** It takes one more step, so it ends the replica. */
  #cloud(): Cloud | undefined {
    const [{ elements, coasting }, { block, weights }] = [this.#job, this.#cohort];
    if (this.#sums.survival === 0) return undefined;
    const columns = () => elements.map((element) => columnOf(block, element, coasting));
    const [before, heaviest] = [columns(), weights.indexOf(largestMagnitude(weights))];
    const state = block.state.map((column) => column[heaviest]);
    this.#ensemble.advance(block, 1);
    return { ...cloudOf(before, columns(), weights), heaviest: state };
  }

  /** The walkers in the order of each measure. */
  #ordered(): Order[] {
    const [{ directions, coasting }, { block }] = [this.#job, this.#cohort];
    const columns: Float64Array[] = [];
    const column = (element: number) => (columns[element] ??= columnOf(block, element, coasting));
    const measures = directions.map((direction) => progressAlong(direction, column, block.count));
    const terms = total(directions.flatMap(({ forms }) => forms.map(({ length }) => length + 1)));
    const { measure: sorting, sweep, term } = COST.resampling;
    this.#sums.work += block.count * terms * term;
    const orders: Order[] = [];
    for (const measure of [...this.#ensemble.expectations(block), ...measures]) {
      const like = orders.reduce<Order | undefined>(
        (found, order) => found ?? orderLike(measure, order),
        undefined,
      );
      orders.push(like ?? orderOf(measure));
      this.#sums.work += block.count * (like ? sweep : sorting);
    }
    return orders;
  }

  /** For each measure, the least weight that is worth following, as a share of the survivors'. */
  #floors(): number[] {
    const { step, directions } = this.#job;
    const arrived = this.#arrivedLately();
    const aside = directions.map(({ trap }) =>
      Math.min(DEPTH_ASIDE * arrived, trap ? LEAST_WORTH / trap.longest : Infinity),
    );
    return [...step.expectations.map(() => arrived), ...aside].map((floor) => floor / this.#sums.survival);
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
      this.#lineages.arrive(walker - first, weight);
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
    const orders = (this.#orders = this.#ordered());
    const margins = this.#job.step.expectations.length;
    quarter.timeAtRisk += time;
    for (const { places } of orders.slice(0, margins))
      quarter.lead += time * weights[places[places.length - 1]];
    quarter.profiles.forEach((profile, i) => addToProfile(profile, this.#cuts[i], orders[i], weights, time));

    const floors = this.#floors();
    const bins = binned(orders, weights, floors, margins);
    this.#mobility.observe(origins, bins, steps, this.#steps / FEWEST_INTERVALS);
    const generation = this.#resampler.next(bins, weights, orders[0].places);
    this.#sums.need = generation.need;
    if (this.#job.surveyed > 0) {
      const without = binned(orders.slice(0, -this.#job.surveyed), weights, floors, 0);
      this.#lineages.descend(this.#cohort, bins, without, generation.parents);
    }
    this.#trails?.descend(this.#cohort, generation.parents);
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
